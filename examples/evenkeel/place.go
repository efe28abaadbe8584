package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/topics"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// outcomePending is the outcome of a dry run that has partitions to add.
const outcomePending topics.Outcome = "pending"

// placeFlags are those that create and grow share.
type placeFlags struct {
	opts        assigner.PlaceOptions
	yes, dryRun bool
}

// A placer is the pure part of create or of grow.
type placer func(context.Context, partitions.Snapshot, assigner.PlaceOptions) (assigner.Placement, error)

func (a *app) addPlaceFlags(cmd *cobra.Command, f *placeFlags) {
	flags := cmd.Flags()
	f.opts.MaxDiskPercent = partitions.DefaultDiskPercent
	flags.Var((*positiveFlag)(&f.opts.MaxDiskPercent), "max-disk-percent", "avoid disks that are fuller than this, where the spread allows; 100 turns the check off")
	flags.BoolVar(&f.opts.IgnoreRacks, "ignore-racks", false, "place as if no broker had a rack")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the replica lists, and change nothing")
	addYesFlag(cmd, &f.yes)
	a.Traffic.AddFlags(flags)
}

// place shows where the new partitions go, asks, and has them made.
func (a *app) place(ctx context.Context, f placeFlags, place placer) error {
	if err := a.needLiveOrDryRun(f.dryRun); err != nil {
		return err
	}
	if a.Source.ZKAddr != "" && !f.dryRun {
		return cli.Invalidf("partitions cannot be made through ZooKeeper; pass --broker-addr HOST:PORT instead, or --dry-run")
	}
	var err error
	f.opts.Rules, err = a.LoadRules(ctx)
	if err != nil {
		return err
	}
	if err := a.placeBeforeSample(ctx, f.opts, place); err != nil {
		return err
	}
	snap, p, err := a.readAndPlace(ctx, f.opts, place)
	if err != nil {
		return err
	}
	for _, w := range p.Warnings {
		a.Warnf("%s", w.Message)
	}
	switch {
	case len(p.Added) == 0:
		return a.printPlacement(snap, p, topics.NotNeeded)
	case f.dryRun:
		return a.printPlacement(snap, p, outcomePending)
	}

	if err := a.confirmPlacement(ctx, f.yes, snap, p); err != nil {
		return err
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	outcome, err := topics.Apply(ctx, client, p)
	if err != nil {
		return a.Explain(err)
	}
	if outcome != topics.Applied {
		p.Added = []partitions.Change{}
	}
	if !f.yes && !a.json() { // the lists have just been shown
		a.Infof("%s", describeOutcome(p, outcome))
		return nil
	}
	return a.printPlacement(snap, p, outcome)
}

// placeBeforeSample tries the request without traffic, if a sample is going to be taken,
// so that a refusal does not wait for it.
func (a *app) placeBeforeSample(ctx context.Context, opts assigner.PlaceOptions, place placer) error {
	if a.Traffic.Sample == 0 || a.Source.BrokerAddr == "" {
		return nil
	}
	quiet := *a
	quiet.Traffic, quiet.Err = cli.Traffic{}, io.Discard
	_, _, err := quiet.readAndPlace(ctx, opts, place)
	return err
}

// readAndPlace returns the cluster, and a placement that it would take.
func (a *app) readAndPlace(ctx context.Context, opts assigner.PlaceOptions, place placer) (snap partitions.Snapshot, p assigner.Placement, err error) {
	snap, err = a.SnapshotToPlan(ctx)
	if err != nil {
		return snap, p, err
	}
	if err := a.CheckRules(opts.Rules, snap); err != nil {
		return snap, p, err
	}
	opts.Demoted, err = a.DemotedToChange(ctx, snap)
	if err != nil {
		return snap, p, err
	}
	if len(opts.Demoted) > 0 {
		a.Infof("note: broker %s is demoted, and gets no leaderships until it is restored", spell.IDs(opts.Demoted))
	}
	p, err = place(ctx, snap, opts)
	switch {
	case errors.Is(err, assigner.ErrMixedRacks):
		return snap, p, fmt.Errorf("%w with --ignore-racks", err)
	case err != nil:
		return snap, p, err
	}
	return snap, p, a.checkPlacement(ctx, p)
}

// checkPlacement has running brokers judge p, before anybody is asked to confirm it.
func (a *app) checkPlacement(ctx context.Context, p assigner.Placement) error {
	if a.Source.BrokerAddr == "" {
		if len(p.Configs) > 0 {
			a.Warnf("only running brokers can check configs, or compare them with a topic's")
		}
		return nil
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	return a.Explain(topics.Check(ctx, client, p))
}

func (a *app) confirmPlacement(ctx context.Context, yes bool, snap partitions.Snapshot, p assigner.Placement) error {
	if yes {
		return nil
	}
	if err := placementTable(snap, p).Write(a.Err, a.ErrColors()); err != nil {
		return err
	}
	if p.Grows {
		a.Warnf("%s", keyRemapWarning)
		return a.Confirm(ctx, yes, "Grow "+describeTopic(p)+"?")
	}
	return a.Confirm(ctx, yes, "Create "+describeTopic(p)+"?")
}
