package run

import (
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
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
