package reassign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Drain moves every replica off a broker, with the fewest moves that keep to the racks
// and to [Options.Rules], and returns nil once the broker is empty and no setting is
// left. It plans again until then, so it also moves a topic that is created on the
// broker meanwhile. An unfinished run is carried to its end first, whatever its plan.
//
// An offline partition is never moved, and a broker that is down cannot be confirmed
// as empty. Drain waits for those, and after [Options.StallTimeout] its error matches
// [ErrStalled] and names the cause.
func (e *Executor) Drain(ctx context.Context, broker int32, opts Options) (Progress, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Progress{}, err
	}
	for worked := c.began; ; {
		plan, p, err := e.nextOfDrain(ctx, c, broker, &opts)
		if plan != nil {
			p, err = e.Apply(ctx, *plan, opts)
			p.Finished, p.RetryAfter = false, c.opts.PollInterval
		}
		if plan != nil && len(plan.Partitions) > 0 {
			worked = time.Now()
		} else if len(p.Unrestored) > 0 {
			p.Blocked = p.Unrestored[0].Resource.String() + " still has our " + p.Unrestored[0].Key
		}
		if err == nil && !p.Finished {
			err = c.pause(ctx, p, time.Since(worked))
		}
		if err != nil || p.Finished {
			return p, err
		}
	}
}

// DrainStep is one bounded round of [Executor.Drain]. Its progress is that of the run
// in hand, and is Finished only when the broker is empty. After an error, call it again later.
func (e *Executor) DrainStep(ctx context.Context, broker int32, opts Options) (Progress, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Progress{}, err
	}
	plan, p, err := e.nextOfDrain(ctx, c, broker, &opts)
	if plan != nil {
		p, err = e.Step(ctx, *plan, opts)
		p.Finished = false
	}
	return p, err
}

// nextOfDrain returns the plan to carry out, or else how the drain stands. It
// sets the options' OnlyRun.
func (e *Executor) nextOfDrain(ctx context.Context, c call, broker int32, opts *Options) (*partitions.Plan, Progress, error) {
	doc, err := c.store.State(ctx)
	if err != nil {
		return nil, Progress{}, err
	}
	opts.OnlyRun = 0
	if r := doc.State.Run; r != nil { // a new plan each time would never let one end
		opts.OnlyRun = r.Number
		return new(r.Schedule.Plan()), Progress{}, nil
	}
	v, err := c.read(ctx, Scope{AllTopics: true, MinISR: true, Sizes: true})
	if err != nil {
		return nil, Progress{}, err
	}
	verdict, err := partitions.Empty(v.Snapshot, []int32{broker}, partitions.GateOptions{})
	switch {
	case err != nil:
		return nil, Progress{}, err
	case verdict.Answer == partitions.Yes && slices.ContainsFunc(doc.State.Overrides, settings.Override.Outstanding):
		return &partitions.Plan{}, Progress{}, nil // a broker was down when the run ended, and kept its throttle
	case verdict.Answer == partitions.Yes:
		return nil, Progress{Finished: true}, nil
	case verdict.Answer == partitions.Unknown && !v.Live[broker]:
		why := fmt.Sprintf("broker %d is down with no replica in sight, so there is nothing to take off it; it can be confirmed as empty only while it runs", broker)
		return nil, Progress{Blocked: why, RetryAfter: time.Minute}, nil
	}
	planned, err := e.Assign(ctx, v.Snapshot, assigner.Options{
		Remove: []int32{broker}, Balance: assigner.BalanceNone, Rules: c.opts.Rules, Demoted: c.opts.Demoted, MaxDiskPercent: c.opts.MaxDiskPercent,
	})
	if err != nil {
		return nil, Progress{}, err
	}
	if len(planned.Plan.Partitions) == 0 { // what is left is offline, hidden, or about to be deleted
		return nil, Progress{Blocked: verdict.Blockers[0].String(), RetryAfter: 5 * c.opts.PollInterval}, nil
	}
	return &planned.Plan, Progress{}, nil
}
