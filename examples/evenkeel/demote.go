package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// reorderFlags are what demote and restore share.
type reorderFlags struct {
	opts reassign.DemoteOptions
	yes  bool
}

func (f *reorderFlags) command(cmd *cobra.Command, body func(context.Context, []int32) error) *cobra.Command {
	addYesFlag(cmd, &f.yes)
	cmd.Flags().BoolVar(&f.opts.DryRun, "dry-run", false, "show the new lists, and change nothing")
	cmd.Flags().DurationVar(&f.opts.Timeout, "timeout", reassign.DefaultDemoteTimeout, "give up after `DURATION`")
	cmd.Args, cmd.ValidArgsFunction = cobra.MinimumNArgs(1), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		brokers, err := cli.BrokerIDs(args...)
		if err != nil {
			return err
		}
		if f.opts.Timeout <= 0 {
			return cli.Invalidf("--timeout must be more than 0")
		}
		return body(cmd.Context(), brokers)
	}
	return cmd
}

func newDemoteCommand(a *app) *cobra.Command {
	var f reorderFlags
	cmd := f.command(&cobra.Command{
		Use:   "demote IDS",
		Short: "Take all leaderships off brokers, before stopping them",
		Long: `Put these brokers last in every replica list and elect, so that they lead nothing and
automatic leader balancing hands them nothing back. No bytes move. Their leaderships are
spread as evenly as possible over live, in-sync replicas, and no other leader changes.

The earlier order is journalled for restore. Until then, plan gives the brokers no
leaderships, and apply and elect do not elect them. A partition with no other in-sync
replica, or one that is being reassigned, is named; the rest is done, and the exit code is 1.`,
		Example: `  evenkeel demote 1 --sample --dry-run
  evenkeel demote 3 --broker-addr localhost:9092`,
	}, func(ctx context.Context, brokers []int32) error { return a.demote(ctx, brokers, f) })
	addExceptFlag(cmd, &f.opts.ExceptTopics)
	return cmd
}

func newRestoreCommand(a *app) *cobra.Command {
	var f reorderFlags
	return f.command(&cobra.Command{
		Use:   "restore IDS",
		Short: "Give demoted brokers their leaderships back",
		Long: `Wait until these brokers are back and in sync, put back exactly the order from before
their demotion, and elect. Brokers that stay demoted stay last.

A partition whose replicas have changed meanwhile is left alone and named, and the exit
code is 1. If the timeout passes first, the brokers stay demoted.

A broker that was emptied and retired is forgotten without waiting. So is a topic that was
deleted, or that this user may not describe; its partitions are listed as passed over. If
the journal does not have the broker as demoted, restore warns and exits 0.`,
		Example: `  evenkeel restore 3 --timeout 30m --broker-addr localhost:9092`,
	}, func(ctx context.Context, brokers []int32) error { return a.restore(ctx, brokers, f) })
}

func (a *app) demote(ctx context.Context, brokers []int32, f reorderFlags) error {
	if err := a.needLiveOrDryRun(f.opts.DryRun); err != nil {
		return err
	}
	if !a.IsLive() {
		snap, err := a.QuietSnapshot(ctx)
		if err != nil {
			return err
		}
		work, err := election.Demote(snap, brokers, election.Demotion{}, election.DemoteOptions{ExceptTopics: f.opts.ExceptTopics})
		if err != nil {
			return cli.Exit(cli.ExitInvalid, err)
		}
		return a.printReordering(work, true)
	}
	ex, err := a.Executor(ctx)
	if err != nil {
		return err
	}
	return a.reorder(ctx, f, "Demote broker "+spell.IDs(brokers)+"?", func(opts reassign.DemoteOptions) (reassign.DemoteProgress, error) {
		return ex.Demote(ctx, brokers, opts)
	})
}

func (a *app) restore(ctx context.Context, brokers []int32, f reorderFlags) error {
	ex, err := a.Executor(ctx)
	if err != nil {
		return err
	}
	snap, err := a.QuietSnapshot(ctx, partitions.PartSizes, partitions.PartMinISR, partitions.PartReassignments)
	if err != nil {
		return err
	}
	demoted, err := a.Demoted(ctx, snap)
	if err != nil {
		return err
	}
	for _, id := range brokers {
		if !slices.Contains(demoted, id) {
			a.Warnf("this journal does not have broker %d as demoted; if it was demoted elsewhere, pass that journal's --state-dir, and see 'evenkeel journal --help'", id)
		}
	}
	return a.reorder(ctx, f, "Restore broker "+spell.IDs(brokers)+"?", func(opts reassign.DemoteOptions) (reassign.DemoteProgress, error) {
		return ex.Restore(ctx, brokers, opts)
	})
}

