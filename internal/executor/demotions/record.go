package demotions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Record is the journal's record of demoted brokers. It is a document of its
// own, so that it outlives runs and can be written while one is stepped.
type Record struct {
	election.Demotion
	// Replaced holds, by partition and then oldest first, the orders that newer
	// ones have replaced. The journal is written before the cluster is changed, so a
	// partition may still be, or after a rollback be again, as any of them has it.
	Replaced []partitions.Change `json:"replaced,omitempty"`
	// TopicIDs has the ids of the topics that have orders, where the cluster tells them.
	TopicIDs map[string]string `json:"topic_ids,omitempty"`
}

// ForgetRecreated drops the orders of topics whose names others have taken.
func (d *Record) ForgetRecreated(v *cluster.View) {
	recreated := func(c partitions.Change) bool { return v.Recreated(c.Topic, d.TopicIDs[c.Topic]) }
	d.Orders, d.Replaced = slices.DeleteFunc(d.Orders, recreated), slices.DeleteFunc(d.Replaced, recreated)
}

// NoteTopicIDs records which topics the orders are for.
func (d *Record) NoteTopicIDs(v *cluster.View) {
	ids := map[string]string{}
	for _, c := range d.Orders {
		if id := cmp.Or(v.Snapshot.TopicIDs[c.Topic], d.TopicIDs[c.Topic]); id != "" {
			ids[c.Topic] = id
		}
	}
	d.TopicIDs = ids
}

// Defer notes the lists that a plan asks for and that a run is about to send with
// demoted brokers last, so that a restore ends at the plan's order.
func (d *Record) Defer(wanted []partitions.Change) {
	orders := ByID(d.Orders)
	for _, c := range wanted {
		demoted := lists.Shared(c.Replicas, d.Brokers)
		old, rollback := d.replacedWith(c.ID(), c.Replicas)
		switch id := c.ID(); {
		case slices.Equal(c.Replicas, orders[id].Replicas):
		case rollback:
			orders[id] = old
		case len(demoted) > 0 || orders[id].From != nil:
			orders[id] = partitions.Change{Topic: c.Topic, Partition: c.Partition, Replicas: append(lists.Minus(c.Replicas, demoted), demoted...), From: c.Replicas}
		}
	}
	d.Replace(election.Demotion{Brokers: d.Brokers, Orders: Sorted(orders)})
}

// history returns a partition's part of Replaced.
func (d *Record) history(id partitions.ID) []partitions.Change {
	start, _ := slices.BinarySearchFunc(d.Replaced, id, func(c partitions.Change, id partitions.ID) int { return c.ID().Compare(id) })
	end := start
	for end < len(d.Replaced) && d.Replaced[end].ID() == id {
		end++
	}
	return d.Replaced[start:end]
}

// replacedWith returns the replaced order, if any, that gave a partition this list.
func (d *Record) replacedWith(id partitions.ID, list []int32) (partitions.Change, bool) {
	for _, old := range d.history(id) {
		if slices.Equal(old.Replicas, list) {
			return old, true
		}
	}
	return partitions.Change{}, false
}

// AsFound returns the record with, for each partition, the order that fits s.
func (d *Record) AsFound(s partitions.Snapshot) election.Demotion {
	if len(d.Replaced) == 0 {
		return d.Demotion
	}
	orders := ByID(d.Orders)
	for _, p := range s.Partitions {
		if old, found := d.replacedWith(p.ID(), p.Replicas); found && !slices.Equal(p.Replicas, orders[p.ID()].Replicas) {
			orders[p.ID()] = old
		}
	}
	return election.Demotion{Brokers: d.Brokers, Orders: Sorted(orders)}
}

// Replace takes a new record, whose orders are sorted, and keeps those that it replaces.
func (d *Record) Replace(record election.Demotion) {
	if len(record.Brokers) == 0 { // an order that stands as it was is then of no use
		record.Orders = slices.DeleteFunc(record.Orders, func(c partitions.Change) bool { return !holdsBack(c) })
	}
	before := ByID(d.Orders)
	var replaced []partitions.Change
	for _, c := range record.Orders {
		history := slices.Clone(d.history(c.ID()))
		if old, found := before[c.ID()]; found {
			history = append(history, old)
		}
		replaced = append(replaced, slices.DeleteFunc(history, func(old partitions.Change) bool { return slices.Equal(old.Replicas, c.Replicas) })...)
	}
	d.Demotion, d.Replaced = record, replaced
}

// holdsBack reports whether a restore would change the order's list.
func holdsBack(order partitions.Change) bool { return !slices.Equal(order.Replicas, order.From) }

// Superseded lists the partitions for which a restore of the brokers has nothing
// to put back, because a run has given them another list. found is what AsFound
// returned.
func (d *Record) Superseded(found election.Demotion, brokers []int32) []election.Skip {
	var skips []election.Skip
	for _, now := range found.Orders {
		history := d.history(now.ID())
		at := slices.IndexFunc(history, func(old partitions.Change) bool {
			return holdsBack(old) && len(lists.Shared(old.From, brokers)) > 0
		})
		if at >= 0 && !holdsBack(now) && !slices.Equal(now.From, history[at].From) {
			reason := fmt.Sprintf("a run has set its replicas to %s, so %s is not put back", spell.IDs(now.From), spell.IDs(history[at].From))
			skips = append(skips, election.Skip{ID: now.ID(), Reason: reason})
		}
	}
	return skips
}

// ByID indexes orders by their partitions.
func ByID(orders []partitions.Change) map[partitions.ID]partitions.Change {
	byID := make(map[partitions.ID]partitions.Change, len(orders))
	for _, c := range orders {
		byID[c.ID()] = c
	}
	return byID
}

// Sorted is the reverse of [ByID].
func Sorted(byID map[partitions.ID]partitions.Change) []partitions.Change {
	return slices.SortedFunc(maps.Values(byID), func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) })
}
