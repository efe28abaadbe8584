package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// canAbandon reports that the cluster has taken none of the run's moves.
func (s *step) canAbandon() bool {
	return !s.Touched && len(s.Moves.In(Running, Reverting)) == 0 && len(s.NotEnded()) > 0
}

// abandon gives up a run whose very first request was rejected, so that it ends
// and does not stand in the way of someone who has the right.
func (s *step) abandon(cause error) { s.giveUp(s.NotEnded(), Rejection(Failed, "", cause)) }

// startNoMore gives up the moves that have not started, since the cluster refuses a
// request that they would need too. Those that are active go on to their end.
func (s *step) startNoMore(cause error) {
	s.giveUp(s.notStarted(), Rejection(Failed, "it was not started: ", cause))
}

func (s *step) giveUp(moves schedule.Set, o Outcome) {
	for i := range moves.All() {
		s.end(i, o)
		s.acted = true
	}
	s.Cuts = nil
}

func isRefused(o settings.Override, failed settings.Failures) bool {
	return o.Outstanding() && errors.Is(failed[o.Resource], cluster.ErrRefused)
}

// isOver reports that every move has ended, and that no setting is left that a
// further step could put back.
func (s *step) isOver(failed settings.Failures) bool {
	canGoBack := func(o settings.Override) bool {
		return s.opts.Configurable && (o.Resource.Topic != "" || s.view.Live[o.Resource.Broker]) && !isRefused(o, failed)
	}
	return s.Moves.ended.Count() == len(s.Schedule.Moves) && !slices.ContainsFunc(s.state.Overrides, canGoBack)
}

// unrestored returns the settings that are still ours when a run is over. Those
// that it has set itself are its error, and those of earlier runs are warnings.
func (s *step) unrestored(failed settings.Failures) (left []cluster.Setting, err error) {
	var errs []error
	report := func(own bool, err error) {
		if own {
			errs = append(errs, err)
		} else {
			s.tell(EventWarning, nil, "%v", err)
		}
	}
	unreachable := map[bool][]int32{} // by whether the setting is this run's own
	for _, o := range lists.Filter(s.state.Overrides, settings.Override.Outstanding) {
		left = append(left, o.Setting())
		switch own := s.Of(o.Plan) || s.Rollback; {
		case !isRefused(o, failed):
			unreachable[own] = append(unreachable[own], o.Resource.Broker)
		case o.IsCut():
			report(true, settings.CutRemains(settings.Failures{o.Resource: failed[o.Resource]}))
		default:
			report(own, fmt.Errorf("%s of %s is still as we set it, until a run can put it back: %w", o.Key, o.Resource, failed[o.Resource]))
		}
	}
	format := "broker %s is down and keeps our throttle; the next run after its return puts that back"
	if !s.opts.Configurable {
		format = "broker %s keeps the throttle of an earlier run, which can only be put back through brokers"
	}
	for own, brokers := range unreachable {
		report(own, fmt.Errorf(format, spell.IDs(lists.Distinct(brokers))))
	}
	return left, errors.Join(errs...)
}
