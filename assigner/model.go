package assigner

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// newModel poses the request to the placers. Its brokers are r.targets, and its
// partitions r.parts.
func newModel(r *request) *model.Model {
	m := &model.Model{RackOf: r.targetRacks(), Partitions: make([]model.Partition, len(r.parts))}
	rules := model.NewRules(m.RackOf)
	replicas := 0
	for _, p := range r.parts {
		replicas += len(p.Replicas)
	}
	had := make([]int32, 0, replicas) // one array holds every partition's list
	topic := int32(-1)
	var part model.Partition
	var wanted *targetRule
	var usual *model.Rule // of the topic, for the last factor
	type ranked struct {
		rule   *model.Rule
		wanted *targetRule
	}
	leaders := map[ranked]*model.Leaders{}
	for i, p := range r.parts {
		if i == 0 || p.Topic != r.parts[i-1].Topic {
			topic, wanted, usual = topic+1, r.ruleOf(p.Topic), nil
		}
		if usual == nil || usual.Factor != r.factor(p) {
			usual = rules.For(r.factor(p), wanted.allowed)
		}
		rule := r.withoutLagging(p, usual, rules)
		if part.Topic != topic || part.Rule != rule {
			if _, made := leaders[ranked{rule, wanted}]; !made {
				leaders[ranked{rule, wanted}] = model.NewLeaders(rule, wanted.ranks)
			}
			part = model.Partition{Topic: topic, Rule: rule, Leaders: leaders[ranked{rule, wanted}]}
		}
		part.KeepsLeader = false
		start := len(had)
		for place, id := range p.Target() {
			if b, target := r.index.Of(id); target && part.Rule.Allows(b) {
				had = append(had, b)
				part.KeepsLeader = part.KeepsLeader || place == 0
			}
		}
		part.Had = slices.Clip(had[start:])
		m.Partitions[i] = part
	}
	return m
}

// targetRacks returns the number of each target's rack.
func (r *request) targetRacks() []int32 {
	names := make([]string, len(r.targets))
	for b, target := range r.targets {
		names[b] = target.Rack
	}
	return model.NumberRacks(names)
}

// withoutLagging returns p's own rule. That is its topic's, unless its factor is
// lowered. Then the replicas to drop are the dead ones, and next
// those that are out of sync.
//
// The broker of such a replica is barred, not just uncounted: keeping it would
// shrink the ISR by one more than the factor. It is spared only if the racks would
// be used less evenly without it.
func (r *request) withoutLagging(p *partitions.Partition, rule *model.Rule, rules *model.Rules) *model.Rule {
	replicas := p.Target()
	drop := len(replicas) - rule.Factor
	if drop <= 0 {
		return rule
	}
	var lagging []int32
	for _, id := range slices.Backward(replicas) {
		b, target := r.index.Of(id)
		switch {
		case p.InSync(id, r.live):
		case target && rule.Allows(b):
			lagging = append(lagging, b)
		default:
			drop--
		}
	}
	if drop <= 0 || len(lagging) == 0 {
		return rule
	}
	allowed := rule.Brokers
	for _, barred := range lagging {
		rest := slices.DeleteFunc(slices.Clone(allowed), func(b int32) bool { return b == barred })
		if drop > 0 && rule.FitsOn(rest) {
			allowed, drop = rest, drop-1
		}
	}
	return rules.For(rule.Factor, allowed)
}
