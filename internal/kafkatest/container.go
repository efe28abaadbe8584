package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

// clusterLabel marks everything that one cluster creates in the engine.
const clusterLabel = "evenkeel.kafkatest"

// containerRunner runs each node in a container, on a network of the cluster's own.
type containerRunner struct {
	engine  *testcontainers.DockerClient
	image   string
	imageID string
	user    string

	dir  string // the cluster's files, mounted at the same path
	name string // of the network, and the value of clusterLabel
}

// connectEngine returns a client of the engine that testcontainers would use.
func connectEngine(ctx context.Context) (*testcontainers.DockerClient, error) {
	// The watchdog does the reaper's job, and needs no image to be pulled.
	if _, set := os.LookupEnv("TESTCONTAINERS_RYUK_DISABLED"); !set {
		if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
			return nil, err
		}
	}
	tclog.SetDefault(log.New(io.Discard, "", 0)) // five lines for each container
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err == nil {
		_, err = engine.Ping(ctx, client.PingOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("no container engine: %w", err)
	}
	return engine, nil
}

// imageSource provides an image with java on its path and a release's jars in libsInImage.
type imageSource func(ctx context.Context, engine *testcontainers.DockerClient, version string) (string, error)

const libsInImage = "/opt/kafka/libs"

func newContainerRunner(ctx context.Context, version string, source imageSource) (*containerRunner, error) {
	engine, err := connectEngine(ctx)
	if err != nil {
		return nil, err
	}
	image, err := source(ctx, engine, version)
	if err != nil {
		return nil, err
	}
	inspected, err := engine.ImageInspect(ctx, image)
	if err != nil {
		return nil, err
	}
	info, err := engine.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, err
	}
	// The nodes' files must belong to this user, who is root to a rootless engine.
	user := fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
	if slices.Contains(info.Info.SecurityOptions, "name=rootless") {
		user = "0:0"
	}
	return &containerRunner{engine: engine, image: image, imageID: inspected.ID, user: user}, nil
}

func (r *containerRunner) String() string            { return "containers of " + r.image }
func (r *containerRunner) identity() string          { return r.imageID }
func (*containerRunner) bindHost() string            { return "0.0.0.0" }
func (*containerRunner) peerHost(name string) string { return name }

func (r *containerRunner) open(ctx context.Context, dir string, w *watchdog) error {
	r.dir, r.name = dir, filepath.Base(dir)
	if err := os.WriteFile(r.securityFile(), []byte(noNameCache), 0o600); err != nil {
		return err
	}
	w.order("containers", r.name)
	_, err := r.engine.NetworkCreate(ctx, r.name, client.NetworkCreateOptions{Labels: map[string]string{clusterLabel: r.name}})
	return err
}

// noNameCache lets nodes find a restarted one at once. Its name is unknown while it
// is down, and a JVM would remember that for ten seconds, which outlasts a broker's
// session. These are security properties, so -D cannot override the JDK's values.
const noNameCache = "networkaddress.cache.ttl=0\nnetworkaddress.cache.negative.ttl=0\n"

func (r *containerRunner) securityFile() string { return filepath.Join(r.dir, "java.security") }

// command uses the docker client, so that a tool is a program that a script can call.
func (r *containerRunner) command(flags []string, mainClass string, args ...string) []string {
	temp := filepath.Clean(os.TempDir())
	return slices.Concat([]string{
		"docker", "--host", r.engine.DaemonHost(), "run", "--rm", "--interactive", "--network", "host",
		"--label", clusterLabel + "=" + r.name, "--user", r.user,
		"--volume", temp + ":" + temp, "--volume", r.dir + ":" + r.dir,
		"--entrypoint", "java", r.image,
	}, toolFlags(), flags, []string{"-cp", libsInImage + "/*", mainClass}, args)
}

func (r *containerRunner) start(ctx context.Context, n *node, mainClass string, flags []string) (jvm, error) {
	// A broker advertises its ports, so they are the same on the host, and fixed.
	ports := network.PortMap{}
	var exposed []string
	for _, port := range append([]int{n.port}, n.extraPorts...) {
		spec := strconv.Itoa(port) + "/tcp"
		exposed = append(exposed, spec)
		ports[network.MustParsePort(spec)] = []network.PortBinding{{HostIP: netip.MustParseAddr(loopback), HostPort: strconv.Itoa(port)}}
	}
	flags = append(flags, "-Djava.security.properties="+r.securityFile())

	ctr, err := testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{
		Started: true,
		ContainerRequest: testcontainers.ContainerRequest{
			Image:          r.image,
			Entrypoint:     []string{"java"},
			Cmd:            append(flags, "-cp", n.classPath(libsInImage+"/*"), mainClass, n.configFile()),
			Labels:         map[string]string{clusterLabel: r.name},
			ExposedPorts:   exposed,
			Networks:       []string{r.name},
			NetworkAliases: map[string][]string{r.name: {n.name}},
			ConfigModifier: func(c *container.Config) { c.User, c.Hostname = r.user, n.name },
			HostConfigModifier: func(h *container.HostConfig) {
				h.PortBindings = ports
				h.Binds = []string{r.dir + ":" + r.dir, cacheDir() + ":" + cacheDir() + ":ro"}
				// The name of a stopped node fails at once, and is not asked of the world.
				h.DNS = []netip.Addr{netip.MustParseAddr(loopback)}
				h.DNSOptions = []string{"timeout:1", "attempts:1"}
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return &containerJVM{engine: r.engine, ctr: ctr}, nil
}

type containerJVM struct {
	engine *testcontainers.DockerClient
	ctr    testcontainers.Container
}

func (c *containerJVM) signal(ctx context.Context, name string) error {
	_, err := c.engine.ContainerKill(ctx, c.ctr.GetContainerID(), client.ContainerKillOptions{Signal: name})
	return err
}

func (c *containerJVM) stop(ctx context.Context, graceful bool) error {
	name := "KILL"
	if graceful {
		name = "TERM"
	}
	if err := c.signal(ctx, name); err != nil && !c.exited() {
		return err
	}
	return poll(ctx, func() error {
		if !c.exited() {
			return errors.New("the container still runs")
		}
		return nil
	})
}

func (c *containerJVM) freeze(ctx context.Context, on bool) error {
	if on {
		return c.signal(ctx, "STOP")
	}
	return c.signal(ctx, "CONT")
}

func (c *containerJVM) exited() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	state, err := c.ctr.State(ctx)
	return err == nil && !state.Running
}

func (c *containerJVM) log() string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	logs, err := c.ctr.Logs(ctx)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = logs.Close() }()
	var text strings.Builder
	if _, err := io.Copy(&text, logs); err != nil {
		text.WriteString(err.Error())
	}
	return text.String()
}

// removeContainers removes the containers and the network of the named cluster.
func removeContainers(ctx context.Context, name string) error {
	engine, err := connectEngine(ctx)
	if err != nil {
		return err
	}
	ours := client.Filters{}.Add("label", clusterLabel+"="+name)
	return poll(ctx, func() error {
		containers, err := engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
		errs := []error{err}
		for _, c := range containers.Items {
			_, err := engine.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
			errs = append(errs, err)
		}
		networks, err := engine.NetworkList(ctx, client.NetworkListOptions{Filters: ours})
		errs = append(errs, err)
		for _, n := range networks.Items {
			_, err := engine.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	})
}
