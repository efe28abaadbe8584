package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// The scripts that build the network. Nothing needs removing, since a namespace
// ends with its last process, and takes its links with it.
const (
	bridgeScript = `
ip link set lo up
ip link add kafka type bridge
ip address add 198.18.0.1/24 dev kafka
ip link set kafka up`

	// joinScript takes a link's name, an address, and the command to run.
	joinScript = `
ip link set lo up
ip link add eth0 type veth peer name "$1" netns $PPID
nsenter --target $PPID --net ip link set "$1" master kafka up
ip address add "$2/24" dev eth0
ip link set eth0 up
shift 2
exec "$@"`

	// limitScript takes a link's name, its node's process, and a queueing discipline.
	limitScript = `
tc qdisc replace dev "$1" root $3
nsenter --target "$2" --net tc qdisc replace dev eth0 root $3`
)

// linkRunner runs each node in a network namespace of its own, with a link to a
// bridge in the test's.
type linkRunner struct {
	*processRunner

	mu    sync.Mutex
	names []string // of the nodes, in the order of their addresses
}

func newLinkRunner(ctx context.Context, version string) (*linkRunner, error) {
	processes, err := newProcessRunner(ctx, version)
	if err != nil {
		return nil, err
	}
	return &linkRunner{processRunner: processes}, makeBridge()
}

// makeBridge refuses a namespace that is in use, so that the machine's own network
// is never changed, and no packet can leave the test.
var makeBridge = sync.OnceValue(func() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&net.FlagUp != 0 }) {
		return errors.New("a cluster with links needs a new network namespace: as root, use go test -exec 'unshare --net'")
	}
	return runScript(context.Background(), bridgeScript)
})

func runScript(ctx context.Context, script string, args ...string) error {
	out, err := exec.CommandContext(ctx, "sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("setting up links with iproute2: %w\n%s", err, out)
	}
	return nil
}

func (*linkRunner) String() string   { return "network namespaces" }
func (*linkRunner) bindHost() string { return "0.0.0.0" }

func (r *linkRunner) peerHost(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
	return fmt.Sprint("198.18.0.", 2+slices.Index(r.names, name))
}

func (r *linkRunner) start(_ context.Context, n *node, mainClass string, flags []string) (jvm, error) {
	return r.startThrough([]string{"unshare", "--net", "sh", "-ec", joinScript, "sh", n.name, n.host}, n, mainClass, flags)
}

// LimitLinks limits what each running broker of a [Config.Links] cluster can send, and
// what it can receive. 0 lifts the limit.
func (c *Cluster) LimitLinks(t testing.TB, bytesPerSec int) {
	t.Helper()
	if !c.cfg.Links {
		t.Fatal("kafkatest: only a cluster with Config.Links has links to limit")
	}
	discipline := "pfifo limit 10000"
	if bytesPerSec > 0 {
		discipline = fmt.Sprintf("tbf rate %dbps burst 128kb latency 50ms", bytesPerSec) // to tc, bps is bytes
	}
	for _, n := range c.running() {
		pid := strconv.Itoa(n.jvm.(*process).cmd.Process.Pid)
		if err := runScript(t.Context(), limitScript, n.name, pid, discipline); err != nil {
			t.Fatalf("kafkatest: %v", err)
		}
	}
}
