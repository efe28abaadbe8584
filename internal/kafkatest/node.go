package kafkatest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type state int32

const (
	down state = iota
	up
	frozen
)

// node is one broker, controller or ZooKeeper server, running or not.
type node struct {
	Broker
	name       string
	dir        string
	plugins    string // the path of a jar, if the cluster has plug-ins
	host       string // where clients reach it
	port       int
	peerPort   int
	extraPorts []int       // parallel to Config.Listeners
	probe      *kgo.Client // its only seed is this node
	state      atomic.Int32
	jvm        jvm  // the latest run
	records    bool // that run writes a class-data archive
}

func (n *node) is(s state) bool     { return state(n.state.Load()) == s }
func (n *node) set(s state)         { n.state.Store(int32(s)) }
func (n *node) metadataDir() string { return filepath.Join(n.dir, "metadata") }
func (n *node) configFile() string  { return filepath.Join(n.dir, "node.properties") }

func (n *node) logDirs() []string {
	return []string{filepath.Join(n.dir, "d1"), filepath.Join(n.dir, "d2")}
}

// classPath adds the plug-ins to Kafka's own jars.
func (n *node) classPath(jars string) string {
	if n.plugins == "" {
		return jars
	}
	return jars + string(os.PathListSeparator) + n.plugins
}

func (c *Cluster) newNode(b Broker, name string) (*node, error) {
	ports, err := freePorts(2 + len(c.cfg.Listeners))
	if err != nil {
		return nil, err
	}
	n := &node{
		Broker: b, name: name, dir: filepath.Join(c.dir, name), plugins: c.plugins,
		host: loopback, port: ports[0], peerPort: ports[1], extraPorts: ports[2:],
	}
	if c.cfg.Links {
		n.host = c.runner.peerHost(name)
	}
	n.probe, err = kgo.NewClient(kgo.SeedBrokers(n.address(n.port)))
	return n, err
}

// format writes n's configuration and prepares its directories. It writes the
// meta.properties files itself, which saves a run of Kafka's storage tool.
func (c *Cluster) format(ctx context.Context, n *node) error {
	if err := os.MkdirAll(n.dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(n.configFile(), []byte(c.properties(n)), 0o600); err != nil {
		return err
	}
	if c.cfg.ZooKeeper {
		return nil
	}
	dirs := []string{n.metadataDir()}
	if n != c.controller {
		dirs = append(dirs, n.logDirs()...)
	} else if err := c.bootstrapMetadata(ctx, n); err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		meta := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\n", c.id, n.ID)
		if c.cfg.AtLeast(3, 7) { // earlier brokers want the same file in each directory
			meta += "directory.id=" + newUUID() + "\n"
		}
		if err := os.WriteFile(filepath.Join(dir, "meta.properties"), []byte(meta), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// bootstrapMetadata gives the controller the feature levels that Kafka's
// storage tool chooses for a new cluster. The tool runs once for each release.
func (c *Cluster) bootstrapMetadata(ctx context.Context, n *node) error {
	template, err := cached("bootstrap-"+c.Version(), func(path string) error {
		// Without the test's own properties, which may name a plug-in that the tool cannot load.
		config := filepath.Join(n.dir, "format.properties")
		if err := os.WriteFile(config, []byte(render(c.controllerProperties(n))), 0o600); err != nil {
			return err
		}
		argv := c.runner.command(nil, "kafka.tools.StorageTool", "format", "-t", c.id, "-c", config)
		if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("formatting the controller: %w\n%s", err, out)
		}
		return errors.Join(os.CopyFS(path, os.DirFS(n.metadataDir())), os.RemoveAll(n.metadataDir()))
	})
	if err != nil {
		return err
	}
	return os.CopyFS(n.metadataDir(), os.DirFS(template))
}

// spawn starts n's JVM and does not wait for it to serve.
func (c *Cluster) spawn(ctx context.Context, n *node) error {
	if !n.is(down) {
		return errors.New("already running")
	}
	mainClass := "kafka.Kafka"
	if n == c.controller && c.cfg.ZooKeeper {
		mainClass = "org.apache.zookeeper.server.ZooKeeperServerMain"
	}
	flags := append(nodeFlags(), c.archiveFlags(n)...)
	for _, flag := range c.cfg.JavaFlags {
		flags = append(flags, strings.ReplaceAll(flag, "${dir}", c.dir))
	}
	vm, err := c.runner.start(ctx, n, mainClass, flags)
	if err != nil {
		return err
	}
	n.jvm = vm
	n.set(up)
	return nil
}

// halt ends n's JVM, by a controlled shutdown or by SIGKILL, and waits for its exit.
func (n *node) halt(ctx context.Context, graceful bool) error {
	if n.is(down) {
		return errors.New("not running")
	}
	if n.is(frozen) && graceful {
		return errors.New("frozen: thaw or kill it")
	}
	n.set(down)
	return n.jvm.stop(ctx, graceful)
}

func (n *node) freeze(ctx context.Context, on bool) error {
	from, to := up, frozen
	if !on {
		from, to = to, from
	}
	if !n.is(from) {
		return errors.New("only a running node freezes, and only a frozen one thaws")
	}
	n.set(to)
	return n.jvm.freeze(ctx, on)
}

// discard ends n for good.
func (n *node) discard() error {
	n.probe.Close()
	if n.is(down) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return n.halt(ctx, false)
}

// logTail returns the last lines of n's log, under a heading.
func (n *node) logTail(lines int) string {
	if n.jvm == nil {
		return ""
	}
	all := strings.Split(strings.TrimSpace(n.jvm.log()), "\n")
	tail := all[max(0, len(all)-lines):]
	for i, line := range tail {
		tail[i] = line[:min(len(line), 300)]
	}
	return fmt.Sprintf("--- log of %s\n%s", n.name, strings.Join(tail, "\n"))
}

// newUUID returns an id in Kafka's form that no tool can take for a flag.
func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[0] &= 0x7f
	return base64.RawURLEncoding.EncodeToString(b[:])
}
