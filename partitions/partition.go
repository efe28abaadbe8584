package partitions

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// NoLeader is the Leader of a partition that has none. Broker 0 is a real broker.
const NoLeader int32 = -1

// An ID names a partition.
type ID struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// String returns Kafka's spelling, such as "orders-3".
func (id ID) String() string { return id.Topic + "-" + strconv.Itoa(int(id.Partition)) }

// Compare orders by topic, then by partition number.
func (id ID) Compare(other ID) int {
	if id.Topic != other.Topic {
		return strings.Compare(id.Topic, other.Topic)
	}
	return cmp.Compare(id.Partition, other.Partition)
}

// A Partition is the state of one partition. Lists hold real broker ids, also
// for brokers that are down.
type Partition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Replicas starts with the preferred leader. During a reassignment it holds
	// the target list, then the replicas that are being removed.
	Replicas []int32 `json:"replicas"`
	Leader   int32   `json:"leader"` // NoLeader if there is none
	ISR      []int32 `json:"isr"`

	Adding   []int32 `json:"adding_replicas,omitempty"`
	Removing []int32 `json:"removing_replicas,omitempty"`
	// Observers are the replicas that are not meant to be in the ISR, on
	// vendors' builds that have such.
	Observers []int32 `json:"observers,omitempty"`
	// Constrained marks a topic whose replicas the cluster places by rules of its
	// own, as with confluent.placement.constraints.
	Constrained bool `json:"constrained,omitempty"`
	// Factor is the topic's replication factor, if Replicas is longer than that
	// and the source cannot show whether a reassignment is the cause. Else it is 0.
	Factor int32 `json:"replication_factor,omitempty"`
	// Eligible are the replicas that may lead an offline partition whose ISR is
	// empty: Kafka 4's eligible leader replicas, or else the last known ones.
	Eligible []int32 `json:"eligible_leaders,omitempty"`

	MinISR int32 `json:"min_isr,omitempty"` // 0 if unknown
	// MinISRCapped says whether Kafka lowers MinISR to the number of replicas, as it
	// does from 3.7. It is nil if that is unknown, and may be nil where the partition
	// has enough replicas for it to make no difference.
	MinISRCapped *bool `json:"min_isr_capped,omitempty"`

	Internal  bool   `json:"internal,omitempty"`   // one of Kafka's own topics
	SizeBytes *int64 `json:"size_bytes,omitempty"` // of one replica; nil if unknown

	// WriteRate is what producers send to the partition, and ReadRate what all of
	// its consumers fetch, in bytes a second after compression. nil is unknown,
	// and zero is idle.
	WriteRate *int64 `json:"write_rate,omitempty"`
	ReadRate  *int64 `json:"read_rate,omitempty"`
}

// ID returns the partition's name.
func (p Partition) ID() ID { return ID{p.Topic, p.Partition} }

// Reassigning reports whether a reassignment of the partition is running.
func (p Partition) Reassigning() bool { return len(p.Adding)+len(p.Removing) > 0 }

// Target returns the replica list that the partition has once its running
// reassignment ends. With none running it is Replicas itself.
func (p Partition) Target() []int32 {
	if len(p.Removing) == 0 {
		return p.Replicas
	}
	return lists.Minus(p.Replicas, p.Removing)
}

// ReplicationFactor returns how many replicas p has, less those of a reassignment
// that is running or, going by Factor, may be.
func (p Partition) ReplicationFactor() int {
	listed := len(p.Replicas) - len(p.Removing)
	if p.Factor > 0 {
		return min(int(p.Factor), listed)
	}
	return listed
}

// Origin returns the replicas that the partition had before its running
// reassignment began. Kafka does not keep their order. With none running it is
// Replicas itself.
func (p Partition) Origin() []int32 {
	if len(p.Adding) == 0 {
		return p.Replicas
	}
	return lists.Minus(p.Replicas, p.Adding)
}

// ConstrainedTopics returns the topics that have observers or placement
// constraints. A replica list cannot express either, so planners leave them alone.
func (s Snapshot) ConstrainedTopics() map[string]bool {
	topics := map[string]bool{}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; p.Constrained || len(p.Observers) > 0 {
			topics[p.Topic] = true
		}
	}
	return topics
}

// repeated returns a broker that is in the list twice.
func repeated(list []int32) (int32, bool) {
	if len(list) > 16 { // keep the time in step with the length, whatever a file holds
		sorted := slices.Sorted(slices.Values(list))
		for i, id := range sorted[1:] {
			if id == sorted[i] {
				return id, true
			}
		}
		return 0, false
	}
	for i, id := range list {
		if slices.Contains(list[:i], id) {
			return id, true
		}
	}
	return 0, false
}
