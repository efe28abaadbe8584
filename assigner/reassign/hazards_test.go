package reassign_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/zk"
)

var (
	_ reassign.Authorizer       = (*zk.Cluster)(nil)
	_ reassign.ZooKeeperCluster = (*zk.Cluster)(nil)
	_ reassign.Expirer          = (*sim)(nil)
)

// within returns a context that ends a call which would otherwise never return.
func (b *bench) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(b.t.Context(), d)
	b.t.Cleanup(cancel)
	return ctx
}

func (b *bench) failAll(request string) {
	b.Fail = func(name string) error {
		if name == request {
			return errors.New("out of order")
		}
		return nil
	}
}

func TestRetentionIsPutBackWhenTheJournalFails(t *testing.T) {
	for name, breakJournal := range map[string]func(*bench){
		"full":    func(b *bench) { b.failAll("Save") },
		"damaged": func(b *bench) { b.Docs["state.sim"] = simDoc{Data: []byte("?"), Version: b.Docs["state.sim"].Version} },
	} {
		simulate(t, name, func(b *bench) {
			plan := planOf(change(b.Add("a", 4096, 0), 1))
			b.Configs[onTopic("a", retention)] = "86400000"
			b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
			b.after = func(n int) {
				if n == 2 {
					b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "3600000"})
					breakJournal(b)
				}
			}
			if _, err := b.apply(plan); err == nil || strings.Contains(err.Error(), "still be cut") {
				b.t.Errorf("got error %v, want that of the journal alone", err)
			}
			b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "86400000"})
			if b.Fail != nil {
				b.Fail = nil
				b.mustApply(plan)
				b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "86400000"})
			}
		})
	}
}

func TestANewRateEndsAnAbandonedCut(t *testing.T) {
	simulate(t, "and never makes it again", func(b *bench) {
		b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
		b.step(planOf(change(b.Add("a", 4096, 0), 1)))
		clear(b.Configs) // by hand, after a kill
		b.wantErr(b.ex().SetThrottle(b.t.Context(), 99), nil)
		b.wantSettings(nil)
	})
}

func TestCleaningUpAloneEnds(t *testing.T) {
	leaveRate := func(b *bench) {
		b.after = func(int) { b.Kill(1) }
		_, err := b.apply(planOf(change(b.Add("a", 3000, 0, 1), 0, 2)))
		b.wantErr(err, reassign.ErrIncomplete, "broker 1 is down")
		b.after, b.opts.PollInterval = func(int) {}, time.Minute
		b.Revive(1)
	}
	simulate(t, "when the broker does not answer", func(b *bench) {
		leaveRate(b)
		b.failAll("Configure")
		_, err := b.ex().Apply(b.within(time.Hour), partitions.Plan{}, b.opts)
		b.wantErr(err, reassign.ErrStalled, "broker 1")
	})
	simulate(t, "when the connection has no settings", func(b *bench) {
		leaveRate(b)
		p, err := reassign.New(plain{b.sim}, b.sim).Apply(b.within(time.Hour), partitions.Plan{}, b.opts)
		if b.wantErr(err, nil); len(p.Unrestored) != 2 {
			b.t.Errorf("got %+v", p)
		}
		b.wantEvent("only be put back through brokers")
	})
}

func TestResumeChecks(t *testing.T) {
	simulate(t, "the cluster", func(b *bench) {
		plan := planOf(change(b.Add("a", slow, 0), 1))
		b.step(plan)
		plan.ClusterID = "staging"
		_, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, `cluster "staging"`)
		_, err = b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid, `cluster "staging"`)
	})
	simulate(t, "a new rate against other people's", func(b *bench) {
		plan := planOf(change(b.Add("a", slow, 0), 1))
		b.Configs[onBroker(0, leaderRate)], b.Configs[onBroker(reassign.AllBrokers, followerRate)] = "200", "300"
		b.opts.ThrottleBytesPerSec = 100
		b.step(plan)
		for rate, want := range map[int64]int{0: 0, 150: 0, 250: 1, 350: 2} {
			p, err := b.ex().Check(b.t.Context(), plan, reassign.Options{ThrottleBytesPerSec: rate})
			if b.wantErr(err, nil); len(p.Warnings) != want {
				b.t.Errorf("a rate of %d gives the warnings %q, want %d", rate, p.Warnings, want)
			}
		}
	})
	simulate(t, "a plan that joins needs its own consent", func(b *bench) {
		first, second := planOf(change(b.Add("a", slow, 0), 1)), planOf(change(b.Add("b", slow, 0, 1), 2))
		b.opts.Allow = reassign.Consent{LowerFactor: true, DeleteRecords: true}
		b.step(first)
		b.OldData = true
		_, err := b.ex().Step(b.t.Context(), second, reassign.Options{Join: true, ShrinkRetention: map[string]time.Duration{"b": time.Minute}})
		b.wantErr(err, partitions.ErrInvalid, "lowers the replication factor", "for good")
	})
}

