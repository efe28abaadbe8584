package assigner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Done reports whether the topic on s has the partitions and the factor that p asks
// for, wherever they lie. If not, and p cannot be carried out on s, the error says
// why. s may be a partial view that has the whole topic.
func (p Placement) Done(s partitions.Snapshot) (bool, error) {
	if p.ClusterID != "" && s.ClusterID != p.ClusterID {
		return false, invalid.Errorf("topic %s was placed on cluster %s, and this is cluster %s; place it again", p.Name, p.ClusterID, s.ClusterID)
	}
	existing := partitionsOf(s, p.Name)
	if id := s.TopicIDs[p.Name]; p.Grows && (len(existing) == 0 || p.TopicID != "" && id != "" && id != p.TopicID) {
		return false, invalid.Errorf("topic %s was deleted after its new partitions were placed; look at it, and place them again", p.Name)
	}
	done, err := p.compare(s, existing)
	if done || err != nil {
		return done, err
	}
	if before := p.Partitions - len(p.Added); len(existing) != before {
		return false, differsf("topic %s has %d partitions, and had %d when it was placed; place it again", p.Name, len(existing), before)
	}
	return false, nil
}

// compare reports whether the topic is as asked, or else why it cannot be made so.
func (p Placement) compare(s partitions.Snapshot, existing []partitions.Partition) (done bool, err error) {
	switch {
	case p.Grows:
		return len(existing) == p.Partitions, p.checkGrowth(s, existing)
	case len(existing) == 0:
		return false, checkNameIsFree(s, p.Name)
	}
	var differences []string
	if len(existing) != p.Partitions {
		differences = append(differences, fmt.Sprintf("its partition count is %d, not %d", len(existing), p.Partitions))
	}
	if factors := factorsOf(existing); !slices.Equal(factors, []int{p.ReplicationFactor}) {
		differences = append(differences, fmt.Sprintf("its replication factor is %s, not %d", spellFactors(factors), p.ReplicationFactor))
	}
	if len(differences) > 0 {
		return false, differsf("topic %s exists, and %s; choose another name, or grow the topic or plan a new factor for it", p.Name, strings.Join(differences, ", and "))
	}
	return true, nil
}

// checkGrowth refuses a topic that must not get p's partitions.
func (p Placement) checkGrowth(s partitions.Snapshot, existing []partitions.Partition) error {
	last := existing[len(existing)-1]
	gap, movesUnknown := s.Lacks(partitions.PartReassignments)
	switch factors := factorsOf(existing); {
	case last.Internal || partitions.IsInternal(p.Name):
		return invalid.Errorf("topic %s is internal: Kafka finds its records by the number of partitions, so that must never change", p.Name)
	case int(last.Partition) != len(existing)-1:
		return invalid.Errorf("the snapshot has %s, and only %d partitions of that topic; use a full snapshot", last.ID(), len(existing))
	case len(existing) > p.Partitions:
		return differsf("topic %s has %d partitions, and Kafka cannot lower that to %d; give the total that it is to have, not the number to add", p.Name, len(existing), p.Partitions)
	case len(existing) == p.Partitions:
		return nil
	case s.ConstrainedTopics()[p.Name]:
		return invalid.Errorf("topic %s has observers or placement constraints, which a replica list cannot express; add partitions with the vendor's own tool", p.Name)
	case movesUnknown:
		return fmt.Errorf("cannot tell whether topic %s is being reassigned: %s", p.Name, gap.Reason)
	case slices.ContainsFunc(existing, mayBeMoving):
		return invalid.Errorf("topic %s is being reassigned; add partitions when that has ended, or cancel it", p.Name)
	case !slices.Equal(factors, []int{p.ReplicationFactor}):
		return invalid.Errorf("the partitions of topic %s have %s replicas, and new ones can have only one factor; first plan one replication factor for it", p.Name, spellFactors(factors))
	}
	return nil
}

func mayBeMoving(p partitions.Partition) bool { return p.Reassigning() || p.Factor > 0 }

// partitionsOf returns the partitions of a topic, in order.
func partitionsOf(s partitions.Snapshot, topic string) []partitions.Partition {
	var parts []partitions.Partition
	for i := range s.Partitions {
		if s.Partitions[i].Topic == topic {
			parts = append(parts, s.Partitions[i])
		}
	}
	slices.SortFunc(parts, func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	return parts
}

// factorsOf returns the replication factors that occur, sorted.
func factorsOf(parts []partitions.Partition) []int {
	factors := map[int]bool{}
	for _, p := range parts {
		factors[p.ReplicationFactor()] = true
	}
	return slices.Sorted(maps.Keys(factors))
}

func spellFactors(factors []int) string {
	if len(factors) == 1 {
		return fmt.Sprint(factors[0])
	}
	return fmt.Sprintf("%d to %d", factors[0], factors[len(factors)-1])
}

func differsf(format string, args ...any) error {
	return requestError{fmt.Sprintf(format, args...), ErrTopicDiffers}
}
