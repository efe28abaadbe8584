package run

import (
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// explainStalls gives each move that did not advance its likely cause. It follows
// the sampling of all moves, since they share their brokers' throttles.
func (s *step) explainStalls() {
	for _, i := range s.inWindow {
		w, sampled := s.Samples[i]
		if !sampled {
			continue
		}
		if grew, fresh := s.unadvanced[i]; fresh {
			// A need that only wavers is no news.
			if needs := s.neededRate(i); needs > w.Needs || needs < w.Needs*3/4 {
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

// neededRate returns the rate that the throttle must exceed for a move to gain.
//
// A leader's throttle counts all that it sends of its moving partitions, also to
// followers that are in sync, which it never holds back. So each write counts
// once for every live follower, new or old. A target's throttle counts it once.
func (s *step) neededRate(i int) int64 {
	own, _ := s.move(i).In(s.view)
	var out int64
	in := map[int32]int64{}
	for j, w := range s.Samples {
		m := s.move(j)
		p, _ := m.In(s.view)
		if len(m.Added) > 0 && p.Leader == own.Leader {
			followers := len(p.Replicas) - len(s.view.Down(p.Replicas)) - 1
			out += w.Writes * int64(max(0, followers))
		}
		for _, b := range m.Added {
			in[b] += w.Writes
		}
	}
	var needs int64
	for _, b := range s.move(i).Added {
		needs = max(needs, out, in[b])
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
