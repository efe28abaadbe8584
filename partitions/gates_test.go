package partitions_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// gated is a live cluster in which broker 3 is safe to stop and broker 4 is empty.
func gated() partitions.Snapshot {
	return partitions.Snapshot{
		Brokers:       []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}},
		Partitions:    []partitions.Partition{{Topic: "t", Replicas: []int32{1, 2, 3}, Leader: 1, ISR: []int32{1, 2, 3}, MinISR: 2}},
		MayHideTopics: true,
		LogDirs:       []partitions.LogDir{{Broker: 1}, {Broker: 2}, {Broker: 3}, {Broker: 4}},
		Quorum:        []partitions.Voter{{ID: 1, CaughtUp: true}, {ID: 2, CaughtUp: true}, {ID: 3, CaughtUp: true}},
	}
}

func TestGates(t *testing.T) {
	type snapshot = partitions.Snapshot
	const yes, unknown, notYet, never = partitions.Yes, partitions.Unknown, partitions.NotYet, partitions.Never
	lacking := func(part partitions.Part) func(*snapshot) {
		return func(s *snapshot) { s.Gaps = []partitions.Gap{{Part: part}} }
	}
	onDisk := func(topic string) func(*snapshot) {
		return func(s *snapshot) {
			s.LogDirs[2].Unlisted, s.LogDirs[3].Unlisted = []partitions.Log{{Topic: topic}}, []partitions.Log{{Topic: topic}}
		}
	}
	for _, tc := range []struct {
		name                 string
		change               func(*snapshot)
		healthy, stop3, has4 partitions.Answer
	}{
		{"all is well", func(*snapshot) {}, yes, yes, yes},
		{"a partial view", lacking(partitions.PartPartitions), unknown, unknown, unknown},
		{"describe output", lacking(partitions.PartBrokers), yes, unknown, unknown},
		{"reassignments unknown", lacking(partitions.PartReassignments), yes, yes, unknown},
		{"the quorum unknown", lacking(partitions.PartQuorum), yes, unknown, yes},
		{"no controller", lacking(partitions.PartController), unknown, unknown, unknown},
		{"ISRs not told", lacking(partitions.PartISR), unknown, unknown, yes},
		{"min ISR unknown", func(s *snapshot) { s.Partitions[0].MinISR = 0 }, yes, unknown, yes},
		{"min ISR above the factor", func(s *snapshot) { s.Partitions[0].MinISR = 5 }, unknown, never, yes},
		{"disks not read", func(s *snapshot) { s.LogDirs = nil }, yes, unknown, unknown},
		{"no disks, and nothing hidden", func(s *snapshot) { s.LogDirs, s.MayHideTopics = nil, false }, yes, yes, yes},
		{"a failed disk", func(s *snapshot) { s.LogDirs[3].Offline = true }, yes, yes, unknown},
		{"another broker is silent", func(s *snapshot) { s.LogDirs = s.LogDirs[1:] }, yes, notYet, yes},
		{"a hidden topic", onDisk("secret"), yes, unknown, notYet},
		{"a hidden topic, excepted", onDisk("scratch"), yes, yes, yes},
		{"a copy not yet deleted", onDisk("t"), yes, yes, notYet},
		{"a topic being deleted", func(s *snapshot) { s.Deleting = []string{"old"} }, yes, yes, unknown},
		{"a replica behind", func(s *snapshot) { s.Partitions[0].ISR = []int32{1, 3} }, notYet, notYet, yes},
		{"the broker itself behind", func(s *snapshot) { s.Partitions[0].ISR = []int32{1} }, notYet, yes, yes},
		{"a controller behind", func(s *snapshot) { s.Quorum[0].CaughtUp = false }, yes, notYet, yes},
		{"the only controller", func(s *snapshot) { s.Quorum = s.Quorum[2:] }, yes, never, yes},
		{"a move that will mend it", func(s *snapshot) {
			s.Partitions[0] = partitions.Partition{Topic: "t", Replicas: []int32{4, 3}, Adding: []int32{4}, Removing: []int32{3}, Leader: 3, ISR: []int32{3}, MinISR: 2}
		}, notYet, notYet, notYet},
		{"a move that takes the last other copy", func(s *snapshot) {
			s.Partitions[0] = partitions.Partition{Topic: "t", Replicas: []int32{3, 1}, Adding: []int32{3}, Removing: []int32{1}, Leader: 1, ISR: []int32{1, 3}, MinISR: 1}
		}, yes, notYet, yes},
		{"a move that ends at min ISR", func(s *snapshot) {
			s.Partitions[0] = partitions.Partition{Topic: "t", Replicas: []int32{3, 4, 1, 2}, Adding: []int32{3, 4}, Removing: []int32{1, 2}, Leader: 1, ISR: []int32{1, 2, 3}, MinISR: 2}
		}, yes, notYet, notYet},
		{"a move that ends above min ISR", func(s *snapshot) {
			s.Partitions[0] = partitions.Partition{Topic: "t", Replicas: []int32{3, 2, 4, 1}, Adding: []int32{4}, Removing: []int32{1}, Leader: 1, ISR: []int32{1, 2, 3}, MinISR: 2}
		}, yes, yes, notYet},
	} {
		s, opts := gated(), partitions.GateOptions{ExceptTopics: regexp.MustCompile("^scratch$")}
		tc.change(&s)
		stop, err := partitions.SafeToStop(s, []int32{3}, opts)
		empty, err2 := partitions.Empty(s, []int32{4}, opts)
		got := []partitions.Answer{partitions.Healthy(s, opts).Answer, stop.Answer, empty.Answer}
		if want := []partitions.Answer{tc.healthy, tc.stop3, tc.has4}; !slices.Equal(got, want) || errors.Join(err, err2) != nil {
			t.Errorf("%s: healthy, safe to stop, empty = %v, want %v (%v, %v)", tc.name, got, want, err, err2)
		}
	}
}

