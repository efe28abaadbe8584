package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newHistoryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "history",
		Short: "List past runs: who, when, what, and how each ended",
		Long: `List the journal's last 20 runs, and the last 20 changes that belonged to no run. Give a
run's number to 'rollback --run', or if it is unfinished, to 'apply --run'.`,
		Example: `  evenkeel history --broker-addr localhost:9092`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ex, err := a.Executor(cmd.Context())
			if err != nil {
				return err
			}
			history, err := ex.History(cmd.Context())
			switch {
			case err != nil:
				return err
			case a.json():
				return a.PrintJSON(history)
			case len(history.Runs)+len(history.Changes) == 0:
				a.Infof("The journal holds no run.")
				return nil
			}
			return a.PrintTable(historyTable(history))
		},
	}
}

// historyTable puts each change among the runs, before the first that began after it.
func historyTable(h reassign.History) *render.Table {
	table := render.NewTable("Run", "Began", "By", "What", "Took", "Result")
	addChanges := func(before func(time.Time) bool) {
		for ; len(h.Changes) > 0 && before(h.Changes[0].At); h.Changes = h.Changes[1:] {
			c := h.Changes[0]
			what := "clear " + render.Count(len(c.Cleared), "throttle setting")
			if len(c.Cancelled) > 0 {
				what = "cancel " + render.Count(len(c.Cancelled), "move") + " of no run"
			}
			table.Row("", spellTime(c.At), render.Safe(c.By), what, "", "")
		}
	}
	for _, r := range h.Runs {
		addChanges(r.Began.After)
		verb, took := "apply", ""
		if r.Rollback {
			verb = "rollback"
		}
		if !r.Began.IsZero() && r.Ended.After(r.Began) {
			took = r.Ended.Sub(r.Began).Round(time.Second).String()
		}
		what := fmt.Sprintf("%s: %s of %s; %s", verb, render.Count(r.Partitions, "partition"), strings.Join(r.Topics, ", "), render.Bytes(r.Bytes))
		table.Row(strconv.Itoa(r.Number), spellTime(r.Began), render.Safe(r.By), render.Safe(what), took, spellEnding(r))
	}
	addChanges(func(time.Time) bool { return true })
	return table
}

func spellTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func spellEnding(r reassign.PastRun) string {
	ending := "incomplete"
	switch {
	case r.Ended.IsZero():
		ending = "unfinished"
	case r.Done < 0:
		return "ended " + spellTime(r.Ended)
	case r.Done == r.Partitions:
		return "done"
	case r.Cancelled:
		ending = "cancelled"
	}
	return fmt.Sprintf("%s, %d done", ending, r.Done)
}

// planOrRun checks that a command has either a PLAN or the number of a run.
func planOrRun(number *int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case *number == 0:
			return cobra.ExactArgs(1)(cmd, args)
		case len(args) > 0:
			return errors.New("give either a plan or --run")
		}
		return nil
	}
}

// planToMove returns the plan in the file, or else that of a run in the history. With
// unfinished, only the unfinished run will do.
func (a *app) planToMove(ctx context.Context, args []string, number int, unfinished bool) (partitions.Plan, error) {
	if len(args) > 0 {
		return a.LoadPlan(ctx, args[0])
	}
	ex, err := a.Executor(ctx)
	if err != nil {
		return partitions.Plan{}, err
	}
	plan, err := ex.PlanOf(ctx, number)
	if err != nil || !unfinished {
		return plan, err
	}
	status, err := ex.Status(ctx)
	if err == nil && (status.Run == nil || status.Run.Number != number) {
		err = cli.Invalidf("run %d has ended, so it cannot be resumed; 'evenkeel history' shows how", number)
	}
	return plan, err
}
