package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newApplyCommand(a *app) *cobra.Command {
	var f moveFlags
	cmd := &cobra.Command{
		Use:   "apply {PLAN | --run NUMBER}",
		Short: "Carry out a plan, throttled and a few moves at a time",
		Long: `Carry out a plan: check it, start a few throttled moves at a time, elect the preferred
leaders as the moves end, and put every setting back.

The run is journalled. After Ctrl-C, a crash or a stall, running moves go on, throttled,
and the same command resumes. What makes data less safe needs an --allow flag of its own,
which --yes does not give. So does a plan that breaks the rules, if --rules gives any.`,
		Example: `  evenkeel apply plan.json --broker-addr localhost:9092 --dry-run
  evenkeel apply plan.json --snapshot cluster.json --dry-run
  evenkeel apply plan.json --broker-addr localhost:9092 --throttle 100MiB --yes`,
		Args: planOrRun(&f.run),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := f.parseRetention(); err != nil {
				return err
			}
			plan, err := a.planToMove(ctx, args, f.run, true)
			if err != nil {
				return err
			}
			f.opts.OnlyRun = f.run
			f.opts.Rules, err = a.LoadRules(ctx)
			if err != nil {
				return err
			}
			if a.HasSource() && !a.IsLive() {
				return a.checkOnSnapshot(ctx, plan, f)
			}
			ex, err := a.ExecutorToChange(ctx, f.dryRun)
			if err != nil {
				return err
			}
			if err := a.reviewRulesOnCluster(ctx, f.opts.Rules); err != nil {
				return err
			}
			return a.move(ctx, "apply", plan, f, ex.Check, ex.Apply)
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.Var((*positiveFlag)(&f.run), "run", "resume the unfinished run of this `NUMBER`, with no plan file")
	flags.StringArrayVar(&f.shrink, "shrink-retention", nil, "DELETE old records first, so that less is copied: `TOPIC=AGE`, such as logs=5m; repeatable")
	flags.DurationVar(&f.opts.RetentionWait, "retention-wait", reassign.DefaultRetentionWait, "wait this long at most for that deletion")
	flags.BoolVar(&f.opts.Allow.DeleteRecords, "allow-delete-records", false, "consent to --shrink-retention")
	flags.BoolVar(&f.opts.Allow.RuleBreach, "allow-rule-breach", false, "consent to a plan that breaks the rules")
	return cmd
}

// reviewRulesOnCluster finds a fault in the rules before the executor does, which
// could not name their file.
func (a *app) reviewRulesOnCluster(ctx context.Context, rules partitions.Rules) error {
	if len(rules) == 0 {
		return nil
	}
	snap, err := a.QuietSnapshot(ctx, partitions.PartSizes, partitions.PartMinISR)
	if err != nil {
		return err
	}
	return a.ReviewRules(rules, snap)
}

// move checks, shows, asks and runs, for apply and rollback.
func (a *app) move(ctx context.Context, verb string, plan partitions.Plan, f moveFlags,
	check func(context.Context, partitions.Plan, reassign.Options) (reassign.Preview, error),
	carryOut func(context.Context, partitions.Plan, reassign.Options) (reassign.Progress, error),
) error {
	preview, err := check(ctx, plan, f.opts)
	warned := map[string]bool{}
	for _, text := range preview.Warnings {
		a.Warnf("%s", text)
		warned[text] = true
	}
	for _, problem := range preview.Accepted {
		a.Warnf("accepted: %v", problem)
	}
	if err != nil {
		return withAdvice(err)
	}
	if len(preview.Moves) > 0 {
		a.summarize(preview, f.opts)
	}
	if f.dryRun {
		if len(preview.Moves) == 0 {
			a.Infof("No partition has to move.")
		}
		return a.printSchedule(preview)
	}
	if len(preview.Moves) > 0 {
		question := map[string]string{"apply": "Apply?", "rollback": "Roll back?"}[verb]
		if preview.Resumes {
			question = "Resume?"
		}
		if err := a.Confirm(ctx, f.yes, question); err != nil {
			return err
		}
	}

	display := a.newRunDisplay(warned)
	f.opts.OnEvent = display.show
	ctx, release := cli.OutliveTerminal(ctx)
	defer release()
	progress, err := carryOut(ctx, plan, f.opts)
	display.close()
	if display.stepped && errors.Is(err, partitions.ErrInvalid) { // exit 2 would say that nothing was changed
		return cli.Exit(cli.ExitFailed, withAdvice(err))
	}
	switch {
	case progress.Finished:
		if a.json() {
			err = errors.Join(err, a.PrintJSON(progress))
		}
		if err == nil && len(preview.Moves) == 0 {
			a.Infof("Nothing to do: every partition is in place.")
		} else {
			a.Infof("%d of %s done in %s.", progress.Done, render.Count(progress.Partitions, "partition"), time.Since(display.began).Round(time.Second))
		}
		if err != nil && !f.opts.ResendCancelled && !errors.Is(err, reassign.ErrCancelled) && anyCancelled(progress.Results) {
			err = fmt.Errorf("%w\nTo send cancelled moves again, pass --resend-cancelled", err)
		}
		a.WarnThrottlesLeft(progress)
		return err
	case display.stepped || ctx.Err() != nil:
		err = errors.Join(err, a.printUnfinished(ctx, progress))
		a.Infof("No more moves start; those that are running go on, with their throttle.\nTo resume, run this %s command again. To stop them, run: evenkeel cancel", verb)
	}
	return withAdvice(err)
}

// printUnfinished prints as JSON how far a run has got that the command leaves unfinished.
func (a *app) printUnfinished(ctx context.Context, p reassign.Progress) error {
	if !a.json() {
		return nil
	}
	return a.PrintJSON(struct {
		reassign.Progress
		Interrupted bool `json:"interrupted"`
		Resumable   bool `json:"resumable"` // by the same command
	}{p, ctx.Err() != nil, true})
}

func anyCancelled(results reassign.Results) bool {
	for _, r := range results {
		if r.State == reassign.Cancelled {
			return true
		}
	}
	return false
}

func (a *app) summarize(p reassign.Preview, opts reassign.Options) {
	copying, running := 0, 0
	for _, m := range p.Moves {
		if m.Copies {
			copying++
		}
		if m.Running {
			running++
		}
	}
	text := render.Count(len(p.Moves), "partition") + " to change"
	if p.Resumes {
		text = "Resuming an unfinished run: " + text
	}
	if running > 0 {
		text += fmt.Sprintf(" (%d moving now)", running)
	}
	if copying == 0 {
		a.Infof("%s, with nothing to copy.", text)
	} else {
		a.Infof("%s; %d with data to copy, %s in all.", text, copying, render.Bytes(p.Bytes))
		a.Infof("Throttle: %s.", spellRate(p.ThrottleBytesPerSec, p.MaxThrottleBytesPerSec))
		if p.AtLeast >= time.Second {
			a.Infof("At that rate it takes at least %s.", p.AtLeast)
		}
		a.Infof("Moves at a time: %d into a broker, %d out of it, %d in all.",
			cmp.Or(opts.MaxMovesIn, reassign.DefaultMovesPerBroker), cmp.Or(opts.MaxMovesOut, reassign.DefaultMovesPerBroker), cmp.Or(opts.MaxMoves, reassign.DefaultMoves))
		if p.SmallMoves > 0 {
			a.Infof("Under 1 MiB: %s. Up to %d such moves run beside the others.", render.Count(p.SmallMoves, "move"), reassign.DefaultSmallMoves)
		}
	}
	if p.LeaderChanges > 0 {
		a.Infof("%s; producers without acks=all can lose records at each.", render.Count(p.LeaderChanges, "leader change"))
	}
}

func (a *app) printSchedule(p reassign.Preview) error {
	if a.json() {
		return a.PrintJSON(p)
	}
	if len(p.Moves) == 0 {
		return nil
	}
	table := render.NewTable("Topic", "Partition", "From", "To", "Log Dirs", "Copies", "Starts")
	for _, m := range p.Moves {
		size, starts := "", "at-once"
		if m.Copies {
			size = strings.ReplaceAll(render.Bytes(m.Bytes), " ", "")
		}
		if m.Running {
			starts = "running"
		} else if m.Queued {
			starts = "in-turn"
		}
		if m.AtRisk {
			starts += ",at-risk"
		}
		table.Row(m.Topic, fmt.Sprint(m.Partition), spell.IDs(m.From), spell.IDs(m.Replicas), strings.Join(m.LogDirs, ","), size, starts)
	}
	return a.PrintTable(table)
}

// problemAdvice names the flag that answers a kind of problem.
var problemAdvice = map[partitions.ProblemKind]string{
	partitions.ProblemLowersFactor:    "To lower a replication factor, pass --allow-lower-factor.",
	partitions.ProblemWorsensRacks:    "To accept a worse spread over racks, pass --allow-worse-racks.",
	partitions.ProblemRuleBreach:      "To break the rules, pass --allow-rule-breach; to keep them, plan again with --rules.",
	reassign.ProblemOtherMoves:        "To run beside those moves and leave them alone, pass --allow-other-moves.",
	reassign.ProblemDeletesRecords:    "To delete those records, pass --allow-delete-records.",
	reassign.ProblemCancelBelowMinISR: "To cancel although writes with acks=all will fail, pass --allow-below-min-isr.",
	reassign.ProblemDiskFull:          "To let disks get fuller, pass --max-disk-percent.",
	reassign.ProblemSettingRefused:    "Mend that setting, or the cluster's policy. With --throttle off and no --shrink-retention, no setting is changed.",
	reassign.ProblemUnsupported:       "Pass --broker-addr instead of --zk-addr.",
}

// withAdvice adds to an executor's error the flags and commands that answer it.
func withAdvice(err error) error {
	var advice string
	var visit func(error)
	visit = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, each := range joined.Unwrap() {
				visit(each)
			}
		} else if p, ok := errors.AsType[partitions.Problem](err); ok && !strings.Contains(advice, problemAdvice[p.Kind]) {
			advice += "\n" + problemAdvice[p.Kind]
		}
	}
	visit(err)
	if errors.Is(err, reassign.ErrUnfinished) || errors.Is(err, reassign.ErrLocked) {
		advice += "\n'evenkeel status' shows that run, and 'evenkeel cancel' ends it."
	}
	if advice == "" {
		return err
	}
	return fmt.Errorf("%w%s", err, advice)
}

