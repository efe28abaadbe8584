package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const acksWarning = "Producers without acks=all can lose records at each leader change."

func newElectCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "elect [TOPIC...]",
		Short: "Hand partitions to their preferred leaders",
		Long: `Hand each partition to its preferred leader, the first in its replica list, if that
replica is in sync. No topic means all. No election is ever unclean, and a demoted
broker is not elected.

Each partition is elected, not needed or not possible; the table leaves out those that
are not needed. The exit code is 1 if any was not possible.`,
		Example: `  evenkeel elect --sample --dry-run
  evenkeel elect orders payments --broker-addr localhost:9092`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, topics []string) error {
			return a.elect(cmd.Context(), topics, yes, dryRun)
		},
	}
	addYesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be elected, and change nothing")
	return cmd
}

// needLiveOrDryRun refuses to go on with a cluster that cannot be changed.
func (a *app) needLiveOrDryRun(dryRun bool) error {
	if a.HasSource() && !a.IsLive() && !dryRun {
		return cli.Invalidf("a snapshot cannot be changed; pass --dry-run to see what would happen, or --broker-addr HOST:PORT")
	}
	return nil
}

func (a *app) elect(ctx context.Context, topics []string, yes, dryRun bool) error {
	if err := a.needLiveOrDryRun(dryRun); err != nil {
		return err
	}
	snap, err := a.Snapshot(ctx, partitions.PartSizes, partitions.PartMinISR, partitions.PartReassignments, partitions.PartRacks, partitions.PartBrokers)
	if err != nil {
		return err
	}
	snap, err = partitions.Select(snap, partitions.Selector{Topics: topics})
	if err != nil {
		return err
	}
	var opts election.Options
	opts.Demoted, err = a.Demoted(ctx, snap)
	if err != nil {
		return err
	}

	results := election.Preview(snap, snap.PartitionIDs(), opts)
	pending := results.With(election.Pending)
	if dryRun || len(pending) == 0 {
		return a.printElection(results, nil)
	}
	if !yes {
		if err := electionTable(results, a.ErrColors()).Write(a.Err, a.ErrColors()); err != nil {
			return err
		}
		a.Infof("%s", acksWarning)
	}
	if err := a.Confirm(ctx, yes, "Change "+render.Count(len(pending), "leader")+"?"); err != nil {
		return err
	}
	cluster, err := a.Elections(ctx)
	if err != nil {
		return err
	}
	// Only what was shown and agreed to is elected.
	held, err := election.Elect(ctx, cluster, pending, opts)
	for _, r := range held {
		at, _ := slices.BinarySearchFunc(results, r, func(a, b election.Result) int { return a.ID().Compare(b.ID()) })
		results[at] = r
	}
	return a.printElection(results, err)
}

// printElection prints the results and returns what the command ends with.
func (a *app) printElection(results election.Results, failure error) error {
	count := func(o election.Outcome) int { return len(results.With(o)) }
	var err error
	if a.json() {
		err = a.PrintJSON(results)
	} else if count(election.NotNeeded) < len(results) {
		err = a.PrintTable(electionTable(results, a.OutColors()))
	}
	text := fmt.Sprintf("%d elected, %d not needed, %d not possible", count(election.Elected), count(election.NotNeeded), count(election.NotPossible))
	if n := count(election.Pending); n > 0 && failure == nil {
		text = fmt.Sprintf("Dry run: %d to elect, %d not needed, %d not possible", n, count(election.NotNeeded), count(election.NotPossible))
	} else if n > 0 {
		text += fmt.Sprintf(", %d not confirmed", n)
	}
	a.Infof("%s.", text)
	err = errors.Join(failure, err)
	if err == nil && count(election.NotPossible) > 0 {
		return cli.Exit(cli.ExitFailed, nil)
	}
	return err
}

func electionTable(results election.Results, colors render.Palette) *render.Table {
	t := render.NewTable("Topic", "ID", "Was", "Leader", "Preferred", "Outcome", "Reason")
	for _, r := range results {
		outcome := string(r.Outcome)
		switch r.Outcome {
		case election.NotNeeded:
			continue
		case election.Elected:
			outcome = colors.Green(outcome)
		case election.NotPossible:
			outcome = colors.Red(outcome)
		case election.Pending:
		}
		t.Row(r.Topic, strconv.Itoa(int(r.Partition)), fmt.Sprint(r.Previous), fmt.Sprint(r.Leader), fmt.Sprint(r.Preferred), outcome, render.Safe(r.Reason))
	}
	return t
}
