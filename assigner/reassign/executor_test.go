package reassign_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A bench is a simulated cluster under a test's fake clock.
type bench struct {
	*sim
	t      *testing.T
	opts   reassign.Options
	events []string
	// after is called after each step, with the number of steps so far.
	after func(int)
	steps int
}

func simulate(t *testing.T, name string, test func(b *bench)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			b := &bench{sim: newSim(4), t: t, after: func(int) {}}
			b.opts.OnEvent = func(e reassign.Event) {
				if e.Kind != reassign.EventProgress {
					b.events = append(b.events, fmt.Sprintf("%s %s %s %s", e.Kind, e.ID, e.State, e.Message))
					return
				}
				b.steps++
				b.Tick()
				b.after(b.steps)
			}
			test(b)
			if len(b.Faults) > 0 {
				t.Error(b.Faults[0])
			}
		})
	})
}

func (b *bench) ex() *reassign.Executor { return reassign.New(b.sim, b.sim) }

func (b *bench) apply(plan partitions.Plan) (reassign.Progress, error) {
	return b.ex().Apply(b.t.Context(), plan, b.opts)
}

func (b *bench) step(plan partitions.Plan) reassign.Progress {
	b.t.Helper()
	p, err := b.ex().Step(b.t.Context(), plan, b.opts)
	b.wantErr(err, nil)
	time.Sleep(p.RetryAfter)
	return p
}

func (b *bench) mustApply(plan partitions.Plan) {
	b.t.Helper()
	_, err := b.apply(plan)
	b.wantErr(err, nil)
}

func (b *bench) wantErr(err, target error, phrases ...string) {
	b.t.Helper()
	if !errors.Is(err, target) {
		b.t.Fatalf("got error %v, want %v", err, target)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			b.t.Fatalf("the error lacks %q: %v", phrase, err)
		}
	}
}

func (b *bench) wantEvent(phrase string) {
	b.t.Helper()
	if all := strings.Join(b.events, "\n"); !strings.Contains(all, phrase) {
		b.t.Fatalf("no event has %q:\n%s", phrase, all)
	}
}

func (b *bench) wantOn(id partitions.ID, replicas ...int32) {
	b.t.Helper()
	if got := b.Find(id).Replicas; !slices.Equal(got, replicas) {
		b.t.Fatalf("%s is on %v, want %v", id, got, replicas)
	}
}

func (b *bench) wantSettings(want map[reassign.Setting]string) {
	b.t.Helper()
	if !maps.Equal(b.Configs, want) {
		b.t.Fatalf("settings are %v, want %v", b.Configs, want)
	}
}

// theirs starts someone else's move.
func (b *bench) theirs(id partitions.ID, to ...int32) {
	b.Reassign(b.Find(id), to)
	b.Find(id).Foreign = true
}

func change(id partitions.ID, replicas ...int32) partitions.Change {
	return partitions.Change{Topic: id.Topic, Partition: id.Partition, Replicas: replicas}
}

func planOf(changes ...partitions.Change) partitions.Plan {
	return partitions.Plan{Partitions: changes}
}

const slow = 1 << 20 // a size that takes a thousand steps to copy

