package election

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// DemoteOptions adjust a demotion. The zero value is ready to use.
type DemoteOptions struct {
	// ExceptTopics leaves the topics that it matches as they are. It is found
	// anywhere in the name, unless anchored.
	ExceptTopics *regexp.Regexp
}

// Demote plans to put brokers last in every replica list and to hand their
// leaderships on, so that they lead nothing and Kafka's automatic balancing gives
// them nothing back. earlier is the record of the demotions in force, if any:
// those brokers get no leaderships either, and the original lists are kept.
//
// The leaderships go to live, in-sync replicas, so that the brokers' totals end as
// even as possible, and then each topic's. No other leader changes. A partition
// with no other in-sync replica, or one that is being reassigned, is Left.
// A topic with observers or placement constraints keeps its lists: its partitions
// are Left if one of the brokers leads them or is preferred, and else PassedOver.
//
// No broker, an unknown one, and every live one are errors that match
// [partitions.ErrInvalid]. s must show all partitions and running reassignments.
func Demote(s partitions.Snapshot, brokers []int32, earlier Demotion, opts DemoteOptions) (Reordering, error) {
	r, err := newReorderer(s, brokers, earlier)
	if err != nil {
		return Reordering{}, err
	}
	demoted := slices.Compact(slices.Sorted(slices.Values(slices.Concat(brokers, earlier.Brokers))))
	takers := lists.Minus(slices.Sorted(maps.Keys(r.live)), demoted)
	if len(takers) == 0 {
		return Reordering{}, invalid.Errorf("with %s demoted, no live broker would be left to lead", spell.IDs(demoted))
	}

	choices := make([][]int32, len(r.sorted)) // who may lead each partition in the end
	var handed []int
	constrained := s.ConstrainedTopics()
	for i, p := range r.sorted {
		if slices.Contains(takers, p.Leader) {
			choices[i] = []int32{p.Leader}
		}
		if !overlap(p.Replicas, brokers) {
			continue
		}
		leads := slices.Contains(brokers, p.Leader) && r.live[p.Leader]
		heirs := slices.DeleteFunc(lists.Minus(p.Replicas, demoted), func(id int32) bool { return !p.InSync(id, r.live) })
		settled := !leads && areLast(demoted, p.Target()) && !slices.Contains(brokers, p.Target()[0])
		switch {
		case opts.ExceptTopics != nil && opts.ExceptTopics.MatchString(p.Topic):
			if !settled {
				r.result.PassedOver = append(r.result.PassedOver, Skip{p.ID(), "its topic is excepted"})
			}
		case constrained[p.Topic]:
			const reason = "its topic has observers or placement constraints"
			if leads || slices.Contains(brokers, p.Replicas[0]) {
				r.leave(p.ID(), reason)
			} else if !settled {
				r.result.PassedOver = append(r.result.PassedOver, Skip{p.ID(), reason})
			}
		case p.Reassigning():
			if !settled {
				r.leave(p.ID(), "it is being reassigned; demote again when that has ended")
			}
		case !r.live[p.Leader]:
			r.leave(p.ID(), "%s", r.offline(&p))
		case leads && len(heirs) == 0:
			r.remember(p, p.Replicas) // so that restoring another of its brokers can mend it
			r.leave(p.ID(), "%s", noHeir(p, demoted))
		case leads:
			choices[i], handed = heirs, append(handed, i)
			// A choice that was made and is half carried out stands.
			if c, found := r.order(p); found && slices.Contains(heirs, c.Replicas[0]) && areLast(demoted, c.Replicas) {
				choices[i] = c.Replicas[:1]
			}
		default:
			// If the preferred leader must change, let it be the present one, or
			// automatic balancing would change the leader later.
			first := partitions.NoLeader
			if slices.Contains(demoted, p.Replicas[0]) {
				first = p.Leader
			}
			if len(lists.Minus(p.Replicas, demoted)) == 0 && slices.Contains(brokers, p.Replicas[0]) {
				r.remember(p, p.Replicas)
				r.leave(p.ID(), "all of its replicas are on demoted brokers")
				continue
			}
			r.demote(p, arrange(p.Replicas, first, demoted))
		}
	}

	if len(handed) == 0 {
		return r.finish(demoted), nil
	}
	leaders, err := spread(r.sorted, choices, takers)
	if err != nil {
		return Reordering{}, err
	}
	for _, i := range handed {
		p := r.sorted[i]
		r.demote(p, arrange(p.Replicas, leaders[i], demoted))
		r.result.Elect = append(r.result.Elect, p.ID())
	}
	return r.finish(demoted), nil
}

func (r *reorderer) demote(p partitions.Partition, list []int32) {
	r.reorder(p, list)
	if !slices.Equal(list, p.Replicas) {
		r.remember(p, list)
	}
}

func areLast(demoted, list []int32) bool {
	return slices.Equal(list, arrange(list, partitions.NoLeader, demoted))
}

func noHeir(p partitions.Partition, demoted []int32) string {
	switch others := lists.Minus(p.Replicas, demoted); {
	case len(p.Replicas) == 1:
		return fmt.Sprintf("broker %d has its only replica", p.Leader)
	case len(others) == 0:
		return "all of its replicas are on demoted brokers"
	default:
		return "no other replica that may lead is in sync; not in sync: " + spell.IDs(others)
	}
}

// spread picks one of its choices for each partition that has any, so that the
// brokers, which are sorted, lead as evenly as possible. ps is sorted too.
func spread(ps []partitions.Partition, choices [][]int32, brokers []int32) ([]int32, error) {
	problem := flow.NewLeaders(len(brokers), len(ps))
	var topic int32
	var items []int
	for i, ids := range choices {
		if len(ids) == 0 {
			continue
		}
		if len(items) > 0 && ps[items[len(items)-1]].Topic != ps[i].Topic {
			topic++
		}
		only := make([]int32, len(ids))
		for j, id := range ids {
			at, _ := slices.BinarySearch(brokers, id)
			only[j] = int32(at)
		}
		problem.Add(topic, only, only) // no choice costs more than another
		items = append(items, i)
	}
	chosen, err := problem.Solve(context.Background(), flow.BrokersFirst, flow.Outside{})
	if err != nil {
		return nil, fmt.Errorf("spreading leaderships: %w", err)
	}
	leaders := make([]int32, len(ps))
	for item, i := range items {
		leaders[i] = brokers[chosen[item]]
	}
	return leaders, nil
}
