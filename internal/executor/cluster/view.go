package cluster

import (
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A View is one read of the cluster, indexed. It may hold only some partitions.
// Its metadata comes from a broker and can trail the controller's, while its
// running reassignments come from the controller.
type View struct {
	Snapshot partitions.Snapshot
	Live     partitions.BrokerSet
	Dirs     map[int32][]LogDir   // nil if they were not asked for, or the cluster does not show them
	Cordoned partitions.BrokerSet // of the brokers in Dirs
	Demoted  []int32              // by the journal, or by the caller
	Rules    MoveRules            // read only where they matter

	at map[partitions.ID]int
}

// NewView indexes a snapshot.
func NewView(s partitions.Snapshot) *View {
	v := &View{Snapshot: s, Live: s.Live(), at: make(map[partitions.ID]int, len(s.Partitions))}
	for i := range s.Partitions {
		v.at[s.Partitions[i].ID()] = i
	}
	return v
}

// SetDirs takes the brokers' answers. The snapshot gets each directory too, with
// all that it holds as one unlisted log.
func (v *View) SetDirs(answers map[int32][]LogDir) {
	v.Dirs, v.Snapshot.LogDirs = map[int32][]LogDir{}, nil
	for _, broker := range slices.Sorted(maps.Keys(answers)) {
		v.Dirs[broker] = answers[broker]
		for _, dir := range answers[broker] {
			var all partitions.Log // what a directory holds tells equal disks from one volume
			for _, sizes := range []map[partitions.ID]int64{dir.Replicas, dir.Arriving} {
				for _, size := range sizes {
					all.SizeBytes += size
				}
			}
			v.Snapshot.LogDirs = append(v.Snapshot.LogDirs, partitions.LogDir{
				Broker: broker, Path: dir.Path, Offline: dir.Offline, Cordoned: dir.Cordoned,
				TotalBytes: dir.TotalBytes, UsableBytes: dir.UsableBytes, Unlisted: []partitions.Log{all},
			})
		}
	}
	v.Cordoned = v.Snapshot.Cordoned()
}

// Partition returns a partition, if the view has it.
func (v *View) Partition(id partitions.ID) (partitions.Partition, bool) {
	at, ok := v.at[id]
	if !ok {
		return partitions.Partition{}, false
	}
	return v.Snapshot.Partitions[at], true
}

// Recreated reports that the name is now that of another topic than the one with
// this id. Without both ids, topics are told by their names alone.
func (v *View) Recreated(topic, id string) bool {
	now := v.Snapshot.TopicIDs[topic]
	return id != "" && now != "" && now != id
}

// Down returns the brokers of the list that are not live.
func (v *View) Down(list []int32) []int32 {
	return lists.Filter(list, func(b int32) bool { return !v.Live[b] })
}

// InSync returns the brokers of the list whose replicas of p are in sync.
func (v *View) InSync(p partitions.Partition, list []int32) []int32 {
	return lists.Filter(list, func(b int32) bool { return p.InSync(b, v.Live) })
}

// A Replica is what a broker says of its copies of one partition.
type Replica struct {
	Known     bool   // the broker has answered
	Dir       string // empty if it has no replica
	FutureDir string // empty unless the replica is being copied to another directory
	Size      int64
	// FutureSize is how much has arrived in FutureDir.
	FutureSize int64
}

// Replica returns where a broker keeps a partition.
func (v *View) Replica(id partitions.ID, broker int32) Replica {
	dirs, known := v.Dirs[broker]
	r := Replica{Known: known}
	for _, d := range dirs {
		if size, ok := d.Replicas[id]; ok {
			r.Dir, r.Size = d.Path, size
		}
		if size, ok := d.Arriving[id]; ok {
			r.FutureDir, r.FutureSize = d.Path, size
		}
	}
	return r
}

// Size returns what a whole copy of the partition takes.
func (v *View) Size(p partitions.Partition) (size int64, known bool) {
	for _, b := range p.ISR {
		if r := v.Replica(p.ID(), b); r.Dir != "" {
			size, known = max(size, r.Size), true
		}
	}
	if !known && p.SizeBytes != nil {
		return *p.SizeBytes, true
	}
	return size, known
}

// DemotedLast returns the list with its demoted brokers moved to the end.
func (v *View) DemotedLast(list []int32) []int32 {
	return append(lists.Minus(list, v.Demoted), lists.Shared(list, v.Demoted)...)
}

// InOrder reports whether a list is the wanted one, as far as demotions allow. A
// demotion chooses for itself who takes a demoted broker's first place.
func (v *View) InOrder(list, want []int32) bool {
	return slices.Equal(list, v.DemotedLast(want)) ||
		lists.SameSet(list, want) && slices.Contains(v.Demoted, want[0]) && !slices.Contains(v.Demoted, list[0])
}

// LooksCancelled reports that a partition is back on its brokers, and not in its own order
// but in the one that Kafka's cancel leaves: those that were to stay, then the others.
func (v *View) LooksCancelled(p partitions.Partition, from, to []int32) bool {
	stay := lists.Shared(to, from)
	return !p.Reassigning() && lists.SameSet(p.Replicas, from) && !lists.SameSet(from, to) && len(to) > 0 &&
		!v.InOrder(p.Replicas, from) && slices.Equal(p.Replicas[:len(stay)], stay)
}

// AfterCancel returns the view as it would be once some partitions' reassignments,
// and some partitions' copies between directories, were cancelled.
func (v *View) AfterCancel(reassignments, relocations []partitions.Change) *View {
	after := *v
	after.Snapshot.Partitions, after.Dirs = slices.Clone(v.Snapshot.Partitions), maps.Clone(v.Dirs)
	for _, c := range reassignments {
		p := &after.Snapshot.Partitions[v.at[c.ID()]]
		p.ISR, p.Replicas, p.Adding, p.Removing = lists.Minus(p.ISR, p.Adding), p.Origin(), nil, nil
	}
	for b, dirs := range after.Dirs {
		after.Dirs[b] = slices.Clone(dirs)
		for k := range dirs {
			after.Dirs[b][k].Arriving = maps.Clone(dirs[k].Arriving)
			for _, c := range relocations {
				delete(after.Dirs[b][k].Arriving, c.ID())
			}
		}
	}
	return &after
}
