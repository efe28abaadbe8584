package election_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// healthy returns brokers 1 to n, and topic t on the lists, led by their first.
func healthy(n int32, lists ...[]int32) partitions.Snapshot {
	var s partitions.Snapshot
	for id := range n {
		s.Brokers = append(s.Brokers, partitions.Broker{ID: id + 1})
	}
	for i, list := range lists {
		s.Partitions = append(s.Partitions, partitions.Partition{Topic: "t", Partition: int32(i), Replicas: list, Leader: list[0], ISR: list})
	}
	return s
}

func random(rng *rand.Rand, brokers int32, leastFactor int) partitions.Snapshot {
	lists := make([][]int32, 1+rng.IntN(9))
	for i := range lists {
		for _, b := range rng.Perm(int(brokers))[:leastFactor+rng.IntN(int(brokers)-leastFactor+1)] {
			lists[i] = append(lists[i], int32(b)+1)
		}
	}
	s := healthy(brokers, lists...)
	for i := range s.Partitions {
		s.Partitions[i].Topic = string(rune('a' + rng.IntN(3)))
	}
	return s
}

// carryOut does to s what Kafka would.
func carryOut(s partitions.Snapshot, r election.Reordering) partitions.Snapshot {
	s.Partitions = slices.Clone(s.Partitions)
	for i := range s.Partitions {
		p := &s.Partitions[i]
		for _, c := range r.Plan.Partitions {
			if c.ID() == p.ID() {
				p.Replicas = c.Replicas
			}
		}
		if slices.Contains(r.Elect, p.ID()) && slices.Contains(p.ISR, p.Replicas[0]) {
			p.Leader = p.Replicas[0]
		}
	}
	return s
}

// A maintained cluster is a snapshot and the record of its demotions.
type maintained struct {
	partitions.Snapshot
	record election.Demotion
}

// settle does one round of work, after which the second must find nothing to do.
func (m *maintained) settle(t *testing.T, plan func() (election.Reordering, error)) (r election.Reordering) {
	t.Helper()
	for range 2 {
		var err error
		if r, err = plan(); err != nil {
			t.Fatal(err)
		}
		m.Snapshot, m.record = carryOut(m.Snapshot, r), r.Record
	}
	if !r.Done() {
		t.Fatalf("work is left after one round: %+v", r)
	}
	return r
}

func (m *maintained) demote(t *testing.T, ids ...int32) election.Reordering {
	t.Helper()
	return m.settle(t, func() (election.Reordering, error) {
		return election.Demote(m.Snapshot, ids, m.record, election.DemoteOptions{})
	})
}

func (m *maintained) restore(t *testing.T, ids ...int32) election.Reordering {
	t.Helper()
	return m.settle(t, func() (election.Reordering, error) { return election.Restore(m.Snapshot, ids, m.record) })
}

func squares(counts map[int32]int) (sum int) {
	for _, n := range counts {
		sum += n * n
	}
	return sum
}

// evenest tries every way to give each item one of its choices.
func evenest(choices [][]int32, counts map[int32]int) int {
	if len(choices) == 0 {
		return squares(counts)
	}
	best := math.MaxInt
	for _, id := range choices[0] {
		counts[id]++
		best = min(best, evenest(choices[1:], counts))
		counts[id]--
	}
	return best
}

func TestDemoteMatchesExhaustiveSearch(t *testing.T) {
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		before := random(rng, 5, 1)
		demoted := []int32{1, 2}[:1+rng.IntN(2)]
		var choices [][]int32
		var stuck []partitions.ID
		for i := range before.Partitions {
			p := &before.Partitions[i]
			p.Leader = p.Replicas[rng.IntN(len(p.Replicas))]
			p.ISR = slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return id != p.Leader && rng.IntN(4) == 0 })
			heirs := slices.DeleteFunc(slices.Clone(p.ISR), func(id int32) bool { return slices.Contains(demoted, id) })
			if len(heirs) == 0 {
				stuck = append(stuck, p.ID())
			}
			if len(heirs) == 0 || !slices.Contains(demoted, p.Leader) {
				heirs = []int32{p.Leader}
			}
			choices = append(choices, heirs)
		}

		m := maintained{Snapshot: before}
		left := m.demote(t, demoted...).Left
		if len(left) != len(stuck) || slices.ContainsFunc(left, func(s election.Skip) bool { return !slices.Contains(stuck, s.ID) }) {
			t.Fatalf("seed %d: left %v, want %v", seed, left, stuck)
		}
		counts := map[int32]int{}
		for i, p := range m.Partitions {
			counts[p.Leader]++
			if !slices.Contains(choices[i], p.Leader) {
				t.Fatalf("seed %d: %s is led by %d, want one of %v", seed, p.ID(), p.Leader, choices[i])
			}
			if !slices.Equal(slices.Sorted(slices.Values(p.Replicas)), slices.Sorted(slices.Values(before.Partitions[i].Replicas))) {
				t.Fatalf("seed %d: %s moved", seed, p.ID())
			}
			for j := 1; j < len(p.Replicas) && !slices.Contains(stuck, p.ID()); j++ {
				if slices.Contains(demoted, p.Replicas[j-1]) && !slices.Contains(demoted, p.Replicas[j]) {
					t.Fatalf("seed %d: %v are not last in %v", seed, demoted, p.Replicas)
				}
			}
		}
		if got, want := squares(counts), evenest(choices, map[int32]int{}); got != want {
			t.Fatalf("seed %d: leaderships %v have a sum of squares of %d, want %d", seed, counts, got, want)
		}
	}
}