func TestUnknownMinISR(t *testing.T) {
	simulate(t, "is a warning before the run", func(b *bench) {
		id := b.Add("a", 1, 0, 1)
		b.Find(id).MinISR, b.opts.Allow.LowerFactor = 0, true
		b.mustApply(planOf(change(id, 0)))
		b.wantEvent("min ISR could not be read")
	})
	simulate(t, "is waited for if it was known", func(b *bench) {
		first, id := b.Add("a", 3000, 0), b.Add("a", 1, 0, 1)
		b.opts.MaxMoves, b.opts.Allow.LowerFactor = 1, true
		b.after = func(n int) { b.Find(id).MinISR = int32(min(n/10, 1) * 2) }
		_, err := b.apply(planOf(change(first, 1), change(id, 2)))
		b.wantErr(err, reassign.ErrIncomplete, "below its min ISR of 2")
		b.wantOn(id, 0, 1)
	})
}

func TestCancelledBeforeItWasConfirmed(t *testing.T) {
	simulate(t, "is known by the order that Kafka leaves", func(b *bench) {
		id := b.Add("a", slow, 0, 1)
		plan := planOf(change(id, 2, 1))
		b.Fail = func(name string) error {
			if name == "Submit" {
				b.DieAt = b.Points + 1
			}
			return nil
		}
		_, err := b.ex().Step(b.t.Context(), plan, b.opts)
		b.wantErr(err, errKilled)
		b.Fail, b.DieAt = nil, 0
		b.Drop(b.Find(id), []int32{2})

		_, err = b.apply(plan)
		b.wantErr(err, reassign.ErrIncomplete, "someone else cancelled")
		b.wantOn(id, 1, 0)
		b.wantSettings(nil)
	})
}

func TestMovesBetweenDirectories(t *testing.T) {
	inDir := func(id partitions.ID, dir string) partitions.Change {
		c := change(id, 0)
		c.LogDirs = []string{dir}
		return c
	}
	simulate(t, "a replica that is leaving is not done", func(b *bench) {
		id := b.Add("a", slow, 0)
		b.Find(id).Copy(0).Future, b.Find(id).Foreign = "/b", true
		_, err := b.apply(planOf(inDir(id, "/a")))
		b.wantErr(err, partitions.ErrInvalid, "is moving it to /b")
	})
	simulate(t, "one that someone moves meanwhile is left alone", func(b *bench) {
		first, id := b.Add("a", 3000, 0), b.Add("a", slow, 0)
		b.opts.MaxMoves = 1
		b.after = func(int) { b.Find(id).Copy(0).Future, b.Find(id).Foreign = "/a", true }
		b.Find(id).Copy(0).Dir = "/c"
		_, err := b.ex().Apply(b.within(time.Minute), planOf(change(first, 1), inDir(id, "/b")), b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "a-1: different")
	})
	simulate(t, "a rollback shows those that it cancels", func(b *bench) {
		id := b.Add("a", slow, 0)
		plan := planOf(inDir(id, "/b"))
		b.step(plan)
		p, err := b.ex().CheckRollback(b.t.Context(), plan, b.opts)
		if b.wantErr(err, nil); len(p.Moves) != 1 || !p.Moves[0].Running {
			b.t.Errorf("it shows %+v", p.Moves)
		}
		_, err = b.ex().Rollback(b.t.Context(), plan, b.opts)
		if b.wantErr(err, nil); b.Find(id).Copy(0).Dir != "/a" || b.Find(id).Copy(0).Future != "" {
			b.t.Errorf("it is in %+v", b.Find(id).Copy(0))
		}
	})
}

