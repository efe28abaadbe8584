package run

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Part names the fields of an [Observation] that answer a [Query].
type Part int

// The parts, in the order in which they are asked for.
const (
	PartActive     Part = iota // Active and OldRecords
	PartReading                // Reading, of Scope and of the replicas that [pace.Replicas] names for Brokers
	PartCandidates             // Candidates
	PartSettings               // Settings
)

// A Query says what to read. But for a reading, it names only what the window holds
// or has room for.
type Query struct {
	Part  Part
	Scope cluster.Scope
	// The directories of Brokers are wanted, with their copies of Partitions.
	Brokers    []int32
	Partitions []partitions.ID
	// Targets are brokers of moves that may start. If one is down or cordoned, the
	// view needs the cluster's rules.
	Targets   []int32
	Cuts      []settings.Cut
	Resources []cluster.Resource
}

func (s *step) queryActive() *Query {
	if s.opts.Mode == SettingsOnly {
		return s.query(PartActive, nil)
	}
	q := s.query(PartActive, s.Moves.Active())
	q.Scope.MinISR, q.Cuts = len(s.ToCancel) > 0, s.Cuts
	return q
}

func (s *step) queryCandidates(candidates []int) *Query {
	q := s.query(PartCandidates, slices.Concat(s.inWindow, candidates))
	for _, i := range candidates {
		q.Scope.MinISR = q.Scope.MinISR || s.move(i).LowersFactor()
		q.Targets = append(q.Targets, s.move(i).To...)
	}
	return q
}

// query asks for the partitions of some moves, and the directories of those that
// copy. It also asks for each topic whose settings the step may write, to know its id.
func (s *step) query(part Part, moves []int) *Query {
	q, topics := &Query{Part: part}, settings.Topics(s.state.Overrides)
	for _, c := range s.Cuts {
		topics = append(topics, c.Topic)
	}
	for _, i := range slices.Concat(moves, s.Moves.Active()) {
		topics = append(topics, s.move(i).Topic)
	}
	for _, i := range moves {
		if m := s.move(i); m.Copies() || len(m.Dirs) > 0 {
			q.Partitions, q.Brokers = append(q.Partitions, m.ID), append(append(q.Brokers, m.From...), m.Added...)
		}
	}
	q.Scope.Topics, q.Brokers = lists.Distinct(topics), lists.Distinct(q.Brokers)
	return q
}
