package flow

import (
	"context"
	"math"
	"slices"
)

// A worker visits the groups of a network one at a time, and decides which paths to
// augment in each. It changes only that group and its own excesses.
type worker struct {
	network *network
	excess  []int32 // its part of the network's
	finder  *arcFinder
	scratch *graph // for the groups whose graphs are not kept
	search  *pathSearch
	sources []int32
	random  sequence
	work    int64 // slots and brokers visited
}

func newWorker(n *network, random sequence) *worker {
	return &worker{network: n, finder: newArcFinder(n.placement.problem), search: newPathSearch(len(n.excess)), random: random}
}

// graphOf returns a group's graph, which is valid until the next call. It keeps those
// that take little memory beside their replicas.
func (w *worker) graphOf(i int) *graph {
	n := w.network
	g := n.kept[i]
	if g != nil {
		g.finder = w.finder
		return g
	}
	group := n.placement.problem.groups[i]
	switch {
	case int(group.slots) > arcWords(len(n.excess))/2 && !group.flat:
		g = newGraph(n.placement, w.finder)
		n.kept[i] = g
	case w.scratch == nil:
		g = newGraph(n.placement, w.finder)
		w.scratch = g
	default:
		g = w.scratch
	}
	g.build(group)
	return g
}

// visit returns the search for paths in a group, under the given potentials.
func (w *worker) visit(group int, potential []int64) *pathSearch {
	g := w.network.placement.problem.groups[group]
	w.work += int64(g.slots) + int64(len(potential))
	w.search.open(w.graphOf(group), w.network.weights.within(g), potential)
	return w.search
}

// augment sends one unit from source within the group being visited, and returns where
// it went, or None.
func (w *worker) augment(source int32, to goal) int32 {
	sink := w.search.augment(source, to)
	if sink != None {
		w.excess[source]--
		w.excess[sink]++
	}
	return sink
}

// optimize augments a group's paths of negative reduced cost until there is none, or ctx ends.
func (w *worker) optimize(ctx context.Context, group int) {
	s := w.visit(group, w.network.potential)
	for w.findSources(s.gains) && ctx.Err() == nil {
		for tolerated := freeToMove; tolerated <= leadersPlace; tolerated++ {
			w.drain(func(a int32) bool {
				return s.gains(a) && w.augment(a, goal{height: w.excess, below: math.MaxInt32, tolerated: tolerated}) != None
			})
		}
		s.relabel()
	}
}

// sendPreferred augments a group's paths of zero reduced cost that go from an excess to
// a deficit and move no reluctant replica.
func (w *worker) sendPreferred(group int) {
	if imbalance(w.excess) == 0 {
		return
	}
	s := w.visit(group, w.network.potential)
	wanted := func(a int32) bool { return w.excess[a] > 0 && s.isSource(a) }
	w.findSources(wanted)
	w.drain(func(a int32) bool {
		return wanted(a) && w.augment(a, goal{height: w.excess, below: 0, tolerated: freeToMove}) != None
	})
}

// diffuse augments a group's paths of zero reduced cost that go from an excess to a
// deficit, and then those that lead to an excess that is lower by two or more.
func (w *worker) diffuse(group int) {
	if imbalance(w.excess) == 0 {
		return
	}
	s, lowest := w.visit(group, w.network.potential), slices.Min(w.excess)
	send := func(a, below int32) bool {
		return below > lowest && s.isSource(a) && w.augment(a, goal{height: w.excess, below: below, tolerated: leadersPlace}) != None
	}
	w.findSources(s.isSource)
	w.drain(func(a int32) bool { return w.excess[a] > 0 && send(a, 0) })
	w.drain(func(a int32) bool { return send(a, w.excess[a]-1) })
}

// findSources lists the wanted brokers of the group being visited, in an order that
// varies, and reports whether there are any.
func (w *worker) findSources(wanted func(int32) bool) bool {
	w.sources = w.sources[:0]
	for a := range w.search.graph.occupied.all() {
		if wanted(a) {
			w.sources = append(w.sources, a)
		}
	}
	first := w.random.next(len(w.sources))
	slices.Reverse(w.sources[:first])
	slices.Reverse(w.sources[first:])
	return len(w.sources) > 0
}

// drain has the sources send a unit each in turn, until none can.
func (w *worker) drain(send func(int32) bool) {
	for active := w.sources; len(active) > 0; {
		sent := 0
		for i, a := range active {
			if send(a) {
				active[sent], active[i] = a, active[sent]
				sent++
			}
		}
		active = active[:sent]
	}
}
