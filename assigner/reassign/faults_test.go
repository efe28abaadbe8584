package reassign_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// abandonCut leaves a run that has cut the retention of a, from a day to an hour.
func abandonCut(b *bench) partitions.Plan {
	plan := planOf(change(b.Add("a", 4096, 0), 1))
	b.Configs[onTopic("a", retention)], b.OldData = "86400000", true
	opts := reassign.Options{Allow: reassign.Consent{DeleteRecords: true}, ShrinkRetention: map[string]time.Duration{"a": time.Hour}}
	_, err := b.ex().Step(b.t.Context(), plan, opts)
	b.wantErr(err, nil)
	b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "3600000"})
	return plan
}

// heldJournal is a journal whose lock another process holds.
type heldJournal struct{ reassign.Journal }

func (heldJournal) Lock(context.Context, string) (func(), error) { return nil, reassign.ErrLocked }

func TestAnAbandonedCut(t *testing.T) {
	only := func(_ reassign.Progress, err error) error { return err }
	for _, call := range []string{"apply", "apply another", "cancel", "cancel step", "rollback", "rollback step", "throttle"} {
		steer := func(b *bench, plan partitions.Plan) error {
			ctx, ex := b.t.Context(), b.ex()
			return map[string]func() error{
				"apply":         func() error { return only(ex.Apply(ctx, plan, b.opts)) },
				"apply another": func() error { return only(ex.Apply(ctx, partitions.Plan{}, b.opts)) },
				"cancel":        func() error { return only(ex.Cancel(ctx, reassign.Which{}, b.opts)) },
				"cancel step":   func() error { return only(ex.CancelStep(ctx, reassign.Which{}, b.opts)) },
				"rollback":      func() error { return only(ex.Rollback(ctx, plan, b.opts)) },
				"rollback step": func() error { return only(ex.RollbackStep(ctx, plan, b.opts)) },
				"throttle":      func() error { return ex.SetThrottle(ctx, 99) },
			}[call]()
		}
		simulate(t, call+" undoes it with no journal to write", func(b *bench) {
			plan := abandonCut(b)
			b.failAll("Save")
			_ = steer(b, plan) // most then fail on the journal
			b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "86400000"})
			if status, err := b.ex().Status(b.t.Context()); err != nil || len(status.Cuts) > 0 {
				b.t.Errorf("the status is %+v: %v", status, err)
			}
		})
		simulate(t, call+" says so if it cannot undo it", func(b *bench) {
			plan := abandonCut(b)
			b.Fail = func(name string) error {
				if name == "Save" || name == "Configure" {
					return errors.New("out of order")
				}
				return nil
			}
			b.wantErr(steer(b, plan), reassign.ErrCutRemains, "topic a")
		})
	}
	simulate(t, "is undone by a rollback that is refused", func(b *bench) {
		abandonCut(b)
		_, err := b.ex().Rollback(b.t.Context(), planOf(change(b.Add("b", 1, 0), 1)), b.opts)
		b.wantErr(err, partitions.ErrInvalid, "where it began")
		b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "86400000"})
	})
	simulate(t, "fails a call that succeeds, while it lasts", func(b *bench) {
		abandonCut(b)
		ex := reassign.New(strict{b.sim}, b.sim)
		b.wantErr(ex.SetThrottle(b.t.Context(), 99), reassign.ErrCutRemains)
		for range 2 {
			_, err := ex.Cancel(b.t.Context(), reassign.Which{}, b.opts)
			b.wantErr(err, reassign.ErrCutRemains, "topic a")
		}
	})
	simulate(t, "is named by what only reads", func(b *bench) {
		plan, ctx := abandonCut(b), b.t.Context()
		changes := b.Changes
		resume, _ := b.ex().Check(ctx, plan, b.opts)
		another, _ := b.ex().Check(ctx, partitions.Plan{}, b.opts)
		cancel, _ := b.ex().CheckCancel(ctx, reassign.Which{}, b.opts)
		rollback, _ := b.ex().CheckRollback(ctx, plan, b.opts)
		for i, p := range []reassign.Preview{resume, another, cancel, rollback} {
			if !strings.Contains(strings.Join(p.Warnings, "\n"), "a is still cut to 1h0m0s") {
				b.t.Errorf("preview %d warns %q", i, p.Warnings)
			}
		}
		cuts, err := reassign.CutsInForce(ctx, b.sim, b.sim, "sim")
		if b.wantErr(err, nil); len(cuts) != 1 || cuts[0].Value != "3600000" || b.Changes != changes {
			b.t.Errorf("got %v after %d changes", cuts, b.Changes-changes)
		}
	})
	simulate(t, "is left to a live holder", func(b *bench) {
		abandonCut(b)
		undone, err := reassign.New(b.sim, heldJournal{b.sim}).UndoCuts(b.t.Context())
		if b.wantErr(err, nil); len(undone) > 0 {
			b.t.Errorf("undid %v", undone)
		}
		b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "3600000"})
	})
}

