package flow

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
)

// Leaders is the problem of choosing a leader for each partition. A leadership is
// placed like a partition of one replica, on a short list of brokers.
type Leaders struct {
	problem *problem
	scratch []int32
}

// NewLeaders returns a problem on so many brokers, with room for so many partitions.
func NewLeaders(brokers, partitions int) *Leaders {
	p := newProblem(make([]int32, brokers), partitions, 3*partitions)
	p.rules = append(p.rules, model.NewRule(p.rackOf, 1, nil))
	return &Leaders{problem: p}
}

// Add appends a partition that one of the candidates is to lead. To choose one that
// is also in had is no move. The partitions of a topic must be added one after
// another. Add keeps neither slice.
func (l *Leaders) Add(topic int32, had, candidates []int32) {
	listed := l.scratch[:0]
	for _, b := range had {
		if slices.Contains(candidates, b) {
			listed = append(listed, b)
		}
	}
	it := item{had: int32(len(listed))}
	for _, b := range candidates {
		if !slices.Contains(had, b) {
			listed = append(listed, b)
		}
	}
	l.problem.add(topic, it, listed)
	l.scratch = listed
}

// Solve returns the leader of each partition, by a choice that no other beats in
// the given order. Solve fails if ctx ends, or a
// partition has no candidate. It may be called only once.
func (l *Leaders) Solve(ctx context.Context, order Order, outside Outside, watchers ...Watcher) ([]int32, error) {
	placement, err := l.problem.solve(ctx, order, outside, tell(l.problem, watchers))
	return placement.brokers, err
}
