package run

import (
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Backwards returns the plan that takes a plan's partitions to where they began. ran
// is the schedule of its last run, or nil.
func Backwards(plan partitions.Plan, ran *schedule.Schedule) (partitions.Plan, error) {
	var found checks.Findings
	back := partitions.Plan{ClusterID: plan.ClusterID}
	for _, c := range plan.Partitions {
		undo := partitions.Change{Topic: c.Topic, Partition: c.Partition, Replicas: c.From, From: c.Replicas, Line: c.Line}
		dirs := schedule.DirMap(c)
		// The journal knows a plan by its targets, which another may share that began elsewhere.
		if m, _ := ran.Find(c.ID()); m != nil && (len(c.From) == 0 || lists.SameSet(c.From, m.Origin())) {
			undo.Replicas, undo.LogDirs = m.Origin(), schedule.DirList(m.Origin(), m.FromDirs)
		} else if slices.ContainsFunc(c.From, func(b int32) bool { return dirs[b] != "" }) {
			found.Addf(checks.LogDir, c.ID(), "the journal does not say in which log directories it began; write a plan that names them")
		}
		if len(undo.Replicas) == 0 {
			found.Addf(partitions.ProblemMalformed, c.ID(), "neither the plan nor the journal says where it began")
		}
		back.Partitions = append(back.Partitions, undo)
	}
	return back, found.Err()
}

// trails reports that a view disagrees with the latest run in a way that a broker
// which is behind would. s is the schedule of the last run of the plan with that digest.
func trails(v *cluster.View, state State, digest string, s *schedule.Schedule, now time.Time) bool {
	r := state.Run
	if last := len(state.Finished) - 1; r == nil && last >= 0 && s != nil {
		r = CleanUp(state.Finished[last].Ended, state.Finished[last].Record, s)
	}
	if !r.Of(digest) {
		return false
	}
	recent := now.Sub(r.Advanced).Abs() < replicasGrace
	for i := range s.Moves {
		m := &s.Moves[i]
		switch p, exists := m.In(v); {
		case !exists || p.Reassigning() || lists.SameSet(p.Replicas, m.To):
		case lists.SameSet(p.Replicas, m.From): // as before the move
			if recent && r.Moves.Of(i) == Ended && r.Outcomes.Of(i).State == Done {
				return true
			}
		case lists.SameSet(p.Replicas, slices.Concat(m.To, m.Removed)): // as in the middle of it
			if recent || r.Moves.IsActive(i) {
				return true
			}
		}
	}
	return false
}
