package reassign_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// snapshotWithDirs is what live.Read would give for the simulated cluster.
func (b *bench) snapshotWithDirs() partitions.Snapshot {
	s, err := b.Read(b.t.Context(), reassign.Scope{AllTopics: true})
	b.wantErr(err, nil)
	for i := range s.Partitions {
		s.Partitions[i].SizeBytes = new(b.Parts[i].Size)
	}
	for _, broker := range s.Brokers {
		for _, path := range []string{"/a", "/b"} {
			from := b.LogDir(broker.ID, path, nil)
			dir := partitions.LogDir{Broker: broker.ID, Path: path, Cordoned: from.Cordoned, TotalBytes: from.TotalBytes, UsableBytes: from.UsableBytes, Replicas: map[string][]int32{}}
			for _, p := range s.Partitions {
				if _, has := from.Replicas[p.ID()]; has {
					dir.Replicas[p.Topic] = append(dir.Replicas[p.Topic], p.Partition)
				}
			}
			s.LogDirs = append(s.LogDirs, dir)
		}
	}
	return s
}

// fillDirs makes each directory up to 95% full, with replicas of up to a fifth of it.
func (b *bench) fillDirs(r *rand.Rand) {
	var room [4][2]int64
	for broker := range b.brokers {
		b.Used[broker] = 1 + r.Int64N(diskBytes/10)
		for dir := range room[broker] {
			room[broker][dir] = diskBytes/100*(15+r.Int64N(80)) - b.Used[broker]
		}
	}
	for range 100 {
		size, brokers, dirs := 1+r.Int64N(diskBytes/(5<<r.IntN(3))), r.Perm(4)[:2], []int{r.IntN(2), r.IntN(2)}
		if size > room[brokers[0]][dirs[0]] || size > room[brokers[1]][dirs[1]] {
			continue
		}
		p := b.Find(b.Add("t", size, int32(brokers[0]), int32(brokers[1])))
		for i, broker := range brokers {
			p.Copy(int32(broker)).Dir = []string{"/a", "/b"}[dirs[i]]
			room[broker][dirs[i]] -= size
		}
	}
}

// A simulated broker puts every new replica in /a unless it is told otherwise, which
// is the worst that a real one could do.
func TestWhatThePlannerAcceptsIsCarriedOut(t *testing.T) {
	requests := map[string]assigner.Options{
		"disk":     {Balance: assigner.BalanceDisk},
		"load":     {Balance: assigner.BalanceLoad},
		"remove":   {Remove: []int32{3}},
		"shrink":   {Remove: []int32{3}, Balance: assigner.BalanceDisk},
		"log-dirs": {Balance: assigner.BalanceLogDirs},
		"empty":    {Balance: assigner.BalanceLogDirs, EmptyLogDirs: []partitions.LogDirID{{Broker: 0, Path: "/b"}}},
	}
	seeds := uint64(60)
	if testing.Short() {
		seeds = 10
	}
	for name, opts := range requests {
		named := 0
		for seed := range seeds {
			simulate(t, fmt.Sprint(name, "/", seed), func(b *bench) {
				b.Speed, b.opts.MaxMoves = diskBytes/10, reassign.DefaultMoves
				b.fillDirs(rand.New(rand.NewPCG(seed, 12)))
				if seed%5 == 4 {
					b.Cordoned = map[int32][]string{1: {"/b"}}
				}
				before := b.snapshotWithDirs()
				result, err := assigner.Assign(b.t.Context(), before, opts)
				if errors.Is(err, partitions.ErrInvalid) && len(opts.Remove)+len(opts.EmptyLogDirs) > 0 {
					return // what must move does not fit
				}
				b.wantErr(err, nil)
				if slices.ContainsFunc(result.Warnings, func(w assigner.Warning) bool { return w.Kind == assigner.WarningDiskFull }) {
					_, err := b.ex().Check(b.t.Context(), result.Plan, b.opts)
					b.wantErr(err, partitions.ErrInvalid, "the limit is 85%")
					return
				}
				if len(result.Impact.LogDirs) > 0 {
					named++
				}
				b.after = func(steps int) {
					if steps > 500 {
						b.t.Fatalf("the run does not end: %v", b.events[max(0, len(b.events)-5):])
					}
				}
				b.mustApply(result.Plan)
				for at, dir := range b.snapshotWithDirs().LogDirs {
					if dir.UsableBytes < min(before.LogDirs[at].UsableBytes, diskBytes*15/100) {
						b.t.Errorf("%s is filled until %d bytes are left", dir.ID(), dir.UsableBytes)
					}
				}
			})
		}
		if named == 0 {
			t.Errorf("no plan for %s names a directory", name)
		}
	}
}

// oneVolume is a simulated cluster in which each broker's directories share a volume.
type oneVolume struct{ *sim }

func (c oneVolume) LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]reassign.LogDir {
	all := c.sim.LogDirs(ctx, brokers, ids)
	for _, dirs := range all {
		usable := dirs[0].UsableBytes + dirs[1].UsableBytes - diskBytes
		dirs[0].UsableBytes, dirs[1].UsableBytes = usable, usable
	}
	return all
}

func TestDirectoriesOnOneVolumeShareItsRoom(t *testing.T) {
	check := func(b *bench, from int32, dirs ...string) error {
		var plan partitions.Plan
		for i := range 6 {
			c := change(b.Add("t", diskBytes/10, from), 0)
			c.LogDirs = []string{dirs[i%len(dirs)]}
			plan.Partitions = append(plan.Partitions, c)
		}
		_, err := reassign.New(oneVolume{b.sim}, b.sim).Check(b.t.Context(), plan, b.opts)
		return err
	}
	simulate(t, "moves between them free what they take", func(b *bench) { b.wantErr(check(b, 0, "/b"), nil) })
	simulate(t, "new replicas in both add up", func(b *bench) {
		b.Add("s", diskBytes/10*3, 0)
		b.wantErr(check(b, 1, "/a", "/b"), partitions.ErrInvalid, "on broker 0 to 90.0%")
	})
}
