package partitions

import (
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// logDirsAfter returns the directories as a plan leaves them. x is s's index.
func (s Snapshot) logDirsAfter(plan Plan, x *index) []LogDir {
	if len(s.LogDirs) == 0 || len(plan.Partitions) == 0 {
		return s.LogDirs
	}
	e := newDirEditor(s)
	done := make([]bool, len(s.Partitions))
	for _, c := range plan.Partitions {
		if at := x.find(c.ID()); at >= 0 && !done[at] {
			done[at] = true
			e.change(&s.Partitions[at], c)
		}
	}
	for at := range e.dirs {
		dir := &e.dirs[at]
		if grown := e.grown[e.volumes[at]]; grown != 0 {
			dir.UsableBytes = max(0, min(dir.TotalBytes, dir.UsableBytes-grown))
		}
	}
	return e.dirs
}

// A dirEditor changes a copy of a snapshot's directories. The lists within them are
// shared with the snapshot, so it replaces those and never writes to one.
type dirEditor struct {
	dirFinder
	volumes []int
	grown   []int64 // bytes, by volume
	count   []int   // replicas, by directory
}

func newDirEditor(s Snapshot) *dirEditor {
	n := len(s.LogDirs)
	e := &dirEditor{newDirFinder(slices.Clone(s.LogDirs)), s.Volumes(), make([]int64, n), make([]int, n)}
	for at, dir := range s.LogDirs {
		e.dirs[at].Replicas = maps.Clone(dir.Replicas)
		for _, numbers := range dir.Replicas {
			e.count[at] += len(numbers)
		}
	}
	return e
}

func (e *dirEditor) change(p *Partition, c Change) {
	for _, id := range lists.Minus(p.Replicas, c.Replicas) {
		e.remove(id, p)
	}
	for place, id := range c.Replicas {
		switch to, had := e.named(c, place), slices.Contains(p.Replicas, id); {
		case had && to >= 0:
			e.remove(id, p)
			e.add(to, p)
		case to >= 0:
			e.add(to, p)
		case !had:
			e.add(e.withFewest(id), p)
		}
	}
}

// withFewest returns the directory that a broker would choose, or -1.
func (e *dirEditor) withFewest(broker int32) int {
	best := -1
	for _, at := range e.byBroker[broker] {
		if dir := &e.dirs[at]; !dir.Offline && !dir.Cordoned && (best < 0 || e.count[at] < e.count[best]) {
			best = at
		}
	}
	return best
}

func (e *dirEditor) add(at int, p *Partition) {
	if at < 0 {
		return
	}
	e.grown[e.volumes[at]] += orZero(p.SizeBytes)
	e.count[at]++
	if replicas := e.dirs[at].Replicas; replicas != nil {
		place, _ := slices.BinarySearch(replicas[p.Topic], p.Partition)
		replicas[p.Topic] = slices.Insert(slices.Clip(replicas[p.Topic]), place, p.Partition)
	}
}

// remove takes a broker's replica away, with any copy that is being made of it.
func (e *dirEditor) remove(broker int32, p *Partition) {
	for _, at := range e.byBroker[broker] {
		dir := &e.dirs[at]
		if i := slices.IndexFunc(dir.Arriving, func(l Log) bool { return l.ID() == p.ID() }); i >= 0 {
			e.grown[e.volumes[at]] -= dir.Arriving[i].SizeBytes
			dir.Arriving = slices.Concat(dir.Arriving[:i], dir.Arriving[i+1:])
		}
	}
	at := e.holding(broker, p.ID())
	if at < 0 {
		return
	}
	e.grown[e.volumes[at]] -= orZero(p.SizeBytes)
	e.count[at]--
	replicas := e.dirs[at].Replicas
	if rest := lists.Minus(replicas[p.Topic], []int32{p.Partition}); len(rest) > 0 {
		replicas[p.Topic] = rest
	} else {
		delete(replicas, p.Topic)
	}
}
