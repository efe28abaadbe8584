package flow

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
)

// viaSlack in place of a group is the arc on which slack is handed on.
const viaSlack = -1

// A router finds paths that run through several groups. It grows a tree of the
// shortest paths, by reduced cost, from every broker to one with a deficit.
type router struct {
	network *network
	quotas  *quotas // nil if no slack may be handed on

	distance []int64 // by broker
	via      []int   // by broker: the group in which its path starts
	joined   []int32 // by broker: when its distance last fell, which is later than for the next on its path
	clock    int32
	sources  []int32 // the brokers with an excess whose distance is zero
	raised   []int64 // by broker: its potential plus its distance
}

func newRouter(n *network, q *quotas) *router {
	brokers := len(n.excess)
	return &router{
		network: n, quotas: q,
		distance: make([]int64, brokers), via: make([]int, brokers), joined: make([]int32, brokers), raised: make([]int64, brokers),
	}
}

// maxFlow sends all that it can from excesses to deficits, along paths of zero reduced
// cost. It reports whether it is stuck with both left. Then no distance below limit
// can fall, and every broker with an excess has a distance above zero.
func (r *router) maxFlow(ctx context.Context, limit int64) (stuck bool, err error) {
	n := r.network
	batch, failures := n.batch(), 0
	for first := true; ; first = false {
		helped, err := n.diffuse(ctx, batch)
		if err != nil || imbalance(n.excess) == 0 {
			return false, err
		}
		// Where only the tree finds paths, diffusion gets ever less of the time.
		batch = max(batch/2, 1)
		if helped {
			batch = n.batch()
		}
		// A path over a stale arc fails, and drops it. In exact graphs none fails, so
		// making them exact now and then ensures progress.
		exact := first || failures >= 8
		if exact {
			if err := n.dropStaleArcs(ctx); err != nil {
				return false, err
			}
			failures = 0
		}
		sources, err := r.search(ctx, limit)
		if err != nil || len(sources) == 0 {
			return err == nil, err
		}
		if !r.augment(sources) {
			if exact {
				return false, errors.New("internal error: a path that was found cannot be followed")
			}
			failures++
		}
	}
}

// search grows the tree by Bellman-Ford over the groups, and returns the brokers with an
// excess whose distance is zero. It returns none only after a round that changed nothing.
// Once it has one, it goes on only while others come about as quickly, since one tree
// can serve many.
func (r *router) search(ctx context.Context, limit int64) (sources []int32, err error) {
	n, known := r.network, r.groupsOfTree()
	wanted, queue := r.reset(limit), known
	visits, quiet := 0, 0 // quiet counts the groups in turn that have changed nothing
	found, patience, deadline := len(r.sources), 0, math.MaxInt
	if found > 0 {
		deadline = len(known)
	}
	for found < wanted && visits <= deadline && (quiet < n.groups() || len(queue) > 0) {
		if len(queue) == 0 {
			// The longer nothing has changed, the more groups are tried at once.
			count := min(1+quiet/2, n.batch(), n.groups()-quiet)
			queue, err = r.promising(ctx, count, limit)
			if err != nil {
				return nil, err
			}
			quiet, visits = quiet+count, visits+count
			continue
		}
		fell := r.relax(queue[0], limit)
		queue, visits = queue[1:], visits+1
		if fell {
			// A path that took long to find may be all that the rest of the last tree lacked.
			if quiet > len(known)/2 {
				queue = slices.Concat(queue, known)
			}
			quiet = 0
		}
		if len(r.sources) > found {
			patience = cmp.Or(patience, 1+min(visits/2, len(n.excess)))
			found, deadline = len(r.sources), visits+patience
		}
	}
	return r.sources, ctx.Err()
}

// reset leaves in the tree only the deficits, and the brokers that can hand them slack.
// It returns how many brokers have an excess.
func (r *router) reset(limit int64) (over int) {
	r.clock, r.sources = 0, nil
	for b, e := range r.network.excess {
		r.distance[b], r.raised[b], r.joined[b] = unreachable, unreachable, 0
		if e < 0 {
			r.distance[b], r.raised[b] = 0, r.network.potential[b]
		} else if e > 0 {
			over++
		}
	}
	r.relaxSlack(limit)
	return over
}

// promising takes the next so many groups in turn, and returns those that may lower a
// distance. Many can be tried side by side, since that changes nothing.
func (r *router) promising(ctx context.Context, count int, limit int64) (groups []int, err error) {
	n, from, lowers := r.network, r.network.cursor, make([]bool, count)
	err = n.sweep(ctx, count, true, func(w *worker, group int) {
		lowers[(group-from+n.groups())%n.groups()] = count < 2*workers || r.wouldLower(w, group, limit)
	})
	for i := range lowers {
		if lowers[i] {
			groups = append(groups, (from+i)%n.groups())
		}
	}
	return groups, err
}

