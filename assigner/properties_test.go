package assigner_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/clustergen"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A scene is a random cluster, which pays no heed to racks, and a request that can be met.
type scene struct {
	partitions.Snapshot
	opts    assigner.Options
	targets []partitions.Broker
}

func randomScene(seed uint64, maxBrokers, maxPartitions int) scene {
	r := rand.New(rand.NewPCG(seed, 7))
	var sc scene
	n, racks := 2+r.IntN(maxBrokers-1), r.IntN(5)
	removed := r.IntN(min(n, 3))
	for i, id := range r.Perm(2 * n)[:n] {
		b := partitions.Broker{ID: int32(id)}
		if racks > 0 {
			b.Rack = fmt.Sprint("rack-", r.IntN(racks))
		}
		if sc.Brokers = append(sc.Brokers, b); i < removed {
			sc.opts.Remove = append(sc.opts.Remove, b.ID)
		} else {
			sc.targets = append(sc.targets, b)
		}
	}
	if r.IntN(4) == 0 {
		sc.opts.ReplicationFactor = 1 + r.IntN(min(len(sc.targets), 4))
	}
	for left, t := 1+r.IntN(maxPartitions), 0; left > 0; t++ {
		width, factor := 1+r.IntN(left), 1+r.IntN(min(len(sc.targets), 4))
		pool := factor + r.IntN(n-factor+1)
		for number := range width {
			p := partitions.Partition{Topic: fmt.Sprint("t", t), Partition: int32(number), SizeBytes: new(r.Int64N(1000) * r.Int64N(1000))}
			for _, at := range r.Perm(pool)[:factor] {
				p.Replicas = append(p.Replicas, sc.Brokers[at].ID)
			}
			p.Leader, p.ISR = p.Replicas[0], p.Replicas
			sc.Partitions = append(sc.Partitions, p)
		}
		left -= width
	}
	return sc
}

func seeds(short, full uint64) uint64 {
	if testing.Short() {
		return short
	}
	return full
}

// long marks a test of many searches, which the race detector makes ten times slower.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes seconds")
	}
}

// aims scores one list of brokers for each partition, against what each had.
func (sc scene) aims(had, chosen [][]int32) []int {
	var b, t, m int
	var load, cell [32]int
	for i, list := range chosen {
		if i > 0 && sc.Partitions[i].Topic != sc.Partitions[i-1].Topic {
			clear(cell[:])
		}
		for _, id := range list {
			b, t = b+2*load[id]+1, t+2*cell[id]+1
			load[id]++
			cell[id]++
			if !slices.Contains(had[i], id) {
				m++
			}
		}
	}
	switch sc.opts.Balance {
	case assigner.BalanceBrokers:
		return []int{b, m, t}
	case assigner.BalanceTopics:
		return []int{t, b, m}
	default:
		return []int{m, b, t}
	}
}

// best tries every combination of the partitions' choices.
func (sc scene) best(had [][]int32, choices [][][]int32) (best []int) {
	chosen := make([][]int32, len(choices))
	var try func(int)
	try = func(i int) {
		if i < len(chosen) {
			for _, chosen[i] = range choices[i] {
				try(i + 1)
			}
		} else if got := sc.aims(had, chosen); best == nil || slices.Compare(got, best) < 0 {
			best = got
		}
	}
	try(0)
	return best
}

func (sc scene) validSets(factor int) (sets [][]int32) {
	for mask := range 1 << len(sc.targets) {
		var set []int32
		for i, b := range sc.targets {
			if mask>>i&1 == 1 {
				set = append(set, b.ID)
			}
		}
		if len(set) == factor && obeysRacks(sc.targets, set) {
			sets = append(sets, set)
		}
	}
	return sets
}

func TestMatchesExhaustiveSearch(t *testing.T) {
	for seed := range seeds(500, 4000) {
		sc := randomScene(seed, 5, 5)
		for _, sc.opts.Balance = range exactBalances {
			after := sc.After(assign(t, sc.Snapshot, sc.opts).Plan)
			var had, got, led, leads [][]int32
			var sets, candidates [][][]int32
			for i, p := range sc.Partitions {
				now := after.Partitions[i].Replicas
				had, got = append(had, p.Replicas), append(got, now)
				led, leads = append(led, p.Replicas[:1]), append(leads, now[:1])
				sets = append(sets, sc.validSets(cmp.Or(sc.opts.ReplicationFactor, len(p.Replicas))))
				candidates = append(candidates, slices.Collect(slices.Chunk(now, 1)))
			}
			if got, want := sc.aims(had, got), sc.best(had, sets); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s: the replicas score %v, want %v", seed, sc.opts.Balance, got, want)
			}
			if got, want := sc.aims(led, leads), sc.best(led, candidates); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s: the leaders score %v, want %v", seed, sc.opts.Balance, got, want)
			}
		}
	}
}

