package partitions

import "slices"

// A Snapshot is a cluster at one moment. What it does not hold is unknown, not zero.
type Snapshot struct {
	ClusterID string `json:"cluster_id,omitempty"`
	// Brokers lists the live brokers. One that holds replicas and is not here is down.
	Brokers []Broker `json:"brokers"`
	// Fenced lists the brokers that are down and still registered, whether or not
	// they hold replicas. It is nil if they are unknown, as they are before Kafka
	// 4.0, and empty if there are none.
	Fenced     []Broker    `json:"fenced_brokers,omitzero"`
	Partitions []Partition `json:"partitions"`
	// TopicIDs has Kafka's id of each topic, by name, where the source tells it. A
	// topic that is deleted and created again gets another.
	TopicIDs map[string]string `json:"topic_ids,omitempty"`
	// Deleting names the topics that are being deleted. Their partitions are not listed.
	Deleting []string `json:"deleting_topics,omitempty"`
	// MayHideTopics is set when the source leaves out, without a word, the topics
	// that its user may not describe. Only LogDirs can then tell what a broker holds.
	MayHideTopics bool `json:"may_hide_topics,omitempty"`
	// LogDirs lists the log directories that were read, by broker and path.
	LogDirs []LogDir `json:"log_dirs,omitempty"`
	// Quorum lists the KRaft controllers. It is empty if they are unknown.
	Quorum []Voter `json:"quorum,omitempty"`
	// Gaps says what the snapshot lacks, and why.
	Gaps []Gap `json:"gaps,omitempty"`
}

// A Broker is a broker as it registered with the cluster.
type Broker struct {
	ID   int32  `json:"id"`
	Host string `json:"host"`
	Port int32  `json:"port"`
	Rack string `json:"rack,omitempty"`
}

// A LogDir is one of a broker's log directories.
type LogDir struct {
	Broker  int32  `json:"broker"`
	Path    string `json:"path"`
	Offline bool   `json:"offline,omitempty"` // it has failed; what it holds is unknown
	// Cordoned marks a directory that keeps its replicas and takes no new one.
	Cordoned bool `json:"cordoned,omitempty"`
	// TotalBytes and UsableBytes describe its volume, which other directories
	// may share. Both are unknown if TotalBytes is 0.
	TotalBytes  int64 `json:"total_bytes,omitempty"`
	UsableBytes int64 `json:"usable_bytes,omitempty"`
	// Replicas has the numbers of the partitions that it holds, by topic. It is nil
	// if they are unknown, and for a broker's only directory, which holds them all.
	// [Snapshot.Logs] gives the contents of either kind.
	Replicas map[string][]int32 `json:"replicas,omitzero"`
	// Arriving holds the copies that are being made from another directory of the
	// broker, each with its size so far. The other one has the replica until then.
	Arriving []Log `json:"arriving,omitempty"`
	// Unlisted holds the replicas here that the snapshot's partitions do not
	// list: those of hidden topics, and those that are about to be deleted.
	Unlisted []Log `json:"unlisted,omitempty"`
}

// A Log is a replica on a broker's disk.
type Log struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	SizeBytes int64  `json:"size_bytes"`
	// Future marks the copy that a move between two directories is making.
	Future bool `json:"future,omitempty"`
}

// ID returns the name of the partition.
func (l Log) ID() ID { return ID{l.Topic, l.Partition} }

// A Voter is a KRaft controller. One that is also a broker has that broker's id.
type Voter struct {
	ID       int32 `json:"id"`
	CaughtUp bool  `json:"caught_up"` // it leads the quorum, or keeps up with the leader
}

// A BrokerSet is a set of broker ids.
type BrokerSet map[int32]bool

// A Part is something that a snapshot can lack.
type Part string

// The parts of a snapshot.
const (
	// PartPartitions is lacking from a partial view, which lists only some of
	// the cluster's partitions.
	PartPartitions Part = "partitions"
	// PartBrokers is lacking when the brokers were inferred from replica lists,
	// so that empty ones are missing.
	PartBrokers Part = "brokers"
	// PartRacks is lacking when brokers may have racks that the source does not tell.
	PartRacks Part = "racks"
	// PartReassignments is lacking when Adding and Removing are not known.
	PartReassignments Part = "reassignments"
	// PartMinISR is lacking when MinISR is not known for some partitions.
	PartMinISR Part = "min_isr"
	// PartSizes is lacking when some brokers' log directories were not read.
	PartSizes Part = "sizes"
	// PartQuorum is lacking when the KRaft controllers were asked and did not answer.
	PartQuorum Part = "quorum"
	// PartController is lacking when no controller answered. Nobody then notices
	// that a broker has died, so live brokers, leaders and ISRs may be stale.
	PartController Part = "controller"
	// PartISR is lacking when the server lists every replica as in sync, however
	// far behind it is. A replica on a broker that is down still counts as missing.
	PartISR Part = "isr"
	// PartWriteRates and PartReadRates are lacking when rates were measured or
	// given, and some partitions got none. A snapshot for which nobody asked for
	// rates has neither the rates nor these gaps.
	PartWriteRates Part = "write_rates"
	PartReadRates  Part = "read_rates"
)

