package flow

import "slices"

// labels are the shortest distances within one graph. A cell's label is the least that
// one more replica in it costs, if that may stay or push another one on along arcs.
//
// Labels are also potentials for the cells: under them no arc has a negative reduced
// cost. Augmenting along arcs whose reduced cost is zero keeps that true, so one
// labelling serves for many paths.
type labels struct {
	of []int64 // by broker, for the nodes of the graph
	// values has the labels below unreachable, in order and each once. With each goes
	// the set of cells whose label is at most that, so that one intersection tests all
	// the arcs from a cell.
	values []int64
	sets   []uint64
	words  int
	cells  []int32 // those that have arcs
}

func newLabels(brokers int) *labels {
	return &labels{of: make([]int64, brokers), words: wordsFor(brokers)}
}

// compute labels the cells of g by Bellman-Ford. A replica that stays in a cell costs
// its place there, and the potential of the broker, which may be unreachable.
func (l *labels) compute(g *graph, w weights, potential []int64) {
	l.values, l.sets = l.values[:0], l.sets[:0]
	rank := 0
	for b := range g.nodes.all() {
		if potential[b] >= unreachable {
			l.of[b] = unreachable
			continue
		}
		label := potential[b] + w.nth(g.count(b)+1)
		if len(l.values) == 0 || l.values[rank] != label {
			rank = l.insert(label)
		}
		l.of[b] = label
		l.atMost(rank).add(b)
	}
	for i := l.words; i < len(l.sets); i++ {
		l.sets[i] |= l.sets[i-l.words]
	}

	if len(l.values) == 0 {
		return
	}
	l.cells = slices.AppendSeq(l.cells[:0], g.occupied.all())
	for at, quiet := 0, 0; quiet < len(l.cells); at, quiet = at+1, quiet+1 {
		if at == len(l.cells) {
			at = 0
		}
		if l.relax(g, w, l.cells[at]) {
			quiet = 0
		}
	}
}

// relax lowers the label of cell a as far as its arcs allow, and reports whether it fell.
func (l *labels) relax(g *graph, w weights, a int32) (fell bool) {
	for kind := range arcKinds {
		bound := l.of[a] - w.arc(kind)
		if l.values[0] >= bound {
			break
		}
		if !g.hasArcs(a, kind) {
			continue
		}
		heads, high := g.heads(a, kind), l.countBelow(bound)-1
		if !heads.intersects(l.atMost(high)) {
			continue
		}
		for low := 0; low < high; {
			if middle := (low + high) / 2; heads.intersects(l.atMost(middle)) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		l.of[a], fell = l.values[high]+w.arc(kind), true
		for rank := l.insert(l.of[a]); rank < len(l.values) && !l.atMost(rank).has(a); rank++ {
			l.atMost(rank).add(a)
		}
	}
	return fell
}

// admissible sets heads to the cells that a reaches by an arc whose reduced cost is zero.
func (l *labels) admissible(g *graph, w weights, a int32, heads bitset) {
	clear(heads)
	for kind := range arcKinds {
		label := l.of[a] - w.arc(kind)
		if !g.hasArcs(a, kind) || l.values[0] > label {
			continue
		}
		arcs := g.heads(a, kind)
		// No arc leads to a lower label, so "at most" is "exactly" here.
		for i, word := range l.atMost(l.countBelow(label+1) - 1) {
			heads[i] |= word & arcs[i]
		}
	}
}

func (l *labels) atMost(rank int) bitset { return l.sets[rank*l.words:][:l.words] }

// countBelow returns how many values are less than label. It is a binary search without
// branches, since the processor cannot predict them and this is the innermost loop.
func (l *labels) countBelow(label int64) int {
	low := 0
	for left := len(l.values); left > 0; left /= 2 {
		below := int((l.values[low+left/2] - label) >> 63) // all ones, or zero
		low += (left - left/2) & below
	}
	return low
}

// insert returns the rank of a label. If that is new, its set starts as the one below it.
func (l *labels) insert(label int64) int {
	rank := l.countBelow(label)
	if rank < len(l.values) && l.values[rank] == label {
		return rank
	}
	l.values = slices.Insert(l.values, rank, label)
	l.sets = slices.Grow(l.sets, l.words)[:len(l.sets)+l.words]
	copy(l.sets[(rank+1)*l.words:], l.sets[rank*l.words:])
	if rank == 0 {
		clear(l.atMost(0))
	} else {
		copy(l.atMost(rank), l.atMost(rank-1))
	}
	return rank
}
