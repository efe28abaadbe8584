package run

import (
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// review looks at each active move, and ends those that are cancelled before they start.
func (s *step) review() {
	s.earlier, s.Mismatches, s.NotCancelled = s.Mismatches, nil, nil
	for _, i := range s.Moves.Active() {
		p, exists := s.move(i).In(s.view)
		switch {
		case !exists:
			s.finishOnceSure(i, gone(s.view, s.move(i)))
		case s.ToCancel.Has(i) && s.canRevert(i, p):
			s.revert(i, p)
		default:
			s.noteUnsafeCancel(i, p)
			s.follow(i, p)
		}
	}
	s.explainStalls()
	for i := range s.ToCancel.Minus(s.Moves.ended).All() {
		if !s.Moves.IsActive(i) {
			s.end(i, Outcome{State: NotStarted, Cause: CancelAsked})
		}
	}
}

// follow takes a move one stage on: its copies, then its order, then its leader.
func (s *step) follow(i int, p partitions.Partition) {
	m, target := s.move(i), p.Target()
	switch {
	case !lists.SameSet(target, m.To) && (p.Reassigning() || !lists.SameSet(target, m.From)):
		s.finishOnceSure(i, Outcome{State: Different, Cause: ChangedByOther, Reason: "someone else has sent it to " + spell.IDs(target)})
		return
	case !s.looksUntouched(m, p): // it is under way
	case s.Moves.Of(i) != Submitted, s.view.LooksCancelled(p, m.From, m.To):
		// The order that a cancel leaves proves that an unconfirmed request arrived.
		s.finishOnceSure(i, cancelledByOther)
		return
	default:
		s.enter(i, Waiting)
		return
	}

	s.confirm(i)
	copied := !p.Reassigning()
	if !s.ToCancel.Has(i) { // a move that is too far on to be cancelled ends as it is
		s.askForDirs(i)
		copied = copied && s.hasItsDirs(m) && len(s.view.InSync(p, m.Added)) == len(m.Added)
	}
	switch {
	case !copied:
		s.inWindow = append(s.inWindow, i)
		s.sample(i, p)
	case !s.view.InOrder(target, m.To):
		s.submit(i, m.To)
	default:
		s.elect(i, p)
	}
}

// confirm notes that the cluster has a move's request.
func (s *step) confirm(i int) {
	if s.Moves.Of(i) == Submitted {
		s.enter(i, Running)
	}
}

// looksUntouched reports that a partition shows no trace of its move.
func (s *step) looksUntouched(m *schedule.Move, p partitions.Partition) bool {
	switch {
	case m.ChangesBrokers():
		return !lists.SameSet(p.Target(), m.To)
	case len(m.Relocated) == 0:
		return !s.view.InOrder(p.Target(), m.To) && slices.Equal(p.Replicas, m.From)
	}
	return !slices.ContainsFunc(m.Relocated, func(b int32) bool {
		r := s.view.Replica(m.ID, b)
		return r.Dir == "" || r.Dir == m.Dirs[b] || r.FutureDir != ""
	})
}

// lacksDir reports that a new copy is not yet at rest in the directory that the move names.
func (s *step) lacksDir(m *schedule.Move, broker int32) bool {
	r := s.view.Replica(m.ID, broker)
	return m.Dirs[broker] != "" && (r.Dir != m.Dirs[broker] || r.FutureDir != "")
}

func (s *step) hasItsDirs(m *schedule.Move) bool {
	return !slices.ContainsFunc(m.Into, func(b int32) bool { return s.lacksDir(m, b) })
}

// askForDirs asks for each directory that a move lacks and that is not on its way.
func (s *step) askForDirs(i int) {
	m := s.move(i)
	for _, b := range m.Into {
		if r := s.view.Replica(m.ID, b); s.lacksDir(m, b) && r.Known && r.FutureDir != m.Dirs[b] {
			s.askForDir(i, b, m.Dirs[b])
		}
	}
}

// elect ends a move that has its replicas, once the first of them leads.
func (s *step) elect(i int, p partitions.Partition) {
	switch first := p.Replicas[0]; {
	case s.NoElect || p.Leader == first || slices.Contains(s.view.Demoted, first):
		s.finish(i, Outcome{State: Done})
	case !p.InSync(first, s.view.Live):
		s.finish(i, Outcome{State: Done, Cause: NotElected, Reason: fmt.Sprintf("broker %d is not in sync, so it was not elected", first)})
	case s.hasLasted(i, aboutLeader):
		s.finish(i, Outcome{State: Failed, Cause: NotElected, Reason: fmt.Sprintf("it has its replicas, but broker %d did not become its leader; hold an election", first)})
	default:
		s.elections = append(s.elections, Item{Move: i, ID: p.ID()})
	}
}
