package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// start keeps every replica that the rack rule lets it keep, and then puts the rest
// where they cost least at the given potentials. An item's valid sets of brokers are
// the bases of a matroid, so this greedy choice has the fewest moves and cannot reach
// a dead end.
func start(ctx context.Context, p *problem, w weights, potential []int64) (*placement, error) {
	pl := &placement{problem: p, on: make([]int32, p.slots()), moved: make([]bool, p.slots())}
	for _, rule := range p.rules {
		if rule.Factor > len(rule.Brokers) {
			return nil, fmt.Errorf("a partition needs %d brokers, and may use %d", rule.Factor, len(rule.Brokers))
		}
	}
	s := starter{placement: pl, potential: potential, count: make([]int32, len(p.rackOf)), cost: make([]int64, len(p.rackOf))}
	for _, g := range p.groups {
		s.keep(g, w.within(g))
	}
	s.load = pl.loads()
	for _, g := range p.groups {
		if err := cmp.Or(ctx.Err(), s.fill(g, w.within(g))); err != nil {
			return nil, err
		}
	}
	return pl, nil
}

// A starter makes the first placement, one group at a time.
type starter struct {
	placement *placement
	potential []int64
	load      []int32 // by broker
	count     []int32 // by broker: the group's replicas
	cost      []int64 // by broker: what one more of them costs
	had       []int32
	random    sequence
}

// keep leaves each item on as many of its brokers as it may, and None in its other
// slots. Where it must choose, it keeps the leader and then the cheapest.
func (s *starter) keep(g group, w weights) {
	p, counted := s.placement.problem, false
	for i := g.from; i < g.to; i++ {
		it := &p.items[i]
		if s.keepInOrder(it, p.hadBy(it)) == it.had {
			continue
		}
		if !counted {
			copy(s.cost, s.potential)
			for i := g.from; i < g.to; i++ {
				for _, b := range p.hadBy(&p.items[i]) {
					s.cost[b] += w.topic
				}
			}
			counted = true
		}
		s.had = append(s.had[:0], p.hadBy(it)...)
		followers := s.had
		if it.keep {
			followers = s.had[1:]
		}
		slices.SortStableFunc(followers, func(a, b int32) int { return cmp.Compare(s.cost[a], s.cost[b]) })
		s.keepInOrder(it, s.had)
		for _, b := range s.had {
			if !slices.Contains(s.placement.brokersOf(it), b) {
				s.cost[b] -= w.topic
			}
		}
	}
}

// keepInOrder puts an item on each of the brokers that its rule still allows, and returns on how many.
func (s *starter) keepInOrder(it *item, had []int32) (kept int32) {
	p, brokers := s.placement.problem, s.placement.brokersOf(it)
	for _, b := range had {
		if kept < it.size && p.rules[it.rule].CanAdd(brokers[:kept], p.rackOf[b]) {
			brokers[kept] = b
			kept++
		}
	}
	for j := kept; j < it.size; j++ {
		brokers[j] = None
	}
	return kept
}

// fill puts a replica in each empty slot.
func (s *starter) fill(g group, w weights) error {
	pl, counted := s.placement, false
	for i := g.from; i < g.to; i++ {
		it := &pl.problem.items[i]
		brokers := pl.brokersOf(it)
		for j, b := range brokers {
			if b != None {
				continue
			}
			if !counted {
				pl.countCells(g, s.count)
				for b, n := range s.count {
					s.cost[b] = s.potential[b] + w.nth(n+1)
				}
				counted = true
			}
			b = s.cheapest(it, brokers[:j])
			if b == None {
				return errors.New("a partition has no broker that it may use")
			}
			pl.put(it, it.slot+int32(j), b)
			s.cost[b] += w.topic
			s.load[b]++
		}
	}
	return nil
}

// cheapest returns the best broker for one more replica of an item that has those in
// placed, or None.
func (s *starter) cheapest(it *item, placed []int32) int32 {
	p := s.placement.problem
	if !it.open {
		return s.bestOf(None, p.listOf(it), placed)
	}
	best, rule := None, p.rules[it.rule]
	for rack, members := range rule.ByRack {
		if rule.CanAdd(placed, int32(rack)) {
			// Starting at a different member each time scatters the ties.
			first := s.random.next(len(members))
			best = s.bestOf(best, members[first:], placed)
			best = s.bestOf(best, members[:first], placed)
		}
	}
	return best
}

// bestOf returns the cheapest, and then the emptiest, of best and the candidates that are not in placed.
func (s *starter) bestOf(best int32, candidates, placed []int32) int32 {
	cost, load := s.cost, s.load
	for _, b := range candidates {
		better := best == None || cost[b] < cost[best] || cost[b] == cost[best] && load[b] < load[best]
		if better && !slices.Contains(placed, b) {
			best = b
		}
	}
	return best
}
