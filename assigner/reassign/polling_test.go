package reassign_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A frozenCluster answers with what the simulation first said, so that a round's
// time is the executor's alone.
type frozenCluster struct {
	*sim
	frozen   bool
	snapshot partitions.Snapshot
	dirs     map[int32][]reassign.LogDir
	settings map[reassign.Resource]reassign.Settings
}

func (c *frozenCluster) Read(ctx context.Context, scope reassign.Scope) (_ partitions.Snapshot, err error) {
	if !c.frozen {
		c.snapshot, err = c.sim.Read(ctx, scope)
	}
	return c.snapshot, err
}

func (c *frozenCluster) LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]reassign.LogDir {
	if !c.frozen {
		c.dirs = c.sim.LogDirs(ctx, brokers, ids)
	}
	return c.dirs
}

func (c *frozenCluster) Settings(ctx context.Context, resources []reassign.Resource) map[reassign.Resource]reassign.Settings {
	if !c.frozen {
		c.settings = c.sim.Settings(ctx, resources)
	}
	return c.settings
}

// BenchmarkPollingRound times a round of Apply in which ten moves are copying and the
// limits of their brokers hold all others back.
func BenchmarkPollingRound(b *testing.B) {
	for _, count := range []int{200, 200_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			c := &frozenCluster{sim: newSim(4)}
			for _, dirs := range c.Dirs {
				dirs[0].TotalBytes, dirs[1].TotalBytes = 1<<40, 1<<40
			}
			var plan partitions.Plan
			for i := range count {
				plan.Partitions = append(plan.Partitions, change(c.Add(fmt.Sprintf("t%05d", i/100), 1<<20, int32(i%2)), int32(2+i%2)))
			}
			ctx, stop := context.WithCancel(b.Context())
			defer stop()
			const warmUp = 4
			rounds := 0
			opts := reassign.Options{PollInterval: time.Nanosecond, OnEvent: func(e reassign.Event) {
				if e.Kind != reassign.EventProgress {
					return
				}
				rounds++
				switch {
				case e.Progress.Moving != 10:
					b.Fatalf("%d are moving", e.Progress.Moving)
				case rounds == warmUp:
					c.frozen = true
					b.ResetTimer()
				case rounds == warmUp+b.N:
					b.StopTimer()
					stop()
				}
			}}
			if _, err := reassign.New(c, nil).Apply(ctx, plan, opts); !errors.Is(err, context.Canceled) {
				b.Fatal(err)
			}
		})
	}
}