func TestChecks(t *testing.T) {
	simulate(t, "all at once, and nothing changes", func(b *bench) {
		stale := change(b.Add("a", 1, 0, 1), 0, 2)
		stale.From = []int32{1, 2}
		elsewhere, offline, toDead, low, lower := b.Add("a", slow, 0), b.Add("a", 1, 3), b.Add("a", 1, 0), b.Add("a", 1, 0, 1), b.Add("a", 1, 0, 1)
		full, other := b.Add("a", diskBytes/10, 0), b.Add("b", slow, 0)
		noDir := change(b.Add("b", 1, 0), 0)
		noDir.LogDirs = []string{"/c"}
		b.theirs(elsewhere, 1)
		b.theirs(other, 1)
		b.Kill(3)
		b.Find(low).MinISR, b.Used[2] = 2, diskBytes*8/10
		plan := planOf(stale, change(elsewhere, 2), change(offline, 0), change(toDead, 3), change(low, 0), change(lower, 0), change(full, 2), noDir)

		preview, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "b-0 to 1", "90.0%")
		var kinds []partitions.ProblemKind
		for _, p := range preview.Problems {
			kinds = append(kinds, p.Kind)
		}
		if diff := cmp.Diff([]partitions.ProblemKind{
			partitions.ProblemStale, partitions.ProblemMovingElsewhere, partitions.ProblemOffline, partitions.ProblemBrokerDown,
			partitions.ProblemBelowMinISR, partitions.ProblemLowersFactor, reassign.ProblemLogDir, reassign.ProblemDiskFull, reassign.ProblemOtherMoves,
		}, kinds); diff != "" {
			b.t.Error(diff)
		}
		_, err = b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid)
		_, err = b.apply(partitions.Plan{ClusterID: "other", Partitions: plan.Partitions})
		b.wantErr(err, partitions.ErrInvalid, `cluster "other"`)
		if b.Changes > 0 {
			b.t.Errorf("%d changes were made", b.Changes)
		}
	})
	simulate(t, "a swap needs room for both copies", func(b *bench) {
		plan := planOf(change(b.Add("a", diskBytes/5, 0), 1), change(b.Add("a", diskBytes/5, 1), 0))
		b.Used[0], b.Used[1], b.Speed = diskBytes/2, diskBytes/2, diskBytes/20
		_, err := b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid, "on broker 0", "on broker 1")

		b.Used[1] = 1 // so that one can go first, and make room for the other
		b.after = func(int) {
			if b.Parts[0].Reassigning() && b.Parts[1].Reassigning() {
				b.t.Error("both run at once")
			}
		}
		b.mustApply(plan)
	})
	simulate(t, "again before each move", func(b *bench) {
		first, changed, waits, other := b.Add("a", 3000, 0), b.Add("a", 1, 0), b.Add("a", 1, 0), b.Add("b", 9000, 2)
		b.opts.MaxMoves = 1
		b.after = func(n int) {
			if n == 1 {
				b.theirs(changed, 2)
				b.theirs(other, 3)
			}
			if b.Find(other).Reassigning() && b.Submitted > 1 {
				b.t.Error("a move began beside someone else's")
			}
		}
		_, err := b.apply(planOf(change(first, 1), change(changed, 1), change(waits, 1)))
		b.wantErr(err, reassign.ErrIncomplete, "a-1: different")
		b.wantOn(changed, 2)
		b.wantOn(waits, 1)
		b.wantSettings(nil)
	})
	for _, request := range []string{"Settings", "Configure", "Submit"} {
		simulate(t, "denied "+request+" leaves no run", func(b *bench) {
			plan := planOf(change(b.Add("a", 1, 0), 1))
			b.Fail = func(name string) error {
				if name == request {
					return fmt.Errorf("%w: the user needs Alter", reassign.ErrDenied)
				}
				return nil
			}
			_, err := b.apply(plan)
			b.wantErr(err, reassign.ErrIncomplete, "needs Alter")
			b.wantSettings(nil)
			if status, _ := b.ex().Status(b.t.Context()); status.Run != nil || len(status.Held) > 0 {
				b.t.Errorf("the journal holds %+v", status)
			}
		})
	}
}

