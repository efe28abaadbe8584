package flow

import (
	"context"
	"slices"
)

// A leveller moves load between brokers, without harm to the aim that comes before B.
type leveller interface {
	// send moves what it can from excesses to deficits within each tier, and changes
	// excess to match. If it is stuck with both left, it returns for each broker
	// whether that can still reach a deficit. Otherwise it returns nil.
	send(ctx context.Context, tiers [][]int32, excess []int32) (reaches []bool, err error)
}

// level returns the brokers in tiers, and for each broker a load, such that B is least.
// The placement must be the best in the aim that comes before B. It is not changed.
//
// It asks each tier for its mean. Where that gets stuck, the brokers that can still
// reach a deficit are cut off from those that cannot, and each side becomes a tier.
func level(ctx context.Context, pl *placement, order Order) (tiers [][]int32, load []int32, err error) {
	var l leveller
	if order == BrokersFirst && fewRules(pl.problem) {
		l = newRuleFlow(pl)
	} else {
		l = newGroupFlow(pl, order)
	}
	load = pl.loads()
	all := make([]int32, len(load))
	for b := range all {
		all[b] = int32(b)
	}
	for tiers = [][]int32{all}; ; {
		before := excessOverMeans(tiers, load)
		if imbalance(before) == 0 {
			return tiers, load, nil
		}
		after := slices.Clone(before)
		reaches, err := l.send(ctx, tiers, after)
		if err != nil {
			return nil, nil, err
		}
		for b := range load {
			load[b] += after[b] - before[b]
		}
		if reaches != nil {
			tiers = split(tiers, reaches)
		}
	}
}

// excessOverMeans returns how far each broker is over the mean of its tier, or zero if the tier is even.
func excessOverMeans(tiers [][]int32, load []int32) []int32 {
	excess := make([]int32, len(load))
	for _, tier := range tiers {
		least, most, total := span(tier, load)
		if most-least <= 1 {
			continue
		}
		mean := min(max(int32(total/len(tier)), least+1), most-1)
		for _, b := range tier {
			excess[b] = load[b] - mean
		}
	}
	return excess
}

func span(tier, load []int32) (least, most int32, total int) {
	least = load[tier[0]]
	for _, b := range tier {
		least, most, total = min(least, load[b]), max(most, load[b]), total+int(load[b])
	}
	return least, most, total
}

// split parts each tier into the brokers that reach a deficit, and the others.
func split(tiers [][]int32, reaches []bool) [][]int32 {
	var finer [][]int32
	for _, tier := range tiers {
		var low, high []int32
		for _, b := range tier {
			if reaches[b] {
				low = append(low, b)
			} else {
				high = append(high, b)
			}
		}
		finer = append(finer, low, high)
	}
	return slices.DeleteFunc(finer, func(tier []int32) bool { return len(tier) == 0 })
}

// A groupFlow is the leveller for any problem. It moves replicas in a copy of the placement.
type groupFlow struct{ router *router }

func newGroupFlow(pl *placement, order Order) groupFlow {
	// The aim before B outweighs the potentials, which are the ranks of the tiers.
	var w weights
	switch heavy := int64(len(pl.problem.rackOf) + 1); order {
	case MovesFirst:
		w.move = heavy
	case TopicsFirst:
		w.topic = heavy
	case BrokersFirst:
	}
	return groupFlow{newRouter(newNetwork(pl.clone(), w), nil)}
}

func (f groupFlow) send(ctx context.Context, tiers [][]int32, excess []int32) (reaches []bool, err error) {
	n := f.router.network
	n.excess = excess
	// No free path leads to a lower tier, and these potentials bar those to a higher one.
	for rank, tier := range tiers {
		for _, b := range tier {
			n.potential[b] = int64(rank)
		}
	}
	stuck, err := f.router.maxFlow(ctx, 1)
	if !stuck {
		return nil, err
	}
	for _, d := range f.router.tree.distance {
		reaches = append(reaches, d == 0)
	}
	return reaches, nil
}
