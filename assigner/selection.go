package assigner

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A selection divides the snapshot's partitions into those that are planned and
// those that stay as they are. Each list is sorted.
type selection struct {
	parts       []*partitions.Partition // planned, and in the order of the model's partitions
	others      []*partitions.Partition // all that are not in parts
	pinned      []*partitions.Partition // selected, and left as they are by their rule
	leftOut     []*partitions.Partition // selected, and left out for any other reason
	offline     []*partitions.Partition // selected and left out
	constrained []string                // the selected topics that are left out for their observers or constraints
	onCordoned  []partitions.ID         // selected, and left as they are for a cordon
}

// selectedTopics returns the topics that opts selects, or nil for all.
func selectedTopics(s partitions.Snapshot, opts Options) (map[string]bool, error) {
	if !opts.selects() && opts.ExceptTopics == nil {
		return nil, nil
	}
	selected, err := partitions.Select(s, partitions.Selector{Topics: opts.Topics, Match: opts.Match})
	switch {
	case err != nil:
		return nil, err
	case opts.Topics != nil && len(opts.Topics) == 0:
		return nil, invalid.Errorf("the list of topics is empty; name at least one")
	case len(selected.Partitions) == 0 && opts.Topics != nil:
		return nil, invalid.Errorf("the selection is empty: none of the named topics matches %q", opts.Match)
	case len(selected.Partitions) == 0 && opts.Match != nil:
		return nil, invalid.Errorf("the selection is empty: no topic matches %q", opts.Match)
	}
	chosen := map[string]bool{}
	for _, name := range selected.Topics() {
		if opts.ExceptTopics == nil || !opts.ExceptTopics.MatchString(name) {
			chosen[name] = true
		}
	}
	if len(chosen) == 0 && len(selected.Partitions) > 0 {
		return nil, invalid.Errorf("the selection is empty: every topic in it matches the exception %q", opts.ExceptTopics)
	}
	return chosen, nil
}

// selectPartitions takes the selected topics, or nil for all.
func (r *request) selectPartitions(chosen map[string]bool) selection {
	all := make([]*partitions.Partition, len(r.snapshot.Partitions))
	for i := range all {
		all[i] = &r.snapshot.Partitions[i]
	}
	slices.SortFunc(all, func(a, b *partitions.Partition) int { return a.ID().Compare(b.ID()) })
	s := selection{parts: all[:0]}
	constrained := r.snapshot.ConstrainedTopics()
	for _, p := range all {
		switch {
		case chosen != nil && !chosen[p.Topic]:
			s.others = append(s.others, p)
			continue
		case r.ruleOf(p.Topic).Pinned:
			s.others, s.pinned = append(s.others, p), append(s.pinned, p)
			continue
		case constrained[p.Topic]:
			s.constrained = appendTopic(s.constrained, p.Topic)
		case !r.live[p.Leader]:
			s.offline = append(s.offline, p)
		case r.Balance == BalanceLeaders && r.keepsItsLeader(p):
		case r.Balance != BalanceLogDirs && r.staysForCordon(p):
			s.onCordoned = append(s.onCordoned, p.ID())
		default:
			s.parts = append(s.parts, p)
			continue
		}
		s.others, s.leftOut = append(s.others, p), append(s.leftOut, p)
	}
	return s
}

// appendTopic adds a name to a sorted list, unless it is the last one already.
func appendTopic(topics []string, name string) []string {
	if len(topics) == 0 || topics[len(topics)-1] != name {
		return append(topics, name)
	}
	return topics
}

// outside returns what each target holds of the partitions that are not planned.
func (r *request) outside() []partitions.Load { return r.loadOf(r.others) }

// loadOf returns what each target holds of some partitions.
func (r *request) loadOf(parts []*partitions.Partition) []partitions.Load {
	loads := make([]partitions.Load, len(r.targets))
	for _, p := range parts {
		list := p.Target()
		for place, id := range list {
			b, target := r.index.Of(id)
			if !target {
				continue
			}
			replica := p.ReplicaLoad(place, len(list))
			loads[b].Replicas += replica.Replicas
			loads[b].PreferredLeaders += replica.PreferredLeaders
			loads[b].Bytes += replica.Bytes
			loads[b].BytesIn += replica.BytesIn
			loads[b].BytesOut += replica.BytesOut
		}
	}
	return loads
}

// outsideCounts returns one count from the partitions that are not planned.
func (r *request) outsideCounts(count func(partitions.Load) int) (outside flow.Outside) {
	pinned := r.loadOf(r.pinned)
	for _, load := range pinned {
		outside.Pinned = append(outside.Pinned, count(load))
	}
	if len(r.others) > len(r.pinned) {
		for b, load := range r.outside() {
			outside.Unselected = append(outside.Unselected, count(load)-count(pinned[b]))
		}
	}
	return outside
}