func TestAnyOrderOfDemotionsAndRestoresEndsAtTheOriginal(t *testing.T) {
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 1))
		before := random(rng, 4, 1)
		m, demoted := maintained{Snapshot: before}, map[int32]bool{}
		for range 8 {
			id := 1 + rng.Int32N(3)
			if demoted[id] = rng.IntN(3) > 0; demoted[id] {
				m.demote(t, id)
			} else if left := m.restore(t, id).Left; len(left) > 0 {
				t.Fatalf("seed %d: %v", seed, left)
			}
			for _, p := range m.Partitions {
				if demoted[p.Leader] && slices.ContainsFunc(p.Replicas, func(id int32) bool { return !demoted[id] }) {
					t.Fatalf("seed %d: the demoted %d leads %v", seed, p.Leader, p.Replicas)
				}
			}
		}
		for _, id := range rng.Perm(3) {
			m.restore(t, int32(id)+1)
		}
		if diff := cmp.Diff(before, m.Snapshot); diff != "" || len(m.record.Brokers)+len(m.record.Orders) > 0 {
			t.Fatalf("seed %d: record %+v\n%s", seed, m.record, diff)
		}
	}
}

func TestDemotePassesADeadReplica(t *testing.T) {
	m := maintained{Snapshot: healthy(3, []int32{1, 3, 2})}
	m.Brokers, m.Partitions[0].Leader = m.Brokers[1:], 3 // the ISR still lists 1
	m.demote(t, 3)
	if p := m.Partitions[0]; p.Leader != 2 || !slices.Equal(p.Replicas, []int32{2, 1, 3}) {
		t.Errorf("got %+v, want 2,1,3 led by 2", p)
	}
	if r := m.restore(t, 3); len(r.Left) > 0 || !slices.Equal(m.Partitions[0].Replicas, []int32{1, 3, 2}) {
		t.Errorf("got %+v and %+v, want 1,3,2", r, m.Partitions[0])
	}
}

func TestDemoteNamesWhatItLeaves(t *testing.T) {
	s := healthy(4, []int32{3, 4, 1}, []int32{1, 4, 3}, []int32{3, 1}, []int32{3, 1}, []int32{3, 1}, []int32{3, 2})
	s.Partitions[0].Adding = []int32{4}
	s.Partitions[1].Adding = []int32{4} // moving, but as a demotion would have it
	s.Partitions[2].Leader = partitions.NoLeader
	s.Partitions[3].ISR = []int32{3}
	s.Partitions[4].Topic = "scratch"
	r, err := election.Demote(s, []int32{3}, election.Demotion{}, election.DemoteOptions{ExceptTopics: regexp.MustCompile("^scr")})
	if err != nil || len(r.Left) != 3 || len(r.PassedOver) != 1 || len(r.Plan.Partitions) != 1 || r.Plan.Partitions[0].Partition != 5 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for i, want := range []string{"t-0: it is being reassigned", "t-2: it is offline", "t-3: no other replica"} {
		if !strings.HasPrefix(r.Left[i].String(), want) {
			t.Errorf("got %q, want %q", r.Left[i], want)
		}
	}
}

// Automatic balancing would hand this partition to broker 3.
func TestDemoteNamesAListThatStillStartsWithTheBroker(t *testing.T) {
	m := maintained{Snapshot: healthy(3, []int32{3, 2})}
	m.Partitions[0].Leader, m.Partitions[0].ISR = 2, []int32{2}
	m.demote(t, 2)
	m.Partitions[0].ISR = []int32{2, 3}
	if r := m.demote(t, 3); len(r.Left) != 1 {
		t.Errorf("got %+v for %+v, want it named", r, m.Partitions[0])
	}
}

