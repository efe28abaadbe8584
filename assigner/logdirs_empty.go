package assigner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func (d *dirRequest) findEmptied() error {
	var errs []error
	for _, id := range d.EmptyLogDirs {
		switch at, err := d.settled.FindLogDir(id); {
		case err != nil:
			errs = append(errs, err)
		case d.settled.LogDirs[at].Offline:
			errs = append(errs, invalid.Errorf("log directory %s is offline, so nothing can be copied from it; replace its disk or take it out of log.dirs, and restart the broker, which then fetches those replicas from their leaders", id))
		default:
			d.emptied = append(d.emptied, at)
		}
	}
	slices.Sort(d.emptied)
	d.emptied = slices.Compact(d.emptied)
	return errors.Join(errs...)
}

func (d *dirRequest) checkEmptiedHaveOthers() error {
	var errs []error
	for _, at := range d.emptied {
		if dir := d.settled.LogDirs[at]; len(d.open[dir.Broker]) == 0 {
			errs = append(errs, invalid.Errorf("broker %d has no other log directory to take the replicas in %s (one that is offline, cordoned or being emptied does not count); add a directory, or remove the broker so that they go to other brokers", dir.Broker, dir.Path))
		}
	}
	return errors.Join(errs...)
}

// empty returns the placement in which only the replicas of the emptied directories move.
func (d *dirRequest) empty() ([]int, error) {
	placed, leaving, ledger := make([]int, len(d.replicas)), map[int32][]int{}, d.ledger.Clone()
	for i, replica := range d.replicas {
		placed[i] = replica.dir
		if slices.Contains(d.emptied, replica.dir) {
			leaving[d.brokerOf(replica.dir)] = append(leaving[d.brokerOf(replica.dir)], i)
			ledger.Add(replica.dir, -replica.bytes) // another directory may be on the same volume
		}
	}
	excess, total := map[int32]int64{}, map[int32]int64{}
	for id, replicas := range leaving {
		sizes := make([]int64, len(replicas))
		for n, i := range replicas {
			sizes[n] = d.replicas[i].bytes
			total[id] += sizes[n]
		}
		chosen, left := ledger.Pack(sizes, d.open[id], d.held)
		for n, i := range replicas {
			placed[i] = chosen[n]
		}
		if left > 0 {
			excess[id] = left
		}
	}
	var errs []error
	for _, id := range slices.Sorted(maps.Keys(excess)) {
		room := int64(0)
		for _, dir := range ledger.OnePerVolume(d.open[id]) {
			room += max(0, min(ledger.Room(dir), total[id]))
		}
		errs = append(errs, invalid.Errorf("%s of the %s to be moved on broker %d does not fit in its other log directories without filling one past %d%%; below that limit they have %s of room; move some replicas to other brokers first, add a disk, or raise the limit",
			spell.Bytes(excess[id]), spell.Bytes(total[id]), id, d.MaxDiskPercent, spell.Bytes(room)))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	for _, s := range d.stuck(d.changes(placed)) {
		excess[s.Broker] += s.Bytes
	}
	for _, id := range slices.Sorted(maps.Keys(excess)) {
		errs = append(errs, invalid.Errorf("%s of the %s to be moved on broker %d does not fit while it is copied: a replica needs room for a second copy, which would fill the disk past %d%%; free some space, or raise the limit",
			spell.Bytes(excess[id]), spell.Bytes(total[id]), id, d.MaxDiskPercent))
	}
	return placed, errors.Join(errs...)
}

// notEmptiedWarnings names what stays in each directory that was to be emptied, and why.
func (d *dirRequest) notEmptiedWarnings() (all []Warning) {
	for _, at := range d.emptied {
		dir, moved := d.settled.LogDirs[at], map[partitions.ID]bool{}
		for _, replica := range d.replicas {
			if replica.dir == at {
				moved[replica.part.ID()] = true
			}
		}
		staying := map[string][]partitions.ID{}
		for _, log := range d.logs[at] {
			if !moved[log.ID()] {
				why := d.whyItStays(log.ID())
				staying[why] = append(staying[why], log.ID())
			}
		}
		for _, why := range slices.Sorted(maps.Keys(staying)) {
			all = append(all, Warning{Kind: WarningNotEmptied, Brokers: []int32{dir.Broker}, Partitions: staying[why],
				Message: fmt.Sprintf("log directory %s keeps what is %s: %s", dir.ID(), why, some(staying[why]))})
		}
		if _, partial := d.snapshot.Lacks(partitions.PartPartitions); partial {
			all = append(all, Warning{Kind: WarningNotEmptied, Brokers: []int32{dir.Broker},
				Message: fmt.Sprintf("this is a partial view, so other partitions may stay in log directory %s", dir.ID())})
		}
	}
	return all
}

func (d *dirRequest) whyItStays(id partitions.ID) string {
	among := func(sorted []*partitions.Partition) bool {
		_, found := slices.BinarySearchFunc(sorted, id, func(p *partitions.Partition, id partitions.ID) int { return p.ID().Compare(id) })
		return found
	}
	switch {
	case among(d.pinned):
		return "pinned by the rules"
	case among(d.parts):
		return "still being moved, or about to be deleted"
	case among(d.others):
		return "not selected, or left out"
	}
	return "hidden from this user, or about to be deleted"
}
