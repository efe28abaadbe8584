package run

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// unsafeCancel returns what speaks against cancelling a move that is running as planned.
func (s *step) unsafeCancel(i int, p partitions.Partition) (partitions.Problem, bool) {
	problem, found := checks.Cancel(s.view, p)
	return problem, found && lists.SameSet(p.Target(), s.move(i).To) && !s.Allow.Accepts(problem.Kind)
}

func (s *step) noteUnsafeCancel(i int, p partitions.Partition) {
	if problem, found := s.unsafeCancel(i, p); found && s.ToCancel.Has(i) {
		s.NotCancelled = s.NotCancelled.with(i, Outcome{State: Moving, Cause: CheckFailed, Reason: problem.Message})
	}
}

// changingDirs returns the brokers that are, or may be, copying a move's partition
// to the directory that it names.
func (s *step) changingDirs(m *schedule.Move) []int32 {
	return lists.Filter(m.To, func(b int32) bool {
		r := s.view.Replica(m.ID, b)
		return m.Dirs[b] != "" && r.FutureDir == m.Dirs[b] && r.Dir != "" || !r.Known && slices.Contains(m.Relocated, b)
	})
}

// canRevert reports whether a move that is to be cancelled can still go back. One
// that has arrived, is unsafe to cancel, or was sent elsewhere is followed to its end.
func (s *step) canRevert(i int, p partitions.Partition) bool {
	m := s.move(i)
	_, unsafe := s.unsafeCancel(i, p)
	inItsDirs := !slices.ContainsFunc(m.To, func(b int32) bool { return m.Dirs[b] != "" && s.view.Replica(m.ID, b).Dir != m.Dirs[b] })
	switch {
	case unsafe:
		return false
	case len(s.changingDirs(m)) > 0:
		return true
	case p.Reassigning():
		return lists.SameSet(p.Target(), m.To)
	case m.ChangesBrokers() && lists.SameSet(p.Replicas, m.To):
		return !inItsDirs || s.awaitsCancel(i)
	}
	return lists.SameSet(p.Replicas, m.From) && (m.ChangesBrokers() || !inItsDirs || !s.view.InOrder(p.Replicas, m.To))
}

// awaitsCancel reports that a broker may not have heard of a move's cancel yet.
// Until it has, a move that only adds replicas looks complete.
func (s *step) awaitsCancel(i int) bool {
	return s.Moves.Of(i) == Reverting && !s.hasLasted(i, aboutReplicas)
}

// revert takes a move one stage back: its copies, then its order.
func (s *step) revert(i int, p partitions.Partition) {
	m, phase := s.move(i), s.Moves.Of(i)
	changing := s.changingDirs(m)
	for _, b := range changing {
		if r := s.view.Replica(m.ID, b); r.Known {
			s.askForDir(i, b, r.Dir) // which is how such a copy is cancelled
		} else {
			s.block("%s: broker %d does not answer, and may still be moving it between directories", m.ID, b)
		}
	}
	onTarget := m.ChangesBrokers() && lists.SameSet(p.Replicas, m.To)
	switch {
	case p.Reassigning() && lists.SameSet(p.Target(), m.To):
		s.confirm(i)
		s.cancels = append(s.cancels, Item{Move: i, ID: m.ID})
	case len(changing) > 0:
	case onTarget && s.awaitsCancel(i):
		s.noteMismatch(i, aboutReplicas)
	case onTarget:
		s.finish(i, Outcome{State: Cancelled, Cause: CancelAsked, Reason: "it had its new replicas already, and keeps them; only its log directories are not as planned"})
	// We have not cancelled it, so the read may be from before the move began.
	case m.ChangesBrokers() && phase == Running && !s.hasLasted(i, aboutReplicas):
		s.noteMismatch(i, aboutReplicas)
	case !s.view.InOrder(p.Replicas, m.From): // Kafka's cancel restores the set, and not the order
		s.enter(i, Reverting)
		s.submit(i, m.From)
	case phase == Submitted:
		s.finish(i, Outcome{State: NotStarted, Cause: CancelAsked})
	default:
		s.deferOrder(m, m.From)
		s.finish(i, Outcome{State: Cancelled, Cause: CancelAsked})
	}
}
