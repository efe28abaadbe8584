package partitions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// A BreachKind says which part of a rule is broken.
type BreachKind string

// The kinds of breach.
const (
	BreachBroker BreachKind = "broker" // a replica is on a broker that the rule does not allow
	BreachSpread BreachKind = "spread" // the replicas are uneven over the racks that the rule allows
	BreachLeader BreachKind = "leader" // the preferred leader is outside the leader racks
)

// A Breach is one way in which a partition breaks its topic's rule.
type Breach struct {
	ID      ID         `json:"id"`
	Kind    BreachKind `json:"kind"`
	Rule    int        `json:"rule"`           // its position in the Rules, from 0
	Line    int        `json:"line,omitempty"` // the rule's Line
	Message string     `json:"message"`        // it names the rule, and not the partition
}

// String gives the partition and the message.
func (b Breach) String() string { return b.ID.String() + ": " + b.Message }

// Breaches returns where s breaks the rules, sorted by partition, with at most one
// breach of each kind for a partition.
//
// A partition that is being reassigned is judged by its target. A preferred leader
// outside the leader racks is a breach only if a replica in them could lead: one that
// is live, and neither demoted nor an observer. A pinned topic has no breach. Nor is
// anything a breach that depends on an unknown rack, such as that of a broker which
// is down and not in s.Fenced; the gate [ObeysRules] tells of those.
func (rs Rules) Breaches(s Snapshot, demoted []int32) []Breach {
	if len(rs) == 0 {
		return nil
	}
	return newRuleSet(rs, s, demoted).breaches(s)
}

// A ruleSet is rules applied to the brokers of one cluster.
type ruleSet struct {
	rules   Rules
	applied []*appliedRule // by position, made on first use
	byTopic map[string]int
	cluster *ruledCluster
}

// A ruledCluster is what all rules need to know of the brokers.
type ruledCluster struct {
	brokers []Broker         // live, then fenced
	located map[int32]Broker // those whose rack is known, or that are known to have none
	live    BrokerSet
	demoted []int32
}

func newRuleSet(rs Rules, s Snapshot, demoted []int32) ruleSet {
	c := &ruledCluster{brokers: slices.Concat(s.Brokers, s.Fenced), located: s.located(), live: s.Live(), demoted: demoted}
	return ruleSet{rs, make([]*appliedRule, len(rs)), map[string]int{}, c}
}

// located returns the brokers whose rack is known, or that are known to have none.
func (s Snapshot) located() map[int32]Broker {
	_, untold := s.Lacks(PartRacks)
	located := map[int32]Broker{}
	for _, b := range slices.Concat(s.Fenced, s.Brokers) {
		if b.Rack != "" || !untold {
			located[b.ID] = b
		}
	}
	return located
}

// ruleFor returns a topic's rule, or nil. It matches each name only once.
func (set ruleSet) ruleFor(topic string) *appliedRule {
	if len(set.rules) == 0 {
		return nil
	}
	at, seen := set.byTopic[topic]
	if !seen {
		at = set.rules.Index(topic)
		set.byTopic[topic] = at
	}
	if at < 0 {
		return nil
	}
	if set.applied[at] == nil {
		rule := set.rules[at]
		allowed := slices.DeleteFunc(slices.Clone(set.cluster.brokers), func(b Broker) bool { return !rule.Allows(b) })
		set.applied[at] = &appliedRule{rule, set.cluster, at, set.rules.Name(at), newRacks(allowed, set.cluster.live)}
	}
	return set.applied[at]
}

func (set ruleSet) breaches(s Snapshot) []Breach {
	var breaches []Breach
	for i := range s.Partitions {
		p := &s.Partitions[i]
		if rule := set.ruleFor(p.Topic); rule != nil && !rule.Pinned {
			breaches = append(breaches, rule.breaches(p)...)
		}
	}
	slices.SortStableFunc(breaches, func(a, b Breach) int { return a.ID.Compare(b.ID) })
	return breaches
}

// An appliedRule judges replica lists by one rule.
type appliedRule struct {
	Rule
	*ruledCluster
	position int
	name     string
	racks    racks // of the brokers that the rule allows
}

func (r *appliedRule) breaches(p *Partition) []Breach {
	var breaches []Breach
	add := func(kind BreachKind, format string, args ...any) {
		breaches = append(breaches, Breach{p.ID(), kind, r.position, r.Line, fmt.Sprintf(format, args...)})
	}
	replicas := p.Target()
	if forbidden := r.forbidden(replicas); len(forbidden) > 0 {
		add(BreachBroker, "has a replica on broker %s; %s allows only %s", spell.IDs(forbidden), r.name, r.allowance())
	}
	if r.misplaced(replicas) > 0 {
		add(BreachSpread, "is in racks %s, which is uneven over those that %s allows", r.describe(replicas), r.name)
	}
	if better, found := r.betterLeader(replicas, p.Observers); found {
		add(BreachLeader, "prefers broker %d as leader; %s wants one in %s, such as broker %d", replicas[0], r.name, strings.Join(r.LeaderRacks, ","), better)
	}
	return breaches
}

// forbidden returns those of the brokers that the rule is known not to allow.
func (r *appliedRule) forbidden(brokers []int32) (forbidden []int32) {
	for _, id := range brokers {
		if !r.mayAllow(id, r.located) {
			forbidden = append(forbidden, id)
		}
	}
	return forbidden
}

// misplaced returns how many replicas must change rack within the rule's brokers.
// One on another broker has to move anyway, and is taken to go where it suits best.
func (r *appliedRule) misplaced(replicas []int32) int {
	if !r.restricts() {
		return 0
	}
	return r.racks.misplaced(replicas)
}

// betterLeader returns a replica that the rule wants as leader in place of the first.
func (r *appliedRule) betterLeader(replicas, observers []int32) (int32, bool) {
	if len(r.LeaderRacks) == 0 || len(replicas) == 0 {
		return 0, false
	}
	if first, known := r.located[replicas[0]]; !known || r.Leads(first) {
		return 0, false
	}
	for _, id := range replicas[1:] {
		if r.live[id] && r.Leads(r.located[id]) && !slices.Contains(r.demoted, id) && !slices.Contains(observers, id) {
			return id, true
		}
	}
	return 0, false
}

// describe spells the rack of each replica.
func (c *ruledCluster) describe(replicas []int32) string {
	words := make([]string, len(replicas))
	for i, id := range replicas {
		words[i] = cmp.Or(c.located[id].Rack, "?")
	}
	return strings.Join(words, ",")
}
