package assigner

import (
	"fmt"
	"iter"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/model"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// lists holds a list of targets for each planned partition, end to end.
type lists struct {
	ends, targets []int32
}

// emptyLists returns lists of the right lengths for m's partitions.
func emptyLists(m *model.Model) *lists {
	ends := make([]int32, len(m.Partitions)+1)
	for i, part := range m.Partitions {
		ends[i+1] = ends[i] + int32(part.Rule.Factor)
	}
	return &lists{ends, make([]int32, ends[len(m.Partitions)])}
}

// newLists takes the brokers that a placer chose for each partition, in any order,
// and orders them after its present list. It is the last guard between a fault in
// a placer and a cluster.
func (r *request) newLists(m *model.Model, chosen func(int) []int32) (*lists, error) {
	l := emptyLists(m)
	var list []int32
	for i, p := range r.parts {
		if !m.Partitions[i].Rule.Accepts(chosen(i)) {
			return nil, fmt.Errorf("internal error: the brokers chosen for %s are not a valid placement", p.ID())
		}
		list = r.inPlace(list[:0], p.Target(), chosen(i))
		copy(l.of(i), list)
	}
	return l, nil
}

func (l *lists) of(i int) []int32 { return l.targets[l.ends[i]:l.ends[i+1]] }

// lead has one of the i'th list's targets trade places with the first.
func (l *lists) lead(i int, leader int32) {
	list := l.of(i)
	at := slices.Index(list, leader)
	list[0], list[at] = list[at], list[0]
}

// inPlace orders the chosen targets after the old list of broker ids. A new
// replica takes the place of one that leaves, from its own rack if there is one.
// The result is built in list, which is empty.
func (r *request) inPlace(list, old, chosen []int32) []int32 {
	kept := 0
	for _, id := range old {
		b, target := r.index.Of(id)
		if !target || !slices.Contains(chosen, b) {
			b = flow.None
		} else {
			kept++
		}
		list = append(list, b)
	}
	if kept < len(chosen) {
		for _, sameRack := range [...]bool{true, false} {
			for _, b := range chosen {
				for place := 0; place < len(old) && !slices.Contains(list, b); place++ {
					if list[place] == flow.None && (!sameRack || r.rackName[old[place]] == r.targets[b].Rack) {
						list[place] = b
					}
				}
				if !sameRack && !slices.Contains(list, b) {
					list = append(list, b)
				}
			}
		}
	}
	return slices.DeleteFunc(list, func(b int32) bool { return b == flow.None })
}

// changes returns the partitions whose lists differ from the present ones.
func (r *request) changes(lists *lists) []partitions.Change {
	changed := make([]int32, 0, len(r.parts))
	room := 0
	for i, p := range r.parts {
		list := lists.of(i)
		if from := p.Target(); !slices.EqualFunc(list, from, func(b, id int32) bool { return r.targets[b].ID == id }) {
			changed, room = append(changed, int32(i)), room+len(list)+len(from)
		}
	}

	changes, ids := make([]partitions.Change, len(changed)), make([]int32, 0, room)
	for n, i := range changed {
		p, start := r.parts[i], len(ids)
		for _, b := range lists.of(int(i)) {
			ids = append(ids, r.targets[b].ID)
		}
		middle := len(ids)
		ids = append(ids, p.Target()...)
		changes[n] = partitions.Change{
			Topic: p.Topic, Partition: p.Partition,
			Replicas: ids[start:middle:middle], From: slices.Clip(ids[middle:]),
		}
	}
	r.orderFollowers(changes)
	return changes
}

// listsAfter yields each of r.parts with the broker ids that it has after changes,
// which are in the same order.
func (r *request) listsAfter(changes []partitions.Change) iter.Seq2[*partitions.Partition, []int32] {
	return func(yield func(*partitions.Partition, []int32) bool) {
		rest := changes
		for _, p := range r.parts {
			list := p.Target()
			if len(rest) > 0 && rest[0].ID() == p.ID() {
				list, rest = rest[0].Replicas, rest[1:]
			}
			if !yield(p, list) {
				return
			}
		}
	}
}
