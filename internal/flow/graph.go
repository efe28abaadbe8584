package flow

import "slices"

// An arcKind says what moving a replica does to M.
type arcKind uint8

const (
	undoesMove arcKind = iota // it had moved, and goes to a broker that its item had
	keepsMoves
	addsMove
	arcKinds
)

func kindOf(movedBefore, movedAfter bool) arcKind {
	switch {
	case movedBefore == movedAfter:
		return keepsMoves
	case movedAfter:
		return addsMove
	}
	return undoesMove
}

type replica struct{ item, slot int32 }

// A graph is the residual graph of one group. Its nodes are cells: a cell is the
// group's replicas on one broker. An arc from cell a to cell b says that one of the
// replicas in a may move to b. Parallel arcs of one kind are one bit.
//
// A move adds its new arcs at once, but leaves those that it took away, since to
// find out whether another replica still gives them would be slow. So a graph has
// every true arc, and may have stale ones. They are found when a path is checked.
type graph struct {
	placement *placement
	finder    *arcFinder
	cells     [][]replica // by broker
	cursor    []int32     // by broker: where the last search of its cell ended
	nodes     bitset      // the brokers that any of its items may use
	occupied  bitset      // the cells that are not empty; only these have arcs
	arcs      []uint64    // a bitset for each cell and kind
	kinds     []uint8     // by broker: a bit for each kind of arc that its cell may have
	stale     bool        // whether any arc may be stale
}

// arcWords returns the size of the arcs of a graph.
func arcWords(brokers int) int { return brokers * int(arcKinds) * wordsFor(brokers) }

func newGraph(pl *placement, finder *arcFinder) *graph {
	n := len(pl.problem.rackOf)
	return &graph{
		placement: pl, finder: finder, cells: make([][]replica, n), cursor: make([]int32, n),
		kinds: make([]uint8, n), nodes: newBitset(n, nil), occupied: newBitset(n, nil), arcs: make([]uint64, arcWords(n)),
	}
}

// build makes this the exact graph of a group.
func (g *graph) build(of group) {
	for a := range g.occupied.all() {
		g.cells[a] = g.cells[a][:0]
	}
	clear(g.occupied)
	g.finder.usable(g.placement.problem, of, g.nodes)
	for i := of.from; i < of.to; i++ {
		it := &g.placement.problem.items[i]
		for j, a := range g.placement.brokersOf(it) {
			g.enter(a, replica{i, it.slot + int32(j)})
		}
		g.finder.addArcs(g, it, None)
	}
	g.stale = false
}

func (g *graph) count(a int32) int32 { return int32(len(g.cells[a])) }

// heads returns where the arcs of one kind lead from cell a.
func (g *graph) heads(a int32, kind arcKind) bitset {
	words := len(g.occupied)
	return g.arcs[(int(a)*int(arcKinds)+int(kind))*words:][:words]
}

func (g *graph) hasArcs(a int32, kind arcKind) bool { return g.kinds[a]&(1<<kind) != 0 }

// headsToAdd is heads for a caller that adds arcs.
func (g *graph) headsToAdd(a int32, kind arcKind) bitset {
	g.kinds[a] |= 1 << kind
	return g.heads(a, kind)
}

func (g *graph) clearArcs(a int32) {
	g.kinds[a] = 0
	size := int(arcKinds) * len(g.occupied)
	clear(g.arcs[int(a)*size:][:size])
}

func (g *graph) enter(a int32, r replica) {
	if len(g.cells[a]) == 0 {
		g.occupied.add(a)
		g.clearArcs(a)
	}
	g.cells[a] = append(g.cells[a], r)
}

// dropStaleArcs makes the arcs from cell a exact.
func (g *graph) dropStaleArcs(a int32) {
	g.clearArcs(a)
	for _, r := range g.cells[a] {
		g.finder.addArcs(g, &g.placement.problem.items[r.item], a)
	}
}

// A step is an arc on a path, with the replica that will take it.
type step struct {
	from, to int32
	at       int // in the cell
	replica  replica
}

// lookahead is how many replicas that could take an arc are compared.
const lookahead = 8

// choose returns a step for the arc from a to b that costs so much, and how reluctant
// its replica is. It reports false if the arc is stale.
func (g *graph) choose(a, b int32, cost int64, w weights) (best step, least reluctance, found bool) {
	pl, cell := g.placement, g.cells[a]
	at, compared := int(g.cursor[a]), 0
	for range cell {
		at++
		if at >= len(cell) {
			at = 0
		}
		r := cell[at]
		it := &pl.problem.items[r.item]
		kind := kindOf(pl.moved[r.slot], !slices.Contains(pl.problem.hadBy(it), b))
		if w.arc(kind) != cost || !g.finder.canMove(pl, it, r.slot, b) {
			continue
		}
		if unwilling := pl.reluctance(it, r.slot); !found || unwilling < least {
			best, least, found = step{a, b, at, r}, unwilling, true
		}
		compared++
		if least == freeToMove || compared == lookahead {
			break
		}
	}
	g.cursor[a] = int32(at)
	return best, least, found
}

// augment moves the replicas of a path, which is given from its end. The path must
// have no shortcut, or else two moves of one item might not be valid together.
func (g *graph) augment(path []step) {
	items := g.placement.problem.items
	for _, s := range path {
		cell := g.cells[s.from]
		cell[s.at] = cell[len(cell)-1]
		g.cells[s.from] = cell[:len(cell)-1]
		if len(cell) == 1 {
			g.occupied.remove(s.from)
		}
		g.placement.put(&items[s.replica.item], s.replica.slot, s.to)
		g.enter(s.to, s.replica)
	}
	for _, s := range path {
		g.finder.addArcs(g, &items[s.replica.item], None)
	}
	g.stale = true
}
