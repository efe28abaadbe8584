package run

import (
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
)

// A Mismatch holds the moves that have looked wrong in the same way since one step.
// A broker's metadata trails the controller's, so one read proves little. A
// mismatch that a step does not see again is forgotten.
type Mismatch struct {
	About Subject      `json:"about"`
	Since time.Time    `json:"since"`
	Steps int          `json:"steps"`
	Moves schedule.Set `json:"moves"`
}

// A Subject is what a [Mismatch] is about.
type Subject string

const (
	aboutReplicas Subject = "replicas"
	aboutLeader   Subject = "leader"
)

// How long a mismatch must last to be believed.
const (
	replicasGrace = 10 * time.Second
	LeaderGrace   = 30 * time.Second
)

// earlierMismatch returns the last step's mismatch of a move, or a new one.
func (s *step) earlierMismatch(i int, about Subject) Mismatch {
	for _, m := range s.earlier {
		if m.About == about && m.Moves.Has(i) && !m.Since.After(s.now) { // which another machine's clock could make it
			return m
		}
	}
	return Mismatch{About: about, Since: s.now}
}

// hasLasted reports whether a mismatch is to be believed. Time alone does not do,
// since steps may be hours apart.
func (s *step) hasLasted(i int, about Subject) bool {
	grace := replicasGrace
	if about == aboutLeader {
		grace = LeaderGrace
	}
	m := s.earlierMismatch(i, about)
	return m.Steps >= 2 && s.now.Sub(m.Since) >= grace
}

// noteMismatch records that a move looks wrong in this step too.
func (s *step) noteMismatch(i int, about Subject) {
	was := s.earlierMismatch(i, about)
	at := slices.IndexFunc(s.Mismatches, func(m Mismatch) bool { return m.About == about && m.Since.Equal(was.Since) })
	if at < 0 {
		at, s.Mismatches = len(s.Mismatches), append(s.Mismatches, Mismatch{About: about, Since: was.Since, Steps: was.Steps + 1})
	}
	s.Mismatches[at].Moves.Add(i)
}

// finishOnceSure ends a move whose replicas look wrong, if they have for long
// enough. Until then it keeps its place in the window.
func (s *step) finishOnceSure(i int, o Outcome) {
	if s.hasLasted(i, aboutReplicas) {
		s.finish(i, o)
		return
	}
	s.noteMismatch(i, aboutReplicas)
	s.inWindow = append(s.inWindow, i)
}
