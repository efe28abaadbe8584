package schedule

import (
	"cmp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// SmallBytes is what one fetch carries of a partition. A smaller move ends as soon
// as the brokers have heard of it.
const SmallBytes = 1 << 20

// A Move is one change of a plan, with what the partition was like beforehand.
type Move struct {
	partitions.ID
	TopicID string  `json:"topic_id,omitempty"` // where the cluster tells it
	To      []int32 `json:"to"`
	From    []int32 `json:"from"`
	// Earlier is where a rollback goes, if that is not From: the partition had
	// already moved when this run began.
	Earlier  []int32          `json:"origin,omitempty"`
	Dirs     map[int32]string `json:"dirs,omitempty"`
	FromDirs map[int32]string `json:"from_dirs,omitempty"`
	Leader   int32            `json:"leader"`
	Bytes    int64            `json:"bytes,omitempty"` // of one replica
	// Sized says that Bytes was measured. Without it, 0 may stand for an unknown size.
	Sized bool `json:"sized,omitempty"`
	// MinISR is kept for a move that lowers the factor. What could be read once
	// must be read again before the move starts.
	MinISR int32 `json:"min_isr,omitempty"`

	// These follow from the above; see Derive.
	Added     []int32 `json:"-"` // brokers that gain a replica
	Relocated []int32 `json:"-"` // brokers that keep theirs, in another directory
	Into      []int32 `json:"-"` // both
	Removed   []int32 `json:"-"`
}

// Derive fills in the lists that follow from the others.
func (m *Move) Derive() {
	m.Added, m.Removed = lists.Minus(m.To, m.From), lists.Minus(m.From, m.To)
	m.Relocated = lists.Filter(m.To, func(b int32) bool {
		return m.Dirs[b] != "" && slices.Contains(m.From, b) && m.FromDirs[b] != m.Dirs[b]
	})
	m.Into = slices.Concat(m.Added, m.Relocated)
}

// Copies reports whether the move copies data, and so needs a place in the window.
func (m *Move) Copies() bool { return len(m.Into) > 0 }

// ChangesBrokers reports whether the move is more than a new order or new directories.
func (m *Move) ChangesBrokers() bool { return len(m.Added)+len(m.Removed) > 0 }

// LowersFactor reports whether the move leaves fewer replicas.
func (m *Move) LowersFactor() bool { return len(m.To) < len(m.From) }

// TotalBytes is the size of all of the move's new copies.
func (m *Move) TotalBytes() int64 { return m.Bytes * int64(len(m.Into)) }

// Small reports whether the move was known to copy less than [SmallBytes] when its run began.
func (m *Move) Small() bool { return m.Sized && m.TotalBytes() < SmallBytes }

// SmallIn reports whether the move is [Move.Small], and the view shows that it still is.
func (m *Move) SmallIn(v *cluster.View) bool {
	p, _ := m.In(v)
	size, known := v.Size(p)
	return m.Small() && known && size*int64(len(m.Into)) < SmallBytes
}

// Sources returns the brokers that the move goes out of: its leader, and those that it leaves.
func (m *Move) Sources(leader int32) []int32 {
	if len(m.Added) == 0 {
		return nil
	}
	return append(lists.Minus(m.Removed, []int32{leader}), leader)
}

// Origin returns the list that a rollback goes back to.
func (m *Move) Origin() []int32 {
	if len(m.Earlier) > 0 {
		return m.Earlier
	}
	return m.From
}

// In returns the move's partition. A new topic of the same name has none of it.
func (m *Move) In(v *cluster.View) (partitions.Partition, bool) {
	if v.Recreated(m.Topic, m.TopicID) {
		return partitions.Partition{}, false
	}
	return v.Partition(m.ID)
}

// Change returns the move as a plan has it.
func (m *Move) Change() partitions.Change {
	return partitions.Change{Topic: m.Topic, Partition: m.Partition, Replicas: m.To, From: m.From, LogDirs: DirList(m.To, m.Dirs)}
}

// DirMap returns the directories that a change names, by broker.
func DirMap(c partitions.Change) map[int32]string {
	var dirs map[int32]string
	for i, dir := range c.LogDirs {
		if dir == partitions.AnyLogDir || i >= len(c.Replicas) {
			continue
		}
		for len(dir) > 1 && dir[len(dir)-1] == '/' { // a broker drops these too
			dir = dir[:len(dir)-1]
		}
		if dirs == nil {
			dirs = map[int32]string{}
		}
		dirs[c.Replicas[i]] = dir
	}
	return dirs
}

// DirList is the reverse of [DirMap].
func DirList(replicas []int32, dirs map[int32]string) []string {
	if len(dirs) == 0 {
		return nil
	}
	list := make([]string, len(replicas))
	for i, b := range replicas {
		list[i] = cmp.Or(dirs[b], partitions.AnyLogDir)
	}
	return list
}
