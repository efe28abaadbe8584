package simcluster

import (
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// DiskBytes is the size of each log directory of a cluster from [New].
const DiskBytes = 1 << 30

// A Cluster is a [reassign.Cluster] that cancels, configures and moves between
// directories, and a [reassign.Journal]. Tests read and write its fields between
// calls. It is not safe for concurrent use.
type Cluster struct {
	ID       string
	Brokers  []partitions.Broker // those that are down too
	Down     map[int32]bool
	Parts    []Partition // sorted
	TopicIDs map[string]string
	Configs  map[reassign.Setting]string // keyed with an empty Value
	Docs     map[string]Doc              // the journal

	Dirs     map[int32][]Dir    // by broker
	Cordoned map[int32][]string // directories, by broker
	Used     map[int32]int64    // bytes in each of a broker's directories, beside the replicas
	// ExactSpace takes every replica off a directory's usable bytes. Without it, a
	// request for some partitions does so only on a broker with Used bytes, so that
	// its cost does not grow with the cluster.
	ExactSpace bool

	Speed   int64 // bytes that a copy gains in a tick
	Inflow  int64 // bytes that a partition gains in a tick
	OldData bool  // there are records that a retention of one minute deletes

	// If set, these are what the next read of metadata or settings shows instead.
	LagParts   []Partition
	LagConfigs map[reassign.Setting]string

	Limits      reassign.Options // the window to hold the executor to
	Unthrottled bool             // copying without a throttle is no fault
	Faults      []string

	// Fail may be nil. A call for whose name it returns an error has no effect.
	Fail func(request string) error
	// Each call has a point before its effect and one after. Points counts them, and
	// if DieAt is positive, every call from that point on returns [ErrKilled].
	Points, DieAt int

	Requests, Writes int // to the cluster, and to the journal
	Changes          int // writes and requests that change something
	Submitted        int // reassignments that have begun
	Largest          int // write, in bytes
}

// A Partition is Kafka's metadata and what the brokers hold. Its lists are replaced
// and never changed in place, so snapshots and clones may share them.
type Partition struct {
	partitions.Partition
	Size    int64
	Foreign bool // someone else is moving it, so [Cluster.Audit] passes over it
	Copies  []Copy
}

// A Copy is one broker's log of a partition. On a broker that has no replica, its
// Dir is where a later one will go.
type Copy struct {
	Broker   int32
	Dir      string
	Size     int64
	Future   string // the directory that it is moving to, if any
	Arriving int64  // the bytes that have reached Future
}

// Copy returns the broker's copy, and adds an empty one if it has none. The pointer
// is good until another is added.
func (p *Partition) Copy(broker int32) *Copy {
	for i := range p.Copies {
		if p.Copies[i].Broker == broker {
			return &p.Copies[i]
		}
	}
	p.Copies = append(p.Copies, Copy{Broker: broker})
	return &p.Copies[len(p.Copies)-1]
}

// New returns a cluster with no topics, whose brokers are numbered from 0 and have
// the directories /a and /b.
func New(brokers int32) *Cluster {
	s := &Cluster{
		ID: "sim", Down: map[int32]bool{}, Configs: map[reassign.Setting]string{}, Docs: map[string]Doc{},
		Dirs: map[int32][]Dir{}, Used: map[int32]int64{},
		Speed: 1000, Limits: reassign.Options{MaxMovesIn: 5, MaxMovesOut: 5, MaxMoves: 50},
	}
	for b := range brokers {
		s.Brokers = append(s.Brokers, partitions.Broker{ID: b})
		s.Dirs[b] = []Dir{{Path: "/a", TotalBytes: DiskBytes}, {Path: "/b", TotalBytes: DiskBytes}}
	}
	return s
}

// Add adds the next partition of a topic, in sync and in each broker's first directory.
// Topics must come in order.
func (s *Cluster) Add(topic string, size int64, replicas ...int32) partitions.ID {
	p := Partition{Size: size}
	p.Topic, p.Replicas, p.ISR, p.Leader, p.MinISR = topic, replicas, replicas, replicas[0], 1
	if n := len(s.Parts); n > 0 && s.Parts[n-1].Topic == topic {
		p.Partition.Partition = s.Parts[n-1].Partition.Partition + 1
	}
	for _, b := range replicas {
		p.Copies = append(p.Copies, Copy{Broker: b, Dir: s.Dirs[b][0].Path, Size: size})
	}
	s.Parts = append(s.Parts, p)
	return p.ID()
}

// Clone returns a cluster that requests and ticks change independently of s.
func (s *Cluster) Clone() *Cluster {
	c := *s
	c.Parts, c.Down, c.Configs, c.Docs = slices.Clone(s.Parts), maps.Clone(s.Down), maps.Clone(s.Configs), maps.Clone(s.Docs)
	c.Faults = slices.Clone(s.Faults)
	for i := range c.Parts {
		c.Parts[i].Copies = slices.Clone(c.Parts[i].Copies)
	}
	return &c
}

// Find returns nil if there is no such partition.
func (s *Cluster) Find(id partitions.ID) *Partition {
	at, found := s.search(id)
	if !found {
		return nil
	}
	return &s.Parts[at]
}

func (s *Cluster) search(id partitions.ID) (at int, found bool) {
	return slices.BinarySearchFunc(s.Parts, id, func(p Partition, id partitions.ID) int { return p.ID().Compare(id) })
}

func (s *Cluster) hasTopic(topic string) bool {
	at, _ := s.search(partitions.ID{Topic: topic})
	return at < len(s.Parts) && s.Parts[at].Topic == topic
}

// HasBroker reports whether the broker belongs to the cluster, up or down.
func (s *Cluster) HasBroker(id int32) bool {
	return slices.ContainsFunc(s.Brokers, func(b partitions.Broker) bool { return b.ID == id })
}

func without(list, drop []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(list), func(b int32) bool { return slices.Contains(drop, b) })
}