func TestProperties(t *testing.T) {
	for seed := range seeds(40, 2000) {
		sc := randomScene(seed, 12, 80)
		for _, sc.opts.Balance = range append(exactBalances, assigner.BalanceDisk) {
			fail := func(format string, args ...any) {
				t.Helper()
				t.Fatalf("seed %d, %s: %s", seed, sc.opts.Balance, fmt.Sprintf(format, args...))
			}
			before, _ := json.Marshal(sc.Snapshot)
			result := assign(t, sc.Snapshot, sc.opts)
			if now, _ := json.Marshal(sc.Snapshot); string(now) != string(before) {
				fail("the input was modified")
			}

			if err := partitions.Validate(sc.Snapshot, result.Plan).Err(); err != nil {
				fail("%v", err)
			}
			if !slices.IsSortedFunc(result.Plan.Partitions, func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) }) ||
				result.Impact.Partitions != len(result.Plan.Partitions) {
				fail("the plan is not sorted, or has rows that change nothing")
			}
			after := sc.After(result.Plan)
			for i, p := range after.Partitions {
				if len(p.Replicas) != cmp.Or(sc.opts.ReplicationFactor, len(sc.Partitions[i].Replicas)) || !obeysRacks(sc.targets, p.Replicas) ||
					slices.ContainsFunc(p.Replicas, func(id int32) bool { return slices.Contains(sc.opts.Remove, id) }) {
					fail("%s ends on %v", p.ID(), p.Replicas)
				}
			}

			if again := assign(t, after, sc.opts).Plan; len(again.Partitions) > 0 {
				fail("planning again gives %v", again.Partitions)
			}

			shuffled, r := sc.Snapshot, rand.New(rand.NewPCG(seed, 8))
			shuffled.Brokers, shuffled.Partitions = shuffle(r, sc.Brokers), shuffle(r, sc.Partitions)
			opts := sc.opts
			opts.Remove = shuffle(r, opts.Remove)
			if !reflect.DeepEqual(result, assign(t, shuffled, opts)) {
				fail("shuffling the input changes the result")
			}
		}
	}
}

func shuffle[T any](r *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	r.Shuffle(len(list), func(a, b int) { list[a], list[b] = list[b], list[a] })
	return list
}

type cell struct {
	topic  string
	broker int32
}

// The floor is the fewest changes that give each broker its new count of each
// topic's leaderships.
func TestFewLeadersChange(t *testing.T) {
	for _, shape := range clustergen.Small {
		for _, balance := range exactBalances {
			s := shape.Snapshot(1)
			result := assign(t, s, assigner.Options{Remove: shape.Remove, Balance: balance})
			gained, floor := map[cell]int{}, 0
			for _, c := range result.Plan.Partitions {
				gained[cell{c.Topic, c.Replicas[0]}]++
				gained[cell{c.Topic, c.From[0]}]--
			}
			for _, n := range gained {
				floor += max(n, 0)
			}
			if got, most := result.Impact.LeaderChanges, 1.1*float64(floor)+0.005*float64(shape.Partitions); float64(got) > most {
				t.Errorf("%s, %s: %d leaders change, want at most %.0f", shape.Name, balance, got, most)
			}
		}
	}
}

func TestMovesAreSpreadOverPartitions(t *testing.T) {
	s := clustergen.Shape{Racks: []int{8, 8, 8}, Empty: []int{1, 1, 1}, Partitions: 2000}.Snapshot(1)
	result := assign(t, s, assigner.Options{})
	doubled := 0
	for _, c := range result.Plan.Partitions {
		if len(slices.DeleteFunc(c.Replicas, func(id int32) bool { return slices.Contains(c.From, id) })) > 1 {
			doubled++
		}
	}
	if doubled > result.Impact.Moves/50 {
		t.Errorf("%d partitions move two replicas, in %d moves", doubled, result.Impact.Moves)
	}
}

func BenchmarkAssign(b *testing.B) {
	for _, shape := range slices.Concat(clustergen.Large, clustergen.Hard) {
		b.Run(shape.Name, func(b *testing.B) {
			s := shape.Snapshot(1)
			for _, balance := range append(exactBalances, assigner.BalanceDisk) {
				b.Run(string(balance), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if _, err := assigner.Assign(b.Context(), s, assigner.Options{Remove: shape.Remove, Balance: balance}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
