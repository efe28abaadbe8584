package assigner

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/internal/model"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// replace swaps broker ids in the replica lists, and does nothing else.
func (r *request) replace() (Result, error) {
	changes := []partitions.Change{}
	var doubled, long, forbidden []partitions.ID
	for _, p := range r.parts {
		from := p.Target()
		var to []int32
		for place, id := range from {
			successor, replaced := r.Replace[id]
			if !replaced {
				continue
			}
			if to == nil {
				to = slices.Clone(from)
			}
			if slices.Contains(to, successor) {
				doubled = append(doubled, p.ID())
				break
			}
			if !r.ruleOf(p.Topic).Allows(r.brokers[successor]) {
				forbidden = append(forbidden, p.ID())
			}
			to[place] = successor
		}
		if len(to) > p.ReplicationFactor() {
			long = append(long, p.ID())
		}
		if to != nil {
			r.sortByRank(p.Topic, to)
			changes = append(changes, partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: to, From: slices.Clone(from)})
		}
	}
	if len(doubled) > 0 {
		return Result{}, invalid.Errorf("the new broker would hold two replicas of %s; replace with an empty broker, or remove the old one instead", some(doubled))
	}
	if len(forbidden) > 0 {
		return Result{}, invalid.Errorf("%s does not allow the new broker for %s; add the broker to the rule, or remove the old one instead", r.ruleOf(forbidden[0].Topic).name, some(slices.Compact(forbidden)))
	}
	if len(long) > 0 {
		return Result{}, invalid.Errorf("a replacement would keep more replicas of %s than the topic's factor, perhaps those of a running move; plan when it has ended, or remove the old broker instead", some(long))
	}
	result := r.newResult(changes)
	result.Warnings = r.requestWarnings(result)
	if ids := r.rackFaults(changes); len(ids) > 0 {
		result.Warnings = append(result.Warnings, Warning{Kind: WarningRackFault, Partitions: ids,
			Message: "racks are not used as evenly as they could be by " + named("partition", ids)})
	}
	result.Warnings = append(result.Warnings, r.trafficWarning(newModel(r), result, load.In, load.Out)...)
	return result, nil
}

// rackFaults returns the planned partitions that break the rack rule after
// changes, which are in the same order. A replica on a broker that is no target
// has no rack to judge by.
func (r *request) rackFaults(changes []partitions.Change) []partitions.ID {
	var faults []partitions.ID
	var targets []int32
	rules := model.NewRules(r.targetRacks())
	for p, replicas := range r.listsAfter(changes) {
		targets = targets[:0]
		for _, id := range replicas {
			if b, target := r.index.Of(id); target {
				targets = append(targets, b)
			}
		}
		// A topic with brokers of its own is judged by its rule instead.
		if len(targets) == len(replicas) && r.ruleOf(p.Topic).allowed == nil && !rules.For(len(targets), nil).Accepts(targets) {
			faults = append(faults, p.ID())
		}
	}
	return faults
}
