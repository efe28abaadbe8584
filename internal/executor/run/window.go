package run

import (
	"math"
	"slices"
	"time"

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
	// smallMoveTime is how long a small move may take before something is likely to be holding it up.
	smallMoveTime = 5 * time.Second
)

// Limits bound the moves that copy at one time. [math.MaxInt] is no limit.
type Limits struct {
	MaxIn, MaxOut, MaxMoves int
	OneTopicAtATime         bool
	// MaxSmall, unless it is 0, bounds the small moves, and the limits above leave them out.
	MaxSmall int
}

// A Window counts the moves that are copying against the limits.
type Window struct {
	Limits
	schedule  *schedule.Schedule
	throttled bool

	in, out                map[int32]int
	listBytes              map[string]int
	moves, small, reorders int
	topic                  string
	// closed has sets of moves that cannot fit, so that a search passes over them.
	closed []schedule.Set
}

// A Claim is a move with the facts that decide what room it needs.
type Claim struct {
	*schedule.Move
	leader int32
	small  bool
}

// ClaimIn returns a move's claim by what a view shows of its partition.
func ClaimIn(v *cluster.View, m *schedule.Move) Claim {
	p, _ := m.In(v)
	return Claim{m, p.Leader, m.SmallIn(v)}
}

// plannedClaim returns a move's claim by what its partition was like when the run began.
func plannedClaim(m *schedule.Move) Claim { return Claim{m, m.Leader, m.Small()} }

// Window returns the window with some of the active moves in it, whose positions
// rise. The other active moves have arrived, and take room only in the throttle lists.
func (r *Run) Window(limits Limits, v *cluster.View, copying []int) *Window {
	w := &Window{
		Limits: limits, schedule: r.Schedule, throttled: r.Rate != settings.Unthrottled,
		in: map[int32]int{}, out: map[int32]int{}, listBytes: map[string]int{},
	}
	for _, i := range r.Moves.Active() {
		_, inWindow := slices.BinarySearch(copying, i)
		switch m := r.move(i); {
		case !m.Copies():
		case inWindow:
			w.Take(ClaimIn(v, m))
		default:
			w.listBytes[m.Topic] += listBytes(m)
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

// IsSmall reports a move that counts against MaxSmall, and not against the other limits.
func (w *Window) IsSmall(c Claim) bool { return c.small && w.MaxSmall > 0 }

// Fits reports whether there is room for a move.
func (w *Window) Fits(c Claim) bool {
	switch {
	case !c.Copies():
		return w.reorders < maxReorders || w.MaxMoves == math.MaxInt
	case w.throttled && w.listBytes[c.Topic]+listBytes(c.Move) > maxListBytes:
		return false
	case w.IsSmall(c):
		return w.small < w.MaxSmall
	}
	return w.moves < w.MaxMoves &&
		(!w.OneTopicAtATime || w.topic == "" || w.topic == c.Topic) &&
		!slices.ContainsFunc(c.Into, func(b int32) bool { return w.in[b] >= w.MaxIn }) &&
		!slices.ContainsFunc(c.Sources(c.leader), func(b int32) bool { return w.out[b] >= w.MaxOut })
}

// Take counts a move, whether or not it fits.
func (w *Window) Take(c Claim) {
	if !c.Copies() {
		w.reorders++
		w.closeIf(!w.Fits(c), func() schedule.Set { return w.schedule.All.Minus(w.schedule.Copying) })
		return
	}
	w.listBytes[c.Topic] += listBytes(c.Move)
	if w.IsSmall(c) {
		w.small++
		w.closeIf(w.small == w.MaxSmall, func() schedule.Set { return w.schedule.Small })
		return
	}
	w.closeIf(w.OneTopicAtATime && w.topic == "", func() schedule.Set { return w.limited(w.schedule.Copying.Minus(w.schedule.OfTopic(c.Topic))) })
	w.moves, w.topic = w.moves+1, c.Topic
	w.closeIf(w.moves == w.MaxMoves, func() schedule.Set { return w.limited(w.schedule.Copying) })
	for _, b := range c.Into {
		w.in[b]++
		w.closeIf(w.in[b] == w.MaxIn, func() schedule.Set { return w.limited(w.schedule.Into[b]) })
	}
	for _, b := range c.Sources(c.leader) {
		w.out[b]++
		w.closeIf(w.out[b] == w.MaxOut, func() schedule.Set { return w.limited(w.schedule.OutOf[b]) })
	}
}

// limited leaves out the moves that only MaxSmall bounds.
func (w *Window) limited(moves schedule.Set) schedule.Set {
	if w.MaxSmall == 0 || len(w.schedule.Small) == 0 {
		return moves
	}
	return moves.Minus(w.schedule.Small)
}

func (w *Window) closeIf(full bool, moves func() schedule.Set) {
	if full {
		w.closed = append(w.closed, moves())
	}
}

// endsSoon reports that a small move is copying, in a run that has just advanced.
func (s *step) endsSoon() bool {
	return s.now.Sub(s.Advanced) < smallMoveTime && slices.ContainsFunc(s.inWindow, s.Schedule.Small.Has)
}

// A Queue is where the search for moves to start goes on.
type Queue struct {
	Cursor int    `json:"cursor,omitempty"` // the first of the deferred moves to try
	Topic  string `json:"topic,omitempty"`  // the one in hand, for OneTopicAtATime
}

// candidates returns the moves that the window has room for, by what the schedule
// says of them. They are yet to be read and checked.
func (s *step) candidates() (picked []int) {
	if s.opts.Mode != Everything || len(s.Cuts) > 0 || s.isMeasuring() {
		return nil
	}
	w, open := s.Window(s.opts.Limits, s.view, s.inWindow), s.notStarted()
	// pick takes what fits of the open moves between two positions, and of the given ones alone.
	pick := func(among schedule.Set, from, to int) {
		for i := range among.Select(from, to, &w.closed) {
			m := s.move(i)
			switch down := s.view.Down(m.Into); {
			case !open.Has(i) || !w.Fits(plannedClaim(m)):
			case len(down) > 0:
				s.block("%s: its target, broker %d, is down; start it, or cancel the run", m.ID, down[0])
				w.closed = append(w.closed, s.Schedule.Into[down[0]])
			default:
				w.Take(plannedClaim(m))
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