// A Gap is a part that could not be read, or was not asked for.
type Gap struct {
	Part    Part    `json:"part"`
	Reason  string  `json:"reason"`
	Brokers []int32 `json:"brokers,omitempty"` // set if only these brokers are concerned
	// Skipped reports that the part was not asked for, so that nothing failed.
	Skipped bool `json:"skipped,omitempty"`
}

// Live returns the ids of the live brokers.
func (s Snapshot) Live() BrokerSet {
	live := make(BrokerSet, len(s.Brokers))
	for _, b := range s.Brokers {
		live[b.ID] = true
	}
	return live
}

// MayBeUp returns the brokers that count as down only for want of a sign of life.
// Describe output gives none for a broker whose partitions all have neither a
// leader nor a last ISR, as in a topic that was never led. The result is empty for
// a source that lists its brokers.
func (s Snapshot) MayBeUp() BrokerSet {
	mayBeUp := BrokerSet{}
	if _, inferred := s.Lacks(PartBrokers); !inferred {
		return mayBeUp
	}
	live, down := s.Live(), BrokerSet{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		neverLed := p.Leader == NoLeader && len(p.ISR)+len(p.Eligible) == 0
		for _, id := range p.Replicas {
			switch {
			case live[id] || down[id]:
			case neverLed:
				mayBeUp[id] = true
			default:
				down[id] = true
				delete(mayBeUp, id)
			}
		}
	}
	return mayBeUp
}

// Cordoned returns the brokers that take no new replica, since each of their
// working log directories is cordoned. It is empty if directories were not read.
func (s Snapshot) Cordoned() BrokerSet {
	cordoned := BrokerSet{}
	for _, dir := range s.LogDirs {
		if dir.Cordoned {
			cordoned[dir.Broker] = true
		}
	}
	for _, dir := range s.LogDirs {
		if !dir.Cordoned && !dir.Offline {
			delete(cordoned, dir.Broker)
		}
	}
	return cordoned
}

// Lacks returns the first gap in the given part, if there is one.
func (s Snapshot) Lacks(part Part) (Gap, bool) {
	i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Part == part })
	if i < 0 {
		return Gap{}, false
	}
	return s.Gaps[i], true
}

// Topics returns the names of the topics, sorted.
func (s Snapshot) Topics() []string {
	var names []string
	for i := range s.Partitions {
		if t := s.Partitions[i].Topic; len(names) == 0 || names[len(names)-1] != t {
			names = append(names, t)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// An index finds a snapshot's partitions by name. It is not safe for concurrent use.
type index struct {
	partitions []Partition
	order      []int32 // positions in partitions, sorted by ID
	next       int     // in order, after the partition that was found last
}

func newIndex(ps []Partition) *index {
	order := make([]int32, len(ps))
	for i := range order {
		order[i] = int32(i)
	}
	byID := func(a, b int32) int {
		return ID{ps[a].Topic, ps[a].Partition}.Compare(ID{ps[b].Topic, ps[b].Partition})
	}
	if !slices.IsSortedFunc(order, byID) {
		slices.SortFunc(order, byID)
	}
	return &index{partitions: ps, order: order}
}

// find returns the position of the partition, or -1. Callers mostly ask in sorted
// order, so it first tries the few that follow the one that it found last. Of a
// partition that is listed twice, it may find either.
func (x *index) find(id ID) int {
	const near = 8
	for i := x.next; i < min(x.next+near, len(x.order)); i++ {
		if p := &x.partitions[x.order[i]]; p.Partition == id.Partition && p.Topic == id.Topic {
			x.next = i + 1
			return int(x.order[i])
		}
	}
	i, found := slices.BinarySearchFunc(x.order, id, func(at int32, id ID) int {
		return ID{x.partitions[at].Topic, x.partitions[at].Partition}.Compare(id)
	})
	if !found {
		return -1
	}
	x.next = i + 1
	return int(x.order[i])
}
