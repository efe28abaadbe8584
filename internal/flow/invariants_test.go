package flow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
)

// checkInvariants returns the first thing that is wrong with a network between phases.
// It finds the arcs by trying every move, and so shares no shortcut with the solver.
func checkInvariants(n *network, q *quotas) error {
	pl := n.placement
	for i := range pl.problem.items {
		it := &pl.problem.items[i]
		if !obeys(pl.problem, it, pl.brokersOf(it)) {
			return fmt.Errorf("item %d is on %v, against its rule", i, pl.brokersOf(it))
		}
		for j, b := range pl.brokersOf(it) {
			if pl.moved[int(it.slot)+j] == slices.Contains(pl.problem.hadBy(it), b) {
				return fmt.Errorf("item %d miscounts its move to broker %d", i, b)
			}
		}
	}
	for i := range pl.problem.groups {
		if err := checkGroup(n, i); err != nil {
			return fmt.Errorf("group %d: %w", i, err)
		}
	}
	return checkQuotas(n, q)
}

func obeys(p *problem, it *item, brokers []int32) bool {
	return p.rules[it.rule].Accepts(brokers) && (it.open || slices.Contains(p.listOf(it), brokers[0]))
}

func checkQuotas(n *network, q *quotas) error {
	load := n.placement.loads()
	quota := func(b int32) int32 {
		if q.slack[b] {
			return load[b] + 1 - n.excess[b]
		}
		return load[b] - n.excess[b]
	}
	var total int32
	for _, tier := range q.tiers {
		for _, a := range tier {
			total += n.excess[a]
			if quota(a) != quota(tier[0]) {
				return fmt.Errorf("brokers %d and %d of one tier have different quotas", a, tier[0])
			}
			if q.slack[a] && slices.ContainsFunc(tier, func(b int32) bool { return !q.slack[b] && n.potential[b] < n.potential[a] }) {
				return fmt.Errorf("broker %d can hand on its slack at a negative reduced cost", a)
			}
		}
	}
	if total != 0 {
		return fmt.Errorf("the excesses add up to %d", total)
	}
	return nil
}

// checkGroup checks that a graph that is kept lacks no arc, and that no path or cycle
// within the group has a negative reduced cost.
func checkGroup(n *network, i int) error {
	type arc struct {
		from, to int32
		kind     arcKind
	}
	pl, g, kept := n.placement, n.placement.problem.groups[i], n.kept[i]
	arcs := map[arc]bool{}
	for at := g.from; at < g.to; at++ {
		it := &pl.problem.items[at]
		for j, a := range pl.brokersOf(it) {
			next := slices.Clone(pl.brokersOf(it))
			for b := range int32(len(n.excess)) {
				next[j] = b
				if b == a || !obeys(pl.problem, it, next) {
					continue
				}
				kind := kindOf(pl.moved[int(it.slot)+j], !slices.Contains(pl.problem.hadBy(it), b))
				arcs[arc{a, b, kind}] = true
				if kept != nil && !n.alone().finder.leadersFixed && (!kept.hasArcs(a, kind) || !kept.heads(a, kind).has(b)) {
					return fmt.Errorf("its graph lacks the arc from %d to %d", a, b)
				}
			}
		}
	}

	w, count, label := n.weights.within(g), make([]int32, len(n.excess)), make([]int64, len(n.excess))
	pl.countCells(g, count)
	for b := range label {
		label[b] = n.potential[b] + w.nth(count[b]+1)
	}
	for fell := true; fell; {
		fell = false
		for a := range arcs {
			if through := label[a.to] + w.arc(a.kind); through < label[a.from] {
				label[a.from], fell = through, true
			}
			if label[a.from] < n.potential[a.from]+w.nth(count[a.from]) {
				return fmt.Errorf("a path from broker %d has a negative reduced cost", a.from)
			}
		}
	}
	return nil
}

