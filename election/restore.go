package election

import (
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Restore plans to undo the demotion of brokers: to put back the lists on record
// in earlier, and to elect their preferred leaders. Brokers that stay demoted
// stay last, so several can be restored in any order.
//
// It is Waiting until the brokers are live and in sync. A partition whose list
// someone has changed since is Left, and forgotten. One that is being reassigned
// is Left and stays on record, so that a later Restore can finish it. One that s
// does not list is PassedOver. The brokers are demoted in the Record until the
// reordering is Done.
//
// Errors are as for [Demote]. To restore a broker that is neither demoted nor in
// a list on record does nothing.
func Restore(s partitions.Snapshot, brokers []int32, earlier Demotion) (Reordering, error) {
	r, err := newReorderer(s, brokers, earlier)
	if err != nil {
		return Reordering{}, err
	}
	brokers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(brokers))), func(id int32) bool {
		return !slices.Contains(earlier.Brokers, id) &&
			!slices.ContainsFunc(earlier.Orders, func(c partitions.Change) bool { return slices.Contains(c.From, id) })
	})
	r.await(brokers)
	if len(r.result.Waiting) > 0 {
		return r.finish(earlier.Brokers), nil
	}

	demoted := lists.Minus(earlier.Brokers, brokers)
	var forget []partitions.ID
	for _, c := range earlier.Orders {
		if r.byID[c.ID()] == nil && overlap(c.From, brokers) {
			reason := "it was deleted, or is hidden from this user; before the demotion its replicas were " + spell.IDs(c.From)
			r.result.PassedOver = append(r.result.PassedOver, Skip{c.ID(), reason})
			forget = append(forget, c.ID())
		}
	}
	for _, p := range r.sorted {
		if r.restore(p, brokers, demoted) {
			forget = append(forget, p.ID())
		}
	}
	if !r.result.Done() {
		return r.finish(earlier.Brokers), nil
	}
	for _, id := range forget {
		delete(r.orders, id)
	}
	return r.finish(demoted), nil
}

// await notes what keeps the brokers from leading. One that is gone for good, and
// holds nothing, is not waited for.
func (r *reorderer) await(brokers []int32) {
	for _, id := range brokers {
		for _, p := range r.sorted {
			if !slices.Contains(p.Replicas, id) {
				continue
			}
			if !r.live[id] {
				r.result.Waiting = append(r.result.Waiting, Skip{Reason: fmt.Sprintf("broker %d is down", id)})
				break
			}
			// Nothing can catch up with an offline partition.
			if r.live[p.Leader] && !p.InSync(id, r.live) && !slices.Contains(p.Adding, id) && !slices.Contains(p.Removing, id) && !slices.Contains(p.Observers, id) {
				r.result.Waiting = append(r.result.Waiting, Skip{p.ID(), fmt.Sprintf("broker %d is not in sync", id)})
			}
		}
	}
}

// restore plans for one partition, and reports whether its record can go once
// the restore is done. demoted are the brokers that stay so.
func (r *reorderer) restore(p partitions.Partition, brokers, demoted []int32) (forget bool) {
	c, onRecord := r.orders[p.ID()]
	_, unchanged := r.order(p)
	list := p.Replicas
	switch {
	case !onRecord || !overlap(c.From, brokers):
		// Its list stands, but a restart may have cost the broker its leadership.
		if !slices.Contains(brokers, list[0]) {
			return false
		}
	case p.Reassigning():
		r.leave(p.ID(), "it is being reassigned; restore again when that has ended")
		return false
	case !unchanged:
		r.leave(p.ID(), "its replicas have changed to %s; before the demotion they were %s", spell.IDs(p.Replicas), spell.IDs(c.From))
		return true
	case !overlap(c.From, demoted):
		list, forget = c.From, true
	default:
		// Until the original preferred leader is restored too, the present one stays.
		first := partitions.NoLeader
		if slices.Contains(demoted, c.From[0]) {
			first = c.Replicas[0]
		}
		list = arrange(c.From, first, demoted)
		r.remember(p, list)
	}
	r.reorder(p, list)
	if r.live[p.Leader] && list[0] != p.Leader && p.InSync(list[0], r.live) && !slices.Contains(demoted, list[0]) && !slices.Contains(p.Observers, list[0]) {
		r.result.Elect = append(r.result.Elect, p.ID())
	}
	return forget
}
