package reassign

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Which says what to cancel. The zero value is the journal's unfinished run.
type Which struct {
	// Plan selects its own moves, whoever started them. A change with a From and no
	// Replicas selects any move that began there.
	Plan *partitions.Plan
	// All selects the unfinished run and every other move on the cluster. The
	// original order of other people's lists is not known.
	All bool
}

// Cancel returns running moves to their original lists, in their original order,
// drops those that have not started, and puts the run's settings back. Moves that
// have ended stay; see [Executor.Rollback]. If another process is applying the
// run, that process is told to do this, and ends with [ErrCancelled]. If none is,
// a retention cut is undone first; see [Executor.UndoCuts].
//
// A partition is refused if none of its original replicas is in sync, or without
// [Consent.BelowMinISR] if too few are. It is then [Moving] in the results, keeps
// its throttle and keeps the run unfinished, and the error matches
// [ErrIncomplete]. Of the options, only Allow, Demoted, OnEvent and the times count.
func (e *Executor) Cancel(ctx context.Context, which Which, opts Options) (Progress, error) {
	return e.cancel(ctx, which, opts, func(c *cancellation) (Progress, error) {
		return c.loop(ctx, func() (Progress, error) { return c.step(ctx) })
	})
}

// CancelStep is one bounded round of [Executor.Cancel].
func (e *Executor) CancelStep(ctx context.Context, which Which, opts Options) (Progress, error) {
	return e.cancel(ctx, which, opts, func(c *cancellation) (Progress, error) { return c.step(ctx) })
}

func (e *Executor) cancel(ctx context.Context, which Which, opts Options, do func(*cancellation) (Progress, error)) (Progress, error) {
	return e.afterUndoingCuts(ctx, opts, func(c call) (Progress, error) {
		if err := c.checkWhich(which); err != nil {
			return Progress{}, err
		}
		return do(c.cancelling(which))
	})
}

// checkWhich lets a change say only where its partition began.
func (c call) checkWhich(which Which) error {
	switch {
	case c.can.cancels == nil:
		return errNoCancel
	case which.Plan == nil:
		return nil
	case which.All:
		return invalid.Errorf("cancel either a plan or all moves")
	}
	plan := *which.Plan
	plan.Partitions = slices.Clone(plan.Partitions)
	for i, change := range plan.Partitions {
		if len(change.Replicas) == 0 {
			plan.Partitions[i].Replicas = change.From
		}
	}
	return errors.Join(plan.Check().Err(), checks.SameCluster(c.id, plan).Err())
}

// A cancellation is a call that cancels. It leaves a command for the moves of the
// unfinished run, and cancels other moves itself.
type cancellation struct {
	call
	run.Selection
	holdsLock bool

	number  int          // of the run that the cancel concerns, if any
	moves   schedule.Set // those of its moves
	command int          // the count by which the run knows the cancel
	// outsideCallback is when a step last found no OnEvent in progress.
	outsideCallback time.Time

	untracked map[partitions.ID]Result // the moves outside the run
	live      partitions.BrokerSet     // when those were last read
}

func (c call) cancelling(which Which) *cancellation {
	return &cancellation{call: c, Selection: run.Selection(which), outsideCallback: c.began, untracked: map[partitions.ID]Result{}}
}

func (c *cancellation) step(ctx context.Context) (Progress, error) {
	doc, err := c.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	r, concerned := doc.State.Run, false
	if r != nil && c.number == 0 {
		c.moves = c.Of(r)
		concerned = len(c.moves) > 0 || c.Plan == nil || r.Of(schedule.Digest(*c.Plan))
	}
	isNews := concerned && (len(c.moves.Minus(r.ToCancel)) > 0 || c.opts.Allow.BelowMinISR && !r.Allow.BelowMinISR)
	if isNews {
		err = c.maySteer(ctx, doc.State.Overrides, nil, false)
	}
	acted := false
	if err == nil && (c.All || c.Plan != nil) {
		acted, err = c.cancelUntracked(ctx, r)
	}
	if err == nil && isNews {
		c.command, err = c.store.Command(ctx, r, func(commands *run.Commands) {
			commands.Cancel, commands.BelowMinISR = commands.Cancel.Union(c.moves), commands.BelowMinISR || c.opts.Allow.BelowMinISR
		})
	}
	if err != nil {
		return Progress{}, err
	}
	if concerned {
		c.number = r.Number
	}

	p := Progress{Finished: true}
	if c.number != 0 || r == nil && len(doc.State.Overrides) > 0 { // otherwise the journal need not be writable
		p, err = c.stepRun(ctx)
	}
	switch {
	case !p.Finished:
		return p, err
	case acted:
		return Progress{RetryAfter: c.opts.soon(), Idle: time.Since(c.began)}, nil
	}
	p = c.withUntracked(ctx, p)
	return p, errors.Join(p.Results.errOf(notCancelled), err)
}

