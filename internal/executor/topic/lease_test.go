package topic_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/topic"
)

// A machine is one process's view of the log, from which it can be cut off.
type machine struct {
	*topic.Leases
	store  *topic.Store
	cutOff atomic.Bool
	waits  int
}

func newMachine(log *fakeLog) *machine {
	m := &machine{store: topic.NewStore(log)}
	m.Leases = topic.NewLeases(m)
	return m
}

func (m *machine) Load(ctx context.Context, key string) ([]byte, string, error) {
	if m.cutOff.Load() {
		return nil, "", errLost
	}
	return m.store.Load(ctx, key)
}

func (m *machine) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	if m.cutOff.Load() {
		return "", errLost
	}
	return m.store.Save(ctx, key, data, version)
}

// lock gives the lease up when the test ends, and returns how long the call took.
func (m *machine) lock(t *testing.T, want error) time.Duration {
	t.Helper()
	began := time.Now()
	unlock, err := m.Lock(t.Context(), "run", func(topic.Holder) { m.waits++ })
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	if err == nil {
		t.Cleanup(unlock)
	}
	return time.Since(began)
}

func TestALiveHolderKeepsItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newFakeLog(0)
		holder, second := newMachine(log), newMachine(log)
		holder.lock(t, nil)
		for range 3 {
			if took := second.lock(t, reassign.ErrLocked); took > 3*time.Second || second.waits > 0 {
				t.Errorf("it took %s, and waited %d times", took, second.waits)
			}
			time.Sleep(time.Minute)
		}
		if err := holder.Check(t.Context(), "run"); err != nil {
			t.Error(err)
		}
	})
}

func TestADeadHoldersLeaseLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newFakeLog(0)
		holder, second := newMachine(log), newMachine(log)
		holder.lock(t, nil)
		holder.cutOff.Store(true)
		if took := second.lock(t, nil); took < 20*time.Second || took > 30*time.Second || second.waits != 1 {
			t.Errorf("it took %s, and said %d times that it waits", took, second.waits)
		}
		holder.cutOff.Store(false)
		if err := holder.Check(t.Context(), "run"); !errors.Is(err, reassign.ErrLocked) {
			t.Errorf("the first holder is told %v", err)
		}
		time.Sleep(time.Minute)
		if err := second.Check(t.Context(), "run"); err != nil {
			t.Errorf("the first holder has taken it back: %v", err)
		}
	})
}

func TestAnOutageDoesNotCountAgainstTheHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newFakeLog(0)
		holder, second := newMachine(log), newMachine(log)
		holder.lock(t, nil)
		holder.cutOff.Store(true)
		setDown := func(down bool) {
			log.mu.Lock()
			defer log.mu.Unlock()
			log.down = down
		}
		time.AfterFunc(9*time.Second, func() { setDown(true) })
		time.AfterFunc(21*time.Second, func() { setDown(false) })
		time.AfterFunc(24*time.Second, func() { holder.cutOff.Store(false) })
		second.lock(t, reassign.ErrLocked)
	})
}

func TestOneOfManyGetsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newFakeLog(0)
		var all sync.WaitGroup
		var holders atomic.Int32
		for range 5 {
			all.Go(func() {
				unlock, err := newMachine(log).Lock(t.Context(), "run", func(topic.Holder) {})
				if err == nil {
					holders.Add(1)
					time.Sleep(time.Minute)
					unlock()
				}
			})
		}
		all.Wait()
		if took := newMachine(log).lock(t, nil); holders.Load() != 1 || took > time.Second {
			t.Errorf("%d held it, and afterwards it took %s", holders.Load(), took)
		}
	})
}
