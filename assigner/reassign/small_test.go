package reassign_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// addMoves adds partitions of a topic on broker 0, and their moves to broker 1.
func (b *bench) addMoves(plan *partitions.Plan, topic string, count int, size int64) {
	for range count {
		plan.Partitions = append(plan.Partitions, change(b.Add(topic, size, 0), 1))
	}
}

func (b *bench) allowMoves(n int) {
	b.Limits = reassign.Options{MaxMoves: n, MaxMovesIn: n, MaxMovesOut: n}
}

// sizesHidden is a cluster whose broker 0 does not answer for its directories while hidden is set.
type sizesHidden struct {
	*sim
	hidden bool
}

func (c *sizesHidden) LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]reassign.LogDir {
	all := c.sim.LogDirs(ctx, brokers, ids)
	if c.hidden {
		delete(all, 0)
	}
	return all
}

func TestSmallMoves(t *testing.T) {
	simulate(t, "500 run beside the window, as the preview says", func(b *bench) {
		var plan partitions.Plan
		b.addMoves(&plan, "a", 7, 1<<20)
		b.addMoves(&plan, "b", 600, 0)
		b.addMoves(&plan, "c", 1, 1<<20-1)
		b.allowMoves(505)
		preview, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		if m := preview.Moves; preview.SmallMoves != 601 || m[4].Queued || !m[5].Queued || m[506].Queued || !m[507].Queued {
			b.t.Errorf("the preview has %d small moves, or queues the wrong ones", preview.SmallMoves)
		}
		if b.step(plan); b.Submitted != 505 {
			b.t.Errorf("%d began, want 500 and 5", b.Submitted)
		}
		if b.step(plan); b.Submitted != 606 {
			b.t.Errorf("%d began, want all small ones and 5", b.Submitted)
		}
		b.Speed = 1 << 20
		b.mustApply(plan)
		b.wantSettings(nil)
	})
	for name, opts := range map[string]reassign.Options{
		"in": {MaxMovesIn: 5}, "out": {MaxMovesOut: 5}, "in all": {MaxMoves: 50}, "one topic": {OneTopicAtATime: true},
	} {
		simulate(t, "they count if a limit is given: "+name, func(b *bench) {
			var plan partitions.Plan
			b.addMoves(&plan, "a", 20, 0)
			opts.OnEvent = b.opts.OnEvent
			b.opts = opts
			b.mustApply(plan) // the simulation holds it to 5
		})
	}
	for name, hiddenAt := range map[string]int{"the run begins": 0, "a move starts": 1} {
		simulate(t, "they count if sizes are unknown when "+name, func(b *bench) {
			var plan partitions.Plan
			b.addMoves(&plan, "a", 20, 0)
			c := &sizesHidden{sim: b.sim}
			for n, limit := range []int{1, 0, 0} {
				c.hidden, b.opts.MaxMoves = n == hiddenAt || n > 0 && hiddenAt > 0, limit
				_, err := reassign.New(c, b.sim).Step(b.t.Context(), plan, b.opts)
				b.wantErr(err, nil)
			}
			if b.Submitted != 11 {
				b.t.Errorf("%d began, want 1, 5 and 5", b.Submitted)
			}
		})
	}
	simulate(t, "they count once they have grown", func(b *bench) {
		var plan partitions.Plan
		b.addMoves(&plan, "a", 20, 0)
		b.opts.MaxMoves, b.Inflow, b.Speed = 1, 1<<20, 4<<20
		b.step(plan)
		b.opts.MaxMoves, b.Inflow = 0, 0
		b.mustApply(plan)
	})
	simulate(t, "the first release's journal does not say which sizes were known", func(b *bench) {
		stored := b.t.TempDir()
		b.wantErr(os.CopyFS(stored, os.DirFS(filepath.Join("testdata", "journal"))), nil)
		doc, err := journal.NewStore(fileJournal(b.t, stored), b.ID, filepath.Base).State(b.t.Context())
		if b.wantErr(err, nil); len(doc.State.Run.Schedule.Small) > 0 {
			b.t.Error("some of its moves count as small")
		}
	})
	simulate(t, "throttle lists bound them, with the moves that await their leaders", func(b *bench) {
		b.sim = newSim(110)
		var plan partitions.Plan
		for range 1500 {
			plan.Partitions = append(plan.Partitions, change(b.Add("a", 0, 100, 101, 102, 103, 104, 105), 106, 101, 102, 103, 104, 105))
		}
		b.allowMoves(500)
		b.after = func(int) {
			if size := len(b.Configs[onTopic("a", leaderList)]); size > 32767 {
				b.t.Fatalf("the list has %d bytes", size)
			}
		}
		b.mustApply(plan)
	})
	simulate(t, "the next step comes soon, until they are overdue", func(b *bench) {
		plan := planOf(change(b.Add("a", 100_000, 0), 1))
		var pauses []time.Duration
		for _, wait := range []time.Duration{0, 0, 0, 10 * time.Second} {
			time.Sleep(wait)
			pauses = append(pauses, b.step(plan).RetryAfter)
		}
		if got := fmt.Sprint(pauses); got != "[200ms 200ms 200ms 1s]" {
			b.t.Errorf("the pauses are %s", got)
		}
	})
}
