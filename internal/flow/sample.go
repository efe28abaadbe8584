package flow

const (
	sampleRatio = 8 // how many groups one group of a sample stands for
	// A sample with fewer groups, or fewer replicas for each broker, is mostly chance.
	leastGroups = 32
	leastLoad   = 64
)

// sample returns a smaller problem whose best potentials should be near those of p. It
// returns nil if p is so small, or has so large a group, that no sample is like it.
func (p *problem) sample() *problem {
	if len(p.groups) < leastGroups*sampleRatio || int(p.slots()) < leastLoad*sampleRatio*len(p.rackOf) {
		return nil
	}
	for _, g := range p.groups {
		if g.slots > p.slots()/(8*sampleRatio) {
			return nil
		}
	}
	s := &problem{rackOf: p.rackOf, rules: p.rules, listed: p.listed, starts: []int32{0}}
	// One group of each run, by chance, so that no pattern in the topics' order misleads it.
	var random sequence
	for run := 0; run+sampleRatio <= len(p.groups); run += sampleRatio {
		g := p.groups[run+random.next(sampleRatio)]
		for _, it := range p.items[g.from:g.to] {
			s.append(it)
		}
		s.endGroup(g.flat)
	}
	for _, pinned := range p.pinned {
		s.pinned = append(s.pinned, int32(int64(pinned)*int64(s.slots())/int64(p.slots())))
	}
	return s
}
