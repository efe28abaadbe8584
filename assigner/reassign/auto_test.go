package reassign_test

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func (b *bench) rate(broker int32) int64 {
	rate, _ := strconv.ParseInt(b.Configs[onBroker(broker, followerRate)], 10, 64)
	return rate
}

// narrowLink is a cluster in which broker 1 stops following while its rate is above spare.
type narrowLink struct {
	*bench
	spare    int64
	end, own int64 // the offsets of the other brokers, and of broker 1
}

func (c *narrowLink) EndOffsets(_ context.Context, replicas map[int32][]partitions.ID) cluster.EndOffsets {
	c.end += 100
	if c.rate(1) <= c.spare {
		c.own = c.end
	}
	ends := cluster.EndOffsets{}
	for broker, ids := range replicas {
		ends[broker] = map[partitions.ID]int64{}
		for _, id := range ids {
			ends[broker][id] = map[bool]int64{true: c.own, false: c.end}[broker == 1]
		}
	}
	return ends
}

func TestAutoThrottle(t *testing.T) {
	const mib = 1 << 20
	simulate(t, "follows the link in a journal of constant size, though reads trail", func(b *bench) {
		plan := planOf(change(b.Add("a", 900*mib, 0), 1), change(b.Add("a", 800*mib, 2), 3))
		b.Add("b", 0, 0, 1)
		b.Configs[onBroker(1, followerRate)] = "77"
		before := maps.Clone(b.Configs)
		b.Speed, b.opts.PollInterval, b.opts.MaxDiskPercent = 4*mib, 5*time.Second, 100
		b.opts.ThrottleBytesPerSec, b.opts.MaxThrottleBytesPerSec = reassign.AutoThrottle, 16*mib
		var changes, earlySize int
		var last, highest int64
		var history []map[reassign.Setting]string
		b.after = func(n int) {
			if rate := b.rate(1); rate != last && rate != 77 {
				changes, last, highest = changes+1, rate, max(highest, rate)
			}
			history = append(history, maps.Clone(b.Configs))
			switch {
			case n == 60:
				earlySize = b.Largest
				if b.rate(3) != 16*mib {
					b.t.Errorf("broker 3 is calm, and has the rate %d", b.rate(3))
				}
			case n > 20 && n%7 == 0:
				b.LagConfigs = history[n-4]
			}
		}
		_, err := reassign.New(&narrowLink{bench: b, spare: mib}, b.sim).Apply(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantSettings(before)
		// A lag takes two checks to show, so the first rises double the rate twice.
		all := strings.Join(b.events, "\n")
		if told := strings.Count(all, "the throttle of broker 1 "); changes < 40 || told != changes || highest > 4*mib || strings.Contains(all, "someone else") {
			b.t.Errorf("%d changes up to %d, and %d events:\n%s", changes, highest, told, all)
		}
		b.wantEvent("b-0 lags by over 5s on broker 1")
		if b.Largest > earlySize+100 {
			b.t.Errorf("the journal grew from %d bytes to %d", earlySize, b.Largest)
		}
	})
	simulate(t, "keeps every value that a broker has yet to show, and stops rising", func(b *bench) {
		plan := planOf(change(b.Add("a", 100_000, 0), 1))
		b.opts.ThrottleBytesPerSec, b.opts.MaxThrottleBytesPerSec, b.opts.PollInterval = reassign.AutoThrottle, 1<<50, 5*time.Second
		var stuck map[reassign.Setting]string
		b.after = func(n int) {
			if n == 3 {
				stuck = maps.Clone(b.Configs)
			}
			if b.LagConfigs = stuck; b.rate(1) > 64*mib {
				b.t.Fatalf("the rate is %d", b.rate(1))
			}
			if !b.Parts[0].Reassigning() {
				stuck = nil
			}
		}
		b.mustApply(plan)
		b.wantSettings(nil)
	})
	simulate(t, "is previewed, resumed and steered", func(b *bench) {
		ctx, plan := b.t.Context(), planOf(change(b.Add("a", 100*mib, 0), 1))
		want := func(rate, most, onBroker int64) {
			b.t.Helper()
			status, err := b.ex().Status(ctx)
			b.wantErr(err, nil)
			if p := status.Run.Progress; p.ThrottleBytesPerSec != rate || p.MaxThrottleBytesPerSec != most || b.rate(1) != onBroker {
				b.t.Errorf("the run has %d up to %d, and the broker %d", p.ThrottleBytesPerSec, p.MaxThrottleBytesPerSec, b.rate(1))
			}
		}
		b.opts.ThrottleBytesPerSec, b.opts.MaxThrottleBytesPerSec = reassign.AutoThrottle, 10*mib
		preview, err := b.ex().Check(ctx, plan, b.opts)
		if b.wantErr(err, nil); preview.MaxThrottleBytesPerSec != 10*mib || preview.AtLeast != 10*time.Second {
			b.t.Errorf("the preview is %+v", preview)
		}
		for range 5 {
			b.step(plan)
		}
		want(reassign.AutoThrottle, 10*mib, mib)
		b.wantErr(b.ex().SetAutoThrottle(ctx, 5000), nil)
		b.step(plan) // whose repeated options do not undo that
		want(reassign.AutoThrottle, 5000, 5000)
		b.wantErr(b.ex().SetThrottle(ctx, 99), nil)
		b.step(plan)
		want(99, 0, 99)
		b.wantErr(b.ex().SetThrottle(ctx, reassign.AutoThrottle), nil)
		b.opts.ThrottleBytesPerSec, b.opts.MaxThrottleBytesPerSec = 0, 0
		b.step(plan)
		want(reassign.AutoThrottle, 5000, 5000)
		b.Speed = 100 * mib
		b.mustApply(plan)
		b.wantSettings(nil)
	})
	simulate(t, "names a maximum that is too low", func(b *bench) {
		b.Inflow, b.opts.StallTimeout = 50_000, 2*time.Minute
		b.opts.ThrottleBytesPerSec, b.opts.MaxThrottleBytesPerSec = reassign.AutoThrottle, 1000
		_, err := b.apply(planOf(change(b.Add("a", mib, 0), 1)))
		b.wantErr(err, reassign.ErrStalled, "raise the maximum throttle")
	})
	simulate(t, "holds its rate while the whole cluster cannot be read", func(b *bench) {
		plan := planOf(change(b.Add("a", 100_000, 0), 1))
		b.opts.ThrottleBytesPerSec, b.opts.PollInterval = reassign.AutoThrottle, 5*time.Second
		b.step(plan)
		b.after = func(int) {
			if b.rate(1) > mib {
				b.t.Fatalf("the rate is %d", b.rate(1))
			}
		}
		_, err := reassign.New(onlySomeTopics{b.sim}, b.sim).Apply(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantEvent("cannot adapt")
	})
	simulate(t, "refuses what makes no sense", func(b *bench) {
		plan := planOf(change(b.Add("a", 1, 0), 1))
		for _, opts := range []reassign.Options{
			{MaxThrottleBytesPerSec: 5}, {ThrottleBytesPerSec: 9, MaxThrottleBytesPerSec: 5}, {ThrottleBytesPerSec: -3},
			{ThrottleBytesPerSec: reassign.AutoThrottle, MaxThrottleBytesPerSec: -1}, {LogDirThrottleBytesPerSec: reassign.AutoThrottle},
		} {
			_, err := b.ex().Apply(b.t.Context(), plan, opts)
			b.wantErr(err, partitions.ErrInvalid, "throttle")
		}
		_, err := reassign.New(plain{b.sim}, nil).Apply(b.t.Context(), plan, reassign.Options{ThrottleBytesPerSec: reassign.AutoThrottle})
		b.wantErr(err, partitions.ErrInvalid, "through brokers")
	})
}

type onlySomeTopics struct{ *sim }

func (c onlySomeTopics) Read(ctx context.Context, scope reassign.Scope) (partitions.Snapshot, error) {
	if scope.AllTopics {
		return partitions.Snapshot{}, errors.New("the metadata is incomplete")
	}
	return c.sim.Read(ctx, scope)
}

func TestAutoThrottleLeavesAnotherPersonsRate(t *testing.T) {
	simulate(t, "which may be all that holds an incident off", func(b *bench) {
		plan := planOf(change(b.Add("a", 400<<20, 0), 1))
		b.Speed, b.opts.PollInterval, b.opts.ThrottleBytesPerSec = 4<<20, 5*time.Second, reassign.AutoThrottle
		b.after = func(n int) {
			if n == 5 {
				b.Configs[onBroker(1, followerRate)] = "77"
			}
			if n > 5 && b.rate(1) != 77 {
				b.Faultf("in step %d their rate has become %d", n, b.rate(1))
			}
		}
		b.mustApply(plan)
		b.wantSettings(map[reassign.Setting]string{onBroker(1, followerRate): "77"})
	})
}
