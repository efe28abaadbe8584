package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// A Report is what a step has come to.
type Report struct {
	State  State // to save; it has no run once that is Finished
	Run    *Run  // as the step leaves it, finished or not
	Events []Event
	// Err is why the step failed. The run stays as the state has it.
	Err error
	// Blocked, if not empty, says why nothing can advance for now.
	Blocked string
	// Acted reports a change, whose effect the next step should soon look for.
	Acted bool
	// EndsSoon reports a move that is about to end, so that the next step should come soon too.
	EndsSoon bool

	// Finished reports that every move has ended, and that the settings are back
	// wherever a broker is up and takes the edit.
	Finished bool
	// Unrestored has the other settings, and UnrestoredErr names those of them that
	// count against this run.
	Unrestored    []cluster.Setting
	UnrestoredErr error
}

// Advance takes in the answers to a step's requests. interrupted is why the caller
// stopped before it had sent all that were due, or nil.
func Advance(ready Ready, answers []Answer, interrupted error) Report {
	s := new(*ready.step)
	s.Run, s.events = s.Clone(), nil
	s.state.Run = s.Run
	for k, m := range s.Mismatches {
		s.Mismatches[k].Moves = slices.Clone(m.Moves)
	}

	failed, overrides, err := s.settingsAfter(answers)
	if s.opts.Configurable {
		s.state.Overrides = overrides
	}
	s.noteSettings(failed)
	for _, a := range answers {
		s.noteAnswer(a, failed)
		err = cmp.Or(err, a.failure())
	}
	err = cmp.Or(err, interrupted)
	s.noteStarts(ready.Requests, answers, failed)
	if cluster.Rejected(err) && s.canAbandon() {
		s.abandon(err)
		err = nil // the outcomes carry it, once the settings are back
	}

	report := Report{State: s.state, Run: s.Run, Err: err, Acted: s.acted, EndsSoon: s.endsSoon()}
	switch {
	case err == nil && s.opts.Mode != SettingsOnly && s.isOver(failed):
		report.Finished, report.State = true, s.state.finished(s.now)
		report.Unrestored, report.UnrestoredErr = s.unrestored(failed)
	case s.allStalled() && !slices.ContainsFunc(s.starts, s.Moves.IsActive):
		report.Blocked = s.blocked
	}
	report.Events = s.events
	return report
}

func (s *step) noteAnswer(a Answer, failed settings.Failures) {
	s.acted = s.acted || a.Kind == Configure && len(failed) == 0
	if a.failure() != nil { // the next read shows what became of its items
		return
	}
	for _, item := range a.Items {
		switch err := a.of(item); a.Kind {
		case Submit:
			s.noteSubmission(item.Move, err)
		case Cancel:
			s.noteCancel(item.Move, err)
		case Elect:
			s.noteElection(item.Move, a.Err, a.Failed[item.ID])
		case MoveDirs:
			if err != nil {
				s.block("%s: broker %d did not move it to %s: %v", item.ID, a.Broker, item.Dir, err)
			}
		}
	}
}

func (s *step) noteSubmission(i int, err error) {
	switch {
	case err == nil:
		s.acted = true
	case errors.Is(err, cluster.ErrRefused):
		s.finish(i, Rejection(Failed, "", err))
		s.startNoMore(err)
	case errors.Is(err, cluster.ErrBusy):
		s.block("%v", err)
		if s.Moves.Of(i) == Submitted {
			s.enter(i, Waiting)
		}
	case s.Moves.Of(i) == Reverting:
		s.finish(i, Rejection(Failed, "it is back on its original brokers, but not in their original order; the cluster refused it: ", err))
	default:
		s.finish(i, Rejection(Failed, "the cluster refused it: ", err))
	}
}

func (s *step) noteCancel(i int, err error) {
	switch {
	case err == nil:
		s.enter(i, Reverting)
		s.acted = true
	case !errors.Is(err, cluster.ErrBusy): // which says that it has just ended
		s.NotCancelled = s.NotCancelled.with(i, Rejection(Moving, "the cluster refused to cancel it: ", err))
	}
}

// noteElection does not take a partition's own error for final. Its move ends when a
// read shows its leader, or has not for a while after requests that the cluster took.
func (s *step) noteElection(i int, ofRequest, ofPartition error) {
	switch {
	case errors.Is(ofRequest, cluster.ErrRefused):
		s.finish(i, Rejection(Failed, "its replicas have moved, but the cluster holds no elections; apply with elections turned off: ", ofRequest))
		s.startNoMore(ofRequest)
	case ofRequest == nil && !errors.Is(ofPartition, cluster.ErrBusy):
		s.noteMismatch(i, aboutLeader)
		s.acted = true
	}
}

// noteStarts settles the moves that the step was to start. Those with an unknown
// outcome stay Submitted.
func (s *step) noteStarts(requests []Request, answers []Answer, failed settings.Failures) {
	// A move that changes brokers runs once its list is taken, and its directories can
	// follow. Any other needs all of its requests.
	decides := func(kind RequestKind, i int) bool {
		return kind == Submit || kind == MoveDirs && !s.move(i).ChangesBrokers()
	}
	// By move, these count the requests that it needs, that were sent, and that were taken.
	needed, sent, taken := map[int]int{}, map[int]int{}, map[int]int{}
	for _, r := range requests {
		for _, item := range r.Items {
			if decides(r.Kind, item.Move) {
				needed[item.Move]++
			}
		}
	}
	for _, a := range answers {
		for _, item := range a.Items {
			sent[item.Move]++
			if decides(a.Kind, item.Move) && a.of(item) == nil {
				taken[item.Move]++
			}
		}
	}
	for _, i := range s.starts {
		switch err := s.throttleFailure(i, failed); {
		case s.Moves.Of(i) != Submitted:
		case errors.Is(err, cluster.ErrRefused):
			s.finish(i, Rejection(Failed, "", err))
		case err != nil, needed[i] > 0 && sent[i] == 0:
			// Nothing of it was sent. At the end of the queue, it keeps no other from its place.
			s.enter(i, Deferred)
		case taken[i] == needed[i]:
			s.confirm(i)
			s.Touched, s.Advanced, s.acted = true, s.now, true
			if sent[i] > 0 { // otherwise it was under way, or in place, before this step
				s.tell(EventStarted, s.move(i), "%s", describe(s.move(i)))
			}
		}
	}
}

func describe(m *schedule.Move) string {
	text := spell.IDs(m.From) + " to " + spell.IDs(m.To)
	for _, b := range m.Into {
		if dir := m.Dirs[b]; dir != "" {
			text += fmt.Sprintf(", in %s on broker %d", dir, b)
		}
	}
	return text
}
