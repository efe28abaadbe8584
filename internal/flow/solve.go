package flow

import (
	"context"
	"math"
	"slices"
)

// warmPhases is how many phases potentials from a sample get at the finest scale. If
// they need more, they were far off, and scaling is quicker.
const warmPhases = 24

// A solver runs the phases of the method in order.
type solver struct {
	order   Order
	weights weights
	// afterPhase is called whenever the network is optimal at new potentials, or has
	// had its maximum flow at them.
	afterPhase func(*network, *quotas)
}

// solve returns an optimal network for p in which the quotas are met.
func (s solver) solve(ctx context.Context, p *problem, unselected []int) (*network, *quotas, error) {
	potential, warm, err := s.firstPotentials(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	pl, err := start(ctx, p, s.weights, potential)
	if err != nil {
		return nil, nil, err
	}
	n, scales := newNetwork(pl, s.weights), s.weights.scales(pl)
	if s.order == TopicsFirst { // T must be least before B is levelled
		for _, w := range scales {
			n.weights = w
			if err := n.optimize(ctx); err != nil {
				return nil, nil, err
			}
		}
		scales = []weights{s.weights}
	}
	tiers, load, err := level(ctx, pl, s.order)
	if err != nil {
		return nil, nil, err
	}
	n.potential = potential
	q := newQuotas(n, tiers, load, unselected)

	if warm {
		if err := s.meetQuotas(ctx, n, q, warmPhases); err != nil || imbalance(n.excess) == 0 {
			return n, q, err
		}
	}
	for _, w := range scales {
		n.weights = w
		if err := s.meetQuotas(ctx, n, q, math.MaxInt); err != nil {
			return nil, nil, err
		}
	}
	return n, q, nil
}

// firstPotentials returns the best potentials of a sample of p and true, or else zeros.
// Any potentials lead to an optimal result, but good ones save most of the phases.
func (s solver) firstPotentials(ctx context.Context, p *problem) (potential []int64, warm bool, err error) {
	sample := p.sample()
	if sample == nil {
		return make([]int64, len(p.rackOf)), false, nil
	}
	n, _, err := s.solve(ctx, sample, nil)
	if err != nil {
		return nil, false, err
	}
	lowest := slices.Min(n.potential)
	for b := range n.potential {
		n.potential[b] -= lowest
	}
	return n.potential, true, nil
}

// meetQuotas is the primal-dual method, for at most so many phases. Each sends a
// maximum flow along the paths of zero reduced cost, and then raises the potentials.
func (s solver) meetQuotas(ctx context.Context, n *network, q *quotas, phases int) error {
	if err := n.optimize(ctx); err != nil {
		return err
	}
	s.afterPhase(n, q)
	r, hasPreferences := newRouter(n, q), n.placement.problem.hasPreferences()
	for range phases {
		if hasPreferences {
			if err := n.sendPreferred(ctx); err != nil {
				return err
			}
		}
		stuck, err := r.maxFlow(ctx, unreachable)
		if err != nil {
			return err
		}
		if stuck {
			if err := r.raisePotentials(); err != nil {
				return err
			}
		}
		s.afterPhase(n, q)
		if !stuck {
			break
		}
	}
	return nil
}
