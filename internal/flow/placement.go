package flow

import "slices"

// A placement says where the replicas of a problem are. It is the flow.
type placement struct {
	problem *problem
	on      []int32 // by slot: the broker
	moved   []bool  // by slot: whether being there counts as a move
}

func (pl *placement) clone() *placement {
	return &placement{pl.problem, slices.Clone(pl.on), slices.Clone(pl.moved)}
}

func (pl *placement) brokersOf(it *item) []int32 { return pl.on[it.slot : it.slot+it.size] }

// put places the replica in slot on broker b.
func (pl *placement) put(it *item, slot, b int32) {
	pl.on[slot], pl.moved[slot] = b, !slices.Contains(pl.problem.hadBy(it), b)
}

// loads returns how many replicas each broker holds, with the pinned ones.
func (pl *placement) loads() []int32 {
	load := slices.Clone(pl.problem.pinned)
	for _, b := range pl.on {
		if b != None {
			load[b]++
		}
	}
	return load
}

// countCells sets count to the replicas of g on each broker.
func (pl *placement) countCells(g group, count []int32) {
	clear(count)
	for i := g.from; i < g.to; i++ {
		for _, b := range pl.brokersOf(&pl.problem.items[i]) {
			if b != None {
				count[b]++
			}
		}
	}
}

// A reluctance ranks the replicas whose moves are equal in all three aims.
type reluctance int

const (
	freeToMove   reluctance = iota // it moves anyway, or is the first of its partition to move
	secondMove                     // another replica of its partition moves
	leadersPlace                   // it is the preferred leader's
)

func (pl *placement) reluctance(it *item, slot int32) reluctance {
	switch {
	case pl.moved[slot]:
		return freeToMove
	case pl.holdsLeader(it, slot):
		return leadersPlace
	case slices.Contains(pl.moved[it.slot:it.slot+it.size], true):
		return secondMove
	}
	return freeToMove
}

func (pl *placement) holdsLeader(it *item, slot int32) bool {
	return it.keep && pl.on[slot] == pl.problem.listed[it.list]
}
