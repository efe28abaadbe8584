package reassign_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// A user is the simulated cluster, seen by someone who may reassign or not, and
// may configure all but some resources.
type user struct {
	*sim
	reassigns bool
	barred    func(reassign.Resource) bool
}

func (u user) Authorize(_ context.Context, configure []reassign.Resource) error {
	if !u.reassigns || slices.ContainsFunc(configure, u.barred) {
		return reassign.ErrDenied
	}
	return nil
}

func isTopic(r reassign.Resource) bool  { return r.Topic != "" }
func isBroker(r reassign.Resource) bool { return r.Topic == "" }

func TestWhatIsDeniedLeavesTheRunAsItWas(t *testing.T) {
	off := reassign.Options{ThrottleBytesPerSec: reassign.Unthrottled}
	only := func(_ reassign.Progress, err error) error { return err }
	checked := func(_ reassign.Preview, err error) error { return err }
	for _, u := range []struct {
		name string
		user
	}{
		{"may not reassign", user{barred: func(reassign.Resource) bool { return false }}},
		{"may not configure topics", user{reassigns: true, barred: isTopic}},
		{"may not configure brokers", user{reassigns: true, barred: isBroker}},
	} {
		for _, call := range []string{"throttle", "cancel", "cancel all", "check cancel", "rollback", "check rollback", "resume", "check resume", "step", "consent", "join"} {
			simulate(t, fmt.Sprintf("%s/%s", u.name, call), func(b *bench) {
				plan, other := planOf(change(b.Add("a", 1<<20, 0), 1)), planOf(change(b.Add("b", 1<<20, 0), 0)) // other is in place
				b.opts.ThrottleBytesPerSec = 4096
				b.step(plan)
				theirs := b.Add("c", 1<<20, 2)
				b.theirs(theirs, 3)
				before := maps.Clone(b.Docs)
				u.sim = b.sim
				ctx, ex := b.t.Context(), reassign.New(u.user, b.sim)
				b.wantErr(map[string]func() error{
					"throttle":       func() error { return ex.SetThrottle(ctx, reassign.Unthrottled) },
					"cancel":         func() error { return only(ex.Cancel(ctx, reassign.Which{}, off)) },
					"cancel all":     func() error { return only(ex.Cancel(ctx, reassign.Which{All: true}, off)) },
					"check cancel":   func() error { return checked(ex.CheckCancel(ctx, reassign.Which{}, off)) },
					"rollback":       func() error { return only(ex.Rollback(ctx, plan, off)) },
					"check rollback": func() error { return checked(ex.CheckRollback(ctx, plan, off)) },
					"resume":         func() error { return only(ex.Apply(ctx, plan, off)) },
					"check resume":   func() error { return checked(ex.Check(ctx, plan, off)) },
					"step":           func() error { return only(ex.Step(ctx, plan, off)) },
					"consent": func() error {
						return only(ex.Step(ctx, plan, reassign.Options{Allow: reassign.Consent{OtherMoves: true}}))
					},
					"join": func() error {
						return only(ex.Step(ctx, other, reassign.Options{Join: true, ThrottleBytesPerSec: reassign.Unthrottled}))
					},
				}[call](), reassign.ErrDenied)

				if !maps.EqualFunc(before, b.Docs, func(x, y simDoc) bool { return x.Version == y.Version }) {
					b.t.Error("the journal was written")
				}
				b.wantOn(theirs, 3, 2)
				b.opts.ThrottleBytesPerSec = 0 // a resume keeps the run's rate
				if p := b.step(plan); p.Moving != 1 || p.ThrottleBytesPerSec != 4096 {
					b.t.Errorf("the run goes on as %+v", p)
				}
			})
		}
	}
}

func TestARateOnADeadBrokerNeedsNoRight(t *testing.T) {
	simulate(t, "cancel", func(b *bench) {
		first, second := b.Add("a", 1<<20, 0), b.Add("b", 1<<20, 0)
		ctx := b.t.Context()
		b.step(planOf(change(first, 1)))
		b.Kill(1)
		_, err := b.ex().Cancel(ctx, reassign.Which{}, reassign.Options{})
		b.wantErr(err, reassign.ErrIncomplete) // broker 1 keeps our rate

		b.Unthrottled = true
		ex := reassign.New(user{b.sim, true, isBroker}, b.sim)
		if _, err := ex.Step(ctx, planOf(change(second, 2)), reassign.Options{ThrottleBytesPerSec: reassign.Unthrottled}); err != nil {
			b.t.Fatal(err)
		}
		if p, err := ex.Cancel(ctx, reassign.Which{}, reassign.Options{}); err != nil || len(p.Results) != 1 || p.Results[0].State != reassign.Cancelled {
			b.t.Errorf("%+v, %v", p, err)
		}
	})
}

func TestCancellingAnotherPlanNeedsNoRightsToTheRun(t *testing.T) {
	simulate(t, "cancel", func(b *bench) {
		ours, theirs := b.Add("a", 1<<20, 0), b.Add("b", 1<<20, 2)
		b.step(planOf(change(ours, 1)))
		b.theirs(theirs, 3)
		plan, ex := planOf(change(theirs, 3)), reassign.New(user{b.sim, true, isTopic}, b.sim)
		_, checkErr := ex.CheckCancel(b.t.Context(), reassign.Which{Plan: &plan}, reassign.Options{})
		_, err := ex.Cancel(b.t.Context(), reassign.Which{Plan: &plan}, reassign.Options{})
		if checkErr != nil || err != nil {
			b.t.Fatal(checkErr, err)
		}
		b.wantOn(ours, 1, 0)
		b.wantOn(theirs, 2)
	})
}

func TestAMoveThatCouldNotBeCancelledStillNeedsItsRights(t *testing.T) {
	simulate(t, "throttle", func(b *bench) {
		b.Unthrottled, b.opts.ThrottleBytesPerSec = true, reassign.Unthrottled
		b.step(planOf(change(b.Add("a", 1<<20, 0), 1)))
		b.Kill(0)
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, reassign.Options{})
		b.wantErr(err, reassign.ErrIncomplete)
		b.wantErr(reassign.New(user{b.sim, true, isTopic}, b.sim).SetThrottle(b.t.Context(), 4096), reassign.ErrDenied)
	})
}