func TestWindow(t *testing.T) {
	simulate(t, "slides, with those at risk first", func(b *bench) {
		var plan partitions.Plan
		for i := range 12 {
			plan.Partitions = append(plan.Partitions, change(b.Add("a", []int64{20000, 1000}[min(i, 1)], 0, 1), 0, 2))
		}
		risky, reorder := b.Add("z", 1000, 0, 3), b.Add("z", 1000, 0, 1)
		plan.Partitions = append(plan.Partitions, change(risky, 0, 2), change(reorder, 1, 0))
		b.Kill(3)
		b.opts.MaxMoves = reassign.DefaultMoves // so that small moves count
		b.step(plan)
		b.wantOn(risky, 0, 2)
		b.wantOn(reorder, 1, 0)
		if b.Submitted != 6 {
			b.t.Errorf("%d began in the first step, want 5 and the reorder", b.Submitted)
		}
		b.step(plan)
		b.step(plan)
		if !b.Parts[0].Reassigning() || b.Submitted != 14 {
			b.t.Errorf("%d began while the first was running, want all 14", b.Submitted)
		}
		b.mustApply(plan)
	})
	simulate(t, "none, and a plan that joins", func(b *bench) {
		var first partitions.Plan
		for range 60 {
			first.Partitions = append(first.Partitions, change(b.Add("a", 5000, 0), 1))
		}
		second := planOf(change(b.Add("b", 1, 0), 2))
		b.opts.MaxMoves, b.opts.MaxMovesIn, b.opts.MaxMovesOut = reassign.Unlimited, reassign.Unlimited, reassign.Unlimited
		b.Limits = reassign.Options{MaxMoves: 99, MaxMovesIn: 99, MaxMovesOut: 99}
		if p := b.step(first); p.Moving != 60 {
			b.t.Errorf("%d are moving, want 60", p.Moving)
		}
		_, err := b.apply(second)
		b.wantErr(err, reassign.ErrUnfinished)
		b.opts.Join = true
		b.step(second)
		b.opts.Join = false
		p, err := b.ex().Cancel(b.t.Context(), reassign.Which{Plan: new(planOf(first.Partitions[0]))}, b.opts)
		if b.wantErr(err, nil); len(p.Results) != 1 || p.Results[0].State != reassign.Cancelled {
			b.t.Errorf("cancelled %+v", p.Results)
		}
		status, _ := b.ex().Status(b.t.Context())
		p, err = b.apply(status.Run.Plan)
		if b.wantErr(err, reassign.ErrCancelled); p.Done != 60 {
			b.t.Errorf("%d are done, want 60", p.Done)
		}
		b.wantSettings(nil)
	})
}

