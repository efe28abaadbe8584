package partitions

import (
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Validate is [Validate] under rules. It adds a [ProblemRuleBreach] for a change
// that adds one of the [Rules.Breaches], makes an uneven spread worse, or changes the
// replicas of a pinned partition or their order. A breach that the plan leaves as it
// is, or mends in part, is no problem. demoted names the brokers that are not to lead.
//
// [ProblemWorsensRacks] is judged over the brokers that a topic's rule allows, unless
// the change puts a replica on another. The rules themselves are left to [Rules.Check].
func (rs Rules) Validate(s Snapshot, plan Plan, demoted []int32) Problems {
	return validate(s, plan, newRuleSet(rs, s, demoted))
}

// problems returns how a change to p, which is not being reassigned, breaks the rule.
func (r *appliedRule) problems(p Partition, c Change) Problems {
	var problems Problems
	add := func(format string, args ...any) {
		problems = append(problems, c.problem(ProblemRuleBreach, format, args...))
	}
	was, will := p.Replicas, c.Replicas
	if r.Pinned && !slices.Equal(was, will) {
		add("changes from %s to %s, and %s pins it", spell.IDs(was), spell.IDs(will), r.name)
	}
	if forbidden := r.forbidden(lists.Minus(will, was)); len(forbidden) > 0 {
		add("gains a replica on broker %s; %s allows only %s", spell.IDs(forbidden), r.name, r.allowance())
	}
	if r.misplaced(will) > r.misplaced(was) {
		add("gets less even over the racks that %s allows: %s becomes %s", r.name, r.describe(was), r.describe(will))
	}
	_, wasWrong := r.betterLeader(was, p.Observers)
	leading := lists.Minus(will, r.demoted) // the executor puts demoted brokers last
	if better, wrong := r.betterLeader(leading, p.Observers); wrong && !wasWrong {
		add("would prefer broker %d as leader; %s wants one in %s, such as broker %d", leading[0], r.name, strings.Join(r.LeaderRacks, ","), better)
	}
	return problems
}

// worsensRacks reports whether a topic's replicas end less even over the racks open to it.
func (v validator) worsensRacks(topic string, was, will []int32) bool {
	racks := v.racks
	if rule := v.rules.ruleFor(topic); rule != nil && rule.restricts() && len(rule.forbidden(lists.Minus(will, was))) == 0 {
		racks = rule.racks
	}
	return racks.misplaced(will) > racks.misplaced(was)
}
