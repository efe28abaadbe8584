package run

import (
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Selection says which moves to cancel. Package reassign exports it as Which.
type Selection struct {
	Plan *partitions.Plan
	All  bool
}

// selects reports whether a change of a plan names the move from one list to another.
func selects(c partitions.Change, from, to []int32) bool {
	return lists.SameSet(to, c.Replicas) || len(c.Replicas) == 0 && lists.SameSet(from, c.From)
}

// Of returns the selected moves of a run, which may be nil. They include those that
// an earlier step of the same cancel has ended.
func (sel Selection) Of(r *Run) (moves schedule.Set) {
	if r == nil {
		return nil
	}
	open := r.NotEnded().Union(r.ToCancel)
	if sel.Plan == nil {
		return open
	}
	for _, c := range sel.Plan.Partitions {
		if m, i := r.Schedule.Find(c.ID()); m != nil && open.Has(i) && selects(c, m.From, m.To) {
			moves.Add(i)
		}
	}
	return moves
}

// A Reversal is what it takes to cancel one move.
type Reversal struct {
	partitions.Partition
	Order []int32          // the original list, if it is known
	Dirs  map[int32]string // where to keep the replicas that are changing directory
}

// Back returns the change that the reversal makes.
func (x Reversal) Back() partitions.Change {
	back := partitions.Change{Topic: x.Topic, Partition: x.Partition.Partition, Replicas: x.Order, From: x.Target()}
	if x.Order == nil {
		back.Replicas = x.Origin()
	}
	return back
}

// Untracked returns the selected moves that the run, which may be nil, does not
// cover. last is the schedule of the selected plan's last run, if there is one.
func (sel Selection) Untracked(v *cluster.View, r *Run, last *schedule.Schedule) (found []Reversal) {
	var changes []partitions.Change
	if sel.Plan != nil {
		changes = sel.Plan.Partitions
	} else if sel.All {
		for _, p := range v.Snapshot.Partitions {
			changes = append(changes, partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: p.Target()})
		}
	}
	for _, c := range changes {
		p, _ := v.Partition(c.ID())
		m, i := r.Unended(c.ID())
		tracked := m != nil && (r.ToCancel.Has(i) || r.Moves.IsActive(i) && lists.SameSet(p.Target(), m.To))
		// A new topic of the same name has no order to get back.
		ran, _ := last.Find(c.ID())
		anotherTopic := ran != nil && v.Recreated(ran.Topic, ran.TopicID) && !p.Reassigning()
		if reversal, needed := Reverse(v, c, sel.All); needed && !tracked && !anotherTopic {
			found = append(found, reversal)
		}
	}
	return found
}

// Reverse returns how to cancel a change that is running, or that was cancelled and
// still has the order that Kafka left. With anyDir it takes in every copy between
// directories, and not only those that the change names.
func Reverse(v *cluster.View, c partitions.Change, anyDir bool) (_ Reversal, needed bool) {
	p, exists := v.Partition(c.ID())
	running := p.Reassigning() && selects(c, p.Origin(), p.Target())
	if !exists || p.Reassigning() && !running {
		return Reversal{}, false
	}
	reversal, named := Reversal{Partition: p}, schedule.DirMap(c)
	for _, b := range p.Replicas {
		if r := v.Replica(c.ID(), b); r.FutureDir != "" && r.Dir != "" && (anyDir || r.FutureDir == named[b]) {
			reversal.Dirs = withEntry(reversal.Dirs, b, r.Dir)
		}
	}
	cancelled := v.LooksCancelled(p, c.From, c.Replicas)
	if cancelled || running && lists.SameSet(p.Origin(), c.From) {
		reversal.Order = v.DemotedLast(c.From)
	}
	return reversal, running || cancelled || len(reversal.Dirs) > 0
}
