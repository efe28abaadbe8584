package partitions

import (
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// ObeysRules says whether s has none of the [Rules.Breaches]. Each breach is a
// blocker of its own. demoted names the brokers that are not to lead. A rule that
// counts for no topic gives a note.
//
// The answer is at best Unknown for a partial view, for describe output, where
// running reassignments are unknown, where a rule depends on a rack that is unknown,
// and where a broker's disk holds a ruled topic that the snapshot hides. Other topics
// that Kafka hides from the user cannot be judged.
//
// No rule, or what [Rules.Check] finds, is an error that matches [ErrInvalid].
func ObeysRules(s Snapshot, rules Rules, demoted []int32, opts GateOptions) (Verdict, error) {
	if len(rules) == 0 {
		return Verdict{}, invalid.Errorf("no rule is given")
	}
	unused, err := rules.Check(s)
	if err != nil {
		return Verdict{}, err
	}
	f, set := findings{except: opts.ExceptTopics}, newRuleSet(rules, s, demoted)
	for _, at := range unused {
		f.Notes = append(f.Notes, rules.DescribeUnused(at))
	}
	f.needWholeCluster(s)
	if gap, lacks := s.Lacks(PartReassignments); lacks {
		f.unseen("running reassignments are unknown: %s", gap.Reason)
	}
	if s.MayHideTopics && len(s.Partitions) == 0 {
		f.unseen("no topic is listed: there is none, or the user needs the ACL Describe on the topics")
	}
	f.needRacks(s, set)
	f.needRuledTopics(s, set)
	for _, b := range set.breaches(s) {
		f.block(BlockerRuleBreach, NotYet, b.ID, "%s", b.Message)
	}
	return f.verdict(), nil
}

// needRacks blocks where an unknown rack may hide a breach.
func (f *findings) needRacks(s Snapshot, set ruleSet) {
	unknown, spread := BrokerSet{}, map[*appliedRule]bool{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		rule := set.ruleFor(p.Topic)
		if rule == nil || f.excepted(p.Topic) {
			continue
		}
		needed := rule.racksNeeded(p.Target())
		if rule.restricts() && len(p.Target()) > 1 && !spread[rule] {
			spread[rule], needed = true, slices.Concat(needed, rule.liveCandidates())
		}
		for _, id := range needed {
			if _, known := set.cluster.located[id]; !known {
				unknown[id] = true
			}
		}
	}
	// Where live brokers are known to have no racks, one that is down has none either.
	_, untold := s.Lacks(PartRacks)
	if len(unknown) > 0 && (untold || len(s.rackNames()) > 0) {
		f.unseen("the rack of broker %s is unknown, and the rules depend on it", spell.IDs(slices.Sorted(maps.Keys(unknown))))
	}
}

// racksNeeded returns the replicas on whose racks the rule's judgement depends.
func (r *appliedRule) racksNeeded(replicas []int32) []int32 {
	switch {
	case len(r.Racks) > 0, r.restricts() && len(replicas) > 1:
		return replicas
	case len(r.LeaderRacks) == 0 || len(replicas) < 2:
		return nil
	case r.Leads(r.located[replicas[0]]):
		return nil
	}
	return append(replicas[:1:1], slices.DeleteFunc(slices.Clone(replicas[1:]), func(id int32) bool { return !r.live[id] })...)
}

// liveCandidates returns the live brokers that the rule may allow. Their racks decide
// what an even spread is, whether or not they hold a replica.
func (r *appliedRule) liveCandidates() []int32 {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.live)), func(id int32) bool { return !r.mayAllow(id, r.located) })
}

// needRuledTopics blocks where a disk shows a topic that has a rule and is hidden.
func (f *findings) needRuledTopics(s Snapshot, set ruleSet) {
	seen := map[string]bool{}
	for _, topic := range slices.Concat(s.Topics(), s.Deleting) {
		seen[topic] = true
	}
	for _, dir := range s.LogDirs {
		for _, log := range dir.Unlisted {
			if rule := set.ruleFor(log.Topic); rule != nil && !rule.Pinned && !seen[log.Topic] {
				seen[log.Topic] = true
				f.block(BlockerUnseen, Unknown, log.ID(), "is on broker %d's disk, but %s", dir.Broker, hiddenOrDeleted)
			}
		}
	}
}
