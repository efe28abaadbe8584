package partitions

import (
	"cmp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/brokerindex"
)

// Impact is what carrying out a plan costs, and what it leaves.
type Impact struct {
	Partitions    int   `json:"partitions"`     // whose replica list, or a replica's log directory, changes
	Moves         int   `json:"moves"`          // replicas placed on a broker that did not have them
	Bytes         int64 `json:"bytes"`          // copied by the moves of either kind whose size is known
	UnsizedMoves  int   `json:"unsized_moves"`  // moves that Bytes leaves out
	LeaderChanges int   `json:"leader_changes"` // partitions whose preferred leader changes
	// Brokers has every broker that is live or holds a replica, sorted by id.
	Brokers []BrokerImpact `json:"brokers"`

	// LogDirMoves counts the replicas that go to another directory of their broker,
	// where the snapshot tells the present one. LogDirBytes is their part of Bytes,
	// which does not cross the network.
	LogDirMoves int   `json:"log_dir_moves,omitempty"`
	LogDirBytes int64 `json:"log_dir_bytes,omitempty"`
	// LogDirs has the working directories of each broker on which the plan names one.
	LogDirs []LogDirImpact `json:"log_dirs,omitempty"`
}

// BrokerImpact is what a plan does to one broker.
type BrokerImpact struct {
	ID     int32  `json:"id"`
	Rack   string `json:"rack,omitempty"`
	Down   bool   `json:"down,omitempty"`
	Before Load   `json:"before"`
	After  Load   `json:"after"`
	// MovesOff counts the moves that take the place of a replica on this broker.
	MovesOff int `json:"moves_off"`
}

// Load is what a broker holds.
type Load struct {
	Replicas         int   `json:"replicas"`
	PreferredLeaders int   `json:"preferred_leaders"` // lists that start with it
	Bytes            int64 `json:"bytes"`             // of the replicas whose size is known
	Unsized          int   `json:"unsized"`           // replicas that Bytes leaves out
	// BytesIn is what its replicas receive each second. BytesOut is what it sends
	// to consumers and followers, as their preferred leader. Unknown rates count as zero.
	BytesIn  int64 `json:"bytes_in,omitempty"`
	BytesOut int64 `json:"bytes_out,omitempty"`
}

// ReplicaLoad returns what the replica at the given place in a list of factor
// replicas adds to its broker. Place 0 is the preferred leader.
func (p *Partition) ReplicaLoad(place, factor int) Load {
	l := Load{Replicas: 1, Bytes: orZero(p.SizeBytes), BytesIn: orZero(p.WriteRate)}
	if p.SizeBytes == nil {
		l.Unsized = 1
	}
	if place == 0 {
		l.PreferredLeaders, l.BytesOut = 1, orZero(p.ReadRate)+l.BytesIn*int64(factor-1)
	}
	return l
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}

// add adds another load, or with a sign of -1 takes it off.
func (l *Load) add(other Load, sign int) {
	l.Replicas += sign * other.Replicas
	l.PreferredLeaders += sign * other.PreferredLeaders
	l.Unsized += sign * other.Unsized
	l.Bytes += int64(sign) * other.Bytes
	l.BytesIn += int64(sign) * other.BytesIn
	l.BytesOut += int64(sign) * other.BytesOut
}

// Measure returns the impact of plan on the whole of s; with an empty plan, each
// broker's load. A partition that is being reassigned counts as if it had
// arrived. Changes to partitions that s does not have are passed over.
func Measure(s Snapshot, plan Plan) Impact {
	var brokers brokerImpacts
	for _, b := range s.Brokers {
		*brokers.of(b.ID) = BrokerImpact{ID: b.ID, Rack: b.Rack}
	}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		target := p.Target()
		for place, id := range target {
			brokers.of(id).Before.add(p.ReplicaLoad(place, len(target)), 1)
		}
	}
	for i, b := range brokers.list {
		brokers.list[i].After = b.Before
	}

	var im Impact
	finder := newDirFinder(s.LogDirs)
	x, done := newIndex(s.Partitions), make([]bool, len(s.Partitions))
	for _, c := range plan.Partitions {
		if at := x.find(c.ID()); at >= 0 && !done[at] && len(c.Replicas) > 0 {
			done[at] = true
			im.change(&s.Partitions[at], c.Replicas, &brokers)
			im.changeLogDirs(&s.Partitions[at], c, finder)
		}
	}
	im.LogDirs = measureLogDirs(s, plan)
	im.Brokers = append([]BrokerImpact{}, brokers.list...) // never null in JSON
	slices.SortFunc(im.Brokers, func(a, b BrokerImpact) int { return cmp.Compare(a.ID, b.ID) })
	return im
}

// brokerImpacts collects an impact for each broker that is asked for.
type brokerImpacts struct {
	index brokerindex.Index
	list  []BrokerImpact
}

// of returns a broker's impact, which is valid until the next call. A new broker counts as down.
func (b *brokerImpacts) of(id int32) *BrokerImpact {
	at, found := b.index.Of(id)
	if !found {
		at = b.index.Add(id)
		b.list = append(b.list, BrokerImpact{ID: id, Down: true})
	}
	return &b.list[at]
}

func (im *Impact) change(p *Partition, to []int32, brokers *brokerImpacts) {
	from := p.Target()
	if slices.Equal(from, to) {
		return
	}
	im.Partitions++
	if len(from) == 0 || from[0] != to[0] {
		im.LeaderChanges++
	}
	moves := 0
	for place, id := range to {
		brokers.of(id).After.add(p.ReplicaLoad(place, len(to)), 1)
		if !slices.Contains(from, id) {
			moves++
		}
	}
	im.Moves += moves
	if p.SizeBytes == nil {
		im.UnsizedMoves += moves
	} else {
		im.Bytes += int64(moves) * *p.SizeBytes
	}
	for place, id := range from {
		b := brokers.of(id)
		b.After.add(p.ReplicaLoad(place, len(from)), -1)
		if moves > 0 && !slices.Contains(to, id) {
			b.MovesOff++
			moves--
		}
	}
}