// notCancelled reports a partition that a cancel has not left at one end of its move.
func notCancelled(r Result) bool {
	return r.State == Moving || r.State == Different || r.State == Failed && r.Cause != CauseTopicDeleted
}

// stepRun steps the run, or if another call does, sees how far that is. With no run,
// it puts back what settings are left.
func (c *cancellation) stepRun(ctx context.Context) (Progress, error) {
	mine := c.holdsLock
	if !mine {
		unlock, held, err := c.tryLock(ctx)
		if err != nil {
			return Progress{}, err
		}
		defer unlock()
		mine = held
	}
	doc, err := c.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	r := doc.State.Run
	if r == nil || r.Number != c.number {
		return c.afterRun(ctx, doc, mine && r == nil)
	}

	p := progressOf(r, time.Now())
	p.RetryAfter = c.opts.soon()
	if mine || c.callbacks.Load() == 0 {
		c.outsideCallback = time.Now()
	}
	switch {
	case mine:
		var report run.Report
		p, report, err = c.round(ctx, doc, doc.State, run.NoStarts)
		r = report.Run
		if p.Finished {
			p.Results, err = resultsOf(r.Schedule, r.Outcomes, c.moves), unrestoredErr(report)
		}
		if p.Finished || err != nil {
			return p, err
		}
	case time.Since(c.outsideCallback) > takeUpWait:
		return p, errors.New("the cancel is in the journal, and the run takes it up once its OnEvent returns; from there, call CancelStep")
	case r.Heard < c.command:
		p.Blocked, p.Idle = "the process that is applying the run has not yet taken up the cancel", time.Since(c.began)
		return p, nil
	}
	open := c.moves.Minus(r.Moves.Ended())
	for _, o := range r.NotCancelled {
		open = open.Minus(o.Moves)
	}
	if len(open) == 0 && p.Waiting+p.Moving > 0 { // the rest of the run goes on
		p.Finished, p.Results = true, resultsOf(r.Schedule, slices.Concat(r.NotCancelled, r.Outcomes), c.moves)
	}
	return p, nil
}

// afterRun reports on a run that another process has ended, and cleans up if it may.
func (c *cancellation) afterRun(ctx context.Context, doc *journal.StateDocument, cleanUp bool) (Progress, error) {
	state, p := doc.State, Progress{}
	record, s, err := c.lastFinished(ctx, state, func(f run.Record) bool { return f.Number == c.number })
	switch {
	case err != nil:
		return p, err
	case s != nil && state.Finished[len(state.Finished)-1].Number != c.number: // only the latest run keeps its outcomes
		return p, errors.New("the run has ended, and another since; verify its plan to see where it stands")
	case cleanUp:
		var report run.Report
		state.Run = run.CleanUp(c.began, record, s)
		p, report, err = c.round(ctx, doc, state, run.NoStarts)
		if !p.Finished {
			return p, err
		}
		err = unrestoredErr(report)
	case s != nil && state.Run == nil && time.Since(state.Finished[len(state.Finished)-1].Ended).Abs() < 5*time.Second:
		return Progress{RetryAfter: c.opts.soon()}, nil // its process is about to let go
	}
	p.Finished = true
	if s != nil {
		p.Results = resultsOf(s, record.Outcomes, c.moves)
	}
	return p, err
}
