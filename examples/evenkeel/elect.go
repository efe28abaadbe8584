package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const acksWarning = "Producers without acks=all can lose records at each leader change."

// electFlags is an election as it is typed.
type electFlags struct {
	partitions                          []partitions.ID
	yes, dryRun, unclean, allowDataLoss bool
}

func newElectCommand(a *app) *cobra.Command {
	var f electFlags
	var named []string
	cmd := &cobra.Command{
		Use:   "elect [TOPIC...]",
		Short: "Hand partitions to their preferred leaders",
		Long: `Hand each partition to its preferred leader, the first in its replica list, if that
replica is in sync. With no topic and no --partition, that is done for all. A demoted
broker is not elected.

Each partition is elected, not needed or not possible; the table leaves out those that
are not needed. The exit code is 1 if any was not possible.

--unclean is the last resort for an offline partition whose in-sync replicas are gone for
good. A replica that is behind takes over, and the records that it lacks are LOST. It takes
only partitions named by --partition, and needs --allow-data-loss.`,
		Example: `  evenkeel elect --sample --dry-run
  evenkeel elect orders payments --broker-addr localhost:9092
  evenkeel elect --partition orders:3 --broker-addr localhost:9092
  evenkeel elect --partition orders:3 --unclean --allow-data-loss --broker-addr localhost:9092`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, topics []string) (err error) {
			f.partitions, err = parsePartitions(named)
			switch {
			case err != nil:
				return err
			case f.allowDataLoss && !f.unclean:
				return cli.Invalidf("--allow-data-loss goes only with --unclean")
			case f.unclean && (len(topics) > 0 || len(named) == 0):
				return cli.Invalidf("--unclean loses records, so it takes no whole topic or cluster; name each partition with --partition TOPIC:N")
			case f.unclean:
				return a.electUnclean(cmd.Context(), f)
			}
			return a.elect(cmd.Context(), topics, f)
		},
	}
	addYesFlag(cmd, &f.yes)
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be elected, and change nothing")
	flags.StringArrayVar(&named, "partition", nil, "elect for the partition `TOPIC:N`; may be repeated")
	flags.BoolVar(&f.unclean, "unclean", false, "let a replica that is behind lead an offline partition, which LOSES records")
	flags.BoolVar(&f.allowDataLoss, "allow-data-loss", false, "consent to --unclean")
	return cmd
}

// parsePartitions reads the values of --partition, each of which may be a list with commas.
func parsePartitions(args []string) (ids []partitions.ID, err error) {
	for _, arg := range args {
		for text := range strings.SplitSeq(arg, ",") {
			topic, digits, _ := strings.Cut(strings.TrimSpace(text), ":")
			number, err := strconv.ParseUint(digits, 10, 31)
			if err != nil || topic == "" {
				return nil, cli.Invalidf("--partition takes TOPIC:N, such as orders:3, not %q", text)
			}
			ids = append(ids, partitions.ID{Topic: topic, Partition: int32(number)})
		}
	}
	return ids, nil
}

// needLiveOrDryRun refuses to go on with a cluster that cannot be changed.
func (a *app) needLiveOrDryRun(dryRun bool) error {
	if a.HasSource() && !a.IsLive() && !dryRun {
		return cli.Invalidf("a snapshot cannot be changed; pass --dry-run to see what would happen, or --broker-addr HOST:PORT")
	}
	return nil
}

// snapshotToElect reads the cluster, which must have the named partitions.
func (a *app) snapshotToElect(ctx context.Context, f electFlags) (partitions.Snapshot, error) {
	if err := a.needLiveOrDryRun(f.dryRun); err != nil {
		return partitions.Snapshot{}, err
	}
	skip := []partitions.Part{partitions.PartSizes, partitions.PartMinISR, partitions.PartRacks, partitions.PartBrokers}
	if !f.unclean { // only that can choose a replica that a move is still copying
		skip = append(skip, partitions.PartReassignments)
	}
	snap, err := a.Snapshot(ctx, skip...)
	if err != nil {
		return snap, err
	}
	return snap, snap.CheckIDs(f.partitions)
}

func (a *app) elect(ctx context.Context, topics []string, f electFlags) error {
	snap, err := a.snapshotToElect(ctx, f)
	if err != nil {
		return err
	}
	ids := f.partitions
	if len(topics) > 0 || len(ids) == 0 {
		selected, err := partitions.Select(snap, partitions.Selector{Topics: topics})
		if err != nil {
			return err
		}
		ids = append(selected.PartitionIDs(), ids...)
	}
	var opts election.Options
	opts.Demoted, err = a.DemotedToChange(ctx, snap)
	if err != nil {
		return err
	}

	results := election.Preview(snap, ids, opts)
	pending := results.With(election.Pending)
	if f.dryRun || len(pending) == 0 {
		return a.printElection(results, nil)
	}
	if !f.yes {
		if err := electionTable(results, a.ErrColors()).Write(a.Err, a.ErrColors()); err != nil {
			return err
		}
		a.Infof("%s", acksWarning)
	}
	if err := a.Confirm(ctx, f.yes, "Change "+render.Count(len(pending), "leader")+"?"); err != nil {
		return err
	}
	cluster, err := a.Elections(ctx)
	if err != nil {
		return err
	}
	// Only what was shown and agreed to is elected.
	held, err := election.Elect(ctx, cluster, pending, opts)
	return a.printElection(updated(results, held), err)
}

// updated returns a preview with the results of the elections that were held in their places.
func updated(preview, held election.Results) election.Results {
	results := slices.Clone(preview)
	for _, r := range held {
		at, _ := slices.BinarySearchFunc(results, r, func(a, b election.Result) int { return a.ID().Compare(b.ID()) })
		results[at] = r
	}
	return results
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
