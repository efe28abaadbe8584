package clustergen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Shape describes a cluster, and the brokers that its operator wants to remove.
type Shape struct {
	Name string
	// Racks has the number of loaded brokers in each rack, and Empty the number
	// that joined since. With one rack, brokers report none.
	Racks, Empty []int
	Partitions   int
	Widths       []int // topics draw their partition counts from these; nil gives a usual mix
	Factors      []int // and their replication factors from these; nil gives 3
	// Grown puts the older topics on the older brokers alone.
	Grown bool
	// RackBlind places the topics as if no broker had a rack.
	RackBlind bool
	Traffic   bool // gives the partitions rates
	Remove    []int32
}

// Small shapes plan in milliseconds.
var Small = []Shape{
	{Name: "grow", Racks: []int{2, 2, 2}, Empty: []int{1, 1, 1}, Partitions: 2000},
	{Name: "shrink", Racks: []int{4, 4, 4}, Partitions: 3000, Remove: []int32{10, 11, 12}},
	{Name: "grow-five-racks", Racks: []int{3, 3, 3, 3, 3}, Empty: []int{1, 1, 1, 1, 1}, Partitions: 4000},
	{Name: "unequal-racks", Racks: []int{4, 3, 1}, Empty: []int{1, 0, 1}, Partitions: 2000, Factors: []int{1, 2, 3, 3, 4}},
	{Name: "piled-no-racks", Racks: []int{10}, Partitions: 3000, Factors: []int{2, 3}, Grown: true},
}

// Large shapes are for benchmarks.
var Large = []Shape{
	{Name: "grow-20k", Racks: []int{30, 30, 30}, Empty: []int{10, 10, 10}, Partitions: 20_000},
	{Name: "grow-200k", Racks: []int{30, 30, 30}, Empty: []int{10, 10, 10}, Partitions: 200_000},
	{Name: "grow-2m", Racks: []int{30, 30, 30}, Empty: []int{10, 10, 10}, Partitions: 2_000_000},
	{Name: "mixed-200k", Racks: []int{30, 25, 20, 15, 10}, Empty: []int{0, 5, 5, 5, 5}, Partitions: 200_000, Factors: []int{1, 2, 3, 3, 4}, Grown: true, Remove: []int32{1, 2, 3}},
	{Name: "one-topic-50k", Racks: []int{30, 30, 30}, Empty: []int{10, 10, 10}, Partitions: 50_000, Widths: []int{50_000}},
	{Name: "200k-topics", Racks: []int{30, 30, 30}, Empty: []int{10, 10, 10}, Partitions: 200_000, Widths: []int{1}},
	{Name: "1000-brokers", Racks: []int{300, 300, 300}, Empty: []int{34, 33, 33}, Partitions: 200_000},
}

// Hard shapes need their racks repaired, and are the slowest for the balances by counts.
var Hard = []Shape{
	{Name: "wide-topics-200k", Racks: []int{20, 15, 10, 8}, Empty: []int{4, 4, 4, 4, 4}, Partitions: 200_000, Widths: []int{100, 500, 1000, 2000}, Factors: []int{2, 3, 4}, Grown: true, RackBlind: true},
	{Name: "high-factor-200k", Racks: []int{20, 15, 10, 8}, Empty: []int{4, 4, 4, 4, 4}, Partitions: 200_000, Factors: []int{5, 6, 7}, RackBlind: true},
}

// Snapshot returns a healthy cluster of this shape. Unless it is RackBlind, its topics
// obey the rack rule on the brokers that they were created on. Their sizes vary widely.
func (sh Shape) Snapshot(seed uint64) partitions.Snapshot {
	random := rand.New(rand.NewPCG(seed, 0x6b65656c))
	var s partitions.Snapshot
	loaded := sh.join(&s, sh.Racks)
	sh.join(&s, sh.Empty)

	widths, factors := sh.Widths, sh.Factors
	if widths == nil {
		widths = []int{1, 2, 3, 4, 6, 8, 12, 18, 24, 30, 60, 120}
	}
	if factors == nil {
		factors = []int{3}
	}
	for topic := 0; len(s.Partitions) < sh.Partitions; topic++ {
		racks := loaded
		if sh.Grown {
			racks = oldest(loaded, 0.4+0.6*float64(len(s.Partitions))/float64(sh.Partitions))
		}
		if sh.RackBlind {
			racks = [][]int32{slices.Concat(racks...)}
		}
		name, factor := fmt.Sprintf("topic-%07d", topic), factors[random.IntN(len(factors))]
		typical := math.Exp2(27 + 2.5*random.NormFloat64())
		place := newPlacer(racks, random)
		for number := range min(widths[random.IntN(len(widths))], sh.Partitions-len(s.Partitions)) {
			replicas, size := place(factor), int64(typical*(0.6+0.8*random.Float64()))
			s.Partitions = append(s.Partitions, partitions.Partition{
				Topic: name, Partition: int32(number), Replicas: replicas, Leader: replicas[0], ISR: replicas, SizeBytes: &size,
			})
		}
	}
	if sh.Traffic {
		addTraffic(s.Partitions, seed)
	}
	return s
}

// join adds brokers to the racks in turn, and returns their ids by rack.
func (sh Shape) join(s *partitions.Snapshot, counts []int) [][]int32 {
	ids := make([][]int32, len(counts))
	for added := true; added; {
		added = false
		for rack, count := range counts {
			if len(ids[rack]) == count {
				continue
			}
			b := partitions.Broker{ID: int32(len(s.Brokers) + 1), Port: 9092}
			b.Host = fmt.Sprintf("broker-%d.invalid", b.ID)
			if len(sh.Racks) > 1 {
				b.Rack = fmt.Sprintf("rack-%d", rack+1)
			}
			s.Brokers, ids[rack], added = append(s.Brokers, b), append(ids[rack], b.ID), true
		}
	}
	return ids
}

func oldest(racks [][]int32, fraction float64) [][]int32 {
	var some [][]int32
	for _, ids := range racks {
		some = append(some, ids[:int(math.Ceil(fraction*float64(len(ids))))])
	}
	return some
}

// newPlacer returns a function that places one topic's partitions, going round
// the racks, and round each rack's brokers in a shuffled order.
func newPlacer(racks [][]int32, random *rand.Rand) func(factor int) []int32 {
	queues := make([][]int32, len(racks))
	for i, ids := range racks {
		queues[i] = slices.Clone(ids)
		random.Shuffle(len(ids), func(a, b int) { queues[i][a], queues[i][b] = queues[i][b], queues[i][a] })
	}
	first, taken := random.IntN(len(racks)), make([]int, len(racks))
	return func(factor int) []int32 {
		var replicas []int32
		first++
		for turn := 0; len(replicas) < factor; turn++ {
			rack := (first + turn) % len(racks)
			if queue := queues[rack]; turn/len(racks) < len(queue) {
				replicas = append(replicas, queue[taken[rack]%len(queue)])
				taken[rack]++
			}
		}
		lead := random.IntN(factor)
		replicas[0], replicas[lead] = replicas[lead], replicas[0]
		return replicas
	}
}
