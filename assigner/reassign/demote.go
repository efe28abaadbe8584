package reassign

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// DefaultDemoteTimeout is what the zero [DemoteOptions] select.
const DefaultDemoteTimeout = 10 * time.Minute

// DemoteOptions steer a demotion or a restore. The zero value is ready to use.
type DemoteOptions struct {
	// ExceptTopics keeps a demotion off the topics that it matches.
	ExceptTopics *regexp.Regexp
	// Timeout bounds a call that waits. Most of it is for a broker that is to be
	// restored to come back and catch up.
	Timeout time.Duration
	// DryRun makes one step that changes nothing, and returns the work that is left.
	DryRun bool
	// OnEvent may be nil. It is called by the goroutine that steps.
	OnEvent func(Event)
}

// DemoteProgress is what a step of a demotion or a restore reports.
type DemoteProgress struct {
	// Finished reports that nothing is left to do or to wait for, whether or not
	// all went well; the step's error tells that.
	Finished bool
	// RetryAfter is when to step again, unless Finished.
	RetryAfter time.Duration
	// Reordering is the work as the step found it. From a call that waits, Plan
	// and Elect hold the work of all its steps, less what is Left.
	election.Reordering
}

// Demote takes all leaderships off the brokers, as [election.Demote] plans it, and
// returns once the new leaders show. The earlier order is journalled first. It
// may run beside an apply, and again after a failure or a kill.
//
// Until they are restored, runs of this journal keep the brokers last and do not
// elect them. If partitions are left, the rest is done and the error matches
// [ErrIncomplete].
func (e *Executor) Demote(ctx context.Context, brokers []int32, opts DemoteOptions) (DemoteProgress, error) {
	return e.reorder(ctx, opts, demoting(brokers, opts), reordering.loop)
}

// DemoteStep is one round of [Executor.Demote], which returns within seconds.
func (e *Executor) DemoteStep(ctx context.Context, brokers []int32, opts DemoteOptions) (DemoteProgress, error) {
	return e.reorder(ctx, opts, demoting(brokers, opts), reordering.step)
}

func demoting(brokers []int32, opts DemoteOptions) reorderPlanner {
	return func(s partitions.Snapshot, d *demotions.Record) (election.Reordering, error) {
		return election.Demote(s, brokers, d.AsFound(s), election.DemoteOptions{ExceptTopics: opts.ExceptTopics})
	}
}

// Restore waits until the brokers are live and in sync, puts back the order from
// before their demotion, and elects, as [election.Restore] plans it. If the
// timeout passes first, they stay demoted and the error matches [ErrStalled]. If
// partitions are left, the rest is done and the error matches [ErrIncomplete].
// One that a run of this journal has changed meanwhile ends at its plan's order,
// and is PassedOver if it has that already.
func (e *Executor) Restore(ctx context.Context, brokers []int32, opts DemoteOptions) (DemoteProgress, error) {
	return e.reorder(ctx, opts, restoring(brokers), reordering.loop)
}

// RestoreStep is one round of [Executor.Restore], which returns within seconds.
func (e *Executor) RestoreStep(ctx context.Context, brokers []int32, opts DemoteOptions) (DemoteProgress, error) {
	return e.reorder(ctx, opts, restoring(brokers), reordering.step)
}

func restoring(brokers []int32) reorderPlanner {
	return func(s partitions.Snapshot, d *demotions.Record) (election.Reordering, error) {
		earlier := d.AsFound(s)
		work, err := election.Restore(s, brokers, earlier)
		if err == nil && len(work.Waiting) == 0 {
			work.PassedOver = append(work.PassedOver, d.Superseded(earlier, brokers)...)
			slices.SortStableFunc(work.PassedOver, func(a, b election.Skip) int { return a.ID.Compare(b.ID) })
		}
		return work, err
	}
}
