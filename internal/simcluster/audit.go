package simcluster

import (
	"fmt"
	"slices"
	"strings"
)

// Faultf notes a broken promise.
func (s *Cluster) Faultf(format string, args ...any) {
	s.Faults = append(s.Faults, fmt.Sprintf(format, args...))
}

// Audit holds what is being copied to the window and the throttles. It follows each
// request that could start a copy or lift a throttle.
func (s *Cluster) Audit() {
	in, out := map[int32]int{}, map[int32]int{}
	moves, topics := 0, map[string]bool{}
	listed := func(p *Partition, key string, b int32) bool {
		list := "," + s.Configs[OnTopic(p.Topic, key)] + ","
		return list == ",*," || strings.Contains(list, fmt.Sprintf(",%d:%d,", p.Partition.Partition, b))
	}
	for i := range s.Parts {
		p, copying := &s.Parts[i], false
		for _, b := range p.Replicas {
			switch adding := slices.Contains(p.Adding, b); {
			case p.Foreign, !adding && p.Copy(b).Future == "":
				continue
			case s.Unthrottled, s.Down[b], p.Leader < 0:
			case adding && !slices.Contains(p.ISR, b):
				if !listed(p, FollowerList, b) || s.Configs[OnBroker(b, FollowerRate)] == "" ||
					!slices.Contains(p.Adding, p.Leader) && (!listed(p, LeaderList, p.Leader) || s.Configs[OnBroker(p.Leader, LeaderRate)] == "") {
					s.Faultf("%s copies to broker %d unthrottled", p.ID(), b)
				}
			case p.Copy(b).Future != "" && s.Configs[OnBroker(b, DirRate)] == "":
				s.Faultf("%s changes directory on broker %d unthrottled", p.ID(), b)
			}
			in[b], copying = in[b]+1, true
		}
		if copying {
			moves, topics[p.Topic] = moves+1, true
			for _, b := range p.Replicas {
				if len(p.Adding) > 0 && (b == p.Leader || slices.Contains(p.Removing, b)) {
					out[b]++
				}
			}
		}
	}
	if l := s.Limits; moves > l.MaxMoves || most(in) > l.MaxMovesIn || most(out) > l.MaxMovesOut || l.OneTopicAtATime && len(topics) > 1 {
		s.Faultf("the window is exceeded: %d moves of %d topics, in %v, out %v", moves, len(topics), in, out)
	}
}

func most(counts map[int32]int) (n int) {
	for _, count := range counts {
		n = max(n, count)
	}
	return n
}
