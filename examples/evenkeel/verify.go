package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

func newVerifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "verify PLAN",
		Short: "Tell for each partition of a plan whether it is done",
		Long: `Tell for each partition of a plan whether it is done, moving, not started or different.
It changes nothing, throttles included. The exit code is 0 if all are done, and else 3.`,
		Example: `  evenkeel verify plan.json --broker-addr localhost:9092`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			plan, err := a.LoadPlan(ctx, args[0])
			if err != nil {
				return err
			}
			ex, err := a.ReadingExecutor(ctx)
			if err != nil {
				return err
			}
			results, err := ex.Verify(ctx, plan)
			if err != nil {
				return withAdvice(err)
			}
			if err := a.printMoveResults(results); err != nil {
				return err
			}
			a.Infof("%s", countStates(results))
			status, _ := ex.Status(ctx) // only for its warnings
			a.WarnCuts(status.Cuts)
			if results.Err() == nil && len(status.Held) > 0 {
				a.Warnf("a run has settings to put back; see 'evenkeel status'")
			}
			if results.Err() != nil {
				return cli.Exit(cli.ExitNo, nil)
			}
			return nil
		},
	}
}

func (a *app) printMoveResults(results reassign.Results) error {
	if a.json() {
		return a.PrintJSON(orEmpty(results))
	}
	if len(results) == 0 {
		return nil
	}
	table, colors := render.NewTable("Topic", "Partition", "State", "Target", "Replicas", "Reason"), a.OutColors()
	for _, r := range results {
		paint := colors.Yellow
		switch r.State {
		case reassign.Done:
			paint = colors.Green
		case reassign.Different, reassign.Failed:
			paint = colors.Red
		default:
		}
		table.Row(r.Topic, fmt.Sprint(r.Partition), paint(string(r.State)), spell.IDs(r.Target), spell.IDs(r.Replicas), render.Safe(r.Reason))
	}
	return a.PrintTable(table)
}

func countStates(results reassign.Results) string {
	counts := map[reassign.State]int{}
	for _, r := range results {
		counts[r.State]++
	}
	var parts []string
	for _, state := range []reassign.State{reassign.Done, reassign.Moving, reassign.NotStarted, reassign.Different, reassign.Cancelled, reassign.Failed} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], strings.ReplaceAll(string(state), "-", " ")))
		}
	}
	if len(parts) == 0 {
		return "No partitions."
	}
	return render.Count(len(results), "partition") + ": " + strings.Join(parts, ", ") + "."
}
