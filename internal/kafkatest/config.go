package kafkatest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The releases that clusters run unless [Config.Version] names another.
const (
	kraftVersion     = "4.1.1"
	zooKeeperVersion = "3.9.2"
)

// ControllerID is the node id of the KRaft controller, which is not a broker.
const ControllerID int32 = 100

// Config describes a cluster. The zero value is Kafka 4.x in KRaft mode with a
// controller of its own and brokers 0, 1 and 2 in the racks az-a, az-b and az-c.
//
// Every broker has two log directories. Topics are created on demand, as by
// Kafka's default, but leaders are never rebalanced automatically. Retention is
// checked each second, and a silent broker is fenced after six.
type Config struct {
	Brokers []Broker

	// Listeners are offered by every broker beside the plaintext one, which the
	// harness keeps for itself. With an authorizer, make User:ANONYMOUS a super user.
	Listeners []Listener

	// Properties override the harness's own on the brokers and the controller.
	// In a value, "${dir}" stands for the directory that holds Files.
	Properties map[string]string

	// JavaFlags, such as system properties, go to every node's JVM. "${dir}"
	// stands for the same as in Properties.
	JavaFlags []string

	// Files, such as key stores, are written by name into [Cluster.Dir].
	Files map[string][]byte

	// Plugins is the Java source of a public class Plugins. The nodes can load
	// its nested classes, so Properties can name one, as in Plugins$Policy.
	Plugins string

	// ZooKeeper selects Kafka 3.x with a ZooKeeper server in place of the controller.
	ZooKeeper bool

	// Version selects another release than the usual one, such as "2.8.2".
	Version string

	// Links runs each node as a process in a network namespace of its own, for
	// [Cluster.LimitLinks]. The test must itself run as root in a new one, as with
	// go test -exec 'unshare --net', and Kafka's jars must be in the cache already.
	Links bool
}

// Matrix returns a cluster of each release that evenkeel supports, oldest first.
func Matrix() []Config {
	return []Config{
		{Version: "2.8.2", ZooKeeper: true},
		{Version: "3.7.2"},
		{Version: zooKeeperVersion, ZooKeeper: true},
		{Version: kraftVersion},
		{Version: "4.4.0"},
	}
}

// Broker names a broker. Rack may be empty.
type Broker struct {
	ID   int32
	Rack string
}

// Listener is an extra listener, advertised on 127.0.0.1.
type Listener struct {
	Name     string // as in listener.name.NAME.* properties, in upper case
	Protocol string // SSL, SASL_SSL or SASL_PLAINTEXT
}

// Racked returns brokers with the given ids, dealt over az-a, az-b and az-c in turn.
func Racked(ids ...int32) []Broker {
	brokers := make([]Broker, len(ids))
	for i, id := range ids {
		brokers[i] = Broker{ID: id, Rack: "az-" + string(rune('a'+i%3))}
	}
	return brokers
}

func (cfg Config) withDefaults() Config {
	if len(cfg.Brokers) == 0 {
		cfg.Brokers = Racked(0, 1, 2)
	}
	return cfg
}

func (cfg Config) version() string {
	if cfg.Version != "" {
		return cfg.Version
	}
	if cfg.ZooKeeper {
		return zooKeeperVersion
	}
	return cmp.Or(os.Getenv("EVENKEEL_KAFKA_VERSION"), kraftVersion)
}

// AtLeast reports whether the cluster runs the given release or a later one.
func (cfg Config) AtLeast(major, minor int) bool {
	var runs [2]int
	_, _ = fmt.Sscanf(cfg.version(), "%d.%d", &runs[0], &runs[1]) // what is no release finds no jars
	return slices.Compare(runs[:], []int{major, minor}) >= 0
}

// The harness's own listeners. Clients use the first and brokers the second,
// since in containers the two reach a broker by different names.
const (
	clientListener = "PLAINTEXT"
	peerListener   = "REPLICATION"
)

// zooKeeperChroot is where a ZooKeeper cluster keeps its znodes.
const zooKeeperChroot = "/kafka"

// properties returns the contents of n's configuration file.
func (c *Cluster) properties(n *node) string {
	var p map[string]string
	switch {
	case n == c.controller && c.cfg.ZooKeeper:
		return render(map[string]string{
			"dataDir":            n.metadataDir(),
			"clientPort":         strconv.Itoa(n.port),
			"clientPortAddress":  c.runner.bindHost(),
			"admin.enableServer": "false",
			"maxClientCnxns":     "0",
			"tickTime":           "1000",
			"maxSessionTimeout":  "60000",
			"forceSync":          "no",
		})
	case n == c.controller:
		p = c.controllerProperties(n)
	default:
		p = c.brokerProperties(n)
	}
	for k, v := range c.cfg.Properties {
		p[k] = strings.ReplaceAll(v, "${dir}", c.dir)
	}
	return render(p)
}

