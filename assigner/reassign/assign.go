package reassign

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Assign is [assigner.Assign] that keeps the journal's demoted brokers without
// leaderships, beside any that the options name. The snapshot must be of the
// executor's cluster.
func (e *Executor) Assign(ctx context.Context, s partitions.Snapshot, opts assigner.Options) (assigner.Result, error) {
	demoted, err := Demoted(ctx, e.journal, s.ClusterID)
	if err != nil {
		return assigner.Result{}, err
	}
	opts.Demoted = lists.Distinct(slices.Concat(opts.Demoted, demoted))
	return assigner.Assign(ctx, s, opts)
}

// Demoted returns the brokers of a cluster that the journal has as demoted and not
// yet restored, sorted. Give them to elections, so that they stay without
// leaderships; [Executor.Assign] does so for plans. clusterID is the snapshot's.
func Demoted(ctx context.Context, journal Journal, clusterID string) ([]int32, error) {
	return (&connection{store: newStore(journal, clusterID)}).demoted(ctx, nil)
}
