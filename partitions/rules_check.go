package partitions

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Check returns what is wrong with the rules for the cluster s: a broker or rack
// that it does not have, or too few brokers for a topic's replication factor. The
// error gives the line of each fault, or else its rule, and matches [ErrInvalid].
//
// It also returns the position of each rule that counts for no topic.
func (rs Rules) Check(s Snapshot) (unused []int, err error) {
	if len(rs) == 0 {
		return nil, nil
	}
	widest := rs.widestPartitions(s)
	c := ruleChecker{s, s.known(), s.located(), s.rackNames()}
	var errs []error
	for at, r := range rs {
		faults := c.faults(r)
		if p := widest[at]; p == nil {
			unused = append(unused, at)
		} else if len(faults) == 0 {
			faults = c.tooFewBrokers(r, p)
		}
		for _, f := range faults {
			place := rs.Name(at)
			if f.line > 0 {
				place = fmt.Sprintf("line %d", f.line)
			}
			errs = append(errs, invalid.Errorf("%s: %s", place, f.text))
		}
	}
	return unused, errors.Join(errs...)
}

// widestPartitions returns for each rule its partition with the most replicas, or nil.
func (rs Rules) widestPartitions(s Snapshot) []*Partition {
	widest, ruleOf := make([]*Partition, len(rs)), rs.ByTopic(s)
	for i := range s.Partitions {
		p := &s.Partitions[i]
		if at := ruleOf[p.Topic]; at >= 0 && (widest[at] == nil || len(p.Target()) > len(widest[at].Target())) {
			widest[at] = p
		}
	}
	return widest
}

// rackNames returns the racks that brokers are known to be in, sorted.
func (s Snapshot) rackNames() []string {
	var names []string
	for _, b := range slices.Concat(s.Brokers, s.Fenced) {
		if b.Rack != "" {
			names = append(names, b.Rack)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type ruleChecker struct {
	snapshot Snapshot
	known    BrokerSet
	located  map[int32]Broker
	racks    []string
}

type ruleFault struct {
	line int
	text string
}

// itemLine returns the line of an item in one of r's lists, or else r's own.
func (r Rule) itemLine(lines []int, item int) int {
	if item < len(lines) {
		return lines[item]
	}
	return r.Line
}

func (c ruleChecker) faults(r Rule) (faults []ruleFault) {
	if r.Topics == nil {
		faults = append(faults, ruleFault{r.Line, "it has no pattern for its topics"})
	}
	if r.Pinned && len(r.Brokers)+len(r.Racks)+len(r.LeaderRacks) > 0 {
		faults = append(faults, ruleFault{r.Line, "a pinned topic stays where it is, so it takes no brokers or racks"})
	}
	if id, twice := repeated(r.Brokers); twice {
		faults = append(faults, ruleFault{r.Line, fmt.Sprintf("broker %d is listed twice", id)})
	}
	for i, id := range r.Brokers {
		if !c.known[id] {
			faults = append(faults, ruleFault{r.itemLine(r.ItemLines.Brokers, i), c.snapshot.unknownBroker(id)})
		}
	}
	return slices.Concat(faults, c.unknownRacks(r, r.Racks, r.ItemLines.Racks), c.unknownRacks(r, r.LeaderRacks, r.ItemLines.LeaderRacks), c.unusableLeaderRacks(r))
}

// unusableLeaderRacks finds the leader racks in which the rule allows no broker.
func (c ruleChecker) unusableLeaderRacks(r Rule) (faults []ruleFault) {
	for i, rack := range r.LeaderRacks {
		usable := !slices.Contains(c.racks, rack) // that is another fault
		for id := range c.known {
			b, located := c.located[id]
			usable = usable || r.mayAllow(id, c.located) && (!located || b.Rack == rack)
		}
		if !usable {
			faults = append(faults, ruleFault{r.itemLine(r.ItemLines.LeaderRacks, i), fmt.Sprintf("the rule allows no broker in leader rack %q; allow one, or take the rack out", rack)})
		}
	}
	return faults
}

func (c ruleChecker) unknownRacks(r Rule, racks []string, lines []int) (faults []ruleFault) {
	for i, rack := range racks {
		if !slices.Contains(c.racks, rack) {
			faults = append(faults, ruleFault{r.itemLine(lines, i), c.unknownRack(rack)})
		}
	}
	return faults
}

func (c ruleChecker) unknownRack(rack string) string {
	if len(c.racks) == 0 {
		return fmt.Sprintf("it names rack %q, and no broker is known to have a rack; give the brokers their racks, or list brokers in the rule", rack)
	}
	text := fmt.Sprintf("no broker is in rack %q; the racks are %s", rack, strings.Join(c.racks, ", "))
	unlocated := slices.DeleteFunc(slices.Sorted(maps.Keys(c.known)), func(id int32) bool {
		_, located := c.located[id]
		return located
	})
	if len(unlocated) > 0 {
		text += fmt.Sprintf("; the rack of broker %s is unknown, so if this one is down, leave it out until it is back", spell.IDs(unlocated))
	}
	return text
}

// tooFewBrokers counts the brokers that are down too, since they may come back.
func (c ruleChecker) tooFewBrokers(r Rule, p *Partition) []ruleFault {
	allowed := 0
	for id := range c.known {
		if r.mayAllow(id, c.located) {
			allowed++
		}
	}
	if allowed >= len(p.Target()) {
		return nil
	}
	line := r.itemLine(slices.Concat(r.ItemLines.Brokers, r.ItemLines.Racks), 0)
	return []ruleFault{{line, fmt.Sprintf("topic %s has %d replicas, and the rule allows only %d of the brokers; allow more", p.Topic, len(p.Target()), allowed)}}
}
