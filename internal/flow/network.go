package flow

import (
	"context"
	"sync"
)

// workers is how many groups can be visited side by side. It does not follow the number
// of cores, since it decides ties.
const workers = 4

// leastShared is the fewest slots that are worth sharing out among workers.
const leastShared = 2048

// A network joins the groups' graphs at the brokers. A path from one broker to another
// within a group has a reduced cost: its cost, plus the potential where it ends, less
// the potential where it starts. The network is optimal when none is negative.
type network struct {
	placement *placement
	weights   weights
	potential []int64  // by broker
	excess    []int32  // by broker: how far it is over its quota; a deficit is negative
	kept      []*graph // by group: its graph, or nil if that is built for each visit
	workers   []*worker
	cursor    int // the group whose turn is next
}

func newNetwork(pl *placement, w weights) *network {
	brokers := len(pl.problem.rackOf)
	n := &network{
		placement: pl, weights: w, potential: make([]int64, brokers), excess: make([]int32, brokers),
		kept: make([]*graph, len(pl.problem.groups)),
	}
	for i := range workers {
		n.workers = append(n.workers, newWorker(n, sequence(i)))
	}
	return n
}

func (n *network) groups() int { return len(n.kept) }

// imbalance returns how many units could go from brokers with an excess to those with a deficit.
func imbalance(excess []int32) int {
	var over, under int
	for _, e := range excess {
		over, under = over+int(max(e, 0)), under+int(max(-e, 0))
	}
	return min(over, under)
}

// work returns how many slots and brokers have been visited.
func (n *network) work() (total int64) {
	for _, w := range n.workers {
		total += w.work
	}
	return total
}

// alone returns a worker that has the whole of the excesses, and changes them directly.
func (n *network) alone() *worker {
	n.workers[0].excess = n.excess
	return n.workers[0]
}

// sweep visits the next so many groups in turn, each at most once. If they are many and
// shared is set, the workers visit them side by side. Each then has its own groups and
// its own part of every excess, so the result does not depend on timing.
func (n *network) sweep(ctx context.Context, count int, shared bool, visit func(w *worker, group int)) error {
	first := n.cursor
	n.cursor = (first + count) % n.groups()
	run := func(w *worker, from, stride int) {
		for i := from; i < count && ctx.Err() == nil; i += stride {
			visit(w, (first+i)%n.groups())
		}
	}
	if !shared || count < 2*workers || count*(int(n.placement.problem.slots())/n.groups()) < leastShared {
		run(n.alone(), 0, 1)
		return ctx.Err()
	}

	var running sync.WaitGroup
	for i, w := range n.workers {
		w.excess = make([]int32, len(n.excess))
		for b, left := range n.excess {
			w.excess[b] = left / int32(workers-i)
			n.excess[b] -= w.excess[b]
		}
		running.Go(func() { run(w, i, workers) })
	}
	running.Wait()
	for _, w := range n.workers {
		for b, e := range w.excess {
			n.excess[b] += e
		}
	}
	return ctx.Err()
}

// divisible reports whether the excesses are large enough to be shared out.
func (n *network) divisible() bool { return imbalance(n.excess) >= workers*len(n.excess) }

// batch returns how many groups to visit before the excesses are looked at again.
func (n *network) batch() int { return min(n.groups(), 16+n.groups()/32) }

// optimize augments every path whose reduced cost is negative, whatever that does to the excesses.
func (n *network) optimize(ctx context.Context) error {
	return n.sweep(ctx, n.groups(), true, func(w *worker, group int) { w.optimize(ctx, group) })
}

// sendPreferred goes once round the groups, and makes the free moves that no preference speaks against.
func (n *network) sendPreferred(ctx context.Context) error {
	for left := n.groups(); left > 0 && imbalance(n.excess) > 0; left -= n.batch() {
		if err := n.sweep(ctx, min(left, n.batch()), n.divisible(), (*worker).sendPreferred); err != nil {
			return err
		}
	}
	return nil
}

// diffuse lets excesses spread along paths of zero reduced cost, so many groups at a
// time, for as long as that lowers the imbalance. It reports whether it did at all.
// This does the bulk of a maximum flow with no need to know the way to a deficit.
func (n *network) diffuse(ctx context.Context, groups int) (helped bool, err error) {
	const patience = 4 // sweeps in a row that do not help
	shared := true
	for idle, before := 0, imbalance(n.excess); before > 0 && idle < patience; {
		if err := n.sweep(ctx, groups, shared && n.divisible(), (*worker).diffuse); err != nil {
			return false, err
		}
		after := imbalance(n.excess)
		if after < before {
			idle, before, helped = 0, after, true
		} else {
			idle, shared = idle+1, false // small differences vanish when they are shared out
		}
	}
	return helped, nil
}

// dropStaleArcs makes every graph exact.
func (n *network) dropStaleArcs(ctx context.Context) error {
	return n.sweep(ctx, n.groups(), true, func(w *worker, group int) {
		if g := n.kept[group]; g != nil && g.stale {
			w.graphOf(group).build(n.placement.problem.groups[group])
		}
	})
}

// fixLeaders takes the arcs of the preferred leaders' replicas out of the network.
func (n *network) fixLeaders() {
	clear(n.kept)
	for _, w := range n.workers {
		w.finder.leadersFixed = true
	}
}
