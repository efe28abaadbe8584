package assigner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// leaderlessWarning names the offline ones among a topic's present partitions.
func leaderlessWarning(s partitions.Snapshot, existing []partitions.Partition) []Warning {
	var offline []partitions.ID
	live := s.Live()
	for _, p := range existing {
		if !live[p.Leader] {
			offline = append(offline, p.ID())
		}
	}
	if len(offline) == 0 {
		return nil
	}
	return []Warning{{Kind: WarningOffline, Partitions: offline, Message: "there is no leader for " + named("partition", offline)}}
}

// warnings returns what there is to know about the new partitions.
func (c *candidates) warnings(added []partitions.Change) []Warning {
	var warnings []Warning
	warn := func(kind WarningKind, ids []int32, format string) {
		if len(ids) > 0 {
			warnings = append(warnings, Warning{Kind: kind, Brokers: ids, Message: fmt.Sprintf(format, named("broker", ids))})
		}
	}
	warn(WarningBrokerDown, c.downBrokers(), "no new replica goes to a broker that is down: %s; plan again when all are back, to even out the topic and its racks")
	warnings = append(warnings, c.request.cordonedWarning()...)
	if _, unknown := c.snapshot.Lacks(partitions.PartRacks); unknown && !c.request.IgnoreRacks {
		warnings = append(warnings, Warning{Kind: WarningRacksUnknown, Message: "the brokers' racks are unknown, so a new partition may have all its replicas in one rack"})
	}

	full, filling, leading := c.fullDisks(), partitions.BrokerSet{}, partitions.BrokerSet{}
	for _, change := range added {
		if leader := change.Replicas[0]; slices.Contains(c.request.Demoted, leader) {
			leading[leader] = true
		}
		for _, id := range change.Replicas {
			if full[id] {
				filling[id] = true
			}
		}
	}
	warn(WarningDemotedLeads, slices.Sorted(maps.Keys(leading)), "every broker that may hold the topic is demoted, so new partitions are led by %s")
	warn(WarningDiskFull, slices.Sorted(maps.Keys(filling)),
		fmt.Sprintf("an even spread puts new replicas on %%s, where the disk is over %d%%%% full; make room before the topic fills", c.request.MaxDiskPercent))
	return warnings
}

// downBrokers returns those that the rule may allow, as far as their racks are known.
func (c *candidates) downBrokers() []int32 {
	down := partitions.BrokerSet{}
	anyRack := partitions.Rule{Brokers: c.rule.Brokers}
	for _, b := range partitions.Measure(c.snapshot, partitions.Plan{}).Brokers {
		down[b.ID] = b.Down && anyRack.Allows(partitions.Broker{ID: b.ID})
	}
	for _, b := range c.snapshot.Fenced {
		down[b.ID] = c.rule.Allows(b)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(down)), func(id int32) bool { return !down[id] })
}
