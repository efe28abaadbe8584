package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
)

// wants returns the settings that the run needs now: the throttles of its active
// moves, its cuts, and the rates that it has set on brokers whose last move is yet
// to come, which would otherwise go off and on again between moves.
func (s *step) wants(overrides []settings.Override) settings.Wants {
	w := settings.Wants{}
	for _, i := range s.Moves.Active() {
		if m := s.move(i); !s.view.Recreated(m.Topic, m.TopicID) {
			w.Throttle(m, s.Rates)
		}
	}
	for _, c := range s.Cuts {
		w.Cut(c)
	}
	coming := s.notStarted()
	for _, o := range overrides {
		if o.Resource.Topic != "" || len(w[o.Name]) > 0 || o.GoingBack() {
			continue
		}
		b, later := o.Resource.Broker, settings.Wants{}
		if coming.Overlaps(s.Schedule.Replicating[b]) {
			later.LimitReplication(b, s.Rates)
		}
		if coming.Overlaps(s.Schedule.IntoDir[b]) {
			later.LimitDirs(b, s.Rates)
		}
		if rate := later[o.Name]; len(rate) > 0 {
			w[o.Name] = rate
		}
	}
	return w
}

// ThrottlesAhead returns the settings that the run takes from now to its end, with
// one item for each list.
func (r *Run) ThrottlesAhead() settings.Wants {
	w := settings.Wants{}
	for i := range r.NotEnded().All() {
		if r.Moves.IsActive(i) || !r.ToCancel.Has(i) { // a cancel may be refused
			w.Throttle(r.move(i), r.Rates)
		}
	}
	for name, items := range w {
		w[name] = items[:1]
	}
	return w
}

// reconcile records in the state what the step is about to write.
func (s *step) reconcile(overrides []settings.Override, w settings.Wants, read map[cluster.Resource]cluster.Settings) {
	plan := ""
	if len(s.Plans) > 0 {
		plan = s.Plans[0]
	}
	s.wanted, s.reconciled = w.Resources(), settings.Reconcile(overrides, w, read, plan)
	s.state.Overrides = s.reconciled.Overrides
	for i, o := range s.state.Overrides {
		s.state.Overrides[i].TopicID = cmp.Or(o.TopicID, s.view.Snapshot.TopicIDs[o.Resource.Topic])
	}
	for _, text := range s.reconciled.Warnings {
		s.tell(EventWarning, nil, "%s", text)
	}
}

// awaitCuts drops the cuts that have done their work, or have had their time.
func (s *step) awaitCuts(oldRecords map[string]map[int32]cluster.Offsets) {
	cuts := s.Cuts
	s.Cuts = nil
	for _, c := range cuts {
		s.Advanced = s.now // the deadline bounds this wait, and not the stall timeout
		switch old, read := oldRecords[c.Topic]; {
		case s.view.Recreated(c.Topic, c.TopicID):
		case !s.now.Before(c.Deadline):
			s.tell(EventWarning, nil, "not all old segments of %s were deleted in time; putting its retention back", c.Topic)
		case read && c.Worked(old):
			s.tell(EventNote, nil, "the old segments of %s are deleted; putting its retention back", c.Topic)
		default:
			s.Cuts = append(s.Cuts, c)
		}
	}
}

// noteSettings takes in which settings could not be read or written.
func (s *step) noteSettings(failed settings.Failures) {
	stillCut := settings.Failures{}
	for _, o := range s.state.Overrides {
		err := failed[o.Resource]
		isItsCut := func(c settings.Cut) bool { return c.Topic == o.Resource.Topic }
		switch {
		case err == nil || !o.IsCut():
		case !slices.ContainsFunc(s.Cuts, isItsCut):
			stillCut[o.Resource] = err
		case errors.Is(err, cluster.ErrRefused): // the moves go ahead, as when the wait is over
			s.Cuts = slices.DeleteFunc(s.Cuts, isItsCut)
			s.tell(EventWarning, nil, "the retention of %s is not cut: %v", o.Resource.Topic, err)
		}
	}
	if len(stillCut) > 0 {
		s.tell(EventWarning, nil, "%v", settings.CutRemains(stillCut))
	}
	if errors.Is(stillCut.Err(), cluster.ErrRefused) { // someone must see to it, so the run ends as soon as it can
		s.startNoMore(settings.ErrCutRemains)
	}
	for _, r := range settings.Sorted(maps.Keys(failed)) {
		// A move that is to start fails on a refusal, and does not wait.
		runningMoveNeedsIt := slices.Contains(s.wanted, r) && len(s.starts) == 0
		if runningMoveNeedsIt || !errors.Is(failed[r], cluster.ErrRefused) {
			s.block("%v", failed.Of(r))
		}
	}
}

// throttleFailure returns why a throttle that the move needs may be missing, or nil.
func (s *step) throttleFailure(i int, failed settings.Failures) error {
	if len(failed) == 0 {
		return nil
	}
	needs := settings.Wants{}
	needs.Throttle(s.move(i), s.Rates)
	var errs []error
	for _, r := range needs.Resources() {
		if failed[r] != nil {
			errs = append(errs, fmt.Errorf("%s could not be throttled: %w", r, failed[r]))
		}
	}
	if at := slices.IndexFunc(errs, cluster.Rejected); at >= 0 {
		return errs[at]
	}
	return errors.Join(errs...)
}
