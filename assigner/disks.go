package assigner

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/disks"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// diskSizes returns the size of each target's disk, or nil unless all are known.
func (r *request) diskSizes() []float64 {
	var sizes []float64
	known := r.snapshot.Disks()
	for _, target := range r.targets {
		disk, has := known[target.ID]
		if !has {
			return nil
		}
		sizes = append(sizes, float64(disk.TotalBytes))
	}
	return sizes
}

func (r *request) newLedger() *disks.Ledger {
	return disks.NewSettledLedger(r.snapshot, r.MaxDiskPercent)
}

// diskRoom returns how many more bytes each target may take, where that is known:
// the room of all its volumes, since a plan names directories where it must. It is
// negative if they are all past the limit.
func (r *request) diskRoom() map[int32]float64 {
	if r.MaxDiskPercent == 100 {
		return nil
	}
	room, ledger := map[int32]float64{}, r.newLedger()
	for _, target := range r.targets {
		sum, most := 0.0, math.Inf(-1)
		for _, dir := range ledger.OnePerVolume(ledger.Options(target.ID, "")) {
			left := float64(ledger.Room(dir))
			sum, most = sum+max(0, left), max(most, left)
			room[target.ID] = sum + min(0, most)
		}
	}
	maps.Copy(room, r.retry.room)
	return room
}

// diskLimits returns the bytes of replicas to which copies may fill each target,
// or nil if no limit is known.
func (r *request) diskLimits() []float64 {
	room := r.diskRoom()
	if len(room) == 0 {
		return nil
	}
	limits := make([]float64, len(r.targets))
	now, _ := r.targetLoads(r.newResult(nil))
	for b, target := range r.targets {
		limits[b] = math.Inf(1)
		if more, known := room[target.ID]; known {
			limits[b] = max(0, now[b][load.Disk]+more)
		}
	}
	return limits
}

// copiesOf returns what each change writes and frees. The changes are of r.parts, in their order.
func (r *request) copiesOf(changes []partitions.Change) []disks.Move {
	moves, dirOf, parts := make([]disks.Move, len(changes)), r.snapshot.LogDirOf(), r.parts
	pathOf := func(broker int32, id partitions.ID) string {
		if at := dirOf(broker, id); at >= 0 {
			return r.snapshot.LogDirs[at].Path
		}
		return ""
	}
	for i, c := range changes {
		for parts[0].ID() != c.ID() {
			parts = parts[1:]
		}
		size, m := parts[0].ReplicaLoad(0, 1).Bytes, &moves[i]
		for place, id := range c.Replicas {
			written := disks.Copy{Broker: id, Bytes: size}
			if len(c.LogDirs) > 0 && c.LogDirs[place] != partitions.AnyLogDir {
				written.Path = c.LogDirs[place]
			}
			if written.Path != "" || !slices.Contains(c.From, id) {
				m.Writes = append(m.Writes, written)
			}
		}
		for _, id := range c.From {
			rewritten := slices.ContainsFunc(m.Writes, func(w disks.Copy) bool { return w.Broker == id })
			if rewritten || !slices.Contains(c.Replicas, id) {
				m.Frees = append(m.Frees, disks.Copy{Broker: id, Path: pathOf(id, c.ID()), Bytes: size})
			}
		}
	}
	return moves
}

// stuck returns the changes that the executor would refuse for want of room. A new
// copy needs room while the old one exists, so even a trade may not fit.
func (r *request) stuck(changes []partitions.Change) []disks.Stuck {
	if len(r.snapshot.LogDirs) == 0 || r.MaxDiskPercent == 100 {
		return nil
	}
	return r.newLedger().Play(r.copiesOf(changes))
}

// overfilled returns the bytes that each broker has no room for.
func (r *request) overfilled(result Result) map[int32]int64 {
	bytes := map[int32]int64{}
	for _, s := range r.stuck(result.Plan.Partitions) {
		bytes[s.Broker] += s.Bytes
	}
	return bytes
}

// A diskRetry is what earlier tries of one balance have shown.
type diskRetry struct {
	tries int
	room  map[int32]float64 // of the brokers that were overfilled
}

// balanceLoadWithLessRoom tries again after a result that overfills some brokers. The
// placer sees only a broker's total at the end: not that its room is in several
// pieces, nor that old copies go last.
func (r *request) balanceLoadWithLessRoom(ctx context.Context, result Result, full map[int32]int64) (Result, error) {
	const gentleTries, maxTries = 4, 8
	next, room := *r, r.diskRoom()
	next.retry = diskRetry{r.retry.tries + 1, map[int32]float64{}}
	maps.Copy(next.retry.room, r.retry.room)
	hopeless := next.retry.tries == maxTries
	for _, b := range result.Impact.Brokers {
		excess, overfilled := full[b.ID]
		if !overfilled {
			continue
		}
		gain := float64(b.After.Bytes - b.Before.Bytes)
		hopeless = hopeless || gain > room[b.ID] // the placer passes a limit only if it must
		next.retry.room[b.ID] = gain - float64(max(excess, 1))
		if next.retry.tries > gentleTries {
			next.retry.room[b.ID] = math.Inf(-1)
		}
	}
	if hopeless {
		return Result{}, invalid.Errorf("the moves that cannot be avoided would fill the disk of %s past %d%%; add disks or brokers, free some space, or raise the limit",
			named("broker", slices.Sorted(maps.Keys(full))), r.MaxDiskPercent)
	}
	return next.balanceLoad(ctx)
}

func (r *request) diskFullWarning(result Result) []Warning {
	ids := slices.Sorted(maps.Keys(r.overfilled(result)))
	if len(ids) == 0 {
		return nil
	}
	return []Warning{{Kind: WarningDiskFull, Brokers: ids,
		Message: fmt.Sprintf("the plan fills the disk of %s past %d%%, so apply will refuse it", named("broker", ids), r.MaxDiskPercent)}}
}
