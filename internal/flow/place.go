package flow

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
)

// An Order ranks the three aims: B, the sum of squares of the brokers' totals;
// T, the sum of squares of each topic's count on each broker; and M, the
// replicas placed on a broker that did not have them.
type Order int

// The orders, named after their first aim.
const (
	BrokersFirst Order = iota // B, M, T
	TopicsFirst               // T, B, M
	MovesFirst                // M, B, T
)

// None is no broker.
const None int32 = -1

// Outside is what each broker holds beside the problem. Either list may be nil.
type Outside struct {
	Pinned     []int // counts in B
	Unselected []int // only breaks ties
}

// Place returns a placement of m's replicas that no other beats in the given order.
// Place fails if ctx ends, or a rule has fewer brokers than its factor.
func Place(ctx context.Context, m *model.Model, order Order, outside Outside, watchers ...Watcher) (Placement, error) {
	p := replicasProblem(m)
	return p.solve(ctx, order, outside, tell(p, watchers))
}

// A Watcher is told, after each phase, how many replicas or leaderships are still on
// brokers that are over their quotas. The number can rise between phases.
type Watcher func(excess int)

// tell returns a function that reports the phases of p, but not those of its samples.
func tell(p *problem, watchers []Watcher) func(*network, *quotas) {
	return func(n *network, _ *quotas) {
		if n.placement.problem != p {
			return
		}
		for _, watch := range watchers {
			watch(imbalance(n.excess))
		}
	}
}

func replicasProblem(m *model.Model) *problem {
	replicas := 0
	for _, part := range m.Partitions {
		replicas += len(part.Had)
	}
	p := newProblem(m.RackOf, len(m.Partitions), replicas)
	numbers := map[*model.Rule]int32{}
	for _, part := range m.Partitions {
		number, seen := numbers[part.Rule]
		if !seen {
			number = int32(len(p.rules))
			numbers[part.Rule] = number
			p.rules = append(p.rules, part.Rule)
		}
		it := item{rule: number, had: int32(len(part.Had)), open: true, keep: part.KeepsLeader}
		p.add(part.Topic, it, part.Had)
	}
	return p
}

// A Placement is a solution.
type Placement struct {
	starts  []int32
	brokers []int32
}

// Of returns the brokers of the i'th partition, in no particular order. The slice is
// the placement's own.
func (pl Placement) Of(i int) []int32 {
	return pl.brokers[pl.starts[i]:pl.starts[i+1]:pl.starts[i+1]]
}