func TestAListWithAnEmptyItemIsRepaired(t *testing.T) {
	simulate(t, "in a run that an earlier release began", func(b *bench) {
		plan := planOf(change(b.Add("a", 9000, 0, 1), 0, 2))
		b.step(plan)
		for _, key := range []string{leaderList, followerList} {
			b.Configs[onTopic("a", key)] = "," + b.Configs[onTopic("a", key)]
		}
		b.step(plan)
		if leaders, followers := b.Configs[onTopic("a", leaderList)], b.Configs[onTopic("a", followerList)]; leaders != "0:0,0:1" || followers != "0:2" {
			b.t.Errorf("the lists are %q and %q", leaders, followers)
		}
		b.mustApply(plan)
		b.wantSettings(nil)
	})
}

// recreate gives topic a's name to a new topic with the same replicas.
func recreate(b *bench, replicas ...int32) {
	count := len(b.Parts)
	b.Parts, b.TopicIDs = nil, map[string]string{"a": "new"}
	maps.DeleteFunc(b.Configs, func(s reassign.Setting, _ string) bool { return s.Resource.Topic == "a" })
	for range count {
		b.Add("a", 1, replicas...)
	}
}

func TestARecreatedTopicIsAnother(t *testing.T) {
	old := map[string]string{"a": "old"}
	simulate(t, "to a run", func(b *bench) {
		b.TopicIDs, b.opts.MaxMoves = old, 1
		running, waiting := b.Add("a", slow, 0), b.Add("a", slow, 0)
		plan := planOf(change(running, 1), change(waiting, 1))
		b.Configs[onTopic("a", leaderList)] = "9:9"
		b.step(plan)
		recreate(b, 0)
		b.after = func(int) {
			if list, set := b.Configs[onTopic("a", leaderList)]; set {
				b.Faultf("the new topic has the list %q", list)
			}
		}
		_, err := b.apply(plan)
		b.wantErr(err, reassign.ErrIncomplete, "a-0: failed: its topic was deleted, and another", "a-1: failed: its topic was deleted, and another")
		b.wantOn(waiting, 0)
		b.wantSettings(nil)

		b.after = func(int) {}
		b.mustApply(plan)
		b.wantEvent("this run is for the new topic")
		b.wantOn(waiting, 1)
	})
	simulate(t, "to a rollback", func(b *bench) {
		b.TopicIDs = old
		id := b.Add("a", 1, 0)
		plan := planOf(change(id, 1))
		b.mustApply(plan)
		recreate(b, 1)
		_, err := b.ex().Rollback(b.t.Context(), plan, b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "another now has its name")
		b.wantOn(id, 1)
	})
	simulate(t, "to a cancel", func(b *bench) {
		b.TopicIDs = old
		abandonCut(b)
		recreate(b, 0)
		b.Configs[onTopic("a", retention)] = "3600000"
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, nil)
		b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "3600000"})
	})
	simulate(t, "to a cancel of its plan", func(b *bench) {
		b.TopicIDs = old
		c := change(b.Add("a", slow, 0, 1), 1, 2)
		c.From = []int32{0, 1}
		b.step(planOf(c))
		recreate(b, 1, 0) // the order that Kafka's cancel would have left
		p, err := b.ex().Cancel(b.t.Context(), reassign.Which{Plan: new(planOf(c))}, b.opts)
		if b.wantErr(err, nil); len(p.Results) != 1 {
			b.t.Errorf("got %+v", p.Results)
		}
		b.wantOn(c.ID(), 1, 0)
	})
	simulate(t, "to a restore", func(b *bench) {
		b.TopicIDs = old
		id := b.Add("a", 1, 0, 1)
		_, err := b.ex().Demote(b.t.Context(), []int32{0}, reassign.DemoteOptions{})
		b.wantErr(err, nil)
		recreate(b, 1, 0)
		_, err = b.ex().Restore(b.t.Context(), []int32{0}, reassign.DemoteOptions{})
		b.wantErr(err, nil)
		b.wantOn(id, 1, 0)
	})
}

