package assigner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A targetRule is what one of Options.Rules, or the lack of one, means for the targets.
type targetRule struct {
	partitions.Rule
	name    string  // for messages
	allowed []int32 // the targets that it allows, or nil if it allows every broker
	ranks   []uint8 // of each target, as a leader
}

// The ranks of brokers as leaders. A partition is led by a replica of the lowest rank that it has.
const (
	rankPreferred uint8 = iota
	rankOutsideLeaderRacks
	rankDemoted
)

// targetRules has a rule for each of Options.Rules, and one for the topics that match none.
type targetRules struct {
	list     []targetRule
	none     targetRule
	position map[string]int // in list, by topic, or -1
	unused   []int
}

func (r *request) newTargetRules() (targetRules, error) {
	unused, err := r.Rules.Check(r.snapshot)
	if err != nil {
		return targetRules{}, err
	}
	rules := targetRules{none: r.newTargetRule(partitions.Rule{}, ""), unused: unused}
	for at, rule := range r.Rules {
		rules.list = append(rules.list, r.newTargetRule(rule, r.Rules.Name(at)))
	}
	if len(r.Rules) > 0 {
		rules.position = r.Rules.ByTopic(r.snapshot)
	}
	return rules, nil
}

func (r *request) newTargetRule(rule partitions.Rule, name string) targetRule {
	t := targetRule{Rule: rule, name: name, ranks: make([]uint8, len(r.targets))}
	if len(rule.Brokers)+len(rule.Racks) > 0 {
		t.allowed = []int32{}
	}
	for b, target := range r.targets {
		t.ranks[b] = r.rank(rule, target.ID)
		if t.allowed != nil && rule.Allows(r.brokers[target.ID]) {
			t.allowed = append(t.allowed, int32(b))
		}
	}
	return t
}

func (r *request) rank(rule partitions.Rule, id int32) uint8 {
	switch {
	case slices.Contains(r.Demoted, id):
		return rankDemoted
	case len(rule.LeaderRacks) > 0 && !rule.Leads(r.brokers[id]):
		return rankOutsideLeaderRacks
	}
	return rankPreferred
}

// ruleOf returns a topic's rule.
func (r *request) ruleOf(topic string) *targetRule {
	if at, known := r.rules.position[topic]; known && at >= 0 {
		return &r.rules.list[at]
	}
	return &r.rules.none
}

// breaksRule reports whether p has a replica on a live broker that its rule does not allow.
func (r *request) breaksRule(p *partitions.Partition) bool {
	rule := r.ruleOf(p.Topic)
	return rule.allowed != nil && slices.ContainsFunc(p.Target(), func(id int32) bool { return r.live[id] && !rule.Allows(r.brokers[id]) })
}

// checkRules refuses a request that leaves a rule too few brokers for a topic's factor.
func (r *request) checkRules() error {
	if !r.repairs() {
		return nil
	}
	short, most := map[*targetRule][]string{}, map[*targetRule]int{}
	for _, p := range r.parts {
		if rule := r.ruleOf(p.Topic); rule.allowed != nil && r.factor(p) > len(rule.allowed) {
			short[rule], most[rule] = appendTopic(short[rule], p.Topic), max(most[rule], r.factor(p))
		}
	}
	var errs []error
	for at := range r.rules.list {
		if rule := &r.rules.list[at]; short[rule] != nil {
			errs = append(errs, invalid.Errorf("%s: too few brokers for %s: a replication factor of %d needs %d, and %d of the rule's brokers could take replicas; allow more, or lower the factor",
				rule.name, named("topic", short[rule]), most[rule], most[rule], len(rule.allowed)))
		}
	}
	return errors.Join(errs...)
}

// repairs reports whether the request moves replicas to where the rules want them.
func (r *request) repairs() bool {
	return len(r.Replace) == 0 && (r.Balance.weighsBytes() || r.Balance == BalanceBrokers || r.Balance == BalanceTopics || r.Balance == BalanceNone)
}

// ruleWarnings tells of rules that do nothing, and of what a plan cannot do for the others.
func (r *request) ruleWarnings(plan partitions.Plan) (all []Warning) {
	if len(r.Rules) == 0 {
		return nil
	}
	// A partial view may lack a rule's topics.
	if _, partial := r.snapshot.Lacks(partitions.PartPartitions); !partial {
		all = unusedWarnings(r.Rules, r.rules.unused)
	}
	return slices.Concat(all, r.pinnedWarning(), r.breachWarning(plan))
}

// pinnedWarning names the pinned topics that the request would otherwise have to change.
func (r *request) pinnedWarning() []Warning {
	w := Warning{Kind: WarningPinned}
	for _, p := range r.pinned {
		if r.mustChange(p) {
			w.Topics = appendTopic(w.Topics, p.Topic)
			w.Brokers = append(w.Brokers, slices.DeleteFunc(slices.Clone(p.Target()), func(id int32) bool { return !r.leaving(id) })...)
		}
	}
	if len(w.Topics) == 0 {
		return nil
	}
	w.Brokers = slices.Compact(slices.Sorted(slices.Values(w.Brokers)))
	w.Message = "pinned by the rules, and left as it is: " + named("topic", w.Topics)
	if len(w.Brokers) > 0 {
		w.Message += ", with replicas on " + named("broker", w.Brokers)
	}
	return []Warning{w}
}

// breachWarning names the selected partitions that break their rules after the plan.
//
// A rule is spread over the racks of all its live brokers, and a plan over those of
// the targets. So only a plan that may use every broker is sure to repair its partitions.
func (r *request) breachWarning(plan partitions.Plan) []Warning {
	doubtful := r.leftOut
	if !r.repairs() || r.IgnoreRacks || len(r.targets) < len(r.live) {
		doubtful = slices.Concat(r.leftOut, r.parts)
	}
	s := r.snapshot
	s.Partitions, s.LogDirs = make([]partitions.Partition, len(doubtful)), nil
	for i, p := range doubtful {
		s.Partitions[i] = *p
	}
	return breachWarning(r.Rules, s.After(plan), r.Demoted)
}

func breachWarning(rules partitions.Rules, s partitions.Snapshot, demoted []int32) []Warning {
	breaches := rules.Breaches(s, demoted)
	if len(breaches) == 0 {
		return nil
	}
	var ids []partitions.ID
	for _, breach := range breaches {
		ids = append(ids, breach.ID)
	}
	ids = slices.Compact(ids)
	return []Warning{{Kind: WarningRuleBreach, Partitions: ids,
		Message: fmt.Sprintf("this leaves the rules broken by %s; %s %s", named("partition", ids), ids[0], breaches[0].Message)}}
}

// unusedWarnings names the rules at the given positions.
func unusedWarnings(rules partitions.Rules, unused []int) (all []Warning) {
	for _, at := range unused {
		all = append(all, Warning{Kind: WarningUnusedRule, Message: rules.DescribeUnused(at)})
	}
	return all
}

// confines reports whether some rule keeps a topic to some brokers.
func (rules targetRules) confines() bool {
	for at, rule := range rules.list {
		if rule.allowed != nil && !slices.Contains(rules.unused, at) {
			return true
		}
	}
	return false
}
