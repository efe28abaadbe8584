package simcluster

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Refusals of single partitions, by Kafka's names.
var (
	errUnknownPartition = errors.New("UNKNOWN_TOPIC_OR_PARTITION")
	errInvalidReplicas  = errors.New("INVALID_REPLICA_ASSIGNMENT")
)

// Read implements [reassign.Cluster].
func (s *Cluster) Read(_ context.Context, scope reassign.Scope) (snap partitions.Snapshot, err error) {
	err = s.Call("Read", func() {
		snap.ClusterID, snap.TopicIDs = s.ID, maps.Clone(s.TopicIDs)
		for _, b := range s.Brokers {
			if !s.Down[b.ID] {
				snap.Brokers = append(snap.Brokers, b)
			}
		}
		for i := range s.Parts {
			p := s.Parts[i].Partition
			if !scope.AllTopics && !p.Reassigning() && !slices.Contains(scope.Topics, p.Topic) {
				continue
			}
			if s.LagParts != nil && !p.Reassigning() { // the controller lists moves, and does not lag
				p = s.LagParts[i].Partition
				p.Adding, p.Removing = nil, nil
			}
			snap.Partitions = append(snap.Partitions, p)
		}
		if len(scope.Topics) > 0 {
			s.LagParts = nil
		}
	})
	return snap, err
}

// Submit implements [reassign.Cluster]. A new target for a running move is a fault.
func (s *Cluster) Submit(_ context.Context, changes []partitions.Change) (refused map[partitions.ID]error, err error) {
	refused = map[partitions.ID]error{}
	err = s.Call("Submit", func() {
		for _, c := range changes {
			switch p := s.Find(c.ID()); {
			case p == nil:
				refused[c.ID()] = errUnknownPartition
			case !s.validReplicas(c.Replicas):
				refused[c.ID()] = errInvalidReplicas
			case p.Reassigning() && !slices.Equal(p.Target(), c.Replicas):
				s.Faultf("%s got a new target in mid-move, and lost its origin", c.ID())
			case !p.Reassigning():
				s.Submitted++
				s.Reassign(p, c.Replicas)
			}
		}
		s.Audit()
	})
	return refused, err
}

func (s *Cluster) validReplicas(list []int32) bool {
	for i, b := range list {
		if !s.HasBroker(b) || slices.Contains(list[:i], b) {
			return false
		}
	}
	return len(list) > 0
}

// Reassign begins a move with no request. One that has nothing to copy ends at once.
func (s *Cluster) Reassign(p *Partition, to []int32) {
	p.Adding, p.Removing = without(to, p.Replicas), without(p.Replicas, to)
	slices.Sort(p.Removing)
	p.Replicas = slices.Concat(to, p.Removing)
	for _, b := range p.Adding {
		if p.Copy(b).Dir == "" {
			p.Copy(b).Dir = s.defaultDir(b)
		}
	}
	s.complete(p)
}

// complete ends a move whose new replicas are all in sync.
func (s *Cluster) complete(p *Partition) {
	if len(without(p.Adding, p.ISR)) == 0 && len(without(p.ISR, p.Removing)) > 0 {
		s.Drop(p, p.Removing)
	}
}

// Drop ends a move by deleting the brokers' replicas: those that it removes, or for a
// cancel those that it adds.
func (s *Cluster) Drop(p *Partition, brokers []int32) {
	p.Replicas, p.ISR, p.Adding, p.Removing, p.Foreign = without(p.Replicas, brokers), without(p.ISR, brokers), nil, nil, false
	for _, b := range brokers {
		*p.Copy(b) = Copy{Broker: b}
	}
	if len(p.ISR) == 0 {
		s.Faultf("%s lost its last copy", p.ID())
	} else if !slices.Contains(p.ISR, p.Leader) {
		p.Leader = p.ISR[len(p.ISR)-1]
	}
}

// Cancel implements [reassign.Canceller].
func (s *Cluster) Cancel(_ context.Context, ids []partitions.ID) (refused map[partitions.ID]error, err error) {
	refused = map[partitions.ID]error{}
	err = s.Call("Cancel", func() {
		for _, id := range ids {
			switch p := s.Find(id); {
			case p == nil:
				refused[id] = errUnknownPartition
			case p.Reassigning():
				s.Drop(p, p.Adding)
			default:
				refused[id] = reassign.ErrBusy
			}
		}
	})
	return refused, err
}

// Elect implements [reassign.Cluster]. A preferred leader that is down or out of sync
// is passed over.
func (s *Cluster) Elect(_ context.Context, ids []partitions.ID) (refused map[partitions.ID]error, err error) {
	refused = map[partitions.ID]error{}
	err = s.Call("Elect", func() {
		for _, id := range ids {
			switch p := s.Find(id); {
			case p == nil:
				refused[id] = errUnknownPartition
			case slices.Contains(p.ISR, p.Replicas[0]) && !s.Down[p.Replicas[0]]:
				p.Leader = p.Replicas[0]
			}
		}
	})
	return refused, err
}