func TestGatesJudgeALeaderThatTheISRDoesNotList(t *testing.T) {
	for _, tc := range []struct {
		name   string
		isr    []int32
		minISR int32
		stop   int32
		want   partitions.Answer
	}{
		{"the leader stops, and nobody can take over", nil, 1, 1, partitions.NotYet},
		{"the leader stops, and too few are in sync", []int32{2}, 2, 1, partitions.NotYet},
		{"the leader stops, and min ISR is unknown", []int32{2}, 0, 1, partitions.Unknown},
		{"the leader stops, and enough are in sync", []int32{2, 3}, 2, 1, partitions.Yes},
		{"a follower stops, and the leader does not count", []int32{2, 3}, 2, 3, partitions.NotYet},
	} {
		s := gated()
		s.Partitions[0].ISR, s.Partitions[0].MinISR = tc.isr, tc.minISR
		if v, err := partitions.SafeToStop(s, []int32{tc.stop}, partitions.GateOptions{}); err != nil || v.Answer != tc.want {
			t.Errorf("%s: got %+v (%v), want %s", tc.name, v, err, tc.want)
		}
	}

	s := gated()
	s.Partitions[0].ISR = []int32{2, 3}
	v := partitions.Healthy(s, partitions.GateOptions{})
	if got, want := fmt.Sprint(v.Blockers), "not in sync: 1]"; v.Answer != partitions.NotYet || !strings.HasSuffix(got, want) {
		t.Errorf("healthy is %s with %s, want the leader named", v.Answer, got)
	}
}

func TestHealthyWithNothingToSee(t *testing.T) {
	if v := partitions.Healthy(partitions.Snapshot{}, partitions.GateOptions{}); v.Answer != partitions.Unknown {
		t.Errorf("with no broker, got %+v", v)
	}
	s := gated()
	s.Partitions = nil
	if v := partitions.Healthy(s, partitions.GateOptions{}); v.Answer != partitions.Yes || len(v.Notes) != 1 {
		t.Errorf("with every topic perhaps hidden, got %+v; want a yes with a note", v)
	}
}

func TestGatesRefuseUnknownBrokers(t *testing.T) {
	for _, ids := range [][]int32{nil, {4, 44}, {-1}} {
		stop, err := partitions.SafeToStop(gated(), ids, partitions.GateOptions{})
		empty, err2 := partitions.Empty(gated(), ids, partitions.GateOptions{})
		if !errors.Is(err, partitions.ErrInvalid) || !errors.Is(err2, partitions.ErrInvalid) || stop.Answer != "" || empty.Answer != "" {
			t.Errorf("%v: got %q, %v and %q, %v; want bad input", ids, stop.Answer, err, empty.Answer, err2)
		}
	}
}

// The oracle stops the brokers, lets another replica take over, and classifies.
func TestSafeToStopAgreesWithStopping(t *testing.T) {
	for seed := range uint64(5000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := partitions.Partition{Topic: "t", MinISR: 1 + rng.Int32N(3)}
		for _, id := range rng.Perm(4)[:1+rng.IntN(4)] {
			if p.Replicas = append(p.Replicas, int32(id)+1); len(p.ISR) == 0 || rng.IntN(3) > 0 {
				p.ISR = append(p.ISR, int32(id)+1)
			}
		}
		p.Leader = p.ISR[0]
		stopping := []int32{1, 2}[:1+rng.IntN(2)]
		survives := func(isr []int32) bool {
			after, live := p, partitions.BrokerSet{2: len(stopping) == 1, 3: true, 4: true}
			after.ISR = isr
			if at := slices.IndexFunc(isr, func(id int32) bool { return live[id] }); at >= 0 {
				after.Leader = isr[at]
			}
			h := partitions.Classify(after, live)
			return h.Status != partitions.Offline && !h.BelowMinISR
		}
		want := partitions.Never
		switch {
		case survives(p.ISR) || !slices.ContainsFunc(p.ISR, func(id int32) bool { return slices.Contains(stopping, id) }):
			want = partitions.Yes
		case survives(p.Replicas):
			want = partitions.NotYet
		}
		s := partitions.Snapshot{Brokers: gated().Brokers, Partitions: []partitions.Partition{p}}
		if v, err := partitions.SafeToStop(s, stopping, partitions.GateOptions{}); err != nil || v.Answer != want {
			t.Fatalf("stopping %v under %+v: got %+v, %v; want %s", stopping, p, v, err, want)
		}
	}
}

func ExampleSafeToStop() {
	s := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Replicas: []int32{1, 2, 3}, Leader: 1, ISR: []int32{1, 3}, MinISR: 2},
		},
	}
	v, err := partitions.SafeToStop(s, []int32{3}, partitions.GateOptions{})
	fmt.Println(v.Answer, v.Blockers, err)
	// Output: not-yet [orders-0: would have 1 in sync, below its min ISR of 2; not in sync: 2] <nil>
}
