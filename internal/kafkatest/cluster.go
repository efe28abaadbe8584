package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const loopback = "127.0.0.1"

// Cluster is a running Kafka cluster. Its methods that take a [testing.TB] fail
// the test on any error, so call them from the test's own goroutine.
type Cluster struct {
	cfg        Config
	id         string
	dir        string
	plugins    string // the path of their jar
	runner     runner
	watchdog   *watchdog
	admitted   time.Time // when it had the machine-wide lock
	controller *node     // the KRaft controller, or the ZooKeeper server

	mu      sync.Mutex
	brokers map[int32]*node
}

// Launch starts a cluster outside a test, first waiting for the machine-wide
// lock. The caller must close it. Tests call [Use] instead.
func Launch(ctx context.Context, cfg Config) (*Cluster, error) {
	c := &Cluster{cfg: cfg.withDefaults(), id: newUUID(), brokers: map[int32]*node{}}
	if err := c.launch(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) launch(ctx context.Context) (err error) {
	if c.cfg.Links {
		c.runner, err = newLinkRunner(ctx, c.cfg.version())
	} else {
		c.runner, err = newRunner(ctx, c.cfg.version())
	}
	if err != nil {
		return err
	}
	c.plugins, err = pluginsJar(ctx, c.cfg)
	if err != nil {
		return err
	}
	if err := lockMachine(ctx); err != nil {
		return err
	}
	c.admitted = time.Now()
	c.watchdog, err = startWatchdog()
	if err != nil {
		return err
	}
	c.dir, err = c.watchdog.tempDir()
	if err != nil {
		return err
	}
	for name, data := range c.cfg.Files {
		if err := os.WriteFile(filepath.Join(c.dir, name), data, 0o600); err != nil {
			return err
		}
	}
	if err := c.runner.open(ctx, c.dir, c.watchdog); err != nil {
		return err
	}
	c.controller, err = c.newNode(Broker{ID: ControllerID}, "controller")
	if err != nil {
		return err
	}
	if err := c.format(ctx, c.controller); err != nil {
		return err
	}
	if err := c.spawn(ctx, c.controller); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	if err := c.add(ctx, c.cfg.Brokers); err != nil {
		return err
	}
	return c.saveArchives(ctx)
}

// Close kills every node and removes the cluster's files.
func (c *Cluster) Close() error {
	var errs []error
	for _, n := range c.nodes() {
		errs = append(errs, n.discard())
	}
	if c.watchdog != nil {
		errs = append(errs, c.watchdog.close())
		c.watchdog = nil
	}
	return errors.Join(errs...)
}

// ID returns the cluster id of a KRaft cluster.
func (c *Cluster) ID() string { return c.id }

// Version returns the Kafka release, such as "4.1.1".
func (c *Cluster) Version() string { return c.cfg.version() }

// Config returns what the cluster was started with.
func (c *Cluster) Config() Config { return c.cfg }

// Dir returns the directory that holds [Config.Files]. It has the same path for
// the test, the nodes and Kafka's tools.
func (c *Cluster) Dir() string { return c.dir }

// Addrs returns the plaintext addresses of the brokers that now answer, by id.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.running() {
		addrs = append(addrs, n.address(n.port))
	}
	return addrs
}

// Addr returns [Cluster.Addrs] joined by commas, for --broker-addr.
func (c *Cluster) Addr() string { return strings.Join(c.Addrs(), ",") }

// BrokerAddr returns one broker's plaintext address, which restarts do not change.
func (c *Cluster) BrokerAddr(id int32) string { return c.broker(id).address(c.broker(id).port) }

// ListenerAddr is [Cluster.Addr] for one of [Config.Listeners].
func (c *Cluster) ListenerAddr(name string) string {
	i := slices.IndexFunc(c.cfg.Listeners, func(l Listener) bool { return l.Name == name })
	if i < 0 {
		panic("kafkatest: no listener " + name)
	}
	var addrs []string
	for _, n := range c.running() {
		addrs = append(addrs, n.address(n.extraPorts[i]))
	}
	return strings.Join(addrs, ",")
}

// ZooKeeperAddr returns host:port/chroot for a [Config.ZooKeeper] cluster.
func (c *Cluster) ZooKeeperAddr() string {
	return c.controller.address(c.controller.port) + zooKeeperChroot
}

// LogDirs returns a broker's two log directories, as the broker names them.
func (c *Cluster) LogDirs(id int32) []string { return c.broker(id).logDirs() }

func (n *node) address(port int) string { return fmt.Sprintf("%s:%d", n.host, port) }

func (c *Cluster) broker(id int32) *node {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.brokers[id]
	if n == nil {
		panic(fmt.Sprintf("kafkatest: no broker %d", id))
	}
	return n
}

// nodes returns the brokers by id, and then the controller.
func (c *Cluster) nodes() []*node {
	c.mu.Lock()
	defer c.mu.Unlock()
	var nodes []*node
	for _, id := range slices.Sorted(maps.Keys(c.brokers)) {
		nodes = append(nodes, c.brokers[id])
	}
	if c.controller != nil {
		nodes = append(nodes, c.controller)
	}
	return nodes
}

// running returns the brokers that should answer requests.
func (c *Cluster) running() []*node {
	return slices.DeleteFunc(c.nodes(), func(n *node) bool { return n == c.controller || !n.is(up) })
}

// add creates brokers, starts them and waits until every broker knows them.
func (c *Cluster) add(ctx context.Context, brokers []Broker) error {
	var nodes []*node
	for _, b := range brokers {
		if slices.ContainsFunc(c.nodes(), func(n *node) bool { return n.ID == b.ID }) {
			return fmt.Errorf("node id %d is taken", b.ID)
		}
		n, err := c.newNode(b, fmt.Sprintf("broker-%d", b.ID))
		if err != nil {
			return err
		}
		c.mu.Lock()
		c.brokers[b.ID] = n
		c.mu.Unlock()
		if err := c.format(ctx, n); err != nil {
			return err
		}
		nodes = append(nodes, n)
	}
	return c.start(ctx, nodes)
}

func (c *Cluster) start(ctx context.Context, nodes []*node) error {
	if err := each(nodes, func(n *node) error { return c.spawn(ctx, n) }); err != nil {
		return err
	}
	return c.awaitListed(ctx, nodes, true)
}

// each calls f for all nodes at once.
func each(nodes []*node, f func(*node) error) error {
	var g errgroup.Group
	for _, n := range nodes {
		g.Go(func() error {
			if err := f(n); err != nil {
				return fmt.Errorf("%s: %w", n.name, err)
			}
			return nil
		})
	}
	return g.Wait()
}
