package assigner

import (
	"cmp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A tally is the load of the candidates' replicas, or of their leaderships. Each
// slice has an entry for each candidate.
type tally struct {
	count    []int
	unloaded []int       // of count: those with no known bytes and no known traffic
	measures [][]float64 // the amounts of each measure
}

// ranksByLoad orders the candidates for a new replica, by disk and by bytes in and
// out, and for a new leadership, by bytes out. The least loaded has rank 0.
func (c *candidates) ranksByLoad() (replicaRanks, leaderRanks []int) {
	n := len(c.request.targets)
	disk, in, out := make([]float64, n), make([]float64, n), make([]float64, n)
	replicas := tally{make([]int, n), make([]int, n), [][]float64{disk, in, out}}
	leaders := tally{make([]int, n), make([]int, n), [][]float64{out}}
	for i := range c.snapshot.Partitions {
		p := &c.snapshot.Partitions[i]
		list := p.Target()
		for place, id := range list {
			b, target := c.request.index.Of(id)
			if !target {
				continue
			}
			l := p.ReplicaLoad(place, len(list))
			replicas.add(b, l.Bytes > 0 || l.BytesIn > 0 || l.BytesOut > 0)
			if place == 0 {
				leaders.add(b, l.BytesOut > 0)
			}
		}
	}
	for _, broker := range partitions.Measure(c.snapshot, partitions.Plan{}).Brokers {
		if b, target := c.request.index.Of(broker.ID); target {
			disk[b], in[b], out[b] = float64(broker.Before.Bytes), float64(broker.Before.BytesIn), float64(broker.Before.BytesOut)
		}
	}
	for b, size := range c.request.diskSizes() {
		disk[b] /= size
	}
	return replicas.ranks(), leaders.ranks()
}

func (t tally) add(b int32, loaded bool) {
	t.count[b]++
	if !loaded {
		t.unloaded[b]++
	}
}

// ranks orders the brokers by load, then by count.
func (t tally) ranks() []int {
	loads, order := t.loads(), make([]int, len(t.count))
	for b := range order {
		order[b] = b
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(loads[a], loads[b]), t.count[a]-t.count[b]) })
	ranks := make([]int, len(order))
	for rank, b := range order {
		ranks[b] = rank
	}
	return ranks
}

// loads returns each broker's load, in units of the average loaded replica. Every
// measure that is known weighs the same.
//
// An unloaded replica counts as an average one. So counts decide where nothing is
// known, and topics that are created in a row, all still empty, go to different brokers.
func (t tally) loads() []float64 {
	loaded, known := sumOf(t.count)-sumOf(t.unloaded), 0
	fractions := make([]float64, len(t.count))
	for _, amounts := range t.measures {
		if total := sumOf(amounts); total > 0 {
			known++
			for b, amount := range amounts {
				fractions[b] += amount / total
			}
		}
	}
	loads := make([]float64, len(t.count))
	for b := range loads {
		loads[b] = float64(t.unloaded[b]) + fractions[b]*float64(loaded)/float64(max(known, 1))
	}
	return loads
}

func sumOf[T int | float64](amounts []T) (total T) {
	for _, amount := range amounts {
		total += amount
	}
	return total
}
