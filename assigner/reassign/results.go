package reassign

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A State is where a partition stands with regard to a plan.
type State = run.Standing

// The states. [Executor.Verify] gives the first four.
const (
	Done       State = run.Done       // "done"
	Moving     State = run.Moving     // "moving"
	NotStarted State = run.NotStarted // "not-started"
	Different  State = run.Different  // "different": neither where it began, nor at its target, nor on the way
	Cancelled  State = run.Cancelled  // "cancelled": back where it began
	Failed     State = run.Failed     // "failed": refused by a check, or by the cluster
)

// A Cause is why a partition did not end as planned. It is a string, and an error
// that the partition's [Result.Err] matches. More may be added.
type Cause = run.Cause

// The causes.
const (
	CauseTopicDeleted     Cause = run.TopicDeleted     // another topic may have its name now
	CauseCancelled        Cause = run.CancelAsked      // by [Executor.Cancel]; it matches [ErrCancelled]
	CauseCancelledByOther Cause = run.CancelledByOther // see [Options.ResendCancelled]
	CauseChangedByOther   Cause = run.ChangedByOther   // someone else has moved or reordered it
	CauseCheckFailed      Cause = run.CheckFailed      // its move, or its cancel, would not be safe
	CauseDenied           Cause = run.Denied           // it matches [ErrDenied]
	CauseRefused          Cause = run.Refused          // by the cluster; it matches [ErrRefused]
	CauseNotElected       Cause = run.NotElected       // it has its replicas, and another leader
)

// A Result is the outcome for one partition.
type Result struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	State     State   `json:"state"`
	Target    []int32 `json:"target"`             // the list that was asked for
	Replicas  []int32 `json:"replicas,omitempty"` // the present list, where it was read
	// Reason is for people, and its words may change. Cause is for programs. Both are
	// empty if the state says it all.
	Reason string `json:"reason,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
}

func newResult(id partitions.ID, target []int32, o run.Outcome) Result {
	return Result{Topic: id.Topic, Partition: id.Partition, State: o.State, Target: slices.Clone(target), Reason: o.Reason, Cause: o.Cause}
}

// ID returns the name of the partition.
func (r Result) ID() partitions.ID { return partitions.ID{Topic: r.Topic, Partition: r.Partition} }

// Err is nil for a partition that is [Done]. Otherwise it names the partition, and
// matches [ErrIncomplete] and the result's [Cause].
func (r Result) Err() error {
	if r.State == Done {
		return nil
	}
	err := cluster.Also(errors.New(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", r.ID(), r.State, r.Reason), ": ")), ErrIncomplete)
	if r.Cause == "" {
		return err
	}
	return cluster.Also(err, r.Cause)
}

// Results are sorted by partition.
type Results []Result

// resultsOf returns the results of some of a run's moves.
func resultsOf(s *schedule.Schedule, outcomes run.Outcomes, moves schedule.Set) Results {
	all := Results{}
	for i := range moves.All() {
		all = append(all, newResult(s.Moves[i].ID, s.Moves[i].To, outcomes.Of(i)))
	}
	return all.sorted()
}

// Err names the partitions that are not [Done]. It matches what their own errors do.
func (rs Results) Err() error {
	var errs []error
	for _, r := range rs {
		if err := r.Err(); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return fmt.Errorf("%w:\n%w", ErrIncomplete, spell.FirstErrors(errs, spell.MaxListed))
}

func (rs Results) errOf(counts func(Result) bool) error {
	return Results(lists.Filter(rs, counts)).Err()
}

func (rs Results) sorted() Results {
	slices.SortStableFunc(rs, func(a, b Result) int { return a.ID().Compare(b.ID()) })
	return rs
}

// unrestoredErr names the settings that a finished run could not put back.
func unrestoredErr(report run.Report) error {
	if report.UnrestoredErr == nil {
		return nil
	}
	return cluster.Also(report.UnrestoredErr, ErrIncomplete)
}