func TestInterference(t *testing.T) {
	simulate(t, "a cancelled move is not sent again unasked", func(b *bench) {
		id := b.Add("a", 9000, 0)
		plan := planOf(change(id, 1))
		b.after = func(n int) {
			if n == 2 {
				b.Drop(b.Find(id), []int32{1})
			}
		}
		for range 2 {
			_, err := b.apply(plan)
			b.wantErr(err, reassign.ErrIncomplete, "someone else cancelled")
			b.wantOn(id, 0)
			b.wantSettings(nil)
		}
		b.opts.ResendCancelled = true
		b.mustApply(plan)
		b.wantOn(id, 1)
	})
	simulate(t, "settings that others change are theirs", func(b *bench) {
		plan := planOf(change(b.Add("a", 9000, 0), 1))
		b.Configs[onBroker(1, followerRate)] = "5"
		b.after = func(n int) {
			if n == 3 {
				b.Configs[onBroker(0, leaderRate)] = "77"
				b.Configs[onTopic("a", leaderList)] += ",9:9"
				delete(b.Configs, onTopic("a", followerList)) // as Kafka's --verify does
				delete(b.Configs, onBroker(1, followerRate))
				b.Unthrottled = true
			}
			if n == 4 {
				b.Unthrottled = false
				b.Audit()
			}
		}
		b.mustApply(plan)
		b.wantSettings(map[reassign.Setting]string{onBroker(0, leaderRate): "77", onTopic("a", leaderList): "9:9"})
		b.wantEvent("broker 1 is limited to 5 B/s")
		b.wantEvent(`broker 0 was changed to "77" by someone else`)
		b.wantEvent("only our items are taken out")
	})
	simulate(t, "a broker that stays dead is named", func(b *bench) {
		plan := planOf(change(b.Add("a", 3000, 0, 1), 0, 2))
		b.after = func(n int) {
			if n == 1 {
				b.Kill(1)
			}
		}
		p, err := b.apply(plan)
		if b.wantErr(err, reassign.ErrIncomplete, "broker 1 is down"); p.Done != 1 || len(p.Unrestored) != 2 {
			b.t.Errorf("got %+v", p)
		}
		b.Revive(1)
		b.mustApply(partitions.Plan{})
		b.wantSettings(nil)
	})
	simulate(t, "a rate that a broker hides is not overwritten", func(b *bench) {
		plan := planOf(change(b.Add("a", 3000, 0), 1))
		b.Configs[onBroker(1, leaderRate)] = reassign.HiddenValue
		_, err := b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid, "hides the value")
		b.wantSettings(map[reassign.Setting]string{onBroker(1, leaderRate): reassign.HiddenValue})

		clear(b.Configs)
		b.step(plan)
		b.Configs[onBroker(1, leaderRate)] = reassign.HiddenValue // ours, this time
		b.mustApply(plan)
		b.wantSettings(nil)
	})
	simulate(t, "an outage is outwaited", func(b *bench) {
		plan, back := planOf(change(b.Add("a", 3000, 0), 1)), time.Now().Add(20*time.Minute)
		b.Fail = func(name string) error {
			if name != "Save" && b.steps > 0 && time.Now().Before(back) {
				return errors.New("no route")
			}
			return nil
		}
		b.mustApply(plan)
		b.wantEvent("no route; trying again")
	})
	simulate(t, "a demoted broker is not put first", func(b *bench) {
		id := b.Add("a", 3000, 0, 1)
		b.after = func(n int) {
			if n == 1 {
				_, _ = b.ex().DemoteStep(b.t.Context(), []int32{2}, reassign.DemoteOptions{}) // it reports the running move
			}
			if b.Find(id).Leader == 2 {
				b.t.Error("the demoted broker leads")
			}
		}
		b.Add("b", 1, 1, 2)
		b.mustApply(planOf(change(id, 2, 0)))
		b.wantOn(id, 0, 2)
		b.after = func(int) {}
		_, err := b.ex().Restore(b.t.Context(), []int32{2}, reassign.DemoteOptions{})
		b.wantErr(err, nil)
		b.wantOn(id, 2, 0)
	})
}

func TestStalls(t *testing.T) {
	for cause, befall := range map[string]func(*bench){
		"its target, broker 1, is down":                  func(b *bench) { b.Kill(1) },
		"no faster than producers write; raise the thro": func(b *bench) { b.Inflow = 2000 },
		"it is offline; bring back broker 0":             func(b *bench) { b.Kill(0) },
	} {
		simulate(t, cause, func(b *bench) {
			plan, began := planOf(change(b.Add("a", slow, 0), 1)), time.Now()
			b.opts.PollInterval = 10 * time.Second
			b.step(plan)
			befall(b)
			_, err := b.apply(plan)
			b.wantErr(err, reassign.ErrStalled, cause)
			if b.wantEvent("stalled a-0"); time.Since(began).Round(5*time.Minute) != 30*time.Minute {
				b.t.Errorf("gave up after %s", time.Since(began))
			}
			b.Revive(0)
			b.Revive(1)
			b.Inflow = 0
			b.mustApply(plan) // which takes hours, and advances all along
			b.wantSettings(nil)
		})
	}
}

