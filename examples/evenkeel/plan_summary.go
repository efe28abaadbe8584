package main

import (
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// planHints gives the flag that mends what a warning is about.
var planHints = map[assigner.WarningKind]string{
	assigner.WarningLowersFactor:  "; apply needs --allow-lower-factor for that",
	assigner.WarningPiledTopic:    "; --balance topics would spread that out",
	assigner.WarningUnevenBytes:   "; --balance disk would even that out",
	assigner.WarningUnevenTraffic: "; --balance load weighs traffic too",
	assigner.WarningUnknownRates:  "; --traffic measures rates, and --rates takes them from a file",
	assigner.WarningDiskFull:      "; --balance disk or load keeps within the limit",
	assigner.WarningRackFault:     "; a plan with --balance none would mend that afterwards",
	assigner.WarningRacksUnknown:  "; give them with --racks",
}

// explainPlan prints the summary, and returns the error for a plan that is not whole.
func (a *app) explainPlan(result assigner.Result, opts assigner.Options, out string) error {
	im := result.Impact
	if opts.Balance != assigner.BalanceLogDirs && len(opts.EmptyLogDirs) == 0 { // those leave the brokers as they are
		if err := a.printChart(im, result.Worst); err != nil {
			return err
		}
	}
	if err := a.printLogDirImpact(im); err != nil {
		return err
	}
	a.Infof("")
	if im.Partitions == 0 {
		a.Infof("Nothing to change: 0 moves, 0 leader changes.")
	} else {
		a.Infof("%s.", describeCost(im, result.Plan))
		if result.FloorBytes != nil {
			a.Infof("%s.", describeFloor(im.Bytes, *result.FloorBytes))
		}
	}
	for _, id := range opts.Remove {
		// The impact has every broker that is live or holds a replica.
		if !slices.ContainsFunc(im.Brokers, func(b partitions.BrokerImpact) bool { return b.ID == id }) {
			a.Infof("note: broker %d is down with no replica in sight, so there is nothing to take off it", id)
		}
	}
	if len(opts.Remove) > 0 && im.Moves > 0 {
		a.Infof("%s", describeRemoval(im, opts))
	}

	whole := true
	for _, w := range result.Warnings {
		a.Warnf("%s%s", w.Message, planHints[w.Kind])
		whole = whole && w.Kind != assigner.WarningOffline
	}
	if out != "" && out != "-" {
		a.Infof("The plan is in %s.", out)
	}
	if !whole {
		return cli.Exit(cli.ExitFailed, nil)
	}
	return nil
}

// describeFloor says how near the least possible a plan's bytes are.
func describeFloor(bytes, floor int64) string {
	text := "The plan copies " + render.Bytes(bytes)
	switch {
	case bytes == 0:
		return "The plan copies nothing"
	case bytes <= floor:
		return text + ", the least possible"
	case floor <= 0:
		return text + "; how near the least possible that is could not be shown"
	}
	return text + ", at most " + spell.PercentAbove(bytes, floor) + " more than the least possible"
}

func describeRemoval(im partitions.Impact, opts assigner.Options) string {
	off := 0
	for _, b := range im.Brokers {
		if slices.Contains(opts.Remove, b.ID) {
			off += b.MovesOff
		}
	}
	text := fmt.Sprintf("%s off the removed brokers (%s), %s", render.Count(off, "move"), spell.IDs(slices.Compact(slices.Sorted(slices.Values(opts.Remove)))), render.Count(im.Moves-off, "other move"))
	if im.Moves > off && opts.Balance != assigner.BalanceNone {
		return text + "; --balance none makes only the moves that are forced."
	}
	return text + "."
}