func (in instance) problem() *problem {
	if in.leaders {
		leaders := NewLeaders(len(in.racks), len(in.items))
		for _, it := range in.items {
			leaders.Add(it.Topic, it.Had, it.Only)
		}
		return leaders.problem
	}
	m, rules := &model.Model{RackOf: in.racks}, model.NewRules(in.racks)
	for _, it := range in.items {
		rule := rules.For(it.Size, it.Only)
		had := slices.DeleteFunc(slices.Clone(it.Had), func(b int32) bool { return !rule.Allows(b) })
		m.Partitions = append(m.Partitions, model.Partition{Topic: it.Topic, Rule: rule, Had: had, KeepsLeader: it.KeepFirst && len(had) > 0})
	}
	return replicasProblem(m)
}

// solveChecked checks the invariants after every phase, and reports whether a sample was solved.
func solveChecked(t *testing.T, name string, in instance, order Order) (pl Placement, sampled bool) {
	t.Helper()
	p, phases := in.problem(), 0
	pl, err := p.solve(t.Context(), order, Outside{Unselected: in.elsewhere}, func(n *network, q *quotas) {
		phases++
		sampled = sampled || n.placement.problem != p
		if err := checkInvariants(n, q); err != nil {
			t.Fatalf("%s, order %d, phase %d: %v", name, order, phases, err)
		}
	})
	if err != nil || phases == 0 {
		t.Fatalf("%s, order %d: %d phases, error %v", name, order, phases, err)
	}
	return pl, sampled
}

func TestInvariantsHoldAfterEveryPhase(t *testing.T) {
	for _, size := range []struct {
		brokers, items int
		seeds          uint64
	}{{8, 30, seeds(100, 1000)}, {6, 600, seeds(5, 40)}, {140, 100, seeds(2, 10)}} {
		for seed := range size.seeds {
			for _, order := range orders {
				solveChecked(t, fmt.Sprintf("%+v, seed %d", size, seed), randomInstance(seed, size.brokers, size.items), order)
			}
		}
	}
}

// manyTopics cuts a random instance into topics of three items, enough for a sample.
func manyTopics(seed uint64) instance {
	in := randomInstance(seed, 6, 1000)
	for i := 0; len(in.items) < leastLoad*sampleRatio*len(in.racks)+900; i++ {
		in.items = append(in.items, in.items[i])
	}
	for i := range in.items {
		in.items[i].Topic = int32(i / 3)
		if !in.leaders {
			in.items[i].Only = nil
		}
	}
	return in
}

func TestPotentialsFromASampleLeadToTheOptimum(t *testing.T) {
	for seed := range seeds(2, 10) {
		in := manyTopics(seed)
		for _, order := range orders {
			pl, sampled := solveChecked(t, fmt.Sprint("seed ", seed), in, order)
			if improvable := in.improvable(order, pl); improvable || !sampled {
				t.Fatalf("seed %d, order %d: improvable %t, sampled %t", seed, order, improvable, sampled)
			}
		}
	}
}

func TestTheInvariantCheckCanFail(t *testing.T) {
	in := instance{racks: []int32{0, 0}, items: slices.Repeat([]partition{{Size: 1, Had: []int32{0}}}, 10)}
	for want, spoil := range map[string]func(*network){
		"negative reduced cost": func(n *network) { n.potential[1] += 10 * n.weights.move },
		"different quotas":      func(n *network) { n.excess[0]++ },
		"miscounts":             func(n *network) { n.placement.moved[0] = !n.placement.moved[0] },
		"lacks the arc":         func(n *network) { n.alone().graphOf(0).clearArcs(0) },
	} {
		var last *network
		var met *quotas
		if _, err := in.problem().solve(t.Context(), BrokersFirst, Outside{}, func(n *network, q *quotas) { last, met = n, q }); err != nil {
			t.Fatal(err)
		}
		spoil(last)
		if err := checkInvariants(last, met); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
