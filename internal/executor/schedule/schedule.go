package schedule

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Schedule is a run's moves. It is not changed once it is made, so steps share
// it. The zero value has no moves.
//
// Its indexes let a step find the moves that may start without looking at those
// that may not, so that a step of a large plan takes no longer than one of a small.
type Schedule struct {
	Moves []Move
	// TotalBytes is the sum of that of the moves.
	TotalBytes int64
	// BytesInto divides it by the broker that is copied to.
	BytesInto map[int32]int64

	All     Set
	Copying Set // the moves that copy data
	Small   Set // those of them that are [Move.Small]
	// These are by broker.
	Into, OutOf map[int32]Set // the moves that copy into it, and out of it
	From        map[int32]Set // those of which it has a replica beforehand
	Replicating map[int32]Set // those for which its replication is throttled
	IntoDir     map[int32]Set // those that copy to one of its directories by name

	at     map[partitions.ID]int // of a partition's last move
	topics map[string][]int
}

// New indexes the moves, and keeps them.
func New(moves []Move) *Schedule {
	s := &Schedule{
		Moves: moves, at: make(map[partitions.ID]int, len(moves)), topics: map[string][]int{}, BytesInto: map[int32]int64{},
		Into: map[int32]Set{}, OutOf: map[int32]Set{}, From: map[int32]Set{}, Replicating: map[int32]Set{}, IntoDir: map[int32]Set{},
	}
	for i := range moves {
		m := &moves[i]
		m.Derive()
		s.at[m.ID], s.topics[m.Topic] = i, append(s.topics[m.Topic], i)
		s.TotalBytes += m.TotalBytes()
		for _, b := range m.Into {
			s.BytesInto[b] += m.Bytes
		}
		s.All.Add(i)
		if m.Copies() {
			s.Copying.Add(i)
		}
		if m.Small() {
			s.Small.Add(i)
		}
		if len(m.Added) > 0 {
			index(s.Replicating, slices.Concat(m.From, m.Added), i)
		}
		index(s.Into, m.Into, i)
		index(s.OutOf, m.Sources(m.Leader), i)
		index(s.From, m.From, i)
		index(s.IntoDir, lists.Filter(m.Into, func(b int32) bool { return m.Dirs[b] != "" }), i)
	}
	return s
}

func index(byBroker map[int32]Set, brokers []int32, i int) {
	for _, b := range brokers {
		set := byBroker[b]
		set.Add(i)
		byBroker[b] = set
	}
}

// Find returns a partition's last move and its position, or nil. A nil schedule has none.
func (s *Schedule) Find(id partitions.ID) (*Move, int) {
	if s == nil {
		return nil, 0
	}
	if at, has := s.at[id]; has {
		return &s.Moves[at], at
	}
	return nil, 0
}

// OfTopic returns the moves of one topic.
func (s *Schedule) OfTopic(topic string) Set { return SetOf(s.topics[topic]...) }

// Topics returns those of the moves, sorted.
func (s *Schedule) Topics() []string { return slices.Sorted(maps.Keys(s.topics)) }

// Plan returns the schedule as a plan that shares no memory with it.
func (s *Schedule) Plan() partitions.Plan {
	var plan partitions.Plan
	for _, id := range slices.SortedFunc(maps.Keys(s.at), partitions.ID.Compare) {
		c := s.Moves[s.at[id]].Change()
		c.Replicas, c.From = slices.Clone(c.Replicas), slices.Clone(c.From)
		plan.Partitions = append(plan.Partitions, c)
	}
	return plan
}

// Digest names a plan by what it asks for, in whatever order and form. Journals
// hold digests, so the result must never change.
func Digest(plan partitions.Plan) string {
	changes := plan.Partitions
	byID := func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) }
	if !slices.IsSortedFunc(changes, byID) {
		changes = slices.SortedFunc(slices.Values(changes), byID)
	}
	h := sha256.New()
	var line []byte
	for _, c := range changes {
		line = strconv.AppendInt(append(append(line[:0], c.Topic...), 0), int64(c.Partition), 10)
		dirs := DirMap(c)
		for _, b := range c.Replicas {
			line = append(strconv.AppendInt(append(line, 0), int64(b), 10), dirs[b]...)
		}
		h.Write(append(line, '\n'))
	}
	return hex.EncodeToString(h.Sum(nil)[:10])
}