func TestCordons(t *testing.T) {
	simulate(t, "a cordoned directory need not have room", func(b *bench) {
		plan := planOf(change(b.Add("a", 4096, 0), 1))
		b.Add("b", diskBytes*9/10, 1) // in /a
		b.Used[1] = 1
		_, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "would fill /a")
		b.Cordoned = map[int32][]string{1: {"/a"}}
		_, err = b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
	})
	simulate(t, "a move waits for one that came after the run began", func(b *bench) {
		first, second := b.Add("a", 3000, 0), b.Add("a", 1, 0)
		b.opts.MaxMoves = 1
		b.after = func(int) { b.Cordoned = map[int32][]string{1: {"/a", "/b"}} }
		_, err := b.apply(planOf(change(first, 1), change(second, 1)))
		b.wantErr(err, reassign.ErrStalled, "a-1: broker 1 is cordoned")
		b.wantOn(first, 1)
		b.wantOn(second, 0)
	})
}

// waitsForAll is a release that ends no move until all of its targets are in sync.
type waitsForAll struct{ *sim }

func (waitsForAll) OnZooKeeper() bool { return true }

func TestAMoveIsCheckedAgainForDeadReplicas(t *testing.T) {
	for reason, c := range map[string]struct {
		to      []int32
		cluster func(*sim) reassign.Cluster
	}{
		"broker 3 is down, and this release": {[]int32{0, 2, 3}, func(s *sim) reassign.Cluster { return waitsForAll{s} }},
		"1 in sync, below its min ISR of 2":  {[]int32{2, 3}, func(s *sim) reassign.Cluster { return s }},
	} {
		simulate(t, reason, func(b *bench) {
			first, id := b.Add("a", 3000, 0), b.Add("a", 1, 0, 1, 3)
			b.Find(id).MinISR, b.opts.Allow.LowerFactor, b.opts.MaxMoves, b.opts.StallTimeout = 2, true, 1, time.Minute
			b.after = func(n int) {
				if n == 3 {
					b.Kill(3)
				}
			}
			plan, ex := planOf(change(first, 1), change(id, c.to...)), reassign.New(c.cluster(b.sim), b.sim)
			_, err := ex.Apply(b.t.Context(), plan, b.opts)
			b.wantErr(err, reassign.ErrStalled, reason)
			b.wantOn(id, 0, 1, 3)

			b.Revive(3)
			_, err = ex.Apply(b.t.Context(), plan, b.opts)
			b.wantErr(err, nil)
			b.wantOn(id, c.to...)
		})
	}
}

// strict is a cluster that cannot try an edit beforehand, and refuses those of topic a.
type strict struct{ *sim }

func (c strict) Configure(ctx context.Context, edits []reassign.Edit) map[reassign.Resource]error {
	topic := reassign.Resource{Topic: "a"}
	others := slices.DeleteFunc(slices.Clone(edits), func(e reassign.Edit) bool { return e.Resource == topic })
	failed := c.sim.Configure(ctx, others)
	if len(others) < len(edits) {
		failed[topic] = fmt.Errorf("%w: no", reassign.ErrRefused)
	}
	return failed
}