// groupsOfTree returns the groups of the last tree, from its roots outwards. To visit
// them first grows most of it back without a whole round.
func (r *router) groupsOfTree() []int {
	var brokers []int32
	var groups []int
	for b, joined := range r.joined {
		if joined > 0 && r.via[b] != viaSlack {
			brokers = append(brokers, int32(b))
		}
	}
	slices.SortFunc(brokers, func(a, b int32) int { return cmp.Compare(r.joined[a], r.joined[b]) })
	for _, b := range brokers {
		groups = append(groups, r.via[b])
	}
	return slices.Compact(groups)
}

// through returns the distance of broker a by way of the group that s has labelled
// under the raised potentials.
func (r *router) through(s *pathSearch, a int32) int64 {
	if s.labels.of[a] == unreachable {
		return unreachable
	}
	return s.labels.of[a] - s.weights.nth(s.graph.count(a)) - r.network.potential[a]
}

// wouldLower reports what relax would, and changes nothing.
func (r *router) wouldLower(w *worker, group int, limit int64) bool {
	s := w.visit(group, r.raised)
	for a := range s.graph.occupied.all() {
		if r.through(s, a) < min(r.distance[a], limit) {
			return true
		}
	}
	return false
}

// relax lowers distances by the paths within one group, and reports whether any fell.
func (r *router) relax(group int, limit int64) (fell bool) {
	s := r.network.alone().visit(group, r.raised)
	r.clock++
	for a := range s.graph.occupied.all() {
		fell = r.lower(a, r.through(s, a), group, limit) || fell
	}
	if fell {
		r.relaxSlack(limit)
	}
	return fell
}

// relaxSlack lowers the distances of the brokers that can hand their slack on.
func (r *router) relaxSlack(limit int64) {
	if r.quotas == nil {
		return
	}
	r.clock++
	for _, tier := range r.quotas.tiers {
		least := unreachable
		for _, b := range tier {
			if !r.quotas.slack[b] {
				least = min(least, r.raised[b])
			}
		}
		for _, a := range tier {
			if r.quotas.slack[a] && least < unreachable {
				r.lower(a, least-r.network.potential[a], viaSlack, limit)
			}
		}
	}
}

func (r *router) lower(a int32, distance int64, via int, limit int64) (fell bool) {
	if distance >= min(r.distance[a], limit) {
		return false
	}
	r.distance[a], r.raised[a] = distance, r.network.potential[a]+distance
	r.via[a], r.joined[a] = via, r.clock
	if distance == 0 && r.network.excess[a] > 0 {
		r.sources = append(r.sources, a)
	}
	return true
}

// augment sends what it can from the sources down the tree, and reports whether any
// reached a deficit. In exact graphs the first unit does. It may spoil the paths of later
// ones, which then stay on a broker along the way.
func (r *router) augment(sources []int32) (arrived bool) {
	height := slices.Clone(r.joined)
	for b, d := range r.distance {
		if d > 0 {
			height[b] = math.MaxInt32
		}
	}
	for _, source := range sources {
		for r.network.excess[source] > 0 && r.descend(source, height) {
			arrived = true
		}
	}
	return arrived
}

// descend sends one unit from source, and reports whether it reached a deficit. In each
// group it goes to the lowest broker that it can. So its path has no shortcut, and a step
// cannot spoil a later one in the same group.
func (r *router) descend(source int32, height []int32) bool {
	n, a := r.network, source
	for height[a] > 0 {
		to := goal{height: height, below: height[a], exhaustive: true, tolerated: leadersPlace}
		switch w := n.alone(); {
		case r.via[a] == viaSlack:
			a = r.quotas.handOnSlack(n, a, to)
		case w.visit(r.via[a], n.potential).isSource(a):
			a = w.augment(a, to)
		default:
			a = None
		}
		if a == None {
			return false
		}
	}
	if n.excess[a] == 0 {
		height[a] = math.MaxInt32
	}
	return true
}

// raisePotentials adds the distances to the potentials, after a maxFlow that got stuck.
// No reduced cost becomes negative, and every excess gains a path that costs zero.
func (r *router) raisePotentials() error {
	n := r.network
	var furthest int64
	for b, d := range r.distance {
		if n.excess[b] > 0 {
			furthest = max(furthest, d)
		}
	}
	if furthest == unreachable {
		return errors.New("internal error: a broker cannot reach its quota")
	}
	for b, d := range r.distance {
		n.potential[b] += min(d, furthest)
	}
	return nil
}
