package main

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

// electUnclean shows the likely leaders before it asks for consent, and also under --yes.
func (a *app) electUnclean(ctx context.Context, f electFlags) error {
	if a.Source.ZKAddr != "" && !f.dryRun {
		return cli.Invalidf("an unclean election cannot be held through ZooKeeper; pass --broker-addr HOST:PORT instead")
	}
	snap, err := a.snapshotToElect(ctx, f)
	if err != nil {
		return err
	}
	results := a.PreviewUnclean(snap, f.partitions)
	pending := results.With(election.Pending)
	if f.dryRun || len(pending) == 0 {
		return a.printElection(results, nil)
	}
	if !f.allowDataLoss {
		return cli.ErrNeedsDataLossConsent
	}
	if err := a.Confirm(ctx, f.yes, "Lose those records of "+render.Count(len(pending), "partition")+"?"); err != nil {
		return err
	}
	held, err := a.ElectUnclean(ctx, pending, f.allowDataLoss)
	return a.printElection(updated(results, held), err)
}
