package assigner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// requestWarnings tells what was left out of the request, and what to know before
// applying its plan, whichever placer made that.
func (r *request) requestWarnings(result Result) []Warning {
	return slices.Concat(r.offlineWarnings(), r.constrainedWarning(), r.movingWarnings(result.Plan),
		loweredWarning(loweredTopics(result.Plan)), r.cordonedWarning(), r.ruleWarnings(result.Plan),
		r.notEmptiedWarning(loadsAfter(result)), r.racksUnknownWarning())
}

// offlineWarnings has one warning for each set of brokers to bring back.
func (r *request) offlineWarnings() []Warning {
	byBrokers := map[string]*Warning{}
	for _, p := range r.offline {
		needs := slices.Sorted(slices.Values(p.Needs(r.live)))
		key := fmt.Sprint(needs)
		if byBrokers[key] == nil {
			byBrokers[key] = &Warning{Kind: WarningOffline, Brokers: needs}
		}
		byBrokers[key].Partitions = append(byBrokers[key].Partitions, p.ID())
	}
	var all []Warning
	mayBeUp := r.snapshot.MayBeUp()
	for _, key := range slices.Sorted(maps.Keys(byBrokers)) {
		w := *byBrokers[key]
		remedy := "bring back " + named("broker", w.Brokers) + ", then plan again"
		if slices.ContainsFunc(w.Brokers, func(id int32) bool { return mayBeUp[id] }) {
			remedy = "check " + named("broker", w.Brokers) + ", then plan again; describe output cannot tell whether a broker that leads nothing is up"
		}
		w.Message = fmt.Sprintf("offline, and left out of the plan: %s; %s", some(w.Partitions), remedy)
		all = append(all, w)
	}
	return all
}

func (r *request) constrainedWarning() []Warning {
	if len(r.constrained) == 0 {
		return nil
	}
	return []Warning{{Kind: WarningConstrained, Topics: r.constrained,
		Message: "left out of the plan because of observers or placement constraints: " + named("topic", r.constrained) + "; move such topics with the vendor's own tool"}}
}

// movingWarnings tells the running moves that will end from those to a broker that is down.
func (r *request) movingWarnings(plan partitions.Plan) []Warning {
	var running, stuck []partitions.ID
	var down []int32
	for _, p := range r.parts {
		if !p.Reassigning() {
			continue
		}
		_, changed := slices.BinarySearchFunc(plan.Partitions, p.ID(), func(c partitions.Change, id partitions.ID) int { return c.ID().Compare(id) })
		switch dead := slices.DeleteFunc(slices.Clone(p.Adding), func(id int32) bool { return r.live[id] }); {
		case len(dead) > 0:
			stuck, down = append(stuck, p.ID()), append(down, dead...)
		case changed:
			running = append(running, p.ID())
		}
	}
	var all []Warning
	if len(stuck) > 0 {
		down = slices.Compact(slices.Sorted(slices.Values(down)))
		all = append(all, Warning{Kind: WarningMoving, Partitions: stuck, Brokers: down,
			Message: fmt.Sprintf("a move to a broker that is down cannot end: %s, to %s; cancel each such move, then plan again", some(stuck), named("broker", down))})
	}
	if len(running) > 0 {
		all = append(all, Warning{Kind: WarningMoving, Partitions: running,
			Message: fmt.Sprintf("the plan starts from where the running moves of %s will end; apply it once they have", some(running))})
	}
	return all
}

func loweredTopics(plan partitions.Plan) []string {
	var topics []string
	for _, c := range plan.Partitions {
		if len(c.Replicas) < len(c.From) {
			topics = appendTopic(topics, c.Topic)
		}
	}
	return topics
}

func loweredWarning(topics []string) []Warning {
	if len(topics) == 0 {
		return nil
	}
	return []Warning{{Kind: WarningLowersFactor, Topics: topics,
		Message: "the plan lowers the replication factor of " + named("topic", topics)}}
}

func (r *request) notEmptiedWarning(after map[int32]partitions.Load) []Warning {
	ids := slices.AppendSeq(slices.Clone(r.Remove), maps.Keys(r.Replace))
	slices.Sort(ids)
	ids = slices.Compact(ids)
	if _, partial := r.snapshot.Lacks(partitions.PartPartitions); partial && len(ids) > 0 {
		return []Warning{{Kind: WarningNotEmptied, Brokers: ids,
			Message: fmt.Sprintf("this is a partial view, so other partitions may stay on %s", named("broker", ids))}}
	}
	ids = slices.DeleteFunc(ids, func(id int32) bool { return after[id].Replicas == 0 })
	if len(ids) == 0 {
		return nil
	}
	which := "left out or not selected"
	if len(r.pinned) > 0 {
		which = "pinned, " + which
	}
	return []Warning{{Kind: WarningNotEmptied, Brokers: ids, Message: fmt.Sprintf("partitions that are %s stay on %s", which, named("broker", ids))}}
}

func (r *request) racksUnknownWarning() []Warning {
	_, unknown := r.snapshot.Lacks(partitions.PartRacks)
	severalRacks := slices.ContainsFunc(r.targets, func(b partitions.Broker) bool { return b.Rack != r.targets[0].Rack })
	if !unknown || r.IgnoreRacks || severalRacks {
		return nil
	}
	return []Warning{{Kind: WarningRacksUnknown, Message: "the brokers' racks are unknown, so the plan may put all of a partition's replicas in one rack"}}
}
