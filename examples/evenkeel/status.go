package main

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the unfinished run, demoted brokers and every throttle",
		Long: `Show the journal's unfinished run and demoted brokers, the running moves that it does not
know, and every throttle on the cluster, whoever set it. What a sick cluster does not tell
is named, the rest is shown, and the exit code is 1. The JSON also has the run's plan,
under run.plan.`,
		Example: `  evenkeel status --broker-addr localhost:9092`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			var status reassign.Status
			ex, err := a.Executor(ctx)
			if err == nil {
				status, err = ex.Status(ctx)
			}
			if errors.Is(err, reassign.ErrDamaged) || cli.IsUnreadableJournal(err) { // the throttles are then all the more worth seeing
				return errors.Join(err, a.printThrottles(ctx))
			}
			if err != nil {
				return err
			}
			a.WarnCuts(status.Cuts)
			report := statusReport{Status: status}
			report.OtherMoves, report.movesErr = ex.OtherMoves(ctx)
			report.Throttles, report.throttlesErr = ex.Throttles(ctx)
			a.WarnBrokenLists(report.Throttles)
			unread := errors.Join(report.movesErr, report.throttlesErr)
			if p, ok := errors.AsType[partitions.Problem](report.throttlesErr); ok && p.Kind == reassign.ProblemUnsupported {
				a.Warnf("%v", withAdvice(p))
				unread = report.movesErr
			}
			if a.json() {
				return errors.Join(unread, a.PrintJSON(report))
			}
			return errors.Join(unread, a.printStatus(report))
		},
	}
}

func (a *app) printThrottles(ctx context.Context) error {
	ex, err := a.ExecutorWithoutJournal(ctx)
	if err != nil {
		return err
	}
	// The command fails already, so it shows whatever can be read.
	if moves, _ := ex.OtherMoves(ctx); len(moves) > 0 {
		a.Warnf("running: %s", describeOtherMoves(moves))
	}
	throttles, _ := ex.Throttles(ctx)
	return a.printSettings(throttles)
}

type statusReport struct {
	reassign.Status
	OtherMoves []partitions.Partition `json:"other_moves,omitempty"`
	Throttles  []reassign.Setting     `json:"throttles"`

	movesErr, throttlesErr error
}

func describeOtherMoves(moves []partitions.Partition) string {
	const named = 3
	var names []string
	for _, p := range moves[:min(len(moves), named)] {
		names = append(names, p.ID().String())
	}
	if len(moves) > named {
		names = append(names, "...")
	}
	return render.Count(len(moves), "move") + " that this journal does not know (" + strings.Join(names, ", ") + ")"
}

func (a *app) printStatus(report statusReport) error {
	status, throttles := report.Status, report.Throttles
	run, demoted, count := "none", "none", "not all could be read"
	if r := status.Run; r != nil {
		run = "apply"
		if r.Rollback {
			run = "rollback"
		}
		if r.Cancelling {
			run += ", being cancelled"
		}
		run += ", begun " + r.Began.Local().Format(time.DateTime) + ": " + describeProgress(r.Progress) +
			", " + render.Count(r.Progress.Moving, "move") + " running"
	}
	if len(status.Demoted) > 0 {
		demoted = spell.IDs(status.Demoted)
	}
	if report.throttlesErr == nil {
		count = render.Count(len(throttles), "setting")
	}
	text := "Unfinished run:   " + run + "\n"
	if status.Run != nil {
		text += "Its number:       " + strconv.Itoa(status.Run.Number) + "\n"
		text += "Its throttle:     " + spellRate(status.Run.Progress.ThrottleBytesPerSec, status.Run.Progress.MaxThrottleBytesPerSec) + "\n"
	}
	if status.Holder != nil {
		text += "Held by:          " + status.Holder.String() + "\n"
	}
	if report.movesErr != nil {
		text += "Other moves:      could not be read\n"
	} else if len(report.OtherMoves) > 0 {
		text += "Other moves:      " + describeOtherMoves(report.OtherMoves) + "\n"
	}
	text += "Demoted brokers:  " + demoted + "\n"
	for _, s := range status.Held { // throttles that the cluster shows are listed below
		if !showsSetting(throttles, s) {
			text += "To be put back:   " + s.Key + " of " + s.Resource.String() + ", which we set to " + s.Value + "\n"
		}
	}
	text += "Throttles:        " + count + "\n"
	if len(throttles) > 0 {
		text += "\n"
	}
	if _, err := a.Out.Write([]byte(render.Safe(text))); err != nil {
		return err
	}
	return a.printSettings(throttles)
}

func showsSetting(settings []reassign.Setting, s reassign.Setting) bool {
	for _, shown := range settings {
		if shown.Resource == s.Resource && shown.Key == s.Key {
			return true
		}
	}
	return false
}

func (a *app) printSettings(settings []reassign.Setting) error {
	if a.json() {
		return a.PrintJSON(orEmpty(settings))
	}
	if len(settings) == 0 {
		return nil
	}
	table := render.NewTable("On", "Setting", "Value")
	for _, s := range settings {
		table.Row(render.Safe(s.Resource.String()), s.Key, render.Safe(s.Value))
	}
	return a.PrintTable(table)
}
