package flow

import (
	"context"
	"errors"
	"math"
	"slices"
)

// A router sends excesses to deficits, also along paths that run through several groups.
type router struct {
	network *network
	tree    *pathTree
}

// newRouter takes nil for q if no slack may be handed on.
func newRouter(n *network, q *quotas) *router { return &router{n, newPathTree(n, q)} }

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
		if err := r.tree.grow(ctx, limit); err != nil {
			return false, err
		}
		if len(r.tree.sources) == 0 {
			return true, nil
		}
		if !r.augment() {
			if exact {
				return false, errors.New("internal error: a path that was found cannot be followed")
			}
			failures++
		}
	}
}

// offTree is the height of a broker from which no path of zero reduced cost is known.
const offTree = math.MaxInt32

// augment sends what it can from the sources down the tree, and reports whether any
// reached a deficit. In exact graphs the first unit does. It may spoil the paths of later
// ones, which then stay on a broker along the way.
func (r *router) augment() (arrived bool) {
	// A broker's height is its place in the tree: 0 for a deficit, and more the later it joined.
	height := slices.Clone(r.tree.joined)
	for b, d := range r.tree.distance {
		if d > 0 {
			height[b] = offTree
		}
	}
	for _, source := range r.tree.sources {
		for r.network.excess[source] > 0 && r.descend(source, height) {
			arrived = true
		}
	}
	return arrived
}

// descend sends one unit from source, and reports whether it reached a deficit.
func (r *router) descend(source int32, height []int32) bool {
	a := source
	for height[a] > 0 {
		a = r.stepDown(a, height)
		if a == None {
			return false
		}
	}
	if r.network.excess[a] == 0 { // its deficit is filled
		height[a] = offTree
	}
	return true
}

// stepDown sends one unit from a within the group where its path starts, and returns
// where that went, or None. It goes to the lowest broker that it can. So a path has no
// shortcut, and a step cannot spoil a later one in the same group.
func (r *router) stepDown(a int32, height []int32) int32 {
	n, group := r.network, r.tree.via[a]
	lowest := goal{height: height, below: height[a], exhaustive: true, tolerated: leadersPlace}
	if group == viaSlack {
		return r.tree.quotas.handOnSlack(n, a, lowest)
	}
	w := n.alone()
	search := w.visit(group, n.potential)
	if !search.isSource(a) {
		return None
	}
	return w.augment(a, lowest)
}

// raisePotentials adds the distances to the potentials, after a maxFlow that got stuck.
// No reduced cost becomes negative, and every excess gains a path that costs zero.
func (r *router) raisePotentials() error {
	n := r.network
	var furthest int64
	for b, d := range r.tree.distance {
		if n.excess[b] > 0 {
			furthest = max(furthest, d)
		}
	}
	if furthest == unreachable {
		return errors.New("internal error: a broker cannot reach its quota")
	}
	for b, d := range r.tree.distance {
		n.potential[b] += min(d, furthest)
	}
	return nil
}
