package simcluster

import (
	"errors"
)

// ErrKilled is what calls return from [Cluster.DieAt] on.
var ErrKilled = errors.New("killed")

func (s *Cluster) killed() bool { return s.DieAt > 0 && s.Points >= s.DieAt }

// Call counts a request or a write, and has its effect unless it fails or the
// process has been killed. A kill may also come just after the effect.
func (s *Cluster) Call(name string, effect func()) error {
	s.Points++
	if s.killed() {
		return ErrKilled
	}
	if s.Fail != nil {
		if err := s.Fail(name); err != nil {
			return err
		}
	}
	switch name {
	case "Save":
		s.Writes++
		s.Changes++
	case "Submit", "Cancel", "Elect", "Configure", "MoveDirs":
		s.Changes++
		s.Requests++
	default:
		s.Requests++
	}
	effect()
	s.Points++
	if s.killed() {
		return ErrKilled
	}
	return nil
}
