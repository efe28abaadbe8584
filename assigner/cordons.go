package assigner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Kafka 4.4 takes no new replica list that names a cordoned broker, even if the
// broker has that replica already. So a cordoned broker is no target, and a
// partition on it is either left exactly as it is, or leaves it.

// staysForCordon reports whether p is on a cordoned broker, and the request does
// not need it to change.
func (r *request) staysForCordon(p *partitions.Partition) bool {
	return len(r.cordoned) > 0 && slices.ContainsFunc(p.Target(), func(id int32) bool { return r.cordoned[id] }) && !r.mustChange(p)
}

func (r *request) mustChange(p *partitions.Partition) bool {
	return r.factor(p) != len(p.Target()) || slices.ContainsFunc(p.Target(), r.leaving) || r.repairs() && r.breaksRule(p)
}

func (r *request) cordonedIDs() []int32 { return slices.Sorted(maps.Keys(r.cordoned)) }

// checkCordons refuses a request that only a cordoned broker could meet.
func (r *request) checkCordons() error {
	if len(r.cordoned) == 0 || len(r.Replace) > 0 {
		return nil
	}
	var short, unspread []partitions.ID
	var rule *targetRule
	var open int
	var closesRack bool
	for _, p := range r.parts {
		if next := r.ruleOf(p.Topic); next != rule {
			rule = next
			open, closesRack = r.openRacks(rule.Rule)
		}
		switch factor := r.factor(p); {
		case factor > len(r.targets):
			short = append(short, p.ID())
		case closesRack && factor > open && r.mustChange(p):
			unspread = append(unspread, p.ID())
		}
	}
	cordoned := named("broker", r.cordonedIDs())
	switch {
	case len(short) > 0:
		return invalid.Errorf("too few uncordoned brokers for the replication factor of %s; lift the cordon on %s, add brokers, or lower the factor", some(short), cordoned)
	case len(unspread) > 0:
		return invalid.Errorf("too few uncordoned brokers to spread %s over the racks; lift the cordon on %s, remove the cordoned brokers too, or ignore racks", some(unspread), cordoned)
	}
	return nil
}

// openRacks returns in how many racks a rule has targets, and whether cordons close another.
func (r *request) openRacks(rule partitions.Rule) (racks int, closesRack bool) {
	open := map[string]bool{}
	for _, b := range r.targets {
		if rule.Allows(r.brokers[b.ID]) {
			open[b.Rack] = true
		}
	}
	return len(open), slices.ContainsFunc(r.cordonedIDs(), func(id int32) bool { return rule.Allows(r.brokers[id]) && !open[r.rackName[id]] })
}

func (r *request) cordonedWarning() []Warning {
	if len(r.cordoned) == 0 {
		return nil
	}
	w := Warning{Kind: WarningCordoned, Brokers: r.cordonedIDs(), Partitions: r.onCordoned}
	w.Message = "cordoned, and given no new replica: " + named("broker", w.Brokers)
	if len(r.onCordoned) > 0 {
		w.Message += fmt.Sprintf("; the partitions there are left as they are: %s; to move them, remove the broker or lift the cordon", some(r.onCordoned))
	}
	return []Warning{w}
}
