package main

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// checkOnSnapshot is apply --dry-run for a source that is no running cluster.
func (a *app) checkOnSnapshot(ctx context.Context, plan partitions.Plan, f moveFlags) error {
	if err := a.needLiveOrDryRun(f.dryRun); err != nil {
		return err
	}
	if len(f.opts.ShrinkRetention) > 0 {
		return cli.Invalidf("a snapshot cannot tell what --shrink-retention would delete; leave it out, or pass --broker-addr HOST:PORT")
	}
	snap, err := a.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := a.ReviewRules(f.opts.Rules, snap); err != nil {
		return err
	}
	f.opts.Demoted, err = a.Demoted(ctx, snap)
	if err != nil {
		return err
	}
	ex, err := cli.CheckingExecutor(snap)
	if err != nil {
		return err
	}
	a.Infof("note: a snapshot does not show ACLs, throttles, Kafka's release or an unfinished run; apply checks those on the cluster")
	return a.move(ctx, "apply", plan, f, ex.Check, ex.Apply)
}
