package partitions

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// A Rule says where some topics belong.
type Rule struct {
	// Topics is found in the name of each topic that the rule is for.
	Topics *regexp.Regexp
	// Brokers and Racks, unless empty, are the only ones that may hold the topics.
	// Replicas are spread over the racks of the brokers that both allow.
	Brokers []int32
	Racks   []string
	// LeaderRacks, unless empty, lead each partition that has a replica in them.
	LeaderRacks []string
	// Pinned keeps the replicas and their order as they are. It combines with nothing above.
	Pinned bool

	Line      int       // where the rule begins in its file, for messages; 0 if there is none
	ItemLines RuleLines // may be left empty
}

// RuleLines says on which line of its file each item of a rule's lists is, for messages.
type RuleLines struct{ Brokers, Racks, LeaderRacks []int }

// Allows reports whether the rule lets b hold a replica. Pinning is not its concern.
func (r Rule) Allows(b Broker) bool {
	return (len(r.Brokers) == 0 || slices.Contains(r.Brokers, b.ID)) && (len(r.Racks) == 0 || slices.Contains(r.Racks, b.Rack))
}

// mayAllow is Allows for a broker whose rack may be unknown, and is then taken to suit.
func (r Rule) mayAllow(id int32, located map[int32]Broker) bool {
	if b, known := located[id]; known {
		return r.Allows(b)
	}
	return len(r.Brokers) == 0 || slices.Contains(r.Brokers, id)
}

// restricts reports whether the rule keeps its topics to some brokers.
func (r Rule) restricts() bool { return len(r.Brokers)+len(r.Racks) > 0 }

// allowance spells the brokers that a rule which restricts allows.
func (r Rule) allowance() string {
	var parts []string
	if len(r.Brokers) > 0 {
		parts = append(parts, "brokers "+spell.IDs(r.Brokers))
	}
	if len(r.Racks) > 0 {
		parts = append(parts, "racks "+strings.Join(r.Racks, ","))
	}
	return strings.Join(parts, " in ")
}

// Leads reports whether b is in a rack that the rule wants leaders in. With no
// such wish, every broker is.
func (r Rule) Leads(b Broker) bool {
	return len(r.LeaderRacks) == 0 || slices.Contains(r.LeaderRacks, b.Rack)
}

// Rules are in order: the first that matches a topic counts. A topic that none
// matches may use any broker.
type Rules []Rule

// Index returns the position of a topic's rule, or -1 if it has none.
func (rs Rules) Index(topic string) int {
	return slices.IndexFunc(rs, func(r Rule) bool { return r.Topics != nil && r.Topics.MatchString(topic) })
}

// For returns a topic's rule. If it has none, that is the zero Rule, which allows everything.
func (rs Rules) For(topic string) Rule {
	if at := rs.Index(topic); at >= 0 {
		return rs[at]
	}
	return Rule{}
}

// Name spells the rule at a position for a message: "the rule on line 4", or "rule 2".
func (rs Rules) Name(at int) string {
	if rs[at].Line > 0 {
		return fmt.Sprintf("the rule on line %d", rs[at].Line)
	}
	return fmt.Sprintf("rule %d", at+1)
}

// DescribeUnused words the warning for a rule that [Rules.Check] found to count for no topic.
func (rs Rules) DescribeUnused(at int) string {
	return fmt.Sprintf("%s counts for no topic: none matches '%s', or earlier rules match those topics first", rs.Name(at), rs[at].Topics)
}

// ByTopic returns [Rules.Index] for each topic of s.
func (rs Rules) ByTopic(s Snapshot) map[string]int {
	ruleOf := map[string]int{}
	for i := range s.Partitions {
		if _, seen := ruleOf[s.Partitions[i].Topic]; !seen {
			ruleOf[s.Partitions[i].Topic] = rs.Index(s.Partitions[i].Topic)
		}
	}
	return ruleOf
}
