package flow

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// viaSlack in place of a group is the arc on which slack is handed on.
const viaSlack = -1

// A pathTree holds the shortest paths, by reduced cost, from every broker to one with
// a deficit. A path may run through several groups.
type pathTree struct {
	network *network
	quotas  *quotas // nil if no slack may be handed on

	distance []int64 // by broker
	via      []int   // by broker: the group in which its path starts
	joined   []int32 // by broker: when its distance last fell, which is later than for the next on its path
	clock    int32
	sources  []int32 // the brokers with an excess whose distance is zero
	raised   []int64 // by broker: its potential plus its distance
}

func newPathTree(n *network, q *quotas) *pathTree {
	brokers := len(n.excess)
	return &pathTree{
		network: n, quotas: q,
		distance: make([]int64, brokers), via: make([]int, brokers), joined: make([]int32, brokers), raised: make([]int64, brokers),
	}
}

// grow builds the tree anew, by Bellman-Ford over the groups. It finds no source only
// after a whole round that changed nothing. Once it has some, it may stop early.
// Brokers at a distance of limit or more are left out.
func (t *pathTree) grow(ctx context.Context, limit int64) (err error) {
	n, ofLastTree := t.network, t.groupsFromRoots()
	withExcess := t.reset(limit)
	effort := newEffort(len(t.sources), len(ofLastTree), len(n.excess))
	queue := ofLastTree
	unchanged := 0 // how many groups in a row have lowered no distance
	for len(t.sources) < withExcess && !effort.spent() && (unchanged < n.groups() || len(queue) > 0) {
		if len(queue) == 0 {
			// The longer nothing has changed, the more groups are tried at once.
			count := min(1+unchanged/2, n.batch(), n.groups()-unchanged)
			queue, err = t.promising(ctx, count, limit)
			if err != nil {
				return err
			}
			unchanged += count
			effort.add(count, len(t.sources))
			continue
		}
		group := queue[0]
		queue = queue[1:]
		if t.relax(group, limit) {
			// A path that took long to find may be all that the rest of the last tree lacked.
			if unchanged > len(ofLastTree)/2 {
				queue = slices.Concat(queue, ofLastTree)
			}
			unchanged = 0
		}
		effort.add(1, len(t.sources))
	}
	return ctx.Err()
}

// An effort counts visits to groups, and decides when a tree has grown enough. One tree
// can serve many sources, so it grows for as long as they come about as quickly as the first did.
type effort struct {
	visits, sources int
	deadline        int // the last visit that is worth making
	wait            int // how many visits each further source may take
	longestWait     int
}

// newEffort allows any number of visits until the first source. If there is one
// already, it allows just those that grow the last tree back.
func newEffort(sources, groupsOfLastTree, brokers int) effort {
	e := effort{sources: sources, deadline: math.MaxInt, longestWait: brokers}
	if sources > 0 {
		e.deadline = groupsOfLastTree
	}
	return e
}

// add counts more visits, after which the tree has so many sources.
func (e *effort) add(visits, sources int) {
	e.visits += visits
	if sources > e.sources {
		e.wait = cmp.Or(e.wait, 1+min(e.visits/2, e.longestWait))
		e.sources, e.deadline = sources, e.visits+e.wait
	}
}

func (e *effort) spent() bool { return e.visits > e.deadline }

// reset leaves in the tree only the deficits, and the brokers that can hand them slack.
// It returns how many brokers have an excess.
func (t *pathTree) reset(limit int64) (withExcess int) {
	t.clock, t.sources = 0, nil
	for b, e := range t.network.excess {
		t.distance[b], t.raised[b], t.joined[b] = unreachable, unreachable, 0
		if e < 0 {
			t.distance[b], t.raised[b] = 0, t.network.potential[b]
		} else if e > 0 {
			withExcess++
		}
	}
	t.relaxSlack(limit)
	return withExcess
}

// promising takes the next so many groups in turn, and returns those that may lower a
// distance. Many can be tried side by side, since that changes nothing. A few are all
// returned untried, since to relax them costs no more.
func (t *pathTree) promising(ctx context.Context, count int, limit int64) (groups []int, err error) {
	n, from, lowers := t.network, t.network.cursor, make([]bool, count)
	err = n.sweep(ctx, count, true, func(w *worker, group int) {
		lowers[(group-from+n.groups())%n.groups()] = count < 2*workers || t.wouldLower(w, group, limit)
	})
	for i := range lowers {
		if lowers[i] {
			groups = append(groups, (from+i)%n.groups())
		}
	}
	return groups, err
}

// groupsFromRoots returns the groups of the tree, from its roots outwards. To visit them first
// grows most of it back without a whole round.
func (t *pathTree) groupsFromRoots() []int {
	var brokers []int32
	var groups []int
	for b, joined := range t.joined {
		if joined > 0 && t.via[b] != viaSlack {
			brokers = append(brokers, int32(b))
		}
	}
	slices.SortFunc(brokers, func(a, b int32) int { return cmp.Compare(t.joined[a], t.joined[b]) })
	for _, b := range brokers {
		groups = append(groups, t.via[b])
	}
	return slices.Compact(groups)
}

// through returns the distance of broker a by way of the group that s has labelled
// under the raised potentials.
func (t *pathTree) through(s *pathSearch, a int32) int64 {
	if s.labels.of[a] == unreachable {
		return unreachable
	}
	return s.labels.of[a] - s.weights.nth(s.graph.count(a)) - t.network.potential[a]
}

// wouldLower reports what relax would, and changes nothing.
func (t *pathTree) wouldLower(w *worker, group int, limit int64) bool {
	s := w.visit(group, t.raised)
	for a := range s.graph.occupied.all() {
		if t.through(s, a) < min(t.distance[a], limit) {
			return true
		}
	}
	return false
}

// relax lowers distances by the paths within one group, and reports whether any fell.
func (t *pathTree) relax(group int, limit int64) (fell bool) {
	s := t.network.alone().visit(group, t.raised)
	t.clock++
	for a := range s.graph.occupied.all() {
		fell = t.lower(a, t.through(s, a), group, limit) || fell
	}
	if fell {
		t.relaxSlack(limit)
	}
	return fell
}

// relaxSlack lowers the distances of the brokers that can hand their slack on.
func (t *pathTree) relaxSlack(limit int64) {
	if t.quotas == nil {
		return
	}
	t.clock++
	for _, tier := range t.quotas.tiers {
		least := unreachable
		for _, b := range tier {
			if !t.quotas.slack[b] {
				least = min(least, t.raised[b])
			}
		}
		for _, a := range tier {
			if t.quotas.slack[a] && least < unreachable {
				t.lower(a, least-t.network.potential[a], viaSlack, limit)
			}
		}
	}
}

func (t *pathTree) lower(a int32, distance int64, via int, limit int64) (fell bool) {
	if distance >= min(t.distance[a], limit) {
		return false
	}
	t.distance[a], t.raised[a] = distance, t.network.potential[a]+distance
	t.via[a], t.joined[a] = via, t.clock
	if distance == 0 && t.network.excess[a] > 0 {
		t.sources = append(t.sources, a)
	}
	return true
}
