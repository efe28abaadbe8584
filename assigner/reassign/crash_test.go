package reassign_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A story is a random plan on a random cluster, and what befalls its run.
type story struct {
	before *sim
	plan   partitions.Plan
	opts   reassign.Options
	// After turnAt steps, the operator may turn to cancelling or rolling back.
	turn   string
	turnAt int
	lagAt  int // the step whose reads trail the one before
	dieAt  int // the step before which a broker dies, for two steps
	victim int32
	// With the automatic throttle, a partition outside the plan loses a follower before this step.
	troubleAt int
}

func newStory(seed uint64) story {
	rng := rand.New(rand.NewPCG(seed, 1))
	s := newSim(3 + rng.Int32N(3))
	st := story{before: s, turn: []string{"", "", "cancel", "rollback"}[rng.IntN(4)], turnAt: 1 + rng.IntN(4), lagAt: 1 + rng.IntN(6), dieAt: -9}
	s.Limits = reassign.Options{MaxMovesIn: 1 + rng.IntN(2), MaxMovesOut: 1 + rng.IntN(2), MaxMoves: 1 + rng.IntN(3), OneTopicAtATime: rng.IntN(4) == 0}
	st.opts = s.Limits
	st.opts.Allow = reassign.Consent{LowerFactor: true, DeleteRecords: true, BelowMinISR: true}
	st.opts.PollInterval = 4 * time.Second
	pick := func() (list []int32) {
		for _, b := range rng.Perm(int(s.brokers))[:1+rng.IntN(3)] {
			list = append(list, int32(b))
		}
		return list
	}
	count := 1 + rng.IntN(4)
	for i := range count {
		from := pick()
		id := s.Add([]string{"a", "b"}[min(1, i/2)], 1+rng.Int64N(2000), from...)
		c := partitions.Change{Topic: id.Topic, Partition: id.Partition, Replicas: pick(), From: from}
		if rng.IntN(5) == 0 {
			c.Replicas = slices.Clone(from)
			slices.Reverse(c.Replicas)
		}
		if rng.IntN(4) == 0 {
			c.LogDirs = slices.Repeat([]string{partitions.AnyLogDir}, len(c.Replicas))
			c.LogDirs[rng.IntN(len(c.LogDirs))] = "/b"
		}
		st.plan.Partitions = append(st.plan.Partitions, c)
	}
	for _, theirs := range []struct {
		at    reassign.Setting
		value string
	}{
		{onTopic("a", leaderList), "1:1,0:0,0:2"}, {onTopic("a", followerList), []string{"*", "", "0:1"}[rng.IntN(3)]},
		{onBroker(0, leaderRate), "5"}, {onBroker(1, followerRate), "52428800"}, {onBroker(1, dirRate), "7"},
		{onBroker(reassign.AllBrokers, leaderRate), "9"}, {onTopic("a", retention), "86400000"},
	} {
		if rng.IntN(3) == 0 {
			s.Configs[theirs.at] = theirs.value
		}
	}
	if s.OldData = rng.IntN(6) == 0; s.OldData {
		st.opts.ShrinkRetention = map[string]time.Duration{"a": time.Minute}
	}
	if rng.IntN(5) == 0 {
		st.dieAt, st.victim = 1+rng.IntN(3), rng.Int32N(s.brokers)
	}
	if seed%9 == 3 { // its copies are slower, and its steps further apart, so that rates rise and fall
		st.opts.ThrottleBytesPerSec, st.opts.PollInterval, s.Speed = reassign.AutoThrottle, 10*time.Second, 700
		st.troubleAt, st.turnAt = 2+rng.IntN(4), st.turnAt+1
		s.Add("z", 0, 0, 1, 2)
	}
	return st
}

// step is step n, by a new executor.
func (st story) step(ctx context.Context, s *sim, n int) (reassign.Progress, error) {
	ex := reassign.New(s, s)
	switch {
	case n >= st.turnAt && st.turn == "cancel":
		return ex.CancelStep(ctx, reassign.Which{}, st.opts)
	case n >= st.turnAt && st.turn == "rollback":
		opts := st.opts
		opts.ShrinkRetention = nil
		return ex.RollbackStep(ctx, st.plan, opts)
	}
	return ex.Step(ctx, st.plan, st.opts)
}

