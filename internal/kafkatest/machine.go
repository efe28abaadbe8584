package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"github.com/gofrs/flock"
)

// Each slot has its own ports, below the range that systems give to outgoing
// connections, so that a stopped broker finds its port free when it returns.
const (
	firstPort    = 21000
	portsPerSlot = 2000
)

// machine is this process's claim on the machine.
var machine struct {
	sync.Mutex
	lock  *flock.Flock // held until the process exits
	slot  int
	ports int // handed out so far
}

// slots is the number of clusters that may run at once. The go command runs as
// many test packages at once as there are cores, and counts their wait for a
// slot against their timeout. On two cores a package waits for one other; on
// more it could wait for all, and the second slot halves that. A cluster
// is mostly idle, so CI asks for the second slot on any machine.
func slots() int {
	if runtime.NumCPU() >= 4 || os.Getenv("EVENKEEL_CLUSTERS") == "2" {
		return 2
	}
	return 1
}

// lockMachine waits for a slot. The locks are files, so they hold across
// network namespaces and end with their process.
func lockMachine(ctx context.Context) error {
	machine.Lock()
	defer machine.Unlock()
	if machine.lock != nil {
		return nil
	}
	// Only the head of the queue polls, so that waiters go roughly in turn.
	queue := machineLock("queue")
	queued := make(chan error, 1)
	go func() { queued <- queue.Lock() }()
	select {
	case <-ctx.Done():
		go func() {
			if <-queued == nil {
				_ = queue.Unlock()
			}
		}()
		return ctx.Err()
	case err := <-queued:
		if err != nil {
			return err
		}
	}
	defer func() { _ = queue.Unlock() }()

	return poll(ctx, func() error {
		for slot := range slots() {
			lock := machineLock(fmt.Sprint(slot))
			if ok, err := lock.TryLock(); err != nil {
				return finalError{err}
			} else if ok {
				machine.lock, machine.slot = lock, slot
				return nil
			}
		}
		return errors.New("another test cluster is running")
	})
}

func machineLock(name string) *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), "evenkeel-kafkatest-"+name+".lock"), flock.SetPermissions(0o644))
}

func freePorts(count int) ([]int, error) {
	machine.Lock()
	defer machine.Unlock()
	var ports []int
	for range portsPerSlot {
		port := firstPort + machine.slot*portsPerSlot + machine.ports%portsPerSlot
		machine.ports++
		l, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err != nil {
			continue
		}
		if err := l.Close(); err != nil {
			return nil, err
		}
		ports = append(ports, port)
		if len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("no free port on loopback")
}

// cacheRoot is read at start-up, before any test changes the environment.
var cacheRoot, errCacheRoot = os.UserCacheDir()

func cacheDir() string { return filepath.Join(cacheRoot, "evenkeel", "kafkatest") }

// exclusively calls f while no other process of this user holds the same name.
func exclusively(name string, f func() error) error {
	if errCacheRoot != nil {
		return errCacheRoot
	}
	if err := os.MkdirAll(cacheDir(), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(cacheDir(), name+".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(f(), lock.Unlock())
}

// cached returns the path of an entry in the user's cache directory. If it is
// missing, create makes it at the path that it is given. An entry appears whole
// or not at all, and only one process makes it.
func cached(name string, create func(path string) error) (string, error) {
	path := filepath.Join(cacheDir(), name)
	return path, exclusively(name, func() error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		partial := path + ".partial"
		if err := os.RemoveAll(partial); err != nil {
			return err
		}
		if err := create(partial); err != nil {
			return err
		}
		return os.Rename(partial, path)
	})
}
