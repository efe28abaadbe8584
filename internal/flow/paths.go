package flow

import "math"

// A pathSearch finds and augments paths within one group, from one broker to another.
// It uses only arcs whose reduced cost is zero.
type pathSearch struct {
	graph     *graph
	weights   weights
	potential []int64 // of the brokers
	labels    *labels
	prepared  bool
	// floor has, for each cell, a height below which a search found no sink from there.
	floor []int32

	sinks bitset // where a path may end

	seen, heads, ends bitset
	parent            []int32
	queue             []int32
	path              []step
}

func newPathSearch(brokers int) *pathSearch {
	return &pathSearch{
		labels: newLabels(brokers), floor: make([]int32, brokers), parent: make([]int32, brokers),
		sinks: newBitset(brokers, nil), ends: newBitset(brokers, nil), seen: newBitset(brokers, nil), heads: newBitset(brokers, nil),
	}
}

// open turns to a graph, and labels it.
func (s *pathSearch) open(g *graph, w weights, potential []int64) {
	s.graph, s.weights, s.potential = g, w, potential
	s.relabel()
}

// relabel finds the paths that are now the cheapest.
func (s *pathSearch) relabel() {
	s.labels.compute(s.graph, s.weights, s.potential)
	s.prepared = false
}

// prepare sets what only a search for paths needs, and a labelling does not.
func (s *pathSearch) prepare() {
	for b := range s.graph.nodes.all() {
		s.floor[b] = math.MinInt32
		s.noteSink(b)
	}
	s.prepared = true
}

func (s *pathSearch) noteSink(b int32) {
	if s.labels.of[b] == s.potential[b]+s.weights.nth(s.graph.count(b)+1) {
		s.sinks.add(b)
	} else {
		s.sinks.remove(b)
	}
}

// reducedCost returns that of the cheapest path from broker a, which must have a replica in the group.
func (s *pathSearch) reducedCost(a int32) int64 {
	return s.labels.of[a] - s.potential[a] - s.weights.nth(s.graph.count(a))
}

// isSource reports whether a path of zero reduced cost may start on broker a.
func (s *pathSearch) isSource(a int32) bool { return s.graph.count(a) > 0 && s.reducedCost(a) == 0 }

// gains reports whether a path of negative reduced cost starts on broker a.
func (s *pathSearch) gains(a int32) bool { return s.graph.count(a) > 0 && s.reducedCost(a) < 0 }

// A goal says where a path should end, and what it may move.
type goal struct {
	height []int32 // by broker: lower is better
	below  int32   // the end must be lower than this
	// exhaustive asks for the lowest end of all, and not just of the nearest ones.
	exhaustive bool
	tolerated  reluctance
}

// augment moves one replica's worth from source along a path, and returns where that
// ended, or None.
func (s *pathSearch) augment(source int32, to goal) int32 {
	if !s.prepared {
		s.prepare()
	}
search:
	for {
		sink := s.find(source, to)
		if sink == None {
			return None
		}
		s.path = s.path[:0]
		for b := sink; b != source; b = s.parent[b] {
			a := s.parent[b]
			step, unwilling, found := s.graph.choose(a, b, s.labels.of[a]-s.labels.of[b], s.weights)
			if !found {
				s.graph.dropStaleArcs(a)
				continue search
			}
			if unwilling > to.tolerated {
				return None
			}
			s.path = append(s.path, step)
		}
		s.graph.augment(s.path)
		s.noteSink(source)
		s.noteSink(sink)
		return sink
	}
}

// find searches breadth first, so that its path has no shortcut. It returns the sink,
// from which parent leads back to source, or None.
func (s *pathSearch) find(source int32, to goal) int32 {
	if s.floor[source] >= to.below {
		return None
	}
	clear(s.seen)
	s.seen.add(source)
	s.queue = append(s.queue[:0], source)
	sink, lowest := None, to.below
	for next := 0; next < len(s.queue) && (sink == None || to.exhaustive); next++ {
		a := s.queue[next]
		s.labels.admissible(s.graph, s.weights, a, s.heads)
		for i, seen := range s.seen {
			s.heads[i] &^= seen
			s.seen[i] |= s.heads[i]
			s.ends[i] = s.heads[i] & s.sinks[i]
			s.heads[i] &= s.graph.occupied[i]
		}
		for b := range s.ends.all() {
			if to.height[b] < lowest {
				sink, lowest, s.parent[b] = b, to.height[b], a
			}
		}
		if sink != None && !to.exhaustive {
			break
		}
		for b := range s.heads.all() {
			if s.floor[b] < to.below {
				s.parent[b] = a
				s.queue = append(s.queue, b)
			}
		}
	}
	if sink == None {
		for _, a := range s.queue {
			s.floor[a] = to.below
		}
	}
	return sink
}
