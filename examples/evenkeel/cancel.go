package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

func newCancelCommand(a *app) *cobra.Command {
	var (
		which       reassign.Which
		opts        reassign.Options
		yes, dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "cancel [PLAN]",
		Short: "Return running moves to where they began, and clean up",
		Long: `Return the running moves of the unfinished run, or of PLAN, to their original lists in their
original order. Moves that have not started are dropped, and the run's throttles are removed.
Moves that have ended stay: see rollback. It works while apply runs in another terminal.`,
		Example: `  evenkeel cancel --broker-addr localhost:9092
  evenkeel cancel --all --broker-addr localhost:9092 --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if len(args) > 0 {
				if which.All {
					return cli.Invalidf("give either a plan or --all")
				}
				plan, err := a.LoadPlan(ctx, args[0])
				if err != nil {
					return err
				}
				which.Plan = &plan
			}
			ex, err := a.ExecutorToChange(ctx, dryRun)
			if err != nil {
				return err
			}
			preview, err := ex.CheckCancel(ctx, which, opts)
			for _, text := range preview.Warnings {
				a.Warnf("%s", text)
			}
			if err != nil {
				return withAdvice(err)
			}
			a.summarizeCancel(which, preview)
			if dryRun {
				return a.printSchedule(preview)
			}
			if preview.Resumes || len(preview.Moves) > 0 {
				if err := a.Confirm(ctx, yes, "Cancel?"); err != nil {
					return err
				}
			}
			display := a.newRunDisplay(nil)
			opts.OnEvent = display.show
			ctx, release := cli.OutliveTerminal(ctx)
			defer release()
			progress, err := ex.Cancel(ctx, which, opts)
			display.close()
			if !progress.Finished {
				if display.stepped || ctx.Err() != nil {
					err = errors.Join(err, a.printUnfinished(ctx, progress))
				}
				return fmt.Errorf("the cancel is not complete; run it again: %w", err)
			}
			if len(progress.Results) > 0 {
				a.Infof("%s", countStates(progress.Results))
			}
			if a.json() {
				err = errors.Join(err, a.PrintJSON(progress))
			}
			a.WarnThrottlesLeft(progress)
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&which.All, "all", false, "also cancel other people's moves, whose original order is not known")
	flags.BoolVar(&dryRun, "dry-run", false, "show what would be cancelled and change nothing")
	flags.DurationVar(&opts.StallTimeout, "stall-timeout", 2*time.Minute, "exit when nothing has advanced for this long")
	addBelowMinISRFlag(cmd, &opts.Allow)
	addYesFlag(cmd, &yes)
	return cmd
}

func addBelowMinISRFlag(cmd *cobra.Command, allow *reassign.Consent) {
	cmd.Flags().BoolVar(&allow.BelowMinISR, "allow-below-min-isr", false, "consent to a cancel that leaves fewer replicas in sync than min ISR")
}

func (a *app) summarizeCancel(which reassign.Which, p reassign.Preview) {
	for _, problem := range p.Accepted {
		a.Warnf("accepted: %v", problem)
	}
	for _, problem := range p.Problems {
		a.Warnf("not to be cancelled: %v", withAdvice(problem))
	}
	switch {
	case p.Resumes:
		a.Infof("%s to cancel; those that have not started are dropped.", render.Count(len(p.Moves), "running move"))
	case len(p.Moves)+len(p.Problems) > 0:
		a.Infof("%s to cancel. Throttles that were set for them elsewhere stay; see 'evenkeel status'.", render.Count(len(p.Moves), "running move"))
	case which.All || which.Plan != nil:
		a.Infof("No such move is running.")
	default:
		a.Infof("The journal holds no unfinished run.")
	}
	if len(p.Others) > 0 {
		a.Warnf("left running: %s. To cancel such moves, give their plan, or --all.", describeOtherMoves(p.Others))
	}
}
