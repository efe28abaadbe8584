package zk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"sync"
	"time"

	zookeeper "github.com/go-zookeeper/zk"
)

const (
	answerTimeout  = 10 * time.Second // for a session, and for each request
	serverTimeout  = 3 * time.Second  // before the next server is tried
	sessionTimeout = 10 * time.Second
	connectRounds  = 3 // over all servers
)

// Options adjust a connection. The zero value uses plain TCP.
type Options struct {
	// Dial opens a connection to one server. For TLS, give the DialContext of a
	// [crypto/tls.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Cluster is a Kafka cluster as its ZooKeeper ensemble knows it. It reconnects
// by itself, and is safe for concurrent use.
type Cluster struct {
	conn    session
	servers string
	chroot  string
}

// Connect opens a session with the ensemble at addr, which has the form of
// Kafka's zookeeper.connect: hosts with commas between them, each on port 2181
// unless it names another, and then an optional chroot. One server that answers
// is enough. ctx bounds this call only; close the Cluster when done.
//
// It fails with [ErrUnreachable] after about ten seconds at most, and with
// [ErrNoCluster] if the chroot holds no Kafka cluster.
func Connect(ctx context.Context, addr string, opts Options) (*Cluster, error) {
	servers, chroot, err := parseAddress(addr)
	if err != nil {
		return nil, err
	}
	c := &Cluster{servers: strings.Join(servers, ","), chroot: chroot}
	d := &dialer{dial: opts.Dial}
	if d.dial == nil {
		d.dial = new(net.Dialer).DialContext
	}
	established := make(chan struct{})
	once := sync.OnceFunc(func() { close(established) })
	conn, _, err := zookeeper.Connect(servers, sessionTimeout,
		zookeeper.WithHostProvider(&rotation{}),
		zookeeper.WithDialer(d.open),
		zookeeper.WithLogger(log.New(io.Discard, "", 0)),
		zookeeper.WithEventCallback(func(e zookeeper.Event) {
			if e.State == zookeeper.StateHasSession {
				once()
			}
		}))
	if err != nil {
		return nil, fmt.Errorf("connecting to ZooKeeper at %s: %w", c.servers, err)
	}
	c.conn = conn
	err = c.awaitSession(ctx, established, d, connectRounds*len(servers))
	if err == nil {
		err = c.checkChroot(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the session. Reassignments and elections that were asked for go on.
func (c *Cluster) Close() { c.conn.Close() }

func (c *Cluster) awaitSession(ctx context.Context, established <-chan struct{}, d *dialer, maxFailures int) error {
	for deadline := time.Now().Add(answerTimeout); ; {
		select {
		case <-established:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("connecting to ZooKeeper at %s: %w", c.servers, ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
		if count, last := d.failures(); count >= maxFailures || time.Now().After(deadline) {
			return failf(ErrUnreachable, "cannot reach ZooKeeper at %s: %v", c.servers, last)
		}
	}
}

// checkChroot fails unless Kafka's znodes are there, and then says where else they are.
func (c *Cluster) checkChroot(ctx context.Context) error {
	if _, found, err := c.children(ctx, brokersPath); found || err != nil {
		return err
	}
	const lookAt = 20
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	root := Cluster{conn: c.conn, servers: c.servers}
	names, _, _ := root.children(ctx, "/") // only for the hint
	hint := "give the chroot that the brokers have in zookeeper.connect"
	for _, name := range append([]string{""}, names[:min(lookAt, len(names))]...) {
		root.chroot = strings.TrimSuffix("/"+name, "/")
		if root.chroot == c.chroot {
			continue
		}
		if _, found, _ := root.children(ctx, brokersPath); found {
			hint = "there is one at " + c.servers + root.chroot
			break
		}
	}
	return failf(errNoCluster, "no Kafka cluster at %s, since %s does not exist; %s", c.addr(), c.chroot+brokersPath, hint)
}

func (c *Cluster) addr() string { return c.servers + c.chroot }

// rotation offers the servers in turn. Unlike the client's own provider it
// leaves names to the dialer, so that one that does not resolve spoils nothing,
// and TLS sees the name.
type rotation struct {
	mu      sync.Mutex
	servers []string
	next    int
	tried   int // since the last session
}

func (r *rotation) Init(servers []string) error { r.servers = servers; return nil }
func (r *rotation) Len() int                    { return len(r.servers) }

func (r *rotation) Next() (server string, pause bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	server, pause = r.servers[r.next], r.tried > 0 && r.tried%len(r.servers) == 0
	r.next, r.tried = (r.next+1)%len(r.servers), r.tried+1
	return server, pause
}

func (r *rotation) Connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tried = 0
}

// dialer remembers why attempts to get a session failed, which the client only logs.
type dialer struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu    sync.Mutex
	count int
	last  error
}

func (d *dialer) open(network, address string, _ time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
	defer cancel()
	conn, err := d.dial(ctx, network, address)
	if err != nil {
		return nil, d.failed(err)
	}
	return &greeted{Conn: conn, dialer: d, address: address}, nil
}

func (d *dialer) failed(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.count, d.last = d.count+1, err
	return err
}

func (d *dialer) failures() (count int, last error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last == nil {
		return 0, errors.New("it gave no session")
	}
	return d.count, d.last
}

// greeted checks a server's first four bytes, which are the length of its reply.
// The client would wait a minute for a silent server, and would allocate
// whatever another protocol's bytes spell.
type greeted struct {
	net.Conn
	dialer  *dialer
	address string
	checked bool
	length  []byte // read, and not yet passed on
}

func (g *greeted) Read(p []byte) (int, error) {
	const longestReply = 1024
	if !g.checked {
		g.checked, g.length = true, make([]byte, 4)
		err := g.SetReadDeadline(time.Now().Add(serverTimeout))
		if err == nil {
			_, err = io.ReadFull(g.Conn, g.length)
		}
		if err != nil || binary.BigEndian.Uint32(g.length) > longestReply {
			return 0, g.dialer.failed(fmt.Errorf("%s accepts connections but gives no session: it is not ZooKeeper, wants TLS, or has no quorum", g.address))
		}
	}
	if len(g.length) == 0 {
		return g.Conn.Read(p)
	}
	n := copy(p, g.length)
	g.length = g.length[n:]
	return n, nil
}
