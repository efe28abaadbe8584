package reassign

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Rollback returns a finished or half-finished plan to where it began. It
// cancels what is running, then applies the reverse of the rest as
// [Executor.Apply] would, with the same checks, consents and throttles. Nothing
// is changed unless both pass their checks. [Options.Rules] do not count,
// since they must not bar the way back.
//
// Where each partition began is in the journal, for its last 20 runs, or else in
// the plan's From. A change with a From and no Replicas goes back from wherever
// it is. Replicas that the plan moved between directories go back too, if the
// journal knows the run.
func (e *Executor) Rollback(ctx context.Context, plan partitions.Plan, opts Options) (Progress, error) {
	return e.afterUndoingCuts(ctx, opts, func(c call) (Progress, error) {
		r, err := c.rollingBack(ctx, plan)
		if err != nil {
			return Progress{}, err
		}
		return r.drive(ctx, func() (Progress, error) { return r.step(ctx) })
	})
}

// RollbackStep is one bounded round of [Executor.Rollback].
func (e *Executor) RollbackStep(ctx context.Context, plan partitions.Plan, opts Options) (Progress, error) {
	step := func(c call) (Progress, error) {
		r, err := c.rollingBack(ctx, plan)
		if err != nil {
			return Progress{}, err
		}
		return c.locked(ctx, func() (Progress, error) { return r.step(ctx) })
	}
	if len(opts.ShrinkRetention) == 0 {
		return e.afterUndoingCuts(ctx, opts, step)
	}
	c, err := e.newCall(ctx, opts) // the cut may be the rollback's own, and another ends with its run
	if err != nil {
		return Progress{}, err
	}
	return step(c)
}

// CheckRollback is [Executor.Check] for [Executor.Rollback]. The moves that it
// would cancel come first, as Running.
func (e *Executor) CheckRollback(ctx context.Context, plan partitions.Plan, opts Options) (Preview, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Preview{}, err
	}
	r, err := c.rollingBack(ctx, plan)
	if err != nil {
		return Preview{}, err
	}
	p, d, err := r.check(ctx)
	moves, cancelled := []Move{}, idsOf(d.CancelFirst)
	for _, change := range d.CancelFirst {
		moves = append(moves, Move{Change: change, Running: true})
	}
	p.Moves = append(moves, lists.Filter(p.Moves, func(m Move) bool { return !cancelled[m.ID()] })...)
	return p, err
}

// A rollback is the application of a plan's reverse, which cancels first.
type rollback struct {
	*application
	forward partitions.Plan
}

func (c call) rollingBack(ctx context.Context, plan partitions.Plan) (rollback, error) {
	digest := schedule.Digest(plan)
	_, ran, err := c.lastRun(ctx, ofPlan(digest))
	if err != nil {
		return rollback{}, err
	}
	back, err := run.Backwards(plan, ran)
	if err != nil {
		return rollback{}, err
	}
	c.opts.Rules, c.opts.OnlyRun = nil, 0
	a := c.applying(back)
	a.Undoes, a.Undone = digest, ran
	return rollback{a, plan}, nil
}

func (r rollback) check(ctx context.Context) (Preview, run.Draft, error) {
	p, d, err := r.application.check(ctx)
	if err == nil && r.can.cancels == nil && len(d.CancelFirst) > 0 {
		p.Problems, err = append(p.Problems, errNoCancel), errNoCancel
	}
	return p, d, err
}

func (r rollback) step(ctx context.Context) (Progress, error) {
	doc, err := r.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	unfinished := doc.State.Run
	if unfinished.Of(r.Digest) || r.number != 0 {
		return r.application.step(ctx)
	}
	_, d, err := r.check(ctx)
	if d.Trailing {
		err = nil
		if unfinished != nil { // if a move really is elsewhere, its own steps find that out
			_, _, err = r.round(ctx, doc, doc.State, run.NoStarts)
		}
		return Progress{Blocked: "a broker has yet to hear of the run's last moves", RetryAfter: r.opts.soon()}, err
	}
	if err != nil {
		return Progress{}, err
	}
	if !unfinished.Of(r.Undoes) && len(d.CancelFirst) == 0 {
		return r.application.step(ctx)
	}
	cancel := r.cancelling(Which{Plan: &r.forward})
	cancel.holdsLock = true
	if unfinished.Of(r.Undoes) && len(unfinished.Plans) == 1 {
		cancel.Plan = nil // so that a run with only its cleaning up left is ended too
	}
	p, err := cancel.step(ctx)
	if !p.Finished {
		return p, err
	}
	if err := p.Results.errOf(func(r Result) bool { return r.State == Moving }); err != nil {
		return p, err
	}
	if unfinished.Of(r.Undoes) && len(unfinished.Plans) > 1 { // the plans that were joined to it go on
		r.Undoes, r.opts.Join = r.Digest, true
		return r.application.step(ctx)
	}
	return Progress{RetryAfter: r.opts.soon()}, nil
}