// moveFlags are shared by apply and rollback.
type moveFlags struct {
	opts        reassign.Options
	run         int // the number of a run, in place of a plan
	shrink      []string
	yes, dryRun bool
}

func (f *moveFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.opts
	flags.SortFlags = false
	cmd.PreRunE = func(*cobra.Command, []string) error {
		return checkMaxThrottle(o.ThrottleBytesPerSec, o.MaxThrottleBytesPerSec)
	}
	flags.BoolVar(&f.dryRun, "dry-run", false, "check, show the schedule and change nothing")
	addYesFlag(cmd, &f.yes)
	flags.Var((*rateFlag)(&o.ThrottleBytesPerSec), "throttle", "per broker and second, such as 100MiB, or auto, or off (default 50MiB, or that of the run that is resumed)")
	addMaxThrottleFlag(cmd, &o.MaxThrottleBytesPerSec)
	flags.Var((*rateFlag)(&o.LogDirThrottleBytesPerSec), "log-dir-throttle", "a rate, or off, for moves between log directories (default that of --throttle, or with auto 50MiB)")
	o.MaxDiskPercent = reassign.DefaultDiskPercent
	flags.Var((*positiveFlag)(&o.MaxMovesIn), "max-moves-in", fmt.Sprintf("moves into one broker at a time (default %d)", reassign.DefaultMovesPerBroker))
	flags.Var((*positiveFlag)(&o.MaxMovesOut), "max-moves-out", fmt.Sprintf("moves out of one broker at a time (default %d)", reassign.DefaultMovesPerBroker))
	flags.Var((*positiveFlag)(&o.MaxMoves), "max-moves", fmt.Sprintf("moves in the cluster at a time (default %d, and with no limit given, %d more of under 1 MiB)", reassign.DefaultMoves, reassign.DefaultSmallMoves))
	flags.BoolVar(&o.OneTopicAtATime, "one-topic-at-a-time", false, "copy the partitions of only one topic at a time")
	flags.Var((*positiveFlag)(&o.MaxDiskPercent), "max-disk-percent", "how full a move may make a disk; 100 turns the check off")
	flags.BoolVar(&o.NoElect, "no-elect", false, "do not elect the preferred leaders")
	flags.DurationVar(&o.StallTimeout, "stall-timeout", reassign.DefaultStallTimeout, "exit when nothing has advanced for this long")
	flags.BoolVar(&o.ResendCancelled, "resend-cancelled", false, "send again the moves that someone else cancelled")
	flags.BoolVar(&o.Allow.LowerFactor, "allow-lower-factor", false, "consent to lowering a replication factor")
	flags.BoolVar(&o.Allow.WorseRacks, "allow-worse-racks", false, "consent to a worse spread over racks")
	flags.BoolVar(&o.Allow.OtherMoves, "allow-other-moves", false, "consent to running beside someone else's reassignments")
}

func (f *moveFlags) parseRetention() error {
	f.opts.ShrinkRetention = map[string]time.Duration{}
	for _, text := range f.shrink {
		topic, age, _ := strings.Cut(text, "=")
		keep, err := time.ParseDuration(age)
		switch _, twice := f.opts.ShrinkRetention[topic]; {
		case err != nil || topic == "" || keep <= 0:
			return cli.Invalidf("--shrink-retention %q: give a topic and an age with its unit, such as logs=5m or logs=48h", text)
		case strings.ContainsAny(topic, "*?[,"):
			return cli.Invalidf("--shrink-retention %q: it deletes data, so it takes no wildcard; repeat the flag for each topic", text)
		case twice:
			return cli.Invalidf("--shrink-retention names %s twice", topic)
		}
		f.opts.ShrinkRetention[topic] = keep
	}
	return nil
}
