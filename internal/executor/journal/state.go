package journal

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

const stateKind Kind[storedState] = "state"

type storedState struct {
	run.State
	Run *storedRun `json:"run,omitempty"`
}

// A storedRun has its moves' phases as sets. Each of the first three is part of the one before.
type storedRun struct {
	run.Run
	Sent     schedule.Set `json:"sent,omitempty"`     // Submitted, Running or Reverting
	Accepted schedule.Set `json:"accepted,omitempty"` // Running or Reverting
	Recalled schedule.Set `json:"recalled,omitempty"` // Reverting
	Settled  schedule.Set `json:"settled,omitempty"`  // Ended
	Deferred schedule.Set `json:"deferred,omitempty"`
	// Summed says that the run has the sums of its bytes, which the first release did not keep.
	Summed bool `json:"summed,omitempty"`
}

// A StateDocument is a cluster's state, with the schedule of its run.
type StateDocument struct {
	// State is as it was loaded or last saved. It must not be changed.
	State run.State
	doc   *Document[storedState]
}

// State loads the state.
func (s *Store) State(ctx context.Context) (*StateDocument, error) {
	d, err := s.Overrides(ctx)
	if err != nil || d.doc.Value.Run == nil {
		return d, err
	}
	stored := d.doc.Value.Run
	r := stored.Run
	r.Schedule, err = s.Schedule(ctx, r.ScheduleName)
	if err != nil {
		return nil, err
	}
	if err := stored.check(len(r.Schedule.Moves)); err != nil {
		return nil, d.doc.damaged(err)
	}
	r.Moves = stored.phases()
	if !stored.Summed {
		migrateBytes(&r)
	}
	migrateCauses(r.Outcomes)
	d.State.Run = &r
	return d, nil
}

// Overrides loads the state without its run, for a caller that only puts settings
// back. That works though the run's schedule is damaged, and saving keeps the run.
func (s *Store) Overrides(ctx context.Context) (*StateDocument, error) {
	doc, err := Open(ctx, s, stateKind)
	if err != nil {
		return nil, err
	}
	for _, o := range doc.Value.Overrides {
		if !o.Valid() {
			return nil, doc.damaged(fmt.Errorf("its record of the setting %q is incomplete", o.Key))
		}
	}
	for _, name := range doc.Value.scheduleNames() {
		if _, err := hex.DecodeString(name); err != nil { // it becomes part of a key
			return nil, doc.damaged(fmt.Errorf("%q is not the name of a plan", name))
		}
	}
	for _, f := range doc.Value.Finished {
		migrateCauses(f.Outcomes)
	}
	return &StateDocument{doc.Value.State, doc}, nil
}

// Save replaces the state. A new schedule is written before the state that names
// it, and those that no run names any more are deleted afterwards. It gives a new
// schedule's name to the state's run.
func (d *StateDocument) Save(ctx context.Context, state run.State) error {
	store, before := d.doc.store, d.doc.Value.scheduleNames()
	stored := storedState{State: state}
	if r := state.Run; r != nil && !r.Unsaved {
		err := r.Moves.Err()
		if err == nil && r.ScheduleName == "" {
			r.ScheduleName, err = store.saveSchedule(ctx, r.Schedule)
		}
		if err != nil {
			return err
		}
		stored.Run = newStoredRun(r)
	}
	d.doc.Value = stored
	if err := d.doc.Save(ctx); err != nil {
		return err
	}
	d.State = state
	for _, name := range lists.Minus(before, stored.scheduleNames()) {
		store.dropSchedule(ctx, name)
	}
	return nil
}

// EndCuts records that the run waits for no deletion, and that retention is back
// but for the topics that failed.
func (d *StateDocument) EndCuts(ctx context.Context, failed settings.Failures) error {
	stored := &d.doc.Value
	if stored.Run != nil {
		stored.Run.Cuts = nil
	}
	stored.Overrides, stored.Steered = settings.WithCutsRestored(stored.Overrides, failed), true
	return d.doc.Save(ctx)
}

// Reclaim adds the records of settings that a writer may have changed after it had lost its lease.
func (s *Store) Reclaim(ctx context.Context, late []settings.Override) error {
	return Update(ctx, s, stateKind, func(stored *storedState) {
		stored.Overrides, stored.Steered = settings.Reclaim(stored.Overrides, late), true
	})
}

// Follows reports whether nobody else has written the state since an earlier copy was in use.
func (d *StateDocument) Follows(earlier *StateDocument) bool {
	return bytes.Equal(d.doc.stored, earlier.doc.stored) || bytes.Equal(d.doc.stored, earlier.doc.unsure)
}

func (s storedState) scheduleNames() (names []string) {
	if s.Run != nil {
		names = append(names, s.Run.ScheduleName)
	}
	for _, f := range s.Finished {
		names = append(names, f.ScheduleName)
	}
	return names
}

func newStoredRun(r *run.Run) *storedRun {
	return &storedRun{
		Run: *r, Summed: true, Settled: r.Moves.Ended(), Deferred: r.Moves.Deferred(), Sent: schedule.SetOf(r.Moves.Active()...),
		Accepted: schedule.SetOf(r.Moves.In(run.Running, run.Reverting)...), Recalled: schedule.SetOf(r.Moves.In(run.Reverting)...),
	}
}

func (s *storedRun) phases() run.Phases {
	active := map[int]run.Phase{}
	for i := range s.Sent.All() {
		switch {
		case s.Recalled.Has(i):
			active[i] = run.Reverting
		case s.Accepted.Has(i):
			active[i] = run.Running
		default:
			active[i] = run.Submitted
		}
	}
	return run.RestorePhases(active, s.Deferred, s.Settled)
}

// check reports a run that cannot belong to a schedule of n moves.
func (s *storedRun) check(n int) error {
	ends := []int{s.Sent.End(), s.Settled.End(), s.Deferred.End(), s.ToCancel.End()}
	for _, o := range slices.Concat(s.Outcomes, s.NotCancelled) {
		ends = append(ends, o.Moves.End())
	}
	for i := range s.Samples {
		if i < 0 || !s.Sent.Has(i) {
			return errors.New("it has measured a move that is not running")
		}
	}
	switch {
	case slices.Max(ends) > n:
		return errors.New("it names moves that its plan does not have")
	case s.Settled.Overlaps(s.Sent) || s.Settled.Overlaps(s.Deferred) || s.Sent.Overlaps(s.Deferred):
		return errors.New("it gives a move two phases")
	case len(s.Plans) == 0 || s.Rate == 0 || s.Rate < settings.Auto || s.DirRate < settings.Unthrottled || s.MaxRate < 0 || s.Cursor < 0:
		return errors.New("its run is incomplete")
	}
	return nil
}