func TestCancel(t *testing.T) {
	simulate(t, "refusals", func(b *bench) {
		fine, thin, none := b.Add("a", slow, 1, 0), b.Add("a", slow, 0, 3), b.Add("a", slow, 3)
		b.Find(thin).MinISR = 2
		b.step(planOf(change(fine, 2, 0), change(thin, 0, 2), change(none, 2)))
		b.Kill(3)
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "a-1: moving: a cancel would leave 1 in sync", "a-2: moving: none of its original")
		b.wantOn(fine, 1, 0)
		b.Audit()

		b.opts.Allow.BelowMinISR = true
		_, err = b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "a-2")
		b.wantOn(thin, 0, 3)
		b.wantOn(none, 2, 3)
		b.Revive(3)
		_, err = b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, nil)
		b.wantSettings(nil)
	})
	simulate(t, "a context's end leaves moves throttled", func(b *bench) {
		plan := planOf(change(b.Add("a", 5000, 0), 1), change(b.Add("a", 5000, 0), 1))
		ctx, stop := context.WithCancel(b.t.Context())
		b.opts.MaxMoves, b.opts.ThrottleBytesPerSec, b.after = 1, 1234, func(int) { stop() }
		_, err := b.ex().Apply(ctx, plan, b.opts)
		b.wantErr(err, context.Canceled)
		b.Audit()

		b.opts.ThrottleBytesPerSec = 0
		if p := b.step(plan); p.ThrottleBytesPerSec != 1234 || p.Moving != 1 {
			b.t.Errorf("resumed as %+v", p)
		}
		b.wantErr(b.ex().SetThrottle(b.t.Context(), 99), nil)
		b.opts.ThrottleBytesPerSec = 1234 // as a controller passes it each time
		if b.step(plan); b.Configs[onBroker(1, followerRate)] != "99" {
			b.t.Errorf("settings are %v", b.Configs)
		}
	})
	simulate(t, "rollback of lists alone, with no journal", func(b *bench) {
		running, ended := b.Add("a", slow, 1, 0), b.Add("a", 1, 2, 0)
		b.theirs(running, 2, 0)
		plan := planOf(change(running), change(ended))
		_, err := b.ex().Rollback(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "where it began")
		plan.Partitions[0].From, plan.Partitions[1].From = []int32{1, 0}, []int32{1, 0}
		_, err = b.ex().Rollback(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantOn(running, 1, 0)
		b.wantOn(ended, 1, 0)
	})
}

func TestRetention(t *testing.T) {
	setup := func(b *bench) partitions.Plan {
		b.OldData, b.opts.ShrinkRetention = true, map[string]time.Duration{"a": time.Minute}
		return planOf(change(b.Add("a", 4096, 0), 1))
	}
	simulate(t, "needs consent, and is cut before the moves", func(b *bench) {
		plan := setup(b)
		_, err := b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid, "about 2.0 KiB (50 records)", "them all: behind")
		b.opts.Allow.DeleteRecords = true
		if b.step(plan); b.Submitted > 0 || b.OldData {
			b.t.Error("the cut did not come first")
		}
		b.mustApply(plan)
		b.wantSettings(nil)
	})
	simulate(t, "waits a bounded time", func(b *bench) {
		plan, began := setup(b), time.Now()
		b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention["a"] = true, time.Hour // which the simulation ignores
		b.mustApply(plan)
		if b.wantEvent("in time"); time.Since(began).Round(time.Minute) != reassign.DefaultRetentionWait {
			b.t.Errorf("it took %s", time.Since(began))
		}
		b.wantSettings(nil)
	})
	simulate(t, "is put back by any later apply", func(b *bench) {
		plan := setup(b)
		b.opts.Allow.DeleteRecords = true
		b.step(plan)
		b.opts.ShrinkRetention = nil
		_, err := b.apply(partitions.Plan{})
		b.wantErr(err, reassign.ErrUnfinished)
		b.wantSettings(nil)
	})
	simulate(t, "refusals", func(b *bench) {
		plan := planOf(change(b.Add("__consumer_offsets", 1, 0), 1), change(b.Add("a", 1, 0), 1), change(b.Add("b", 1, 0), 1))
		b.Configs[onTopic("a", "cleanup.policy")], b.Configs[onTopic("b", retention)] = "compact,delete", "1000"
		b.opts.Allow.DeleteRecords, b.OldData = true, true
		b.opts.ShrinkRetention = map[string]time.Duration{"__consumer_offsets": time.Minute, "a": time.Minute, "b": time.Minute, "*": time.Minute}
		p, err := b.ex().Check(b.t.Context(), plan, b.opts)
		if b.wantErr(err, partitions.ErrInvalid, "internal", "compacted", "exactly that name"); len(p.Cuts) > 0 {
			b.t.Errorf("it would raise retention: %+v", p.Cuts)
		}
	})
}

