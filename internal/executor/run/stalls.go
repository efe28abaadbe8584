package run

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// explainStalls gives each move that did not advance its likely cause. It follows
// the sampling of all moves, since they share their brokers' throttles.
func (s *step) explainStalls() {
	var out, in map[int32]int64
	if len(s.unadvanced) > 0 {
		out, in = s.needs(slices.Collect(maps.Keys(s.Samples)), func(i int) int64 { return s.Samples[i].Writes })
	}
	for _, i := range s.inWindow {
		w, sampled := s.Samples[i]
		if !sampled {
			continue
		}
		if grew, fresh := s.unadvanced[i]; fresh {
			// A need that only wavers is no news.
			if needs := s.neededRate(i, out, in); needs > w.Needs || needs < w.Needs*3/4 {
				w.Needs = needs
			}
			told := w.Stall
			w.Stall = s.stallCause(s.move(i), grew, w.Needs)
			if w.Stall != told {
				s.tell(EventStalled, s.move(i), "%s", w.Stall)
			}
			s.Samples[i] = w
		}
		if w.Stall != "" {
			s.block("%s: %s", s.move(i).ID, w.Stall)
		}
	}
}

// allStalled reports that no move in the window is advancing.
func (s *step) allStalled() bool {
	return !slices.ContainsFunc(s.inWindow, func(i int) bool { return s.Samples[i].Stall == "" })
}

// needs returns, by broker, what the new records of some moves take of its throttle
// as their leader, and as their target.
//
// A leader's throttle counts all that it sends of its moving partitions, also to
// followers that are in sync, which it never holds back. So each write counts
// once for every live follower, new or old. A target's throttle counts it once.
func (s *step) needs(moves []int, writes func(move int) int64) (out, in map[int32]int64) {
	out, in = map[int32]int64{}, map[int32]int64{}
	for _, i := range moves {
		m := s.move(i)
		if len(m.Added) == 0 {
			continue
		}
		p, _ := m.In(s.view)
		replicas := lists.Distinct(slices.Concat(p.Replicas, m.Added)) // it may be about to start
		out[p.Leader] += writes(i) * int64(max(0, len(replicas)-len(s.view.Down(replicas))-1))
		for _, b := range m.Added {
			in[b] += writes(i)
		}
	}
	return out, in
}

// neededRate returns the rate that the throttle must exceed for a move to gain, given
// what [step.needs] returns.
func (s *step) neededRate(i int, out, in map[int32]int64) (needs int64) {
	p, _ := s.move(i).In(s.view)
	for _, b := range s.move(i).Added {
		needs = max(needs, out[p.Leader], in[b])
	}
	return needs
}

// stallCause words why a move is no nearer to its end. grew reports that it has
// copied something all the same, and needs is its neededRate.
func (s *step) stallCause(m *schedule.Move, grew bool, needs int64) string {
	p, _ := m.In(s.view)
	behind := lists.Minus(m.To, s.view.InSync(p, m.To))
	kept := lists.Minus(behind, m.Added)
	waitsForKept := len(kept) > 0 && len(kept) == len(behind) && p.Reassigning()
	throttled := s.Rate != settings.Unthrottled
	switch {
	case len(s.view.Down(m.Into)) > 0:
		return fmt.Sprintf("its target, broker %d, is down; start it, or cancel the move", s.view.Down(m.Into)[0])
	case !s.view.Live[p.Leader]:
		return fmt.Sprintf("it is offline; bring back broker %s", spell.IDs(p.Needs(s.view.Live)))
	case waitsForKept && len(s.view.Down(kept)) > 0:
		return fmt.Sprintf("broker %s is down, and Kafka waits for its replica; start it, or cancel the move", spell.IDs(s.view.Down(kept)))
	case waitsForKept:
		return fmt.Sprintf("its replica on broker %s is out of sync, and Kafka waits for it", spell.IDs(kept))
	case s.view.Dirs == nil:
		return "it is still running, and this kind of connection does not show how far it is"
	case s.Rate == settings.Auto && needs > s.Ceiling()/4*3:
		return fmt.Sprintf("it copies no faster than producers write; raise the maximum throttle of %s: new records alone take %s, so give it at least %s",
			settings.SpellRate(s.Ceiling()), settings.SpellRate(needs), settings.SpellRate(needs*3/2))
	case s.Rate == settings.Auto:
		return "it does not gain at the automatic throttle's present rate; if that stays low, other partitions are lagging, so move fewer at a time or give a fixed rate"
	case throttled && needs > s.Rate*3/4: // samples of a copy that comes in bursts are rough
		return fmt.Sprintf("it copies no faster than producers write; raise the throttle of %s: new records alone take %s, so give it at least %s",
			settings.SpellRate(s.Rate), settings.SpellRate(needs), settings.SpellRate(needs*3/2))
	case throttled && grew:
		return fmt.Sprintf("it copies no faster than producers write; raise the throttle of %s, which it shares with its brokers' other moves", settings.SpellRate(s.Rate))
	case grew:
		return "it copies no faster than producers write"
	case throttled:
		return fmt.Sprintf("nothing was copied lately; other replicas may be using up the throttle of %s", settings.SpellRate(s.Rate))
	}
	return "nothing was copied lately; see the logs of broker " + spell.IDs(m.To)
}
