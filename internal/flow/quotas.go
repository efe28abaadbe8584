package flow

import (
	"cmp"
	"context"
	"slices"
)

// quotas are the least B, as constraints. Brokers fall into tiers. A placement has that
// B exactly when each tier keeps its total, and each broker holds its tier's quota or
// one less. A broker that is to hold one less has slack: a unit that counts in its
// excess like a replica, and that it may hand at no cost to another of its tier.
type quotas struct {
	tiers [][]int32
	slack []bool // by broker
}

// newQuotas takes the result of level, and sets the excesses of n. Slack starts on the
// lowest potentials, so that handing it on has no negative reduced cost, and among
// those on the brokers that are likeliest to keep it.
func newQuotas(n *network, tiers [][]int32, level []int32, unselected []int) *quotas {
	q, load := &quotas{tiers: tiers, slack: make([]bool, len(level))}, n.placement.loads()
	for _, tier := range tiers {
		slices.SortStableFunc(tier, func(a, b int32) int {
			c := cmp.Or(cmp.Compare(n.potential[a], n.potential[b]), cmp.Compare(load[a], load[b]))
			if c != 0 || unselected == nil {
				return c
			}
			return cmp.Compare(unselected[b], unselected[a])
		})
		_, quota, total := span(tier, level)
		for i, b := range tier {
			n.excess[b] = load[b] - quota
			if i < int(quota)*len(tier)-total {
				q.slack[b] = true
				n.excess[b]++
			}
		}
	}
	return q
}

// handOnSlack gives the slack of a to the lowest broker that can take it at zero
// reduced cost. It returns that broker, or None.
func (q *quotas) handOnSlack(n *network, a int32, to goal) int32 {
	tier := q.tiers[slices.IndexFunc(q.tiers, func(tier []int32) bool { return slices.Contains(tier, a) })]
	sink, lowest := None, to.below
	for _, b := range tier {
		if q.slack[a] && !q.slack[b] && n.potential[b] == n.potential[a] && to.height[b] < lowest {
			sink, lowest = b, to.height[b]
		}
	}
	if sink != None {
		q.slack[a], q.slack[sink] = false, true
		n.excess[a]--
		n.excess[sink]++
	}
	return sink
}

// favourIdle gives slack to the brokers with the most unselected replicas, wherever that
// is free in all three aims and moves no preferred leader's replica. The quotas must be
// met. Each try can cost a round, so on a large problem it stops after a few.
func (q *quotas) favourIdle(ctx context.Context, n *network, unselected []int) error {
	n.fixLeaders()
	r := newRouter(n, nil)
	budget := n.work() + 8*int64(len(n.placement.on)) + 1<<22
	for _, tier := range q.tiers {
		slices.SortStableFunc(tier, func(a, b int32) int { return cmp.Compare(unselected[b], unselected[a]) })
		for i, busy := range tier {
			if q.slack[busy] || n.work() > budget {
				continue
			}
			n.excess[busy] = 1
			for _, b := range tier[i+1:] {
				if q.slack[b] && unselected[b] < unselected[busy] && n.potential[b] == n.potential[busy] {
					n.excess[b] = -1
				}
			}
			before := slices.Clone(n.excess)
			if _, err := r.maxFlow(ctx, 1); err != nil {
				return err
			}
			for _, b := range tier {
				if n.excess[b] != before[b] {
					q.slack[b] = !q.slack[b]
				}
			}
			clear(n.excess)
		}
	}
	return nil
}