func TestVerify(t *testing.T) {
	simulate(t, "states", func(b *bench) {
		plan := planOf(change(b.Add("a", 1, 1), 1), change(b.Add("a", slow, 0), 1), change(b.Add("a", 1, 0), 1),
			change(b.Add("a", 1, 2), 1), change(b.Add("a", slow, 0), 1))
		for i := range plan.Partitions {
			plan.Partitions[i].From = []int32{0}
		}
		b.theirs(b.Parts[1].ID(), 1)
		b.theirs(b.Parts[4].ID(), 2)
		results, err := b.ex().Verify(b.t.Context(), plan)
		b.wantErr(err, nil)
		var got []reassign.State
		for _, r := range results {
			got = append(got, r.State)
		}
		want := []reassign.State{reassign.Done, reassign.Moving, reassign.NotStarted, reassign.Different, reassign.Different}
		if !slices.Equal(got, want) || b.Changes > 0 {
			b.t.Errorf("got %v after %d changes, want %v", got, b.Changes, want)
		}
		_, err = b.ex().Verify(b.t.Context(), planOf(change(partitions.ID{Topic: "aa"}, 1)))
		b.wantErr(err, partitions.ErrInvalid, `did you mean "a"`)
	})
}

// plain has only the small interface, and takes one batch at a time.
type plain struct{ reassign.Cluster }

func (c plain) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	if s, err := c.Read(ctx, reassign.Scope{}); err != nil || len(s.Partitions) > 0 {
		return nil, reassign.ErrBusy
	}
	return c.Cluster.Submit(ctx, changes)
}

func TestPlainCluster(t *testing.T) {
	simulate(t, "moves with a warning, and refuses the rest", func(b *bench) {
		plan := planOf(change(b.Add("a", 5000, 0), 1), change(b.Add("a", 1, 0), 1), change(b.Add("a", 1, 0), 1))
		ex := reassign.New(plain{b.sim}, nil)
		_, err := ex.Apply(b.t.Context(), plan, reassign.Options{ThrottleBytesPerSec: 1})
		b.wantErr(err, partitions.ErrInvalid, "through brokers")
		_, err = ex.Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "through brokers")
		b.Unthrottled, b.opts.MaxMoves = true, 2
		_, err = ex.Apply(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantEvent("full speed")
	})
}

// A round of a plan 1,000 times as large takes no more requests and writes.
func TestPollingCost(t *testing.T) {
	type cost struct{ requests, writes, bytes int }
	measure := func(name string, count int) (worst cost) {
		simulate(t, name, func(b *bench) {
			b.opts.MaxMoves = reassign.DefaultMoves // so that small moves count
			var plan partitions.Plan
			for i := range count {
				id := b.Add(fmt.Sprintf("t%05d", i/100), int64(1000+i%3*1000), int32(i%2))
				plan.Partitions = append(plan.Partitions, change(id, int32(2+i%2)))
			}
			ctx, stop := context.WithCancel(b.t.Context())
			b.after = func(n int) {
				if n > 1 {
					worst = cost{max(worst.requests, b.Requests), max(worst.writes, b.Writes), max(worst.bytes, b.Largest)}
				}
				if b.Requests, b.Largest = 0, 0; n == 8 {
					stop()
				}
				b.Writes = 0
			}
			p, err := b.ex().Apply(ctx, plan, b.opts)
			if b.wantErr(err, context.Canceled); p.Done < 20 {
				b.t.Errorf("only %d moves ended", p.Done)
			}
		})
		return worst
	}
	count := 200_000
	if testing.Short() {
		count = 10_000
	}
	small, large := measure("small", 200), measure("large", count)
	t.Logf("the costliest round of 200 partitions: %+v; of %d: %+v", small, count, large)
	if large.requests > small.requests || large.writes > 2 || large.bytes > small.bytes+100 {
		t.Error("a round's cost grows with the plan")
	}
}