func TestDemoteRefuses(t *testing.T) {
	s := healthy(2, []int32{1, 2})
	for _, ids := range [][]int32{nil, {9}, {1, 2}} {
		if _, err := election.Demote(s, ids, election.Demotion{}, election.DemoteOptions{}); !errors.Is(err, partitions.ErrInvalid) {
			t.Errorf("%v: got %v, want bad input", ids, err)
		}
	}
	for _, part := range []partitions.Part{partitions.PartPartitions, partitions.PartReassignments} {
		s.Gaps = []partitions.Gap{{Part: part}}
		if _, err := election.Demote(s, []int32{1}, election.Demotion{}, election.DemoteOptions{}); err == nil {
			t.Errorf("no error without %s", part)
		}
	}
}

func TestRestoreWaitsAndLeavesWhatChanged(t *testing.T) {
	m := maintained{Snapshot: healthy(4, []int32{3, 1}, []int32{3, 1}, []int32{3, 1, 2}, []int32{3, 1}, []int32{3, 1})}
	m.demote(t, 3)

	down, behind := m.Snapshot, carryOut(m.Snapshot, election.Reordering{})
	down.Brokers = down.Brokers[:2]
	behind.Partitions[0].ISR = []int32{1}
	for want, s := range map[string]partitions.Snapshot{"broker 3 is down": down, "t-0: broker 3 is not in sync": behind} {
		r, err := election.Restore(s, []int32{3}, m.record)
		if err != nil || len(r.Waiting) != 1 || r.Waiting[0].String() != want || len(r.Plan.Partitions)+len(r.Elect) > 0 || !cmp.Equal(r.Record, m.record) {
			t.Errorf("got %+v, %v; want only to wait, since %s", r, err, want)
		}
	}

	m.Partitions[1].Replicas, m.Partitions[1].ISR = []int32{1, 4}, []int32{1, 4}
	m.Partitions[2].Replicas = []int32{1, 3, 2}
	m.Partitions[3].Replicas, m.Partitions[3].Adding = []int32{1, 3, 4}, []int32{4}
	m.Partitions = m.Partitions[:4] // the last was deleted
	r := m.restore(t, 3)
	if got := m.Partitions; len(r.Left) != 3 || got[0].Leader != 3 || got[1].Replicas[1] != 4 || got[2].Replicas[0] != 1 || got[3].Replicas[0] != 1 {
		t.Errorf("got %+v, leaving %v", got, r.Left)
	}

	if len(r.PassedOver) != 1 || r.PassedOver[0].ID.Partition != 4 || !strings.HasSuffix(r.PassedOver[0].Reason, "were 3,1") {
		t.Errorf("passed over %v, want the deleted partition with its original list", r.PassedOver)
	}

	m.Partitions[3].Replicas, m.Partitions[3].Adding = []int32{1, 3}, nil // the move was cancelled
	if r := m.restore(t, 3); len(r.Left) > 0 || m.Partitions[3].Leader != 3 || len(m.record.Orders)+len(m.record.Brokers) > 0 {
		t.Errorf("a second restore gave %+v and %+v", m.Partitions[3], r)
	}
}

func TestRestoreWaitsForALeaderThatTheISRDoesNotList(t *testing.T) {
	s := healthy(2, []int32{1, 2})
	s.Partitions[0].ISR = []int32{2}
	r, err := election.Restore(s, []int32{1}, election.Demotion{Brokers: []int32{1}})
	if err != nil || len(r.Waiting) != 1 {
		t.Errorf("got %+v (%v), want to wait for broker 1", r, err)
	}
}

func BenchmarkDemote(b *testing.B) {
	const brokers = 60
	rng, lists := rand.New(rand.NewPCG(1, 2)), make([][]int32, 200_000)
	for i := range lists {
		for _, id := range rng.Perm(brokers)[:3] {
			lists[i] = append(lists[i], int32(id)+1)
		}
	}
	s := healthy(brokers, lists...)
	for i := range s.Partitions {
		s.Partitions[i].Topic = fmt.Sprint("topic-", i/50)
	}
	for b.Loop() {
		if r, err := election.Demote(s, []int32{1, 2, 3}, election.Demotion{}, election.DemoteOptions{}); err != nil || len(r.Elect) == 0 {
			b.Fatal(err)
		}
	}
}