// refusing is a cluster that refuses one kind of request for every partition.
type refusing struct {
	*sim
	request string
}

func (c refusing) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	if c.request == "Submit" {
		return map[partitions.ID]error{changes[0].ID(): errors.New("no")}, nil
	}
	return c.sim.Submit(ctx, changes)
}

func (c refusing) Cancel(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	if c.request == "Cancel" {
		return map[partitions.ID]error{ids[0]: errors.New("no")}, nil
	}
	return c.sim.Cancel(ctx, ids)
}

func TestUndoing(t *testing.T) {
	simulate(t, "a cancel fails if the order is not put back", func(b *bench) {
		b.step(planOf(change(b.Add("a", slow, 0, 1), 2, 1)))
		_, err := reassign.New(refusing{b.sim, "Submit"}, b.sim).Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "the cluster refused it")
	})
	simulate(t, "a rollback ends if the cluster refuses the cancel", func(b *bench) {
		c := change(b.Add("a", slow, 0), 1)
		c.From = []int32{0}
		b.theirs(c.ID(), 1)
		_, err := reassign.New(refusing{b.sim, "Cancel"}, b.sim).Rollback(b.within(time.Minute), planOf(c), b.opts)
		b.wantErr(err, reassign.ErrIncomplete, "refused to cancel")
	})
	simulate(t, "a rollback does not take another plan's origin", func(b *bench) {
		c := change(b.Add("a", 1, 0), 1)
		b.mustApply(planOf(c))
		c.From = []int32{2} // a later plan to the same place, applied with another journal
		_, err := b.ex().Rollback(b.t.Context(), planOf(c), b.opts)
		b.wantErr(err, nil)
		b.wantOn(c.ID(), 2)
	})
}

// Topics' settings come from any broker, and one may be behind another.
func TestLaggingSettings(t *testing.T) {
	for name, stale := range map[string]map[reassign.Setting]string{
		"before the cut": {onTopic("a", retention): "86400000"},
		"earlier still":  {},
	} {
		simulate(t, "a read from "+name+" does not make the cut someone else's", func(b *bench) {
			plan := planOf(change(b.Add("a", 4096, 0), 1))
			b.Configs[onTopic("a", retention)] = "86400000"
			b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
			b.opts.RetentionWait = 10 * time.Second
			b.after = func(n int) {
				if n == 3 {
					b.LagConfigs = stale
				}
			}
			b.mustApply(plan)
			b.wantSettings(map[reassign.Setting]string{onTopic("a", retention): "86400000"})
		})
	}
	simulate(t, "a cut that someone undoes is not made again", func(b *bench) {
		plan := planOf(change(b.Add("a", 4096, 0), 1))
		b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
		b.after = func(n int) {
			if n == 3 {
				clear(b.Configs)
			}
			if n > 3 && b.Configs[onTopic("a", retention)] != "" {
				b.Faultf("it was cut again")
			}
		}
		b.mustApply(plan)
	})
	simulate(t, "a move waits until its topic can be throttled", func(b *bench) {
		plan := planOf(change(b.Add("a", 4096, 0), 1))
		_, err := reassign.New(unaware{b}, b.sim).Apply(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
	})
}

// unaware is a cluster whose settings know of no topic in the first step.
type unaware struct{ *bench }

func (c unaware) Settings(ctx context.Context, resources []reassign.Resource) map[reassign.Resource]reassign.Settings {
	all := c.sim.Settings(ctx, resources)
	for r := range all {
		if r.Topic != "" && c.steps == 0 {
			all[r] = reassign.Settings{Missing: true}
		}
	}
	return all
}

func TestAPlanForAnotherClusterCancelsNothing(t *testing.T) {
	simulate(t, "cancel", func(b *bench) {
		plan := planOf(change(b.Add("a", 1<<20, 0), 1))
		b.step(plan)
		elsewhere := plan
		elsewhere.ClusterID = "another"
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{Plan: &elsewhere}, reassign.Options{})
		b.wantErr(err, partitions.ErrInvalid)
		if p := b.step(plan); p.Moving != 1 || b.Find(plan.Partitions[0].ID()).Adding == nil {
			b.t.Errorf("the run goes on as %+v", p)
		}
	})
}
