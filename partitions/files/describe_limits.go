package files

import (
	"cmp"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// markHiddenMoves notes the partitions that have more replicas than their topic's
// factor. In output that declares the factor and cannot show a reassignment, it
// also sets their Factor. sorted is in order of ID.
func (in *describeReader) markHiddenMoves(sorted []partitions.Partition) {
	var long []partitions.ID
	for len(sorted) > 0 {
		width := 1
		for width < len(sorted) && sorted[width].Topic == sorted[0].Topic {
			width++
		}
		long = append(long, in.markLongLists(sorted[:width])...)
		sorted = sorted[width:]
	}
	if len(long) > 0 {
		in.notef("more replicas than other partitions of the topic, or than its replication factor: %s; a move may be running, which old releases do not show",
			spell.Some(long, 1))
	}
}

// markLongLists is markHiddenMoves for the partitions of one topic.
//
// The factor that the topic's line declares is only the length of the first
// partition's list, which may itself be moving, so the commonest length counts
// too. Where the two differ, a partition with a replica out of sync, as a moving
// one has, gets the lower, and any other the higher.
func (in *describeReader) markLongLists(topic []partitions.Partition) (long []partitions.ID) {
	t := in.described[topic[0].Topic]
	counts := map[int32]int{}
	for _, p := range topic {
		if t.constrained || len(p.Observers) > 0 {
			return nil
		}
		counts[int32(len(p.Target()))]++
	}
	lengths := slices.Sorted(maps.Keys(counts))
	commonest := slices.MaxFunc(lengths, func(a, b int32) int { return counts[a] - counts[b] }) // the shortest of equals
	declared := cmp.Or(max(t.factor, 0), commonest)
	for i := range topic {
		p := &topic[i]
		length := int32(len(p.Replicas))
		if p.Reassigning() || length <= min(declared, lengths[0]) {
			continue
		}
		long = append(long, p.ID())
		factor := max(declared, commonest, t.minISR)
		if len(p.ISR) < len(p.Replicas) {
			factor = max(min(declared, commonest), t.minISR)
		}
		if factor < length && t.factor > 0 && !in.showsMoves {
			p.Factor = factor
		}
	}
	return long
}

// noteUnseenBrokers names the brokers that count as down, and may not be.
func (in *describeReader) noteUnseenBrokers(s partitions.Snapshot) {
	if unseen := s.MayBeUp(); len(unseen) > 0 {
		in.notef("describe output cannot tell whether these brokers are up, since they lead nothing and are in sync nowhere: %s; they count as down",
			spell.IDs(slices.Sorted(maps.Keys(unseen))))
	}
}
