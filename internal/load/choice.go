package load

import (
	"math"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/model"
)

// A candidate is a broker that one partition may use, with what that would cost.
type candidate struct {
	broker, rack int32
	replica      float64 // to hold a replica
	leader       float64 // to lead it too
	chosen       bool
}

// A chooser finds the cheapest brokers and leader for one partition at a time.
type chooser struct {
	candidates []candidate
	picked     []int   // positions in candidates
	held       []int32 // by rack, and zero between calls

	// Scratch space of chooseRanked.
	offered []candidate
	tried   []int32
}

func newChooser(brokers int) chooser {
	return chooser{candidates: make([]candidate, 0, brokers), held: make([]int32, brokers)}
}

// choose writes the cheapest list that obeys the rule into list, with the leader
// first, and returns its cost. The candidates must allow such a list.
//
// The sets that obey the rule are the bases of a matroid. So the greedy choice is
// the cheapest, and the cheapest set with a given leader is one exchange from it.
func (c *chooser) choose(rule *model.Rule, list []int32) float64 {
	cands, held := c.candidates, c.held
	free := rule.Free
	total, dearest := 0.0, math.Inf(-1)
	c.picked = c.picked[:0]
	for range rule.Factor {
		best, cost := -1, math.Inf(1)
		for at := range cands {
			x := &cands[at]
			if x.replica < cost && !x.chosen && held[x.rack] < rule.Most[x.rack] && (free > 0 || held[x.rack] < rule.Least[x.rack]) {
				best, cost = at, x.replica
			}
		}
		rack := cands[best].rack
		if held[rack] >= rule.Least[rack] {
			free--
		}
		held[rack]++
		cands[best].chosen = true
		c.picked = append(c.picked, best)
		total, dearest = total+cost, max(dearest, cost)
	}

	leader, replaces, extra := 0, 0, math.Inf(1)
	for place, at := range c.picked {
		if cands[at].leader < extra {
			leader, replaces, extra = at, place, cands[at].leader
		}
	}
	for at := range cands {
		x := &cands[at]
		if x.replica+x.leader-dearest >= extra || x.chosen {
			continue
		}
		for place, other := range c.picked {
			y := &cands[other]
			exchanges := x.rack == y.rack || held[x.rack] < rule.Most[x.rack] && held[y.rack] > rule.Least[y.rack]
			if cost := x.replica - y.replica + x.leader; exchanges && cost < extra {
				leader, replaces, extra = at, place, cost
			}
		}
	}

	for place, at := range c.picked {
		list[place], held[cands[at].rack] = cands[at].broker, 0
	}
	list[replaces] = list[0]
	list[0] = cands[leader].broker
	return total + extra
}

// chooseRanked is choose for a list whose leader must have the lowest rank in it. It
// tries each rank in turn, with a cost of forbidden for what that rank rules out.
func (c *chooser) chooseRanked(rule *model.Rule, leaders *model.Leaders, forbidden float64, list []int32) {
	c.offered, c.tried = append(c.offered[:0], c.candidates...), append(c.tried[:0], list...)
	least := math.Inf(1)
	for rank := range leaders.Worst + 1 {
		if !slices.ContainsFunc(c.offered, func(x candidate) bool { return leaders.Rank(x.broker) == rank }) {
			continue
		}
		for at, x := range c.offered {
			switch {
			case leaders.Rank(x.broker) < rank:
				x.replica += times(100, forbidden)
			case leaders.Rank(x.broker) > rank:
				x.leader += times(100, forbidden)
			}
			c.candidates[at] = x
		}
		cost := c.choose(rule, c.tried)
		if cost < least {
			least = cost
			copy(list, c.tried)
		}
	}
}
