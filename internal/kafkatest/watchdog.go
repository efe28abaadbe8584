package kafkatest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const watchdogEnv = "EVENKEEL_KAFKATEST_WATCHDOG"

// The watchdog is this same executable, which turns aside before its main.
func init() {
	if os.Getenv(watchdogEnv) == "" {
		return
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	if err := sweep(os.Stdin); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// watchdog is a child process that is told, a line at a time, what to remove
// when its standard input closes. That happens however this process ends.
type watchdog struct {
	cmd    *exec.Cmd
	orders io.WriteCloser
	stderr bytes.Buffer
}

func startWatchdog() (*watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &watchdog{cmd: exec.Command(self)}
	w.cmd.Env = append(os.Environ(), watchdogEnv+"=1")
	w.cmd.Stderr = &w.stderr
	detach(w.cmd)
	w.orders, err = w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return w, w.cmd.Start()
}

// order drops write errors: close reports a watchdog that died.
func (w *watchdog) order(verb, object string) { _, _ = fmt.Fprintln(w.orders, verb, object) }

func (w *watchdog) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "kafkatest-")
	if err != nil {
		return "", err
	}
	w.order("dir", dir)
	return filepath.EvalSymlinks(dir)
}

// watchProcess has pid killed, unless forget is called first.
func (w *watchdog) watchProcess(pid int) (forget func()) {
	w.order("process", strconv.Itoa(pid))
	return func() { w.order("forget", strconv.Itoa(pid)) }
}

// close has everything removed now, and waits for that.
func (w *watchdog) close() error {
	if err := errors.Join(w.orders.Close(), w.cmd.Wait()); err != nil {
		return fmt.Errorf("cleaning up: %w: %s", err, &w.stderr)
	}
	return nil
}

func sweep(orders io.Reader) error {
	pids := map[string]bool{}
	var clusters, dirs []string
	for lines := bufio.NewScanner(orders); lines.Scan(); {
		switch verb, object, _ := strings.Cut(lines.Text(), " "); verb {
		case "process":
			pids[object] = true
		case "forget":
			delete(pids, object)
		case "containers":
			clusters = append(clusters, object)
		case "dir":
			dirs = append(dirs, object)
		}
	}
	for text := range pids {
		if pid, err := strconv.Atoi(text); err == nil {
			if p, err := os.FindProcess(pid); err == nil {
				_ = p.Kill() // it may have ended by itself
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var errs []error
	for _, name := range clusters {
		errs = append(errs, removeContainers(ctx, name))
	}
	for _, dir := range dirs {
		// A dying node may still be creating files.
		errs = append(errs, poll(ctx, func() error { return os.RemoveAll(dir) }))
	}
	return errors.Join(errs...)
}
