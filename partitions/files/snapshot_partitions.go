package files

import (
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// partitionObject returns the description of a snapshot's partition.
// TestEveryFieldIsCarried fails for a field of Partition that it lacks.
func (in *snapshotReader) partitionObject() object[partitions.Partition] {
	type partition = partitions.Partition
	return object[partition]{
		topic: func(p *partition) string { return p.Topic },
		members: []member[partition]{
			{"topic", required, func(s *scanner, key string, p *partition) { p.Topic = s.topic(s.string(key)) }},
			{"partition", required, func(s *scanner, key string, p *partition) { p.Partition = s.int32(key) }},
			{"replicas", required, func(s *scanner, key string, p *partition) { p.Replicas = s.brokers(key) }},
			{"leader", required, func(s *scanner, key string, p *partition) { p.Leader, in.sawState = s.int32(key), true }},
			{"isr", required, func(s *scanner, key string, p *partition) { p.ISR, in.sawState = s.brokers(key), true }},
			{"min_isr", optional, func(s *scanner, key string, p *partition) { p.MinISR = s.optionalInt32(key) }},
			{"size_bytes", optional, func(s *scanner, key string, p *partition) { p.SizeBytes = s.optionalInt64(key) }},
			{"write_rate", optional, func(s *scanner, key string, p *partition) { p.WriteRate = s.optionalInt64(key) }},
			{"read_rate", optional, func(s *scanner, key string, p *partition) { p.ReadRate = s.optionalInt64(key) }},
			{"adding_replicas", optional, func(s *scanner, key string, p *partition) { p.Adding = s.optionalBrokers(key) }},
			{"removing_replicas", optional, func(s *scanner, key string, p *partition) { p.Removing = s.optionalBrokers(key) }},
			{"observers", optional, func(s *scanner, key string, p *partition) { p.Observers = s.optionalBrokers(key) }},
			{"eligible_leaders", optional, func(s *scanner, key string, p *partition) { p.Eligible = s.optionalBrokers(key) }},
			{"constrained", optional, func(s *scanner, key string, p *partition) { p.Constrained = s.bool(key) }},
			{"replication_factor", optional, func(s *scanner, key string, p *partition) { p.Factor = s.optionalInt32(key) }},
			{"internal", optional, func(s *scanner, key string, p *partition) { p.Internal = s.bool(key) }},
			{"min_isr_capped", optional, func(s *scanner, key string, p *partition) {
				if !s.null() {
					p.MinISRCapped = new(s.bool(key))
				}
			}},
		},
	}
}

// partitions reads the list of partitions.
func (in *snapshotReader) partitions(key string) {
	const leastBytes = len(`{"topic":"t","partition":0,"replicas":[0],"leader":0,"isr":[]}`)
	expected := 0
	if in.snapshot.Partitions == nil { // a faulty file may repeat the key thousands of times
		rest := in.text[in.pos:]
		expected = min(strings.Count(rest, "{"), len(rest)/leastBytes)
		in.snapshot.Partitions = []partitions.Partition{}
	}
	var later secondHalf
	defer later.stop()
	in.partitionObject().each(in.scanner, key, func(p *partitions.Partition, line int) {
		later.waitIfReached(in)
		final := in.makeRoom(expected)
		in.snapshot.Partitions, in.lines = append(in.snapshot.Partitions, *p), append(in.lines, int32(line))
		in.checkFirst(len(in.lines))
		if final {
			later.start(in)
		}
		later.joinIfReached(in)
	})
}

// makeRoom grows the list of partitions if that is full. It reports whether the list has
// just reached the expected length, so that it should not move again.
func (in *snapshotReader) makeRoom(expected int) (final bool) {
	have := len(in.lines)
	if have < cap(in.snapshot.Partitions) {
		return false
	}
	capacity := nextCapacity(have, expected)
	// Unlike slices.Grow, make leaves the new memory untouched until it is used.
	in.snapshot.Partitions = append(make([]partitions.Partition, 0, capacity), in.snapshot.Partitions...)
	in.lines = slices.Grow(in.lines, capacity-have)
	return capacity >= expected
}

// checkFirst is checkEarly for the first so many partitions.
func (in *snapshotReader) checkFirst(rows int) {
	in.checkEarly(rows, func(r *report) {
		s := in.snapshot
		s.Partitions = s.Partitions[:rows]
		r.checkSnapshot(s, in.brokerLines, in.lines[:rows])
	})
}

// nextCapacity returns the capacity for a full list that is expected to reach
// some length. Doubling would copy a large snapshot many times, and leave as much
// again in garbage. The expected length at once would let a file that holds no
// partition claim gigabytes. So the list reaches it in a few steps, each no more
// than 32 times what has been read.
func nextCapacity(have, expected int) int {
	const step = 32
	capacity := expected
	for capacity > step*(have+1) {
		capacity /= step
	}
	return max(capacity, have+have/4+1)
}
