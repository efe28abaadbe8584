package simcluster

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Tick lets time pass: copies gain Speed bytes, those that have caught up join the
// ISR, and moves end. Throttles do not slow them.
func (s *Cluster) Tick() {
	for at := range s.Configs {
		s.OldData = s.OldData && (at.Key != Retention || s.Speed == 0 || s.Configs[at] != "60000")
	}
	for i := range s.Parts {
		p := &s.Parts[i]
		p.Size += s.Inflow
		for _, b := range p.Replicas {
			c := p.Copy(b)
			switch {
			case s.Down[b] || p.Leader < 0:
			case slices.Contains(p.ISR, b):
				c.Size = p.Size
			case s.Speed >= p.Size-c.Size:
				c.Size, p.ISR = p.Size, append(slices.Clone(p.ISR), b)
			default:
				c.Size += s.Speed
			}
			if c.Future != "" && !s.Down[b] {
				c.Arriving += min(s.Speed, p.Size)
				if c.Arriving >= p.Size {
					c.Dir, c.Future, c.Arriving = c.Future, "", 0
				}
			}
		}
		if p.Reassigning() {
			s.complete(p)
		}
	}
}

// Kill takes a broker down. The last member of an ISR stays listed.
func (s *Cluster) Kill(b int32) {
	s.Down[b] = true
	for i := range s.Parts {
		p := &s.Parts[i]
		if rest := without(p.ISR, []int32{b}); len(rest) > 0 {
			p.ISR = rest
			if p.Leader == b {
				p.Leader = rest[0]
			}
		} else {
			p.Leader = partitions.NoLeader
		}
	}
}

// Revive brings a broker back. It leads the offline partitions that it was last in
// sync for, and catches up with the others as time passes.
func (s *Cluster) Revive(b int32) {
	delete(s.Down, b)
	for i := range s.Parts {
		if p := &s.Parts[i]; p.Leader < 0 && slices.Contains(p.ISR, b) {
			p.Leader = b
		}
	}
}
