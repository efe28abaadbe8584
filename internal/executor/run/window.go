package run

import (
	"math"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
)

const (
	// maxReorders bounds the changes without a copy that one step begins, so that
	// it returns within seconds.
	maxReorders = 5000
	// maxListBytes leaves room for others in a throttle list, which holds 32,767.
	maxListBytes = 28000
)

// Limits bound the moves that copy at one time. [math.MaxInt] is no limit.
type Limits struct {
	MaxIn, MaxOut, MaxMoves int
	OneTopicAtATime         bool
}

// A Window counts the moves that are copying against the limits.
type Window struct {
	Limits
	schedule  *schedule.Schedule
	throttled bool

	in, out         map[int32]int
	listBytes       map[string]int
	moves, reorders int
	topic           string
	// closed has sets of moves that cannot fit, so that a search passes over them.
	closed []schedule.Set
}

// Window returns the window with some active moves in it.
func (r *Run) Window(limits Limits, v *cluster.View, active []int) *Window {
	w := &Window{
		Limits: limits, schedule: r.Schedule, throttled: r.Rate != settings.Unthrottled,
		in: map[int32]int{}, out: map[int32]int{}, listBytes: map[string]int{},
	}
	for _, i := range active {
		if m := r.move(i); m.Copies() {
			p, _ := m.In(v)
			w.Take(m, p.Leader)
		}
	}
	return w
}

// listBytes is how much the longer of its topic's throttle lists may grow by a move.
func listBytes(m *schedule.Move) (n int) {
	for _, b := range slices.Concat(m.From, m.Added[min(1, len(m.Added)):]) {
		n += len(settings.ListItem(m.Partition, b)) + 1
	}
	return n
}

// Fits reports whether there is room for a move, whose partition has that leader.
func (w *Window) Fits(m *schedule.Move, leader int32) bool {
	if !m.Copies() {
		return w.reorders < maxReorders || w.MaxMoves == math.MaxInt
	}
	return w.moves < w.MaxMoves &&
		(!w.OneTopicAtATime || w.topic == "" || w.topic == m.Topic) &&
		!slices.ContainsFunc(m.Into, func(b int32) bool { return w.in[b] >= w.MaxIn }) &&
		!slices.ContainsFunc(m.Sources(leader), func(b int32) bool { return w.out[b] >= w.MaxOut }) &&
		(!w.throttled || w.listBytes[m.Topic]+listBytes(m) <= maxListBytes)
}

// Take counts a move, whether or not it fits.
func (w *Window) Take(m *schedule.Move, leader int32) {
	if !m.Copies() {
		w.reorders++
		w.closeIf(!w.Fits(m, leader), func() schedule.Set { return w.schedule.All.Minus(w.schedule.Copying) })
		return
	}
	w.closeIf(w.OneTopicAtATime && w.topic == "", func() schedule.Set { return w.schedule.Copying.Minus(w.schedule.OfTopic(m.Topic)) })
	w.moves, w.topic = w.moves+1, m.Topic
	w.closeIf(w.moves == w.MaxMoves, func() schedule.Set { return w.schedule.Copying })
	w.listBytes[m.Topic] += listBytes(m)
	for _, b := range m.Into {
		w.in[b]++
		w.closeIf(w.in[b] == w.MaxIn, func() schedule.Set { return w.schedule.Into[b] })
	}
	for _, b := range m.Sources(leader) {
		w.out[b]++
		w.closeIf(w.out[b] == w.MaxOut, func() schedule.Set { return w.schedule.OutOf[b] })
	}
}

func (w *Window) closeIf(full bool, moves func() schedule.Set) {
	if full {
		w.closed = append(w.closed, moves())
	}
}

// A Queue is where the search for moves to start goes on.
type Queue struct {
	Cursor int    `json:"cursor,omitempty"` // the first of the deferred moves to try
	Topic  string `json:"topic,omitempty"`  // the one in hand, for OneTopicAtATime
}

// candidates returns the moves that the window has room for, by what the schedule
// says of them. They are yet to be read and checked.
func (s *step) candidates() (picked []int) {
	if s.opts.Mode != Everything || len(s.Cuts) > 0 {
		return nil
	}
	w, open := s.Window(s.opts.Limits, s.view, s.inWindow), s.notStarted()
	// pick takes what fits of the open moves between two positions, and of the given ones alone.
	pick := func(among schedule.Set, from, to int) {
		for i := range among.Select(from, to, &w.closed) {
			m := s.move(i)
			switch down := s.view.Down(m.Into); {
			case !open.Has(i) || !w.Fits(m, m.Leader):
			case len(down) > 0:
				s.block("%s: its target, broker %d, is down; start it, or cancel the run", m.ID, down[0])
				w.closed = append(w.closed, s.Schedule.Into[down[0]])
			default:
				w.Take(m, m.Leader)
				open.Remove(i)
				picked = append(picked, i)
			}
		}
	}
	waiting, end := open.Minus(s.Moves.deferred), len(s.Schedule.Moves)
	if s.opts.OneTopicAtATime {
		pick(waiting.Intersect(s.Schedule.OfTopic(s.Topic)), 0, end)
	}
	var atRisk schedule.Set // by a broker that has died, perhaps since the run began
	for b, moves := range s.Schedule.From {
		if !s.view.Live[b] {
			atRisk = atRisk.Union(moves)
		}
	}
	pick(waiting.Intersect(atRisk), 0, end)
	pick(waiting, 0, end)

	before := len(picked)
	pick(s.Moves.deferred, s.Cursor, end)
	pick(s.Moves.deferred, 0, s.Cursor)
	if len(picked) > before {
		s.Cursor = picked[len(picked)-1] + 1
	}
	return picked
}
