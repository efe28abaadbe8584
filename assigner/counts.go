package assigner

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/internal/model"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// balanceCounts is the exact balances: it chooses replicas, then leaders among them.
func (r *request) balanceCounts(ctx context.Context) (Result, error) {
	order := map[Balance]flow.Order{BalanceBrokers: flow.BrokersFirst, BalanceTopics: flow.TopicsFirst, BalanceNone: flow.MovesFirst}[r.Balance]
	m := newModel(r)
	placement, err := flow.Place(ctx, m, order, r.outsideCounts(func(l partitions.Load) int { return l.Replicas }), r.begin(StageReplicas))
	if err != nil {
		return Result{}, err
	}
	placed, err := r.withLeadersByCount(ctx, m, placement.Of, order)
	if err != nil {
		return Result{}, err
	}
	result := r.newResult(r.changes(placed))
	result.Warnings = slices.Concat(r.requestWarnings(result), r.countWarnings(m, placed, result), r.bytesWarning(ctx, m, result), r.trafficWarning(m, result, load.In, load.Out))
	return result, nil
}

// withLeadersByCount returns the lists of the chosen brokers, each with the leader
// first that evens the brokers' counts of leaders in the given order.
func (r *request) withLeadersByCount(ctx context.Context, m *model.Model, chosen func(int) []int32, order flow.Order) (*lists, error) {
	placed, err := r.newLists(m, chosen)
	if err != nil {
		return nil, err
	}
	problem := flow.NewLeaders(len(r.targets), len(r.parts))
	var candidates []int32
	for i, part := range m.Partitions {
		list := placed.of(i)
		candidates = slices.DeleteFunc(append(candidates[:0], list...), func(b int32) bool { return !part.Leaders.MayLead(b, list) })
		if slices.Contains(r.Demoted, r.targets[candidates[0]].ID) { // all are, so there is nothing to even out
			candidates = candidates[:1]
		}
		var had []int32
		if part.KeepsLeader {
			had = part.Had[:1]
		}
		problem.Add(part.Topic, had, candidates)
	}
	leaders, err := problem.Solve(ctx, order, r.outsideCounts(func(l partitions.Load) int { return l.PreferredLeaders }), r.begin(StageLeaders))
	if err != nil {
		return nil, err
	}
	for i, leader := range leaders {
		placed.lead(i, leader)
	}
	return placed, nil
}