// between is what happens between step n and the next. was is s before step n.
func (st story) between(s, was *sim, n int) {
	s.Tick()
	time.Sleep(st.opts.PollInterval)
	s.LagParts, s.LagConfigs = nil, nil
	switch n + 1 {
	case st.dieAt:
		s.Kill(st.victim)
	case st.dieAt + 2:
		s.Revive(st.victim)
	}
	if other := s.Find(partitions.ID{Topic: "z"}); n+1 == st.troubleAt {
		other.ISR = []int32{other.Leader}
	}
	if n+1 == st.lagAt {
		s.LagParts, s.LagConfigs = was.Parts, was.Configs
	}
	if n+1 == st.dieAt { // a new leader takes over the copies, whatever the window said
		s.Limits.MaxMovesOut = 99
	}
}

// finish steps from step n to a clean end, calling each before every step.
func (st story) finish(ctx context.Context, s *sim, n int, each func(n int)) error {
	var err error
	for end := n + 80; n < end; n++ {
		was := s
		if n+1 == st.lagAt {
			was = s.clone()
		}
		each(n)
		var p reassign.Progress
		p, err = st.step(ctx, s, n)
		if err != nil && strings.Contains(err.Error(), "does not say in which log directories") {
			return st.judge(s) // no run was journalled, so nothing may have changed
		}
		if p.Finished && err == nil && n >= st.dieAt+2 && (st.turn == "" || n >= st.turnAt) {
			return st.judge(s)
		}
		if err != nil && len(s.Down) == 0 && st.dieAt < 0 {
			return fmt.Errorf("step %d: %w", n, err)
		}
		st.between(s, was, n)
	}
	return errors.Join(errors.New("it does not end"), err)
}

func (st story) judge(s *sim) error {
	if !maps.Equal(s.Configs, st.before.Configs) {
		s.Faultf("settings are %v, and were %v", s.Configs, st.before.Configs)
	}
	for _, c := range st.plan.Partitions {
		p := s.Find(c.ID())
		arrived, back := slices.Equal(p.Replicas, c.Replicas), slices.Equal(p.Replicas, c.From)
		if p.Reassigning() || !map[string]bool{"": arrived, "cancel": arrived || back, "rollback": back}[st.turn] {
			s.Faultf("%s ends on %v, from %v to %v", c.ID(), p.Replicas, c.From, c.Replicas)
		}
		if st.turn == "" && st.dieAt < 0 && p.Leader != p.Replicas[0] {
			s.Faultf("%s on %v is led by %d", c.ID(), p.Replicas, p.Leader)
		}
		for i, b := range p.Replicas {
			at := p.Copy(b)
			if at.Future != "" || st.turn == "" && len(c.LogDirs) > 0 && c.LogDirs[i] == "/b" && at.Dir != "/b" || st.turn == "rollback" && at.Dir != "/a" {
				s.Faultf("%s is in %+v on broker %d", c.ID(), at, b)
			}
		}
	}
	if len(s.Faults) > 0 {
		return errors.New(s.Faults[0])
	}
	return nil
}

// crashEverywhere runs a story, and kills a copy of each of its steps before and
// after each request and journal write. It returns the number of kills.
func (st story) crashEverywhere(ctx context.Context) (kills int, err error) {
	s := st.before.clone()
	crash := func(n int) {
		recovered := -1
		for point := 1; err == nil; point++ {
			c := s.clone()
			c.DieAt = c.Points + point
			_, _ = st.step(ctx, c, n) // whatever it returns, its process is gone
			if c.Points < c.DieAt {
				return
			}
			// Kills with only reads between them leave the same world to recover from.
			if kills++; c.Changes == recovered || c.Changes == s.Changes {
				continue
			}
			recovered, c.DieAt = c.Changes, 0
			st.between(c, s, n)
			if err = st.finish(ctx, c, n+1, func(int) {}); err != nil {
				err = fmt.Errorf("killed at point %d of step %d: %w", point, n, err)
			}
		}
	}
	var steps []*sim
	if err := st.finish(ctx, s, 0, func(int) { steps = append(steps, s.clone()) }); err != nil {
		return 0, err
	}
	for n := 0; n < len(steps) && err == nil; n++ {
		s = steps[n]
		crash(n)
	}
	return kills, err
}

func TestCrashAtEveryPoint(t *testing.T) {
	const shards = 4
	plans := uint64(1000)
	if testing.Short() {
		plans = 16
	}
	for shard := range uint64(shards) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				total, failures := 0, 0
				for seed := shard; seed < plans && failures < 3; seed += shards {
					st := newStory(seed)
					kills, err := st.crashEverywhere(t.Context())
					if total += kills; err != nil {
						failures++
						t.Errorf("seed %d (%q after %d steps, death before %d, lag at %d): %v\n%+v", seed, st.turn, st.turnAt, st.dieAt, st.lagAt, err, st.plan.Partitions)
					}
				}
				t.Logf("%d kills", total)
			})
		})
	}
}