// reorder shows the work, asks, and does it.
func (a *app) reorder(ctx context.Context, f reorderFlags, question string, do func(reassign.DemoteOptions) (reassign.DemoteProgress, error)) error {
	if f.opts.DryRun || !f.yes {
		look := f.opts
		look.DryRun = true
		p, err := do(look)
		if err != nil {
			return err
		}
		if f.opts.DryRun {
			return a.printReordering(p.Reordering, true)
		}
		if err := writeReordering(cli.Streams{Out: a.Err}, p.Reordering); err != nil {
			return err
		}
		if len(p.Waiting) > 0 {
			a.Infof("This will wait for up to %s, and then put the lists back and elect. %s", f.opts.Timeout, acksWarning)
		} else {
			a.Infof("%s to reorder, %s; no bytes move. %s", render.Count(len(p.Plan.Partitions), "list"), render.Count(len(p.Elect), "leader change"), acksWarning)
		}
		if err := a.Confirm(ctx, false, question); err != nil {
			return err
		}
	}

	said := ""
	f.opts.OnEvent = func(e reassign.Event) {
		switch {
		case e.Message == said:
		case e.Kind == reassign.EventWarning:
			a.Warnf("%s", e.Message)
		default:
			a.Infof("Waiting: %s", render.Safe(e.Message))
		}
		said = e.Message
	}
	p, err := do(f.opts)
	switch {
	case p.Finished:
		return a.printReordering(p.Reordering, false)
	case errors.Is(err, reassign.ErrStalled):
		return fmt.Errorf("%w; run the same command again to go on, with a longer --timeout if need be", err)
	case ctx.Err() != nil:
		return errors.New("interrupted; run the same command again to go on")
	}
	return err
}

// printReordering prints the work, done or to do, and returns what the command ends with.
func (a *app) printReordering(r election.Reordering, dryRun bool) error {
	var err error
	if a.json() {
		err = a.PrintJSON(r)
	} else {
		err = writeReordering(a.Streams, r)
	}
	text := fmt.Sprintf("%s reordered, %s changed", render.Count(len(r.Plan.Partitions), "list"), render.Count(len(r.Elect), "leader"))
	switch {
	case dryRun && len(r.Waiting) > 0:
		text = "Dry run: this would wait"
	case dryRun:
		text = fmt.Sprintf("Dry run: %s to reorder, %s to change", render.Count(len(r.Plan.Partitions), "list"), render.Count(len(r.Elect), "leader"))
	}
	if n := len(r.PassedOver); n > 0 {
		text += fmt.Sprintf(", %d passed over", n)
	}
	if n := len(r.Left); n > 0 {
		text += ", " + a.ErrColors().Red(render.Count(n, "partition")+" left undone")
	}
	a.Infof("%s.", text)
	if err == nil && len(r.Left) > 0 {
		return cli.Exit(cli.ExitFailed, nil)
	}
	return err
}

// writeReordering prints the table, with what needs attention last.
func writeReordering(to cli.Streams, r election.Reordering) error {
	if r.Done() && len(r.Left)+len(r.PassedOver) == 0 {
		return nil
	}
	t := render.NewTable("Topic", "ID", "From", "To", "Action", "Reason")
	row := func(id partitions.ID, from, list []int32, action, reason string) {
		number := ""
		if id.Topic != "" {
			number = strconv.Itoa(int(id.Partition))
		}
		t.Row(id.Topic, number, spell.IDs(from), spell.IDs(list), action, render.Safe(reason))
	}
	reordered := map[partitions.ID]bool{}
	for _, c := range r.Plan.Partitions {
		action := "reorder"
		if _, found := slices.BinarySearchFunc(r.Elect, c.ID(), partitions.ID.Compare); found {
			action = "reorder,elect"
		}
		reordered[c.ID()] = true
		row(c.ID(), c.From, c.Replicas, action, "")
	}
	for _, id := range r.Elect {
		if !reordered[id] {
			row(id, nil, nil, "elect", "")
		}
	}
	colors := to.OutColors()
	for _, group := range []struct {
		action string
		skips  []election.Skip
	}{{colors.Dim("passed-over"), r.PassedOver}, {colors.Yellow("wait"), r.Waiting}, {colors.Red("not-possible"), r.Left}} {
		for _, s := range group.skips {
			row(s.ID, nil, nil, group.action, s.Reason)
		}
	}
	return to.PrintTable(t)
}
