package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// readUntracked reads the whole cluster, and returns the selected moves that the run does not cover.
func (c *cancellation) readUntracked(ctx context.Context, r *run.Run) (*cluster.View, []run.Reversal, error) {
	v, err := c.readAll(ctx, true, c.opts.Demoted)
	var last *schedule.Schedule
	if err == nil && c.Plan != nil {
		_, last, err = c.lastRun(ctx, ofPlan(schedule.Digest(*c.Plan)))
	}
	if err != nil {
		return nil, nil, err
	}
	c.live = v.Live
	return v, c.Untracked(v, r, last), nil
}

// cancelUntracked needs no run, since the plan and the cluster say what is left to
// do. It reports whether it acted, and so must look again.
func (c *cancellation) cancelUntracked(ctx context.Context, r *run.Run) (acted bool, err error) {
	v, found, err := c.readUntracked(ctx, r)
	if err != nil {
		return false, err
	}
	var due []run.Reversal
	var change journal.Change
	cancel, reorder := run.Request{Kind: run.Cancel}, run.Request{Kind: run.Submit}
	for _, x := range found {
		switch problem, unsafe := checks.Cancel(v, x.Partition); {
		case unsafe && !checks.Consent(c.opts.Allow).Accepts(problem.Kind):
			c.note(x, run.Outcome{State: Moving, Cause: CauseCheckFailed, Reason: problem.Message})
			continue
		case c.untracked[x.ID()].State == Moving: // an earlier step was refused
			continue
		case x.Reassigning():
			cancel.Items = append(cancel.Items, run.Item{ID: x.ID()})
		}
		due, change.Cancelled = append(due, x), append(change.Cancelled, x.Back())
	}
	if len(due) == 0 {
		return false, nil
	}
	c.record(ctx, change)
	if c.holdsLock {
		ctx = c.underLease(ctx)
	}

	cancelled := c.send(ctx, cancel)
	if cancelled.Err != nil {
		return false, cluster.Retriable(fmt.Errorf("cancel reassignments: %w", cancelled.Err))
	}
	for _, x := range due {
		switch err := c.keepDirs(ctx, x, cancelled.Failed[x.ID()]); {
		case errors.Is(err, ErrBusy): // it has just ended, and its old list would now be a move
		case err != nil:
			c.note(x, run.Rejection(Moving, "the cluster refused to cancel it: ", err))
		case x.Order != nil:
			reorder.Items = append(reorder.Items, run.Item{ID: x.ID(), Replicas: x.Order})
			fallthrough
		default:
			c.note(x, run.Outcome{State: Cancelled, Cause: CauseCancelled})
		}
	}
	reordered := c.send(ctx, reorder)
	if reordered.Err != nil {
		return false, cluster.Retriable(fmt.Errorf("put back the order of replicas: %w", reordered.Err))
	}
	for _, x := range due {
		if err := reordered.Failed[x.ID()]; err != nil && !errors.Is(err, ErrBusy) {
			c.note(x, run.Rejection(Moving, "it is cancelled, but the cluster refused its original order: ", err))
		}
		acted = acted || c.untracked[x.ID()].State != Moving
	}
	return acted, nil
}

// keepDirs cancels a partition's copies between directories, unless its cancel has failed.
func (c *cancellation) keepDirs(ctx context.Context, x run.Reversal, err error) error {
	for _, b := range slices.Sorted(maps.Keys(x.Dirs)) {
		if err == nil {
			answer := c.send(ctx, run.Request{Kind: run.MoveDirs, Broker: b, Items: []run.Item{{ID: x.ID(), Dir: x.Dirs[b]}}})
			err = errors.Join(answer.Err, answer.Failed[x.ID()])
		}
	}
	return err
}

// note keeps a move's outcome, with the target that it had when it was first seen.
func (c *cancellation) note(x run.Reversal, o run.Outcome) {
	target := x.Target()
	if earlier, has := c.untracked[x.ID()]; has {
		target = earlier.Target
	}
	c.untracked[x.ID()] = newResult(x.ID(), target, o)
}

// withUntracked adds those moves, and the throttles that they leave, to a finished cancel.
func (c *cancellation) withUntracked(ctx context.Context, p Progress) Progress {
	var moves []schedule.Move
	for id, result := range c.untracked {
		p.Results, moves = append(p.Results, result), append(moves, schedule.Move{ID: id, To: result.Target})
	}
	p.Results = p.Results.sorted()
	p.ThrottlesLeft = append(p.ThrottlesLeft, lists.Minus(c.throttlesLeft(ctx, moves, c.live, nil), p.ThrottlesLeft)...)
	return p
}

// record journals a change that belongs to no run. Such a change is a way out of
// trouble, so it goes ahead though the journal cannot be written.
func (c call) record(ctx context.Context, change journal.Change) {
	change.At, change.By = time.Now().UTC(), c.by()
	if err := c.store.Record(ctx, change); err != nil {
		c.warn("this change goes ahead with no record of it: %v", err)
	}
}