func TestARefusedEditLeavesNoRun(t *testing.T) {
	simulate(t, "nor a wait for its cut", func(b *bench) {
		refused, other := b.Add("a", 4096, 0), b.Add("b", 4096, 0)
		b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
		ex := reassign.New(strict{b.sim}, b.sim)
		_, err := ex.Apply(b.within(time.Minute), planOf(change(refused, 1), change(other, 1)), b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "a-0: failed: topic a could not be throttled")
		b.wantEvent("the retention of a is not cut")
		b.wantOn(other, 1)
		b.wantSettings(nil)
		if status, _ := ex.Status(b.t.Context()); status.Run != nil || len(status.Held) > 0 {
			b.t.Errorf("the journal holds %+v", status)
		}
	})
}

func TestACutThatCannotBePutBackEndsTheRun(t *testing.T) {
	simulate(t, "and is told at once", func(b *bench) {
		plan := planOf(change(b.Add("a", 4096, 0), 1), change(b.Add("b", slow, 0), 1))
		b.OldData, b.opts.MaxMoves = true, 1
		b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, map[string]time.Duration{"a": time.Minute}
		b.step(plan)
		ex := reassign.New(strict{b.sim}, b.sim)
		p, err := ex.Step(b.t.Context(), plan, b.opts)
		b.wantEvent("retention may still be cut, and deleting records")
		for n := 0; n < 5 && !p.Finished; n++ {
			p, err = ex.Step(b.t.Context(), plan, b.opts)
		}
		b.wantErr(err, reassign.ErrCutRemains, "b-0: failed: it was not started")
	})
}

func TestACancelElsewhereListsTheThrottlesThatItLeaves(t *testing.T) {
	simulate(t, "but no empty list", func(b *bench) {
		plan := planOf(change(b.Add("a", slow, 0), 1))
		b.step(plan)
		b.Configs[onTopic("a", followerList)], b.Unthrottled = "", true
		p, err := reassign.New(b.sim, nil).Cancel(b.t.Context(), reassign.Which{Plan: &plan}, b.opts)
		if b.wantErr(err, nil); len(p.ThrottlesLeft) != 5 {
			b.t.Errorf("got %v", p.ThrottlesLeft)
		}
	})
}

func TestBytesCopiedNeverFall(t *testing.T) {
	simulate(t, "nor leap when the source shrinks", func(b *bench) {
		id := b.Add("a", slow, 0)
		plan := planOf(change(id, 1))
		b.step(plan)
		b.Find(id).Size = 50000
		b.step(plan)
		onTarget := b.Find(id).Copy(1).Size
		if p := b.step(plan); p.BytesCopied != onTarget {
			b.t.Errorf("%d bytes are copied, and the target has %d", p.BytesCopied, onTarget)
		}
	})
	simulate(t, "under writes, or when a move is given up", func(b *bench) {
		doomed := b.Add("a", 20000, 0)
		plan := planOf(change(doomed, 1), change(b.Add("b", 30000, 0), 1))
		var last reassign.Progress
		for n := 0; !last.Finished; n++ {
			b.Inflow = int64(n%2) * 1500
			if n == 8 {
				b.Drop(b.Find(doomed), []int32{1})
			}
			p, _ := b.ex().Step(b.t.Context(), plan, b.opts) // the last one fails for the cancelled move
			if p.BytesCopied < last.BytesCopied || p.BytesCopied > p.Bytes || n > 1000 {
				b.t.Fatalf("step %d has %+v after %+v", n, p, last)
			}
			last = p
			time.Sleep(time.Second)
		}
		if last.BytesCopied != last.Bytes || last.Bytes <= 30000 || last.Bytes >= 50000 {
			b.t.Errorf("it ends with %+v", last)
		}
	})
}

func TestAStallNamesTheRateThatIsNeeded(t *testing.T) {
	// 2 KiB/s go to each partition. The leader sends them to three followers of one, and to one of the other.
	simulate(t, "for all that its leader sends", func(b *bench) {
		plan := planOf(change(b.Add("a", slow, 0, 1, 2), 0, 1, 3), change(b.Add("a", slow, 0), 1))
		b.opts.ThrottleBytesPerSec = 5000
		b.step(plan)
		b.Inflow = 2048
		_, err := b.apply(plan)
		b.wantErr(err, reassign.ErrStalled, "new records alone take 8.", "give it at least 12.")
	})
}
