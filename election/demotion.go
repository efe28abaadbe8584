package election

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Demotion is what must be remembered from [Demote] to [Restore]. The zero
// value has no broker demoted.
type Demotion struct {
	Brokers []int32 `json:"brokers,omitempty"` // sorted
	// Orders is sorted by partition. From is a list as it was before any
	// demotion, and Replicas as the demotions have it.
	Orders []partitions.Change `json:"orders,omitempty"`
}

// A Reordering is the work that is left of a demotion or a restore. Store its
// Record, carry out its Plan, elect, and ask again with a fresh snapshot and that
// record, until it is Done. Nothing in it copies a byte.
type Reordering struct {
	// Plan holds the lists to reorder.
	Plan partitions.Plan `json:"plan"`
	// Elect lists the partitions whose leader is to change, once their lists are
	// as Plan has them.
	Elect []partitions.ID `json:"elect"`
	// Waiting says what a restore waits for. Until it is empty, so are Plan and Elect.
	Waiting []Skip `json:"waiting,omitempty"`
	// Left lists the partitions for which the work cannot be done.
	Left []Skip `json:"left,omitempty"`
	// PassedOver lists those that are left as they are through no fault: by
	// DemoteOptions.ExceptTopics, for their topic's placement constraints, or by a
	// restore that has nothing to put back.
	PassedOver []Skip `json:"passed_over,omitempty"`
	// Record replaces the earlier Demotion.
	Record Demotion `json:"-"`
}

// Done reports whether nothing is left to do or to wait for.
func (r Reordering) Done() bool { return len(r.Plan.Partitions)+len(r.Elect)+len(r.Waiting) == 0 }

// A Skip is a partition that is left as it is, and why.
type Skip struct {
	ID     partitions.ID `json:"id,omitzero"` // zero if the reason is a whole broker
	Reason string        `json:"reason"`
}

// String gives the partition, if there is one, and the reason.
func (s Skip) String() string {
	if s.ID.Topic == "" {
		return s.Reason
	}
	return s.ID.String() + ": " + s.Reason
}

// A reorderer is what Demote and Restore share.
type reorderer struct {
	view
	sorted []partitions.Partition
	orders map[partitions.ID]partitions.Change
	result Reordering
}

// newReorderer checks that s shows enough, and that it knows the brokers.
func newReorderer(s partitions.Snapshot, brokers []int32, earlier Demotion) (*reorderer, error) {
	if len(brokers) == 0 {
		return nil, invalid.Errorf("no broker is named")
	}
	if gap, lacks := s.Lacks(partitions.PartPartitions); lacks {
		return nil, errors.New("this is a partial view of the cluster: " + gap.Reason)
	}
	// To reorder a list in mid-move would replace that move.
	if gap, lacks := s.Lacks(partitions.PartReassignments); lacks {
		return nil, errors.New("running reassignments are unknown: " + gap.Reason)
	}
	if fresh := lists.Minus(brokers, earlier.Brokers); len(fresh) > 0 {
		if _, err := partitions.Select(s, partitions.Selector{Brokers: fresh}); err != nil {
			return nil, err
		}
	}
	r := &reorderer{view: newView(s), orders: make(map[partitions.ID]partitions.Change, len(earlier.Orders))}
	r.sorted = slices.SortedFunc(slices.Values(s.Partitions), func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	for _, c := range earlier.Orders {
		r.orders[c.ID()] = c
	}
	r.result.Plan = partitions.Plan{ClusterID: s.ClusterID, Partitions: []partitions.Change{}}
	r.result.Elect = []partitions.ID{}
	return r, nil
}

// order returns what is remembered of p, unless someone has changed its list since.
func (r *reorderer) order(p partitions.Partition) (partitions.Change, bool) {
	c, found := r.orders[p.ID()]
	return c, found && (slices.Equal(p.Replicas, c.Replicas) || slices.Equal(p.Replicas, c.From))
}

// remember records that p's list is to be list, and keeps its original.
func (r *reorderer) remember(p partitions.Partition, list []int32) {
	original := p.Replicas
	if c, found := r.order(p); found {
		original = c.From
	}
	r.orders[p.ID()] = partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: list, From: original}
}

func (r *reorderer) reorder(p partitions.Partition, list []int32) {
	if !slices.Equal(list, p.Replicas) {
		r.result.Plan.Partitions = append(r.result.Plan.Partitions, partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: list, From: p.Replicas})
	}
}

func (r *reorderer) leave(id partitions.ID, format string, args ...any) {
	r.result.Left = append(r.result.Left, Skip{id, fmt.Sprintf(format, args...)})
}

// finish returns the result, with the given brokers on record as demoted.
func (r *reorderer) finish(demoted []int32) Reordering {
	r.result.Record = Demotion{Brokers: slices.Compact(slices.Sorted(slices.Values(demoted)))}
	for _, c := range r.orders {
		r.result.Record.Orders = append(r.result.Record.Orders, c)
	}
	slices.SortFunc(r.result.Record.Orders, func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) })
	slices.SortFunc(r.result.Plan.Partitions, func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) })
	slices.SortFunc(r.result.Elect, partitions.ID.Compare)
	slices.SortFunc(r.result.Left, func(a, b Skip) int { return a.ID.Compare(b.ID) })
	return r.result
}

// arrange returns list with the demoted brokers last and, if it is one of the
// others, first in front. The rest keep their order.
func arrange(list []int32, first int32, demoted []int32) []int32 {
	rank := func(id int32) int {
		switch {
		case slices.Contains(demoted, id):
			return 2
		case id == first:
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(list), func(a, b int32) int { return rank(a) - rank(b) })
}

func overlap(a, b []int32) bool {
	return slices.ContainsFunc(a, func(id int32) bool { return slices.Contains(b, id) })
}
