package run

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// admit checks the candidates against a fresh view, and starts those that pass.
func (s *step) admit(candidates []int) {
	v := s.view
	// If a planned partition goes elsewhere, its own checks find that.
	planned := func(id partitions.ID) bool {
		m, _ := s.Unended(id)
		return m != nil
	}
	if others := s.Others(v, planned); len(others) > 0 && !s.Allow.OtherMoves {
		s.block("%s", checks.Others(others).Message)
		return
	}
	problems := s.problemsOf(candidates)
	window, space := s.Window(s.opts.Limits, v, s.inWindow), checks.NewSpace(v, s.opts.DiskPercent)
	for _, i := range s.inWindow {
		p, _ := s.move(i).In(v)
		size, _ := v.Size(p)
		space.Reserve(s.move(i), size)
	}
	for _, i := range candidates {
		m := s.move(i)
		p, exists := m.In(v)
		size, known := v.Size(p)
		if !known {
			size = m.Bytes
		}
		problem, wait := problems[m.ID], ""
		switch {
		case !exists:
			s.finish(i, gone(v, m))
			continue
		case problem.Kind == partitions.ProblemStale || problem.Kind == partitions.ProblemMovingElsewhere:
			s.finish(i, Outcome{State: Different, Cause: ChangedByOther, Reason: problem.Message})
			continue
		case problem.Kind == partitions.ProblemBelowMinISR || problem.Kind == partitions.ProblemMalformed:
			s.finish(i, Outcome{State: Failed, Cause: CheckFailed, Reason: problem.Message})
			continue
		case problem.Kind != "":
			wait = problem.Message
		case m.MinISR > 0 && p.MinISR == 0:
			wait = "it loses replicas, and its min ISR could not be read"
		case !lists.SameSet(p.Target(), m.To) || len(m.Relocated) > 0:
			wait = space.Obstacle(m, size)
		}
		claim := ClaimIn(v, m)
		if wait != "" || !window.Fits(claim) {
			s.postpone(i, wait)
			continue
		}
		window.Take(claim)
		space.Reserve(m, size)
		s.start(i, p)
	}
}

// problemsOf returns for each move the first problem that has no consent.
func (s *step) problemsOf(moves []int) map[partitions.ID]partitions.Problem {
	var plan partitions.Plan
	var elsewhere, kept partitions.Problems
	for _, i := range moves {
		m := s.move(i)
		c := m.Change()
		p, _ := m.In(s.view)
		if p.Reassigning() && lists.SameSet(p.Target(), m.To) { // perhaps in another order
			c.Replicas = p.Target()
		}
		plan.Partitions = append(plan.Partitions, c)
		if problem, found := checks.DirElsewhere(s.view, m); found {
			elsewhere = append(elsewhere, problem)
		}
		if problem, found := checks.KeptReplicas(s.view, m, p); found {
			kept = append(kept, problem)
		}
	}
	first := map[partitions.ID]partitions.Problem{}
	for _, problem := range slices.Concat(elsewhere, s.opts.Rules.Validate(s.view.Snapshot, plan, s.view.Demoted), kept) {
		if first[problem.ID].Kind == "" && !s.Allow.Accepts(problem.Kind) && !s.opts.Allow.Accepts(problem.Kind) {
			first[problem.ID] = problem
		}
	}
	return first
}

// postpone defers a move, and says why if that is more than a full window.
func (s *step) postpone(i int, why string) {
	isNews := s.Moves.Of(i) != Deferred
	if why != "" {
		s.block("%s: %s", s.move(i).ID, why)
	}
	if why != "" && isNews {
		s.tell(EventWarning, s.move(i), "has to wait: %s", why)
	}
	s.acted = s.acted || isNews
	s.enter(i, Deferred)
}

func (s *step) start(i int, p partitions.Partition) {
	m := s.move(i)
	s.enter(i, Submitted)
	s.starts = append(s.starts, i)
	if m.Copies() && s.opts.OneTopicAtATime {
		s.Topic = m.Topic
	}
	if !p.Reassigning() && !s.view.InOrder(p.Replicas, m.To) {
		s.submit(i, m.To)
	}
	s.askForDirs(i)
}
