package flow

import (
	"cmp"
	"slices"
)

const (
	sampleRatio = 8 // how many groups one group of a sample stands for
	// A sample with fewer groups, or fewer replicas for each broker, is mostly chance.
	leastGroups = 32
	leastLoad   = 64
)

// sample returns a smaller problem whose best potentials should be near those of p. It
// returns nil if no sample is likely to be like p.
func (p *problem) sample() *problem {
	if len(p.groups) < leastGroups*sampleRatio || int(p.slots()) < leastLoad*sampleRatio*len(p.rackOf) {
		return nil
	}
	// Where topics have different brokers, a few topics can decide a potential.
	if !p.sameBrokers() {
		return nil
	}
	for _, g := range p.groups {
		if g.slots > p.slots()/(8*sampleRatio) {
			return nil
		}
	}
	// One group by chance from each run of like ones gives the sample the same mix.
	groups := slices.Clone(p.groups)
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(a.to-a.from, b.to-b.from), cmp.Compare(a.slots, b.slots))
	})
	var random sequence
	var chosen []group
	for run := 0; run+sampleRatio <= len(p.groups); run += sampleRatio {
		chosen = append(chosen, groups[run+random.next(sampleRatio)])
	}
	slices.SortFunc(chosen, func(a, b group) int { return cmp.Compare(a.from, b.from) })
	items := 0
	for _, g := range chosen {
		items += int(g.to - g.from)
	}
	s := newProblem(p.rackOf, items, 0)
	s.rules, s.listed = p.rules, p.listed
	for _, g := range chosen {
		for _, it := range p.items[g.from:g.to] {
			s.append(it)
		}
		s.endGroup(g.flat)
	}
	for b, pinned := range p.pinned {
		s.pinned[b] = int32(int64(pinned) * int64(s.slots()) / int64(p.slots()))
	}
	return s
}
