package assigner

import (
	"cmp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// orderFollowers orders the followers in the new lists of changes by rank, and chooses
// their second replicas so that each leader's partitions fail over to many brokers:
// Kafka elects the first replica in the list that is live and in sync.
//
// The other partitions count as they are. changes is in the order of r.parts, and
// has the leaders first; no set of brokers changes.
func (r *request) orderFollowers(changes []partitions.Change) {
	// By leader: for each of its changes that has a choice, the followers that may take over.
	choices := make([]lists, len(r.targets))
	hasChoice := func(c *partitions.Change) (leader int32, ok bool) {
		leader, target := r.index.Of(c.Replicas[0])
		return leader, target && len(c.Replicas) > 2
	}
	for leader := range choices {
		choices[leader].ends = []int32{0}
	}
	for i := range changes {
		c := &changes[i]
		r.sortByRank(c.Topic, c.Replicas[1:])
		if leader, ok := hasChoice(c); ok {
			l := &choices[leader]
			l.targets = r.appendSuccessors(l.targets, c)
			l.ends = append(l.ends, int32(len(l.targets)))
		}
	}

	load := make([]int, len(r.targets))
	for leader, successors := range r.successorsByLeader(changes) {
		clear(load)
		for _, b := range successors {
			load[b]++
		}
		spreadFirsts(&choices[leader], load)
	}

	// This meets the changes in the order in which their choices were listed.
	next := make([]int, len(r.targets)) // by leader, in its choices
	for i := range changes {
		if leader, ok := hasChoice(&changes[i]); ok {
			if chosen := choices[leader].of(next[leader]); len(chosen) > 1 {
				r.setSuccessor(changes[i].Replicas, chosen[0])
			}
			next[leader]++
		}
	}
}

// successorsByLeader returns, for each target, the successor in each list that it heads after changes.
func (r *request) successorsByLeader(changes []partitions.Change) [][]int32 {
	successors := make([][]int32, len(r.targets))
	note := func(list []int32) {
		leader, target := r.index.Of(list[0])
		if _, b := r.successor(list); target && b != flow.None {
			successors[leader] = append(successors[leader], b)
		}
	}
	for _, list := range r.listsAfter(changes) {
		note(list)
	}
	for _, p := range r.others {
		note(p.Target())
	}
	return successors
}

// successor returns the place and number of the first follower that is a target,
// or flow.None. In a new list, the others are down.
func (r *request) successor(list []int32) (place int, b int32) {
	for place := 1; place < len(list); place++ {
		if b, target := r.index.Of(list[place]); target {
			return place, b
		}
	}
	return 0, flow.None
}

// appendSuccessors appends the followers that may take over, the present successor first.
// They are the targets of its rank, unless that is the rank of demoted brokers.
func (r *request) appendSuccessors(targets []int32, c *partitions.Change) []int32 {
	_, present := r.successor(c.Replicas)
	ranks := r.ruleOf(c.Topic).ranks
	for _, id := range c.Replicas[1:] {
		if b, target := r.index.Of(id); target && ranks[b] == ranks[present] && ranks[b] != rankDemoted {
			targets = append(targets, b)
		}
	}
	return targets
}

// setSuccessor has the follower on target b trade places with the present successor.
func (r *request) setSuccessor(list []int32, b int32) {
	now, _ := r.successor(list)
	at := slices.Index(list, r.targets[b].ID)
	list[now], list[at] = list[at], list[now]
}

// spreadFirsts brings other brokers to the front of lists for as long as that makes
// load more even. load counts the first of each list, and is kept true.
func spreadFirsts(l *lists, load []int) {
	for changed := true; changed; {
		changed = false
		for i := range len(l.ends) - 1 {
			list := l.of(i)
			for at := 1; at < len(list); at++ {
				if load[list[at]]+1 < load[list[0]] {
					load[list[0]]--
					load[list[at]]++
					list[0], list[at] = list[at], list[0]
					changed = true
				}
			}
		}
	}
}

// sortByRank reorders ids so that the brokers that should lead are also the first to take over.
func (r *request) sortByRank(topic string, ids []int32) {
	if rule := r.ruleOf(topic); len(r.Demoted)+len(rule.LeaderRacks) > 0 {
		slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(r.rank(rule.Rule, a), r.rank(rule.Rule, b)) })
	}
}
