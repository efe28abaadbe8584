package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newThrottleCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	var most int64
	cmd := &cobra.Command{
		Use:   "throttle RATE|auto|off|clear",
		Short: "Change the rate of the unfinished run, or remove every throttle",
		Long: `Change the rate of the unfinished run, also while apply runs in another terminal. A rate is
per broker and second: 100MiB, 100MB, or with no unit, bytes. With "auto", each broker's rate
rises and falls with how well the other partitions keep up.

"clear" needs no journal. It lists every throttle on topics, live brokers and the cluster's
default, whoever set it, and removes them all.`,
		Example: `  evenkeel throttle 200MiB --broker-addr localhost:9092
  evenkeel throttle clear --broker-addr localhost:9092`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"auto", "off", "clear"},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			var rate rateFlag
			if err := rate.Set(args[0]); err != nil && args[0] != "clear" {
				return cli.Invalidf("%q is not a rate: %v", args[0], err)
			}
			if err := checkMaxThrottle(int64(rate), most); err != nil {
				return err
			}
			if args[0] == "clear" {
				return a.clearThrottles(ctx, yes, dryRun)
			}
			ex, err := a.ExecutorToChange(ctx, dryRun)
			if err != nil {
				return err
			}
			status, err := ex.Status(ctx)
			if err != nil {
				return err
			}
			if status.Run == nil {
				return cli.Invalidf("the journal holds no unfinished run; give a new one its rate with apply --throttle")
			}
			// Only for the maximum, and for warnings such as that the rate is above someone else's.
			preview, _ := ex.Check(ctx, status.Run.Plan, reassign.Options{ThrottleBytesPerSec: int64(rate), MaxThrottleBytesPerSec: most})
			was := status.Run.Progress
			a.Infof("The throttle is %s, and becomes %s.", spellRate(was.ThrottleBytesPerSec, was.MaxThrottleBytesPerSec),
				spellRate(int64(rate), cmp.Or(most, preview.MaxThrottleBytesPerSec, was.MaxThrottleBytesPerSec, reassign.DefaultMaxThrottle)))
			for _, text := range preview.Warnings {
				a.Warnf("%s", text)
			}
			if dryRun {
				return nil
			}
			if err := a.Confirm(ctx, yes, "Change it?"); err != nil {
				return err
			}
			if most > 0 {
				return withAdvice(ex.SetAutoThrottle(ctx, most))
			}
			return withAdvice(ex.SetThrottle(ctx, int64(rate)))
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the change and do not make it")
	addMaxThrottleFlag(cmd, &most)
	addYesFlag(cmd, &yes)
	return cmd
}

func (a *app) clearThrottles(ctx context.Context, yes, dryRun bool) error {
	ex, err := a.Executor(ctx)
	if err != nil {
		return err
	}
	throttles, unread := ex.Throttles(ctx)
	if throttles == nil {
		return withAdvice(unread)
	}
	if err := a.printSettings(throttles); err != nil {
		return err
	}
	if snap, err := a.QuietSnapshot(ctx, partitions.PartSizes, partitions.PartMinISR); err == nil {
		if n := partitions.Summarize(snap).Reassigning; n > 0 && len(throttles) > 0 {
			a.Warnf("%s will then copy at full speed", render.Count(n, "running move"))
		}
		for _, b := range partitions.Measure(snap, partitions.Plan{}).Brokers {
			if b.Down {
				a.Warnf("broker %d is down, and keeps any throttle that it has", b.ID)
			}
		}
	}
	if len(throttles) == 0 && unread == nil {
		a.Infof("No throttle is set.")
	}
	if len(throttles) == 0 || dryRun {
		return unread
	}
	if err := a.Confirm(ctx, yes, "Remove these?"); err != nil {
		return err
	}
	if err := errors.Join(unread, ex.ClearThrottles(ctx, throttles)); err != nil {
		return err
	}
	a.Infof("Removed %s.", render.Count(len(throttles), "setting"))
	return nil
}
