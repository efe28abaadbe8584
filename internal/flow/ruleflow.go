package flow

import (
	"context"
	"slices"
)

// A ruleFlow is the leveller for B as the first aim. Then it matters neither where a
// partition was nor what its topic is, so all partitions of one rule are alike:
//
//	rule -> (rule, rack) -> broker
//
// The bounds are those of one partition times their number. Any whole flow within them
// can be dealt out to the partitions, so this small graph has the same loads as the full one.
type ruleFlow struct {
	brokers  int     // the first nodes are the brokers
	out      [][]int // by node: its arcs
	head     []int   // by arc; the reverse of arc i is i^1
	residual []int32 // by arc: the capacity that is left
}

// fewRules reports whether a ruleFlow fits p, and is small beside it.
func fewRules(p *problem) bool {
	brokers := int64(len(p.rackOf))
	return p.items[0].open && int64(len(p.rules))*brokers*brokers <= max(1<<10, 16*int64(p.slots()))
}

func newRuleFlow(pl *placement) *ruleFlow {
	p := pl.problem
	brokers := len(p.rackOf)
	items, held := make([]int32, len(p.rules)), make([]int32, len(p.rules)*brokers)
	for i := range p.items {
		it := &p.items[i]
		items[it.rule]++
		for _, b := range pl.brokersOf(it) {
			held[int(it.rule)*brokers+int(b)]++
		}
	}

	f := &ruleFlow{brokers: brokers, out: make([][]int, brokers)}
	for i, rule := range p.rules {
		ruleNode := f.addNode()
		for rack, members := range rule.ByRack {
			rackNode, inRack := f.addNode(), int32(0)
			for _, b := range members {
				n := held[i*brokers+int(b)]
				f.join(int(b), rackNode, n, items[i]-n)
				inRack += n
			}
			f.join(rackNode, ruleNode, inRack-items[i]*rule.Least[rack], items[i]*rule.Most[rack]-inRack)
		}
	}
	return f
}

func (f *ruleFlow) addNode() int {
	f.out = append(f.out, nil)
	return len(f.out) - 1
}

// join adds the arcs on which so many replicas can go from a to b, and back.
func (f *ruleFlow) join(a, b int, forth, back int32) {
	f.out[a], f.out[b] = append(f.out[a], len(f.head)), append(f.out[b], len(f.head)+1)
	f.head, f.residual = append(f.head, b, a), append(f.residual, forth, back)
}

// In a tree of paths, these stand in place of a node's first arc.
const (
	noPath = -1
	atRoot = -2
)

func (f *ruleFlow) send(ctx context.Context, tiers [][]int32, excess []int32) ([]bool, error) {
	reaches := make([]bool, f.brokers)
	for _, tier := range tiers {
		for sent := true; sent && ctx.Err() == nil; {
			tree := f.shortestPaths(tier, excess)
			sent = false
			for _, b := range tier {
				reaches[b] = tree[b] != noPath
				if reaches[b] && excess[b] > 0 {
					f.augment(tree, int(b), excess)
					sent = true
				}
			}
		}
	}
	if imbalance(excess) == 0 {
		return nil, ctx.Err()
	}
	return reaches, ctx.Err()
}

// shortestPaths returns, for each node, the first arc on its way to a deficit through
// the brokers of one tier.
func (f *ruleFlow) shortestPaths(tier, excess []int32) []int {
	tree, inTier := slices.Repeat([]int{noPath}, len(f.out)), newBitset(f.brokers, tier)
	var queue []int
	for _, b := range tier {
		if excess[b] < 0 {
			tree[b], queue = atRoot, append(queue, int(b))
		}
	}
	for next := 0; next < len(queue); next++ {
		for _, arc := range f.out[queue[next]] {
			tail := f.head[arc]
			if tree[tail] == noPath && f.residual[arc^1] > 0 && (tail >= f.brokers || inTier.has(int32(tail))) {
				tree[tail], queue = arc^1, append(queue, tail)
			}
		}
	}
	return tree
}

// augment sends as much of the excess of source down the tree as still fits.
func (f *ruleFlow) augment(tree []int, source int, excess []int32) {
	amount, root := excess[source], source
	for ; tree[root] != atRoot; root = f.head[tree[root]] {
		amount = min(amount, f.residual[tree[root]])
	}
	amount = min(amount, -excess[root])
	for node := source; node != root; node = f.head[tree[node]] {
		f.residual[tree[node]] -= amount
		f.residual[tree[node]^1] += amount
	}
	excess[source] -= amount
	excess[root] += amount
}
