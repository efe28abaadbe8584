package reassign

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Verify tells where each partition of a plan stands, and changes nothing. A
// partition is [Done] when it has its target list in order, no reassignment is
// running, its new replicas are in sync and its log directories are as planned.
// Leaders do not count, and a broker may be last that is demoted, or was so in the
// options of the plan's last run. Without a From, in the
// plan or in the journal, a partition that is elsewhere is [NotStarted].
// One that does not exist is an error, unless the journal shows that it did.
func (e *Executor) Verify(ctx context.Context, plan partitions.Plan) (Results, error) {
	if err := plan.Check().Err(); err != nil {
		return nil, err
	}
	c, err := e.newCall(ctx, Options{})
	if err != nil {
		return nil, err
	}
	return c.verify(ctx, plan)
}

func (c call) verify(ctx context.Context, plan partitions.Plan) (Results, error) {
	dirs := slices.ContainsFunc(plan.Partitions, func(c partitions.Change) bool { return len(schedule.DirMap(c)) > 0 })
	if err := checks.SameCluster(c.id, plan).Err(); err != nil {
		return nil, err
	}
	if dirs && c.can.dirs == nil {
		return nil, unsupported("log directories can only be verified")
	}
	record, ran, err := c.lastRun(ctx, ofPlan(schedule.Digest(plan)))
	if err != nil {
		return nil, err
	}
	v, err := c.readAll(ctx, dirs, slices.Concat(c.opts.Demoted, record.Demoted))
	if err != nil {
		return nil, err
	}
	var found checks.Findings
	for _, problem := range partitions.Validate(v.Snapshot, plan) {
		if m, _ := ran.Find(problem.ID); m == nil && problem.Kind == partitions.ProblemUnknownPartition {
			found.Add(problem)
		}
	}
	if err := found.Err(); err != nil {
		return nil, err
	}
	results := make(Results, len(plan.Partitions))
	for i, change := range plan.Partitions {
		m, _ := ran.Find(change.ID())
		p, _ := v.Partition(change.ID())
		results[i] = newResult(change.ID(), change.Replicas, run.Verify(v, change, m))
		results[i].Replicas = p.Replicas
	}
	return results.sorted(), nil
}
