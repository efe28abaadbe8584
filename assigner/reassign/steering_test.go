package reassign_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// applyWithoutALock applies a move of nine steps with a journal that is no Locker, so
// that nothing shows that it is under way. Another process steers it after a step or two.
func applyWithoutALock(t *testing.T, poll time.Duration, steer func(*reassign.Executor) error) (c *reassigntest.Cluster, rates []string, err error) {
	c = reassigntest.NewCluster(partitions.Snapshot{
		ClusterID: "c", Brokers: []partitions.Broker{{ID: 0}, {ID: 1}},
		Partitions: []partitions.Partition{{Topic: "a", Replicas: []int32{0}, ISR: []int32{0}, SizeBytes: new(int64(9 << 20))}},
	})
	c.SetBytesPerTick(1 << 20)
	journal, steered := struct{ reassign.Journal }{new(reassign.MemoryJournal)}, make(chan error)
	go func() {
		time.Sleep(1530 * time.Millisecond)
		steered <- steer(reassign.New(c, journal))
	}()
	opts := reassign.Options{PollInterval: poll, OnEvent: func(e reassign.Event) {
		if e.Kind != reassign.EventProgress {
			return
		}
		c.Tick()
		for _, s := range c.AllSettings() {
			if s.Key == followerRate && s.Resource.Broker == 1 {
				rates = append(rates, s.Value)
			}
		}
	}}
	_, err = reassign.New(c, journal).Apply(t.Context(), planOf(change(partitions.ID{Topic: "a"}, 1)), opts)
	if err := <-steered; err != nil || len(c.AllSettings())+len(c.Faults()) > 0 {
		t.Errorf("steering gives %v, and leaves the settings %v and the faults %v", err, c.AllSettings(), c.Faults())
	}
	return c, rates, err
}

func TestANewRateDoesNotEndAnApplyWithoutALock(t *testing.T) {
	for _, poll := range []time.Duration{time.Second, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			_, rates, err := applyWithoutALock(t, poll, func(ex *reassign.Executor) error { return ex.SetThrottle(t.Context(), 99) })
			if err != nil || len(rates) < 5 || rates[4] != "99" {
				t.Errorf("polling every %s, it ends with %v after the rates %v", poll, err, rates)
			}
		})
	}
}

func TestACancelEndsAnApplyWithoutALockAsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _, err := applyWithoutALock(t, time.Minute, func(ex *reassign.Executor) error {
			_, err := ex.Cancel(t.Context(), reassign.Which{}, reassign.Options{})
			return err
		})
		if on := c.Snapshot().Partitions[0].Replicas; !errors.Is(err, reassign.ErrCancelled) || !slices.Equal(on, []int32{0}) {
			t.Errorf("it ends with %v, on %v", err, on)
		}
	})
}

func TestSteeringFromOnEvent(t *testing.T) {
	simulate(t, "a new rate returns at once, and the next step sets it", func(b *bench) {
		ex := reassign.New(b.sim, nil)
		b.after = func(n int) {
			began := time.Now()
			if n == 2 {
				b.wantErr(ex.SetThrottle(b.t.Context(), 99), nil)
			}
			if rate := b.Configs[onBroker(1, followerRate)]; time.Since(began) > 0 || n == 3 && rate != "99" {
				b.t.Errorf("after %s the rate is %q", time.Since(began), rate)
			}
		}
		_, err := ex.Apply(b.t.Context(), planOf(change(b.Add("a", 9000, 0), 1)), b.opts)
		b.wantErr(err, nil)
	})
	simulate(t, "a cancel says that it cannot wait, and takes effect", func(b *bench) {
		ex, id := reassign.New(b.sim, nil), b.Add("a", slow, 0)
		b.after = func(n int) {
			if n != 2 {
				return
			}
			_, err := ex.Cancel(b.within(10*time.Second), reassign.Which{}, reassign.Options{})
			if err == nil || !strings.Contains(err.Error(), "call CancelStep") {
				b.t.Errorf("got %v", err)
			}
		}
		_, err := ex.Apply(b.t.Context(), planOf(change(id, 1)), b.opts)
		b.wantErr(err, reassign.ErrCancelled)
		b.wantOn(id, 0)
	})
}
