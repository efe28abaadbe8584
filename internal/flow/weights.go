package flow

import (
	"errors"
	"math"
	"math/bits"
	"slices"
)

// unreachable is the distance of a node from which no path is known. Real costs
// stay well below half of it.
const unreachable = int64(1) << 61

// weights turn the aims M and T into one cost.
type weights struct {
	move  int64 // what one move costs
	topic int64 // the n'th replica of a topic on a broker costs n times this
	// ignored masks the low bits of that n, which makes the costs coarser for scaling.
	ignored int32
}

// newWeights weighs the earlier of M and T above anything that a cycle can gain in the later.
func newWeights(p *problem, order Order) (weights, error) {
	brokers, slots := int64(len(p.rackOf)), int64(p.slots())
	var widest int64
	for _, g := range p.groups {
		widest = max(widest, int64(g.to-g.from))
	}
	w := weights{move: 2 * (min(brokers*widest, slots) + brokers + 1), topic: 1}
	if order == TopicsFirst {
		w = weights{move: 1, topic: min(brokers*brokers, slots) + 1}
	}
	if float64(w.move)*float64(brokers+1)+float64(w.topic)*float64(widest+brokers) > math.Ldexp(1, 54) {
		return weights{}, errors.New("the cluster is too large to plan at once; select fewer topics")
	}
	return w, nil
}

// within returns the weights that hold in one group.
func (w weights) within(g group) weights {
	if g.flat {
		w.topic = 0
	}
	return w
}

// nth returns what the n'th replica in a cell costs.
func (w weights) nth(n int32) int64 { return w.topic * int64(n&^w.ignored) }

// arc returns what an arc of this kind costs.
func (w weights) arc(kind arcKind) int64 { return w.move * (int64(kind) - int64(keepsMoves)) }

// scales returns ever finer versions of w, ending with w itself. Potentials rise in
// steps of one replica of a topic, so a broker with thousands of one topic would need
// thousands of phases. Each scale needs only a few after the one before.
func (w weights) scales(pl *placement) []weights {
	var scales []weights
	if fullest := fullestCell(pl); fullest > 32 {
		for shift := bits.Len32(uint32(fullest)) - 3; shift > 0; shift -= 2 {
			scales = append(scales, weights{move: w.move, topic: w.topic, ignored: 1<<shift - 1})
		}
	}
	return append(scales, w)
}

// fullestCell estimates the most replicas of one topic that a broker will hold.
func fullestCell(pl *placement) int32 {
	p := pl.problem
	// Where topics have different brokers, even totals can put all of one on a broker.
	mayPile := !p.sameBrokers()
	count := make([]int32, len(p.rackOf))
	var fullest int32
	for _, g := range p.groups {
		switch {
		case g.flat || g.to-g.from <= fullest:
		case mayPile:
			fullest = g.to - g.from
		default:
			pl.countCells(g, count)
			fullest = max(fullest, slices.Max(count))
		}
	}
	return fullest
}
