package cluster

import (
	"encoding/json"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Scope says what a read must return. Partitions that are being reassigned are
// in every scope, whatever their topic.
type Scope struct {
	AllTopics bool
	Topics    []string
	MinISR    bool // wanted too, where it can be read
	// SkipReassignments lets the read leave running reassignments out, so that it
	// needs no controller.
	SkipReassignments bool
	// Sizes wants the sizes of partitions and the log directories too, where they can be read.
	Sizes bool
}

// A Resource is a topic, or if Topic is empty, a broker.
type Resource struct {
	Topic  string `json:"topic,omitempty"`
	Broker int32  `json:"broker"`
}

// AllBrokers as a [Resource]'s Broker is the default that brokers inherit.
const AllBrokers int32 = -1

// String returns "topic orders", "broker 3" or "cluster default".
func (r Resource) String() string {
	switch {
	case r.Topic != "":
		return "topic " + r.Topic
	case r.Broker == AllBrokers:
		return "cluster default"
	}
	return "broker " + strconv.Itoa(int(r.Broker))
}

// MarshalJSON gives a topic no broker.
func (r Resource) MarshalJSON() ([]byte, error) {
	if r.Topic != "" {
		return json.Marshal(map[string]string{"topic": r.Topic})
	}
	return []byte(`{"broker":` + strconv.Itoa(int(r.Broker)) + "}"), nil
}

// HiddenValue stands for a value that is set, and that the broker does not show.
const HiddenValue = "(hidden)"

// Settings are those of one [Resource], by Kafka's names.
type Settings struct {
	Own       map[string]string // set on the resource itself
	Inherited map[string]string // in force where Own has none
	Missing   bool              // there is no such topic
	Err       error
}

// A Setting is one value that is set on a [Resource].
type Setting struct {
	Resource Resource `json:"resource"`
	Key      string   `json:"key"`
	Value    string   `json:"value"`
}

// An Edit changes one setting.
type Edit struct {
	Setting
	Op Op
}

// An Op is what an [Edit] does with its value.
type Op string

// The operations. OpAppend and OpSubtract work on lists, separated by commas.
const (
	OpSet      Op = "set"
	OpDelete   Op = "delete"
	OpAppend   Op = "append"
	OpSubtract Op = "subtract"
)

// A LogDir is one of a broker's log directories.
type LogDir struct {
	Path                    string
	Offline                 bool
	Cordoned                bool                    // it takes no new replica
	TotalBytes, UsableBytes int64                   // of its volume; TotalBytes is 0 or less if unknown
	Replicas                map[partitions.ID]int64 // sizes in bytes
	Arriving                map[partitions.ID]int64 // the same, of copies from another directory
}

// Offsets are three places in a partition's log. A shorter retention would delete
// the records from Start up to FirstKept.
type Offsets struct {
	Start, FirstKept, End int64
}

// MoveRules are how a release of Kafka treats the replicas that a move keeps.
// Every release waits for those that it adds, and for at least one of its target
// list. The zero value asks no more, and stands for a cluster that does not tell.
type MoveRules struct {
	WaitsForKept        bool // a move ends only once the replicas that it keeps are in sync
	WaitsIfFactorLowers bool // the same, but only for a move that lowers the factor
	RefusesCordoned     bool // any list that names a cordoned broker, though it has the replica
}

// EndOffsets are the ends of replicas' logs, by broker. A broker that was asked and
// did not answer has a nil map.
type EndOffsets map[int32]map[partitions.ID]int64
