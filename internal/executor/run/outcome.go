package run

import (
	"errors"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
)

// A Standing is where a partition stands with regard to a plan. Package reassign
// exports it as State, and documents the values.
type Standing string

// The standings.
const (
	Done       Standing = "done"
	Moving     Standing = "moving"
	NotStarted Standing = "not-started"
	Different  Standing = "different"
	Cancelled  Standing = "cancelled"
	Failed     Standing = "failed"
)

// A Cause is why a move did not end as planned. Package reassign documents the values.
type Cause string

// The causes.
const (
	TopicDeleted     Cause = "topic-deleted"
	CancelAsked      Cause = "cancelled"
	CancelledByOther Cause = "cancelled-by-other"
	ChangedByOther   Cause = "changed-by-other"
	CheckFailed      Cause = "check-failed"
	Denied           Cause = "denied"
	Refused          Cause = "refused"
	NotElected       Cause = "not-elected"
)

// ErrCancelled is documented in package reassign.
var ErrCancelled = errors.New("the run was cancelled")

// Error returns the cause's name.
func (c Cause) Error() string { return string(c) }

// Unwrap returns the error of the same meaning, if there is one.
func (c Cause) Unwrap() error {
	return map[Cause]error{CancelAsked: ErrCancelled, Denied: cluster.ErrDenied, Refused: cluster.ErrRefused}[c]
}

// An Outcome is shared by all the moves that ended in the same way.
type Outcome struct {
	State  Standing `json:"state"`
	Cause  Cause    `json:"cause,omitempty"`
	Reason string   `json:"reason,omitempty"` // for people
	// Foreign is how the first release stored [CancelledByOther]. Only the journal's
	// migration reads it.
	Foreign bool         `json:"foreign,omitempty"`
	Moves   schedule.Set `json:"moves"`
}

var (
	topicDeleted     = Outcome{State: Failed, Cause: TopicDeleted, Reason: "its topic was deleted"}
	topicRecreated   = Outcome{State: Failed, Cause: TopicDeleted, Reason: "its topic was deleted, and another now has its name"}
	cancelledByOther = Outcome{State: Cancelled, Cause: CancelledByOther, Reason: "someone else cancelled its move, which is not sent again unasked"}
)

// gone is the outcome of a move that has no partition.
func gone(v *cluster.View, m *schedule.Move) Outcome {
	if v.Recreated(m.Topic, m.TopicID) {
		return topicRecreated
	}
	return topicDeleted
}

// Rejection is the outcome of a move whose request the cluster turned down. Its
// reason is the preface and the error.
func Rejection(state Standing, preface string, err error) Outcome {
	o := Outcome{State: state, Cause: Refused, Reason: preface + err.Error()}
	if errors.Is(err, cluster.ErrDenied) {
		o.Cause = Denied
	}
	return o
}

// Outcomes group moves by how they ended.
type Outcomes []Outcome

// maxOutcomes keeps the state small when each move fails in its own words.
const maxOutcomes = 50

// with adds a move to its group.
func (all Outcomes) with(i int, o Outcome) Outcomes {
	same := func(x Outcome) bool { return x.State == o.State && x.Cause == o.Cause && x.Reason == o.Reason }
	if len(all) >= maxOutcomes && !slices.ContainsFunc(all, same) {
		o.Reason = "the journal had no room for the reason; verify the plan to see where it stands"
	}
	at := slices.IndexFunc(all, same)
	if at < 0 {
		at, all = len(all), append(all, o)
	}
	all[at].Moves.Add(i)
	return all
}

func (all Outcomes) clone() Outcomes {
	all = slices.Clone(all)
	for i := range all {
		all[i].Moves = slices.Clone(all[i].Moves)
	}
	return all
}

// Of returns the outcome of an ended move.
func (all Outcomes) Of(i int) Outcome {
	for _, o := range all {
		if o.Moves.Has(i) {
			return o
		}
	}
	return Outcome{State: Done}
}

// SoFar returns the outcomes of the ended moves, and where the others stand.
func (r *Run) SoFar() Outcomes {
	return append(slices.Clone(r.Outcomes), Outcome{State: Moving, Moves: schedule.SetOf(r.Moves.Active()...)}, Outcome{State: NotStarted, Moves: r.notStarted()})
}
