package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/report"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func newShowCommand(a *app) *cobra.Command {
	var reportFile string
	cmd := &cobra.Command{
		Use:   "show PLAN",
		Short: "Print a plan as a table or as JSON",
		Long: `Print a plan as a table or as JSON. Either form is itself a plan.

PLAN is Kafka's reassignment JSON, the saved output of kafka-reassign-partitions --generate
or of kafka-assigner, or a table; - is standard input. Given a cluster, show also checks
the plan against it and any --rules, and gives each row's size and each broker's load before
and after, which --report also writes to a file. A plan that no longer fits the cluster is
printed with its faults beside the rows, and the exit code is 2.`,
		Example: `  evenkeel show plan.json
  evenkeel show generate-output.txt --output json > plan.json
  evenkeel show plan.json --broker-addr localhost:9092
  evenkeel show plan.json --snapshot cluster.json --report report.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.checkReport(cmd, reportFile, args[0]); err != nil {
				return err
			}
			if reportFile != "" && !a.HasSource() {
				return cli.Invalidf("--report needs a cluster to measure the plan against; give --broker-addr or --snapshot")
			}
			return a.show(cmd.Context(), args[0], reportFile)
		},
	}
	addReportFlag(cmd, &reportFile)
	a.Traffic.AddFlags(cmd.Flags())
	return cmd
}

func (a *app) show(ctx context.Context, planFile, reportFile string) error {
	plan, err := a.LoadPlan(ctx, planFile)
	if errors.Is(err, files.ErrRollbackOnly) {
		a.Warnf("%v", err)
	} else if err != nil {
		return err
	}
	if !a.HasSource() {
		if a.RulesPath() != "" {
			a.Infof("note: with no cluster, the plan is not checked against the rules")
		}
		return a.printPlan(plan)
	}
	rules, err := a.LoadRules(ctx)
	if err != nil {
		return err
	}
	snap, err := a.Snapshot(ctx)
	if err != nil {
		return err
	}
	demoted, err := a.prepareRules(ctx, rules, snap)
	if err != nil {
		return err
	}
	problems := rules.Validate(snap, plan, demoted) // these have the lines of the file
	for _, p := range problems {
		if p.Kind.NeedsConsent() {
			a.Warnf("%v", p)
		}
	}
	if problems.Err() != nil && reportFile != "" {
		a.Warnf("%s is not written, since the plan has faults; if that file exists, it is out of date", reportFile)
	}
	switch {
	case problems.Err() == nil:
	case a.json() || problems[0].Kind == partitions.ProblemWrongCluster: // there is no row to mark
		return cli.InFile(planFile, problems.Err())
	default:
		return errors.Join(files.WriteCheckedTable(a.Out, plan, snap, problems), cli.InFile(planFile, briefly(problems, plan)))
	}
	review, err := assigner.Review(snap, plan, assigner.ReviewOptions{Rules: rules, Demoted: demoted})
	if err != nil {
		return cli.InFile(planFile, err)
	}
	for _, w := range review.Warnings {
		if w.Kind == assigner.WarningDiskFull {
			a.Warnf("%s", w.Message)
		}
	}
	err = saveReport(reportFile, report.Input{Snapshot: snap, Plan: plan, Report: review, Request: assigner.Options{Rules: rules, Demoted: demoted}})
	if err != nil {
		return err
	}
	if a.json() {
		err = files.WritePlan(a.Out, plan)
	} else {
		err = files.WriteCheckedTable(a.Out, plan, snap, problems)
	}
	if err != nil {
		return err
	}
	return a.printImpact(review.Impact, plan)
}

// briefly returns the first few problems that rule a plan out, for a user who has
// them all in its table.
func briefly(problems partitions.Problems, plan partitions.Plan) error {
	const few = 3
	var errs []error
	rows := map[partitions.ID]bool{}
	for _, p := range problems {
		if !p.Kind.NeedsConsent() {
			errs, rows[p.ID] = append(errs, p), true
		}
	}
	if len(errs) <= few {
		return errors.Join(errs...)
	}
	return fmt.Errorf("%d of its %s cannot be carried out, and the table marks each:\n%w", len(rows), render.Count(len(plan.Partitions), "row"), spell.FirstErrors(errs, few))
}

// printImpact sums up a plan whose request is unknown.
func (a *app) printImpact(im partitions.Impact, plan partitions.Plan) error {
	if slices.ContainsFunc(im.Brokers, func(b partitions.BrokerImpact) bool { return b.Before != b.After }) {
		measure := assigner.MeasureReplicas
		if im.Moves == 0 && im.LeaderChanges > 0 {
			measure = assigner.MeasureLeaders
		} else if im.Bytes > 0 && im.UnsizedMoves == 0 {
			measure = assigner.MeasureDisk
		}
		if err := a.printChart(im, measure); err != nil {
			return err
		}
	}
	if err := a.printLogDirImpact(im); err != nil {
		return err
	}
	a.Infof("\n%s", describeCost(im, plan))
	return nil
}

// prepareRules checks the rules, and returns the demoted brokers, which only rules have need of.
func (a *app) prepareRules(ctx context.Context, rules partitions.Rules, snap partitions.Snapshot) (demoted []int32, err error) {
	if len(rules) == 0 {
		return nil, nil
	}
	if err := a.ReviewRules(rules, snap); err != nil {
		return nil, err
	}
	return a.Demoted(ctx, snap)
}

// printPlan prints a plan in the form that --output asks for.
func (a *app) printPlan(plan partitions.Plan) error {
	if a.json() {
		return files.WritePlan(a.Out, plan)
	}
	return files.WriteTable(a.Out, plan)
}

func describeCost(im partitions.Impact, plan partitions.Plan) string {
	size := render.Bytes(im.Bytes)
	switch {
	case im.UnsizedMoves > 0 && im.UnsizedMoves == im.Moves+im.LogDirMoves:
		size = "size unknown"
	case im.UnsizedMoves > 0:
		size = "at least " + size
	}
	moves, within := render.Count(im.Moves, "move"), render.Count(im.LogDirMoves, "move")+" between log directories"
	switch {
	case im.LogDirMoves > 0 && im.Moves > 0:
		moves += " and " + within
	case im.LogDirMoves > 0:
		moves = within
	}
	text := fmt.Sprintf("%s to change: %s (%s), %s", render.Count(im.Partitions, "partition"), moves, size, render.Count(im.LeaderChanges, "leader change"))
	placed := -im.LogDirMoves
	for _, c := range plan.Partitions {
		for _, dir := range c.LogDirs {
			if dir != partitions.AnyLogDir {
				placed++
			}
		}
	}
	if placed == 0 {
		return text
	}
	dirs := render.Count(placed, "replica") + " to place in a named log directory"
	if im.Partitions == 0 {
		return dirs
	}
	return text + "; " + dirs
}
