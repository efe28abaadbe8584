package pace

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A scene is a-0, which broker 1 leads and broker 2 follows. Broker 3 has no part in it.
type scene struct {
	leader, follower int64 // their ends
	out              bool  // the follower is not in the ISR
	down, silent     bool  // broker 2 is, or does not tell its ends
	adding, observer bool
	unread, isrOnly  bool
}

var id = partitions.ID{Topic: "a"}

func (s scene) reading() Reading {
	if s.unread {
		return Reading{Err: errors.New("timeout")}
	}
	p := partitions.Partition{Topic: id.Topic, Leader: 1, Replicas: []int32{1, 2}, ISR: []int32{1, 2}}
	brokers := []partitions.Broker{{ID: 1}, {ID: 3}, {ID: 2}}
	ends := cluster.EndOffsets{1: {id: s.leader}, 2: {id: s.follower}}
	if s.out {
		p.ISR = p.ISR[:1]
	}
	switch {
	case s.down:
		brokers = brokers[:2]
		delete(ends, 2)
	case s.silent:
		ends[2] = nil
	case s.adding:
		p.Adding = []int32{2}
	case s.observer:
		p.Observers = []int32{2}
	case s.isrOnly:
		ends = nil
	}
	return Reading{View: cluster.NewView(partitions.Snapshot{Brokers: brokers, Partitions: []partitions.Partition{p}}), Ends: ends}
}

func TestWatch(t *testing.T) {
	var (
		calm      = Verdict{}
		unsettled = Verdict{Unsettled: true}
		lags      = Verdict{Trouble: "a-0 lags by over 5s on broker 2", Unsettled: true}
		left      = Verdict{Trouble: "broker 2 has left the ISR of a-0", LeftISR: true, Unsettled: true}
	)
	for name, c := range map[string]struct {
		scenes []scene
		moving bool
		want   Verdict // of the last reading
	}{
		"one reading says nothing":      {scenes: []scene{{}}, want: unsettled},
		"idle":                          {scenes: []scene{{leader: 9, follower: 9}, {leader: 9, follower: 9}}, want: calm},
		"always a little behind":        {scenes: []scene{{leader: 100, follower: 90}, {leader: 9000, follower: 8000}}, want: calm},
		"falling behind":                {scenes: []scene{{leader: 100, follower: 50}, {leader: 200, follower: 99}}, want: lags},
		"stuck in its ISR":              {scenes: []scene{{leader: 100, follower: 50}, {leader: 100, follower: 50}}, want: lags},
		"catching up":                   {scenes: []scene{{leader: 100, follower: 10}, {leader: 110, follower: 90}}, want: unsettled},
		"a topic that was replaced":     {scenes: []scene{{leader: 100, follower: 10}, {leader: 500}}, want: calm},
		"a move of the run":             {scenes: []scene{{leader: 100}, {leader: 200, out: true}}, moving: true, want: calm},
		"someone else's move":           {scenes: []scene{{}, {out: true, adding: true}}, want: calm},
		"an observer":                   {scenes: []scene{{}, {out: true, observer: true}}, want: calm},
		"leaving the ISR":               {scenes: []scene{{}, {out: true}}, want: left},
		"the same with no offsets":      {scenes: []scene{{isrOnly: true}, {out: true, isrOnly: true}}, want: left},
		"the same across a failed read": {scenes: []scene{{}, {unread: true}, {out: true}}, want: left},
		"losing more after leaving":     {scenes: []scene{{}, {leader: 100, follower: 10, out: true}, {leader: 200, follower: 20, out: true}}, want: lags},
		"not fetching after leaving":    {scenes: []scene{{}, {leader: 100, follower: 10, out: true}, {leader: 200, follower: 10, out: true}}, want: calm},
		"out of sync from the start":    {scenes: []scene{{leader: 100, follower: 10, out: true}, {leader: 200, follower: 20, out: true}}, want: calm},
		"leaving after it came back":    {scenes: []scene{{out: true}, {}, {out: true}}, want: left},
		"a broker that died":            {scenes: []scene{{leader: 100}, {leader: 200, out: true, down: true}}, want: calm},
		"a broker that does not answer": {scenes: []scene{{}, {silent: true}}, want: unsettled},
		"a failed read":                 {scenes: []scene{{}, {unread: true}}, want: unsettled},
	} {
		var w Watch
		var got Verdicts
		for n, s := range c.scenes {
			w, got = w.Next(s.reading(), start.Add(time.Duration(n)*CheckEvery), func(partitions.ID) bool { return c.moving })
		}
		if got.Of(2) != c.want || got.Of(1).Trouble != c.want.Trouble || got.Of(3).Trouble != "" {
			t.Errorf("%s: the leader has %+v, the follower %+v and the third %+v; want %+v", name, got.Of(1), got.Of(2), got.Of(3), c.want)
		}
	}
}

func TestALargeClusterIsReadLessOften(t *testing.T) {
	for count, every := range map[int]time.Duration{1: CheckEvery, 200_000: 10 * time.Second} {
		v := &cluster.View{Snapshot: partitions.Snapshot{Partitions: make([]partitions.Partition, count)}}
		w, _ := Watch{}.Next(Reading{View: v}, start, func(partitions.ID) bool { return false })
		if w.Due(start.Add(every-1)) || !w.Due(start.Add(every)) {
			t.Errorf("%d partitions are read every %s, want %s", count, w.Every, every)
		}
	}
}

func TestOnlyReplicasBesideThrottledBrokersAreAskedFor(t *testing.T) {
	s := partitions.Snapshot{Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}}}
	for n, list := range [][]int32{{1, 2, 9}, {2, 3}, {1}} {
		s.Partitions = append(s.Partitions, partitions.Partition{Topic: id.Topic, Partition: int32(n), Replicas: slices.Clone(list)})
	}
	if diff := cmp.Diff(map[int32][]partitions.ID{1: {id}, 2: {id}}, Replicas(cluster.NewView(s), []int32{1})); diff != "" {
		t.Error(diff)
	}
}
