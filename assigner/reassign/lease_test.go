package reassign_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A lease is one process's lock on the simulation's journal.
type lease struct {
	reassign.Journal
	lost bool
	// timeouts is how many checks get no answer once the lease is lost.
	timeouts int
}

func (*lease) Lock(context.Context, string) (func(), error)             { return func() {}, nil }
func (*lease) Holder(context.Context, string) (*reassign.Holder, error) { return nil, nil }

func (l *lease) CheckLease(context.Context, string) error {
	if l.lost && l.timeouts > 0 {
		l.timeouts--
		return errors.New("timed out")
	}
	if l.lost {
		return reassign.ErrLocked
	}
	return nil
}

// A freezing cluster calls freeze just before one of its changes lands, which it counts from 1.
type freezing struct {
	*sim
	changes, at int
	freeze      func()
}

func (c *freezing) change() {
	c.changes++
	if c.changes == c.at {
		c.freeze()
	}
}

func (c *freezing) Configure(ctx context.Context, edits []reassign.Edit) map[reassign.Resource]error {
	c.change()
	return c.sim.Configure(ctx, edits)
}

func (c *freezing) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	c.change()
	return c.sim.Submit(ctx, changes)
}

func TestAFrozenHolderSendsOneMoreRequestAtMost(t *testing.T) {
	for _, c := range []struct{ stepsMeanwhile, timeouts int }{{1, 0}, {3, 0}, {99, 0}, {99, 99}} {
		for at, reached := 1, true; reached; at++ {
			simulate(t, fmt.Sprint("change ", at, " with ", c), func(b *bench) {
				first, second := b.Add("a", 3000, 0), b.Add("b", 3000, 2)
				plan, held := planOf(change(first, 1), change(second, 3)), &lease{Journal: b.sim, timeouts: c.timeouts}
				b.opts.MaxMoves, b.Configs[onBroker(1, leaderRate)] = 1, "7"
				b.Unthrottled = true // a late edit may take a throttle off until the next step
				frozen := &freezing{sim: b.sim, at: at, freeze: func() {
					held.lost = true
					for n := 0; n < c.stepsMeanwhile && !b.step(plan).Finished; n++ {
					}
				}}
				_, err := reassign.New(frozen, held).Apply(b.t.Context(), plan, b.opts)
				reached = frozen.changes >= at
				if !reached {
					return
				}
				if err == nil || c.timeouts == 0 && !errors.Is(err, reassign.ErrLocked) || frozen.changes > at {
					b.t.Errorf("it made %d more changes, and ended with %v", frozen.changes-at, err)
				}
				b.mustApply(plan)
				b.wantOn(first, 1)
				b.wantOn(second, 3)
				b.wantSettings(map[reassign.Setting]string{onBroker(1, leaderRate): "7"})
			})
		}
	}
}

func TestAClockThatWasAheadStallsNothing(t *testing.T) {
	simulate(t, "on the next machine", func(b *bench) {
		plan := planOf(change(b.Add("a", 200_000, 0), 1))
		b.step(plan)
		b.step(plan)
		doc := b.Docs["state.sim"]
		b.Docs["state.sim"] = simDoc{Data: bytes.ReplaceAll(reassign.WithoutChecksum(doc.Data), []byte(`"2000-`), []byte(`"2001-`)), Version: doc.Version}
		b.opts.StallTimeout = time.Minute
		b.mustApply(plan)
	})
}
