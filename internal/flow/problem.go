package flow

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
)

// flatItems is how many topics of one item are visited together.
const flatItems = 128

// An item is a partition, or its leadership, in the solver's flat arrays.
type item struct {
	rule   int32 // in the problem's rules
	slot   int32 // where its replicas start
	list   int32 // where its listed brokers start
	size   int32
	had    int32 // how many of the listed it had
	listed int32
	open   bool // it may use all the brokers of its rule, and not only the listed
	keep   bool // ties go to keeping the first of the listed
}

// A group is what one visit covers: a topic, or several topics of one item each.
type group struct {
	from, to int32 // its items
	slots    int32
	flat     bool // T is the same wherever its replicas go
}

// A problem collects items into groups. Equal problems have equal solutions.
type problem struct {
	rackOf []int32
	pinned []int32 // by broker: replicas that count in B, and are no part of the problem
	rules  []*model.Rule
	items  []item // by group
	groups []group
	listed []int32 // for each item, the brokers that it had, then other candidates
	starts []int32 // the first slot of each item as it was added, and the end of the last

	topic int32  // of the items that are in no group yet
	lone  []item // topics of one item, until there are enough for a group
}

// newProblem makes room for so many items, and listed brokers.
func newProblem(rackOf []int32, items, listed int) *problem {
	return &problem{rackOf: rackOf, pinned: make([]int32, len(rackOf)), items: make([]item, 0, items), listed: make([]int32, 0, listed), starts: make([]int32, 1, items+1)}
}

func (p *problem) slots() int32 { return p.starts[len(p.starts)-1] }

// add fills in where an item lies in the arrays, and appends it.
func (p *problem) add(topic int32, it item, listed []int32) {
	if topic != p.topic {
		p.endTopic()
		p.topic = topic
	}
	it.list, it.listed = int32(len(p.listed)), int32(len(listed))
	p.listed = append(p.listed, listed...)
	p.append(it)
}

// append gives an item the next slots.
func (p *problem) append(it item) {
	it.slot, it.size = p.slots(), int32(p.rules[it.rule].Factor)
	p.items = append(p.items, it)
	p.starts = append(p.starts, it.slot+it.size)
}

func (p *problem) listOf(it *item) []int32 { return p.listed[it.list : it.list+it.listed] }
func (p *problem) hadBy(it *item) []int32  { return p.listed[it.list : it.list+it.had] }

// sameBrokers reports whether all rules allow the same brokers.
func (p *problem) sameBrokers() bool {
	return !slices.ContainsFunc(p.rules, func(r *model.Rule) bool { return r.BrokerSet != p.rules[0].BrokerSet })
}

// hasPreferences reports whether any replica can be reluctant to move.
func (p *problem) hasPreferences() bool {
	return slices.ContainsFunc(p.items, func(it item) bool { return it.keep || it.size > 1 })
}

// grouped returns how many items are in groups.
func (p *problem) grouped() int32 {
	if len(p.groups) == 0 {
		return 0
	}
	return p.groups[len(p.groups)-1].to
}

func (p *problem) endTopic() {
	from := p.grouped()
	if len(p.items[from:]) != 1 {
		p.endGroup(false)
		return
	}
	p.lone = append(p.lone, p.items[from])
	p.items = p.items[:from]
	if len(p.lone) == max(flatItems, len(p.rackOf)) {
		p.groupLone()
	}
}

func (p *problem) groupLone() {
	p.items = append(p.items, p.lone...)
	p.lone = p.lone[:0]
	p.endGroup(true)
}

// endGroup makes a group of the items that are in none, if there are any.
func (p *problem) endGroup(flat bool) {
	g := group{from: p.grouped(), to: int32(len(p.items)), flat: flat}
	for _, it := range p.items[g.from:] {
		g.slots += it.size
	}
	if g.to > g.from {
		p.groups = append(p.groups, g)
	}
}

// solve ends the problem, and solves it. It calls afterPhase as [solver] says.
func (p *problem) solve(ctx context.Context, order Order, outside Outside, afterPhase func(*network, *quotas)) (Placement, error) {
	p.endTopic()
	p.groupLone()
	if len(p.items) == 0 {
		return Placement{}, ctx.Err()
	}
	for b, pinned := range outside.Pinned {
		p.pinned[b] = int32(pinned)
	}
	w, err := newWeights(p, order)
	if err != nil {
		return Placement{}, err
	}
	n, q, err := solver{order: order, weights: w, afterPhase: afterPhase}.solve(ctx, p, outside.Unselected)
	if err != nil {
		return Placement{}, err
	}
	if outside.Unselected != nil {
		if err := q.favourIdle(ctx, n, outside.Unselected); err != nil {
			return Placement{}, err
		}
		afterPhase(n, q)
	}
	return Placement{p.starts, n.placement.on}, nil
}
