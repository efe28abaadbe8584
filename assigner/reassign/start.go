package reassign

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// settleWait bounds Settle. It outlasts the time for which a step distrusts what it reads.
const settleWait = run.LeaderGrace + 15*time.Second

// Start is [Executor.Apply] that returns as soon as the cluster has accepted
// every move. With the three limits on moves [Unlimited] that is at once, unless
// a move has to wait for room on a disk, in a throttle list or in a znode.
//
// The run stays in the journal, and its throttles on the cluster, until
// [Executor.Settle] or a step sees its moves end. If some were refused, the
// rest are started and the error matches [ErrIncomplete].
func (e *Executor) Start(ctx context.Context, plan partitions.Plan, opts Options) (Progress, error) {
	return e.afterUndoingCuts(ctx, opts, func(c call) (Progress, error) { return c.applying(plan).start(ctx) })
}

func (a *application) start(ctx context.Context) (Progress, error) {
	stillRunning := false
	p, err := a.drive(ctx, func() (Progress, error) {
		p, err := a.step(ctx)
		if err != nil || p.Finished || p.Waiting > 0 || p.Moving == 0 {
			return p, err
		}
		r, own := a.last.State.Run, idsOf(a.Plan.Partitions)
		if len(r.Moves.In(run.Submitted)) > 0 {
			return p, nil
		}
		stillRunning, p.Finished = true, true // which ends the loop
		return p, resultsOf(r.Schedule, r.Outcomes, r.Moves.Ended()).errOf(func(r Result) bool { return own[r.ID()] })
	})
	p.Finished = p.Finished && !stillRunning
	if p.Finished && err == nil {
		err = journal.Update(ctx, a.store, journal.Started, func(d *journal.StartedPlans) {
			d.Plans = append(lists.Minus(d.Plans, []string{a.Digest}), a.Digest)
			d.Plans = d.Plans[max(0, len(d.Plans)-run.KeptRuns):]
		})
	}
	return p, err
}

// SettleOrJoin makes way for a new plan where nobody need have seen the last one to
// its end, as with Kafka's own tool. It settles the unfinished run, if there is one,
// and returns the options to give to [Executor.Check] and [Executor.Start].
//
// If that run is still copying, they join it, and never lift its throttle. A run
// with moves left to start is an interrupted Apply and is not joined, so the new
// plan is then refused with [ErrUnfinished].
func (e *Executor) SettleOrJoin(ctx context.Context, opts Options) (Options, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return opts, err
	}
	status, err := e.Status(ctx)
	if err == nil && status.Run != nil && status.Run.Progress.Waiting == 0 {
		if _, err := e.Settle(ctx, status.Run.Plan, opts); err != nil {
			c.warn("the previous plan: %v", err)
		}
		status, err = e.Status(ctx)
	}
	if err != nil || status.Run == nil {
		return opts, err
	}
	opts.Join = status.Run.Progress.Waiting == 0
	if opts.ThrottleBytesPerSec == Unthrottled {
		opts.ThrottleBytesPerSec = 0
	}
	opts.LogDirThrottleBytesPerSec = max(opts.LogDirThrottleBytesPerSec, 0)
	if rate := status.Run.Progress.ThrottleBytesPerSec; rate > 0 && opts.ThrottleBytesPerSec == 0 && opts.Join {
		c.warn("these moves share the throttle of those that are running, %d B/s", rate)
	}
	return opts, nil
}

// Settle is [Executor.Verify] for a plan that no process is applying. If the
// unfinished run has any of its partitions, Settle first ends the moves that have
// arrived and puts back the settings that they needed. It starts no move, and
// does not wait for one that is copying.
//
// A partition is [Moving] until the run has seen it arrive, so once none is, no
// throttle of theirs is left. If one could not be put back, the results come
// with an error. Of the options, only Demoted, OnEvent and the times count.
func (e *Executor) Settle(ctx context.Context, plan partitions.Plan, opts Options) (Results, error) {
	if err := plan.Check().Err(); err != nil {
		return nil, err
	}
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return nil, err
	}
	c.opts.StallTimeout = min(c.opts.StallTimeout, settleWait)
	own := idsOf(plan.Partitions)
	_, unsettled := c.locked(ctx, func() (Progress, error) {
		return c.loop(ctx, func() (Progress, error) { return c.settleStep(ctx, own) })
	})
	if errors.Is(unsettled, ErrLocked) { // that process does it
		unsettled = nil
	}
	found, err := c.verify(ctx, plan)
	if err != nil {
		return nil, err
	}
	doc, err := c.store.State(ctx)
	if err != nil {
		return nil, err
	}
	for k, result := range found {
		if m, i := doc.State.Run.Unended(result.ID()); m != nil && doc.State.Run.Moves.IsActive(i) && lists.SameSet(m.To, result.Target) {
			found[k].State = Moving
		}
	}
	return found, unsettled
}

// settleStep reports Finished when another step would find nothing to do.
func (c call) settleStep(ctx context.Context, own map[partitions.ID]bool) (Progress, error) {
	doc, err := c.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	state := doc.State
	switch {
	case state.Run == nil && len(state.Overrides) > 0:
		state.Run = run.CleanUp(c.began, run.Record{}, nil)
	case state.Run == nil || !slices.ContainsFunc(state.Run.Schedule.Moves, func(m schedule.Move) bool { return own[m.ID] }):
		return Progress{Finished: true}, nil
	}
	p, report, err := c.round(ctx, doc, state, run.NoStarts)
	if p.Finished || err != nil {
		return p, cmp.Or(err, unrestoredErr(report))
	}
	quiet := !report.Acted && len(report.Run.Mismatches) == 0 || time.Since(c.began) > c.opts.StallTimeout/2
	p.Finished = p.Waiting+p.Moving > 0 && quiet
	return p, nil
}

// Knows reports whether the plan is that of the unfinished run or of one of the
// last 20, or was lately given to [Executor.Start]. If not, any throttles on its
// partitions are someone else's.
func (e *Executor) Knows(ctx context.Context, plan partitions.Plan) (bool, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return false, err
	}
	digest := schedule.Digest(plan)
	_, s, err := c.lastRun(ctx, ofPlan(digest))
	if err != nil || s != nil {
		return err == nil, err
	}
	started, err := journal.Open(ctx, c.store, journal.Started)
	return err == nil && slices.Contains(started.Value.Plans, digest), err
}

func idsOf(changes []partitions.Change) map[partitions.ID]bool {
	ids := make(map[partitions.ID]bool, len(changes))
	for _, c := range changes {
		ids[c.ID()] = true
	}
	return ids
}
