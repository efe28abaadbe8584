package reassign

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/topic"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// History is what the journal remembers of a cluster, the latest last.
type History struct {
	// Runs has the last 20 that have ended, and then the unfinished one.
	Runs []PastRun `json:"runs"`
	// Changes has the last 20 that belonged to no run.
	Changes []PastChange `json:"changes"`
}

// A PastRun is who carried a plan out, when, and how that ended. Of a run that the
// first release has ended, By, Began and Rollback are not known.
type PastRun struct {
	Number   int       `json:"number"` // for [Executor.PlanOf]
	By       string    `json:"by,omitempty"`
	Began    time.Time `json:"began,omitzero"`
	Ended    time.Time `json:"ended,omitzero"` // zero while it is unfinished
	Rollback bool      `json:"rollback"`

	Partitions int      `json:"partitions"`
	Topics     []string `json:"topics"` // the first few, and then how many more
	Bytes      int64    `json:"bytes"`  // that its plan copies
	// Done is how many partitions got to their targets, or -1 if that is not known.
	Done      int  `json:"done"`
	Cancelled bool `json:"cancelled"`
}

// A PastChange is a cancel of moves that no run knew, or a clearing of throttles.
type PastChange struct {
	At        time.Time           `json:"at"`
	By        string              `json:"by,omitempty"`
	Cancelled []partitions.Change `json:"cancelled,omitempty"` // each goes back from its target to its origin
	Cleared   []Setting           `json:"cleared,omitempty"`   // with the values that they had
}

// History reads the journal. It takes no lock and changes nothing.
func (e *Executor) History(ctx context.Context) (History, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return History{}, err
	}
	doc, err := c.store.State(ctx)
	if err != nil {
		return History{}, err
	}
	runs := slices.Clone(doc.State.Finished)
	if r := doc.State.Run; r != nil {
		runs = append(runs, run.Finished{Record: r.Record, Summary: r.Summary()})
	}
	history := History{Runs: []PastRun{}, Changes: []PastChange{}}
	for _, f := range runs {
		if f.Partitions == 0 { // the first release kept no summary
			s, err := c.store.Schedule(ctx, f.ScheduleName)
			if err != nil {
				return history, err
			}
			f.Summary = run.CleanUp(f.Ended, f.Record, s).Summary()
			f.Done = -1
		}
		history.Runs = append(history.Runs, PastRun{
			Number: f.Number, By: f.By, Began: f.Began, Ended: f.Ended, Rollback: f.Rollback,
			Partitions: f.Partitions, Topics: f.Topics, Bytes: f.Bytes, Done: f.Done, Cancelled: f.Cancelled,
		})
	}
	log, err := journal.Open(ctx, c.store, journal.Log)
	if err != nil {
		return history, err
	}
	for _, change := range log.Value.Changes {
		history.Changes = append(history.Changes, PastChange(change))
	}
	return history, nil
}

// PlanOf returns the plan of a run in the [History], with where each partition began.
// Give it to [Executor.Rollback], or if the run is unfinished, to [Executor.Apply].
func (e *Executor) PlanOf(ctx context.Context, number int) (partitions.Plan, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return partitions.Plan{}, err
	}
	_, s, err := c.lastRun(ctx, func(r run.Record) bool { return r.Number == number })
	if s == nil {
		return partitions.Plan{}, cmp.Or(err, invalid.Errorf("the journal has no run %d; it keeps the last %d", number, run.KeptRuns))
	}
	plan := s.Plan()
	plan.ClusterID = c.id
	for i, change := range plan.Partitions {
		m, _ := s.Find(change.ID())
		plan.Partitions[i].From = slices.Clone(m.Origin())
	}
	return plan, nil
}

// by is whom the history names for this call's changes.
func (c call) by() string {
	if c.opts.By != "" {
		return c.opts.By
	}
	self := topic.Self()
	return self.User + "@" + self.Host
}
