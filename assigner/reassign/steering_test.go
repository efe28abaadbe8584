package reassign_test

import (
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// The simulation's journal is no Locker, so nothing shows that an Apply is under way.
func TestSteeringARunWithoutALock(t *testing.T) {
	for name, poll := range map[string]time.Duration{"that takes the rate up": time.Second, "that polls seldom": time.Minute} {
		simulate(t, "a new rate does not end an Apply "+name, func(b *bench) {
			plan, set := planOf(change(b.Add("a", 9000, 0), 1)), make(chan error, 1)
			b.opts.PollInterval = poll
			go func() {
				time.Sleep(1530 * time.Millisecond)
				set <- b.ex().SetThrottle(b.t.Context(), 99)
			}()
			b.after = func(n int) {
				if rate := b.Configs[onBroker(1, followerRate)]; n == 5 && rate != "99" {
					b.t.Errorf("the rate is %q", rate)
				}
			}
			b.mustApply(plan)
			b.wantErr(<-set, nil)
			b.wantSettings(nil)
		})
	}
	simulate(t, "a cancel ends an Apply as cancelled", func(b *bench) {
		id, cancelled := b.Add("a", slow, 0), make(chan error, 1)
		b.opts.PollInterval = time.Minute
		go func() {
			time.Sleep(10 * time.Second)
			_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, reassign.Options{})
			cancelled <- err
		}()
		_, err := b.apply(planOf(change(id, 1)))
		b.wantErr(err, reassign.ErrCancelled)
		b.wantErr(<-cancelled, nil)
		b.wantOn(id, 0)
		b.wantSettings(nil)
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
