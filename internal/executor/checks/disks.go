package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/disks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Space tracks how full directories get as moves are added to what a view shows.
type Space struct {
	view    *cluster.View
	ledger  *disks.Ledger
	percent int
}

// NewSpace returns the space of the view's directories, each of which may get percent full.
func NewSpace(v *cluster.View, percent int) Space {
	var dirs partitions.Snapshot
	if v.Dirs != nil { // without them, the snapshot's own may be out of date
		dirs.LogDirs = v.Snapshot.LogDirs
	}
	return Space{v, disks.NewLedger(dirs, percent), percent}
}

// copies returns what a move writes and frees.
func (s Space) copies(m *schedule.Move, size int64) (all disks.Move) {
	for _, b := range m.Into {
		all.Writes = append(all.Writes, disks.Copy{Broker: b, Path: m.Dirs[b], Bytes: size})
	}
	for _, b := range slices.Concat(m.Removed, m.Relocated) {
		r := s.view.Replica(m.ID, b)
		all.Frees = append(all.Frees, disks.Copy{Broker: b, Path: r.Dir, Bytes: r.Size})
	}
	return all
}

func (s Space) describe(o disks.Overflow) string {
	return fmt.Sprintf("copying %s would fill %s on broker %d to %.1f%%, and the limit is %d%%", spell.Bytes(o.Bytes), o.Path, o.Broker, 100*o.Fullness, s.percent)
}

// Reserve counts what a running move has yet to write.
func (s Space) Reserve(m *schedule.Move, size int64) {
	for _, b := range m.Into {
		r, path, left := s.view.Replica(m.ID, b), m.Dirs[b], size
		switch {
		case r.FutureDir != "":
			path, left = r.FutureDir, size-r.FutureSize
		case r.Dir != "" && (path == "" || path == r.Dir):
			path, left = r.Dir, size-r.Size
		}
		s.ledger.Reserve(disks.Copy{Broker: b, Path: path, Bytes: max(0, left)})
	}
}

// Obstacle says why a move's copies have no place to go for now, or returns "".
func (s Space) Obstacle(m *schedule.Move, size int64) string {
	if why := unusableDir(s.view, m); why != "" {
		return why
	}
	for _, b := range m.Into {
		if _, answered := s.view.Dirs[b]; s.view.Dirs != nil && !answered && s.percent < 100 {
			return fmt.Sprintf("broker %d did not say how full its disks are", b)
		}
	}
	if overflow, found := s.ledger.Overflow(s.copies(m, size)); found {
		return s.describe(overflow)
	}
	return ""
}

// Disks adds the moves of a new run that name a directory which cannot take them,
// and those that no other move makes room for.
func (f *Findings) Disks(v *cluster.View, moves []*schedule.Move, percent int) {
	var starting []*schedule.Move
	var copies []disks.Move
	var targets []int32
	space := NewSpace(v, percent)
	for _, m := range moves {
		if len(m.Dirs) > 0 && v.Dirs == nil {
			f.Addf(Unsupported, m.ID, "log directories can only be chosen through brokers")
		} else if why := unusableDir(v, m); why != "" {
			f.Addf(LogDir, m.ID, "%s", why)
		}
		if p, _ := v.Partition(m.ID); p.Reassigning() {
			space.Reserve(m, m.Bytes)
		} else {
			starting, copies = append(starting, m), append(copies, space.copies(m, m.Bytes))
		}
		targets = append(targets, m.Into...)
	}
	unknown := lists.Filter(lists.Distinct(targets), func(b int32) bool { return len(space.ledger.Options(b, "")) == 0 })
	for _, stuck := range space.ledger.Play(copies) {
		f.Addf(DiskFull, starting[stuck.Move].ID, "%s", space.describe(stuck.Overflow))
	}
	if len(unknown) > 0 && percent < 100 {
		f.Warn("the free disk space of broker %s is unknown", spell.IDs(unknown))
	}
}

// unusableDir says why a directory that the move names cannot take it, or returns "".
func unusableDir(v *cluster.View, m *schedule.Move) string {
	for _, b := range m.Into {
		want := m.Dirs[b]
		var working []string
		cordoned := false
		for _, dir := range v.Dirs[b] {
			if !dir.Offline {
				working = append(working, dir.Path)
			}
			cordoned = cordoned || dir.Path == want && dir.Cordoned
		}
		switch r := v.Replica(m.ID, b); {
		case want == "":
		case !v.Live[b]:
			return fmt.Sprintf("broker %d is down and cannot move a replica to %s", b, want)
		case len(v.Dirs[b]) == 0:
			return fmt.Sprintf("broker %d did not list its log directories", b)
		case !slices.Contains(working, want):
			return fmt.Sprintf("broker %d has no working log directory %s; it has %s", b, want, strings.Join(working, ", "))
		case cordoned && r.Dir != want && r.FutureDir != want:
			return fmt.Sprintf("%s on broker %d is cordoned and takes no new replica; lift the cordon, or name another log directory", want, b)
		}
	}
	return ""
}

// DirElsewhere returns the problem of a replica that someone is moving to another
// directory than the one that the move names.
func DirElsewhere(v *cluster.View, m *schedule.Move) (partitions.Problem, bool) {
	for _, b := range m.To {
		if want, to := m.Dirs[b], v.Replica(m.ID, b).FutureDir; want != "" && to != "" && to != want {
			text := fmt.Sprintf("broker %d is moving it to %s, not to %s; wait for that move, or cancel it", b, to, want)
			return partitions.Problem{Kind: partitions.ProblemMovingElsewhere, ID: m.ID, Message: text}, true
		}
	}
	return partitions.Problem{}, false
}