func (c *Cluster) controllerProperties(n *node) map[string]string {
	p := c.commonProperties(n)
	p["process.roles"] = "controller"
	p["listeners"] = fmt.Sprintf("CONTROLLER://%s:%d", c.runner.bindHost(), n.port)
	if c.cfg.AtLeast(3, 9) { // earlier controllers refuse it
		p["advertised.listeners"] = "CONTROLLER://" + c.controllerAddr()
	}
	return p
}

func (c *Cluster) controllerAddr() string {
	return fmt.Sprintf("%s:%d", c.runner.peerHost(c.controller.name), c.controller.port)
}

func (c *Cluster) commonProperties(n *node) map[string]string {
	protocols := "CONTROLLER:PLAINTEXT," + clientListener + ":PLAINTEXT," + peerListener + ":PLAINTEXT"
	for _, l := range c.cfg.Listeners {
		protocols += "," + l.Name + ":" + l.Protocol
	}
	p := map[string]string{
		"listener.security.protocol.map": protocols,
		"auto.leader.rebalance.enable":   "false",
		"num.network.threads":            "2",
		"num.io.threads":                 "4",
		"background.threads":             "4",
		// The address of a container that has just died answers nothing.
		"socket.connection.setup.timeout.ms":     "2000",
		"socket.connection.setup.timeout.max.ms": "2000",
	}
	if c.cfg.ZooKeeper {
		p["broker.id"] = fmt.Sprint(n.ID)
		p["zookeeper.connect"] = c.controllerAddr() + zooKeeperChroot
		p["zookeeper.session.timeout.ms"] = "8000"
		p["zookeeper.connection.timeout.ms"] = "120000"
		return p
	}
	p["node.id"] = fmt.Sprint(n.ID)
	p["metadata.log.dir"] = n.metadataDir()
	p["log.dirs"] = n.metadataDir()
	p["controller.listener.names"] = "CONTROLLER"
	p["controller.quorum.voters"] = fmt.Sprintf("%d@%s", ControllerID, c.controllerAddr())
	// Twelve heartbeats must go missing, so that a busy machine fences nobody.
	p["broker.heartbeat.interval.ms"] = "500"
	p["broker.session.timeout.ms"] = "6000"
	p["initial.broker.registration.timeout.ms"] = "240000"
	return p
}

func (c *Cluster) brokerProperties(n *node) map[string]string {
	var bound, advertised []string
	listen := func(name, host string, port int) {
		bound = append(bound, fmt.Sprintf("%s://%s:%d", name, c.runner.bindHost(), port))
		advertised = append(advertised, fmt.Sprintf("%s://%s:%d", name, host, port))
	}
	listen(clientListener, n.host, n.port)
	listen(peerListener, c.runner.peerHost(n.name), n.peerPort)
	for i, l := range c.cfg.Listeners {
		listen(l.Name, n.host, n.extraPorts[i])
	}
	factor := strconv.Itoa(min(3, len(c.cfg.Brokers)))

	p := c.commonProperties(n)
	maps.Copy(p, map[string]string{
		"listeners":                        strings.Join(bound, ","),
		"advertised.listeners":             strings.Join(advertised, ","),
		"inter.broker.listener.name":       peerListener,
		"log.dirs":                         strings.Join(n.logDirs(), ","),
		"replica.lag.time.max.ms":          "10000",
		"replica.fetch.backoff.ms":         "200",
		"log.retention.check.interval.ms":  "1000",
		"log.initial.task.delay.ms":        "0",
		"log.segment.delete.delay.ms":      "1000",
		"log.cleaner.dedupe.buffer.size":   "2097152",
		"log.index.size.max.bytes":         "1048576",
		"offsets.topic.num.partitions":     "2",
		"offsets.topic.replication.factor": factor,
		"group.initial.rebalance.delay.ms": "0",
	})
	if !c.cfg.ZooKeeper {
		p["process.roles"] = "broker"
	}
	if n.Rack != "" {
		p["broker.rack"] = n.Rack
	}
	return p
}

func render(p map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var b strings.Builder
	for _, k := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(&b, "%s=%s\n", k, escape.Replace(p[k]))
	}
	return b.String()
}
