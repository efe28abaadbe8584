package kafkatest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// processRunner runs nodes as local Java processes.
type processRunner struct {
	java      string
	release   string
	classPath string
	watchdog  *watchdog
}

func newProcessRunner(ctx context.Context, version string) (*processRunner, error) {
	home, err := javaHome(ctx)
	if err != nil {
		return nil, err
	}
	release, _ := os.ReadFile(filepath.Join(home, "release")) // only tells JVMs apart
	jars, err := fetchJars(ctx, version)
	if err != nil {
		return nil, err
	}
	return &processRunner{java: filepath.Join(home, "bin", "java"), release: string(release), classPath: filepath.Join(jars, "*")}, nil
}

func (*processRunner) String() string         { return "local processes" }
func (r *processRunner) identity() string     { return r.java + r.release + r.classPath }
func (*processRunner) bindHost() string       { return loopback }
func (*processRunner) peerHost(string) string { return loopback }

func (r *processRunner) open(_ context.Context, _ string, w *watchdog) error {
	r.watchdog = w
	return nil
}

func (r *processRunner) command(flags []string, mainClass string, args ...string) []string {
	return slices.Concat([]string{r.java}, toolFlags(), flags, []string{"-cp", r.classPath, mainClass}, args)
}

func (r *processRunner) start(_ context.Context, n *node, mainClass string, flags []string) (jvm, error) {
	return r.startThrough(nil, n, mainClass, flags)
}

// startThrough is start by way of a command that ends by replacing itself with the JVM.
func (r *processRunner) startThrough(wrapper []string, n *node, mainClass string, flags []string) (jvm, error) {
	p := &process{logFile: filepath.Join(n.dir, "node.log"), done: make(chan struct{})}
	out, err := os.OpenFile(p.logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Close() }()
	argv := slices.Concat(wrapper, []string{r.java}, flags, []string{"-cp", n.classPath(r.classPath), mainClass, n.configFile()})
	p.cmd = exec.Command(argv[0], argv[1:]...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = n.dir, out, out
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	forget := r.watchdog.watchProcess(p.cmd.Process.Pid)
	go func() {
		_ = p.cmd.Wait() // the log says why
		forget()
		close(p.done)
	}()
	return p, nil
}

type process struct {
	cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

func (p *process) stop(ctx context.Context, graceful bool) error {
	signal := os.Kill
	if graceful {
		signal = syscall.SIGTERM
	}
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *process) freeze(_ context.Context, on bool) error { return suspend(p.cmd.Process, on) }

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) log() string {
	data, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(data)
}
