package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func newRollbackCommand(a *app) *cobra.Command {
	var f moveFlags
	cmd := &cobra.Command{
		Use:   "rollback {PLAN | --run NUMBER}",
		Short: "Return a finished or half-finished plan to where it began",
		Long: `Return a finished or half-finished plan to where it began. Its running moves are cancelled,
and the rest is moved back as apply would do it, with the same checks and throttles.

Where a partition began is read from the journal, or else from the plan's "from". PLAN may
also be the saved output of kafka-reassign-partitions --execute.`,
		Example: `  evenkeel rollback plan.json --broker-addr localhost:9092`,
		Args:    planOrRun(&f.run),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			plan, err := a.planToMove(ctx, args, f.run, false)
			if errors.Is(err, files.ErrRollbackOnly) { // its lists are where the partitions began
				for i := range plan.Partitions {
					c := &plan.Partitions[i]
					c.From, c.Replicas, c.LogDirs = c.Replicas, nil, nil
				}
			} else if err != nil {
				return err
			}
			ex, err := a.ExecutorToChange(ctx, f.dryRun)
			if err != nil {
				return err
			}
			return a.move(ctx, "rollback", plan, f, ex.CheckRollback, ex.Rollback)
		},
	}
	f.add(cmd)
	cmd.Flags().Var((*positiveFlag)(&f.run), "run", "roll back the run of this `NUMBER` in 'evenkeel history', with no plan file")
	addBelowMinISRFlag(cmd, &f.opts.Allow)
	return cmd
}
