package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

// A gate is one question that check can ask, with the values of its flags.
type gate struct {
	read    live.Options
	prepare func(context.Context) error // may be nil; runs once, before the cluster is read
	ask     func(context.Context, partitions.Snapshot, []int32) (partitions.Verdict, error)

	opts         partitions.GateOptions
	wait, settle time.Duration
}

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Answer a script's question by exit code: healthy, safe-to-stop, empty or rules",
		Long: `Answer a script's question by exit code, and name what blocks a yes:
0 yes; 3 not yet, or unknown; 4 never, so waiting will not help.

A broker that has just died still looks in sync. With --wait, the yes must therefore
hold for a settling time.`,
		Example: `  evenkeel check healthy --sample
  evenkeel check safe-to-stop 3 --wait 10m --broker-addr localhost:9092`,
	}
	healthy := &gate{read: live.Options{SkipSizes: true}}
	healthy.ask = func(_ context.Context, s partitions.Snapshot, _ []int32) (partitions.Verdict, error) {
		return partitions.Healthy(s, healthy.opts), nil
	}
	safe := &gate{read: live.Options{Quorum: true}}
	safe.ask = func(_ context.Context, s partitions.Snapshot, brokers []int32) (partitions.Verdict, error) {
		return partitions.SafeToStop(s, brokers, safe.opts)
	}
	empty := &gate{read: live.Options{SkipMinISR: true}}
	empty.ask = func(_ context.Context, s partitions.Snapshot, brokers []int32) (partitions.Verdict, error) {
		return partitions.Empty(s, brokers, empty.opts)
	}

	safeToStop := safe.command(a, &cobra.Command{
		Use:   "safe-to-stop IDS",
		Short: "Can these brokers stop together, with nothing going offline or below min ISR?",
		Long: `Say whether stopping these brokers together takes no partition offline or below its
min ISR, and leaves the KRaft controllers their majority. A partition with no in-sync
replica on them does not block. If a blocking partition has fewer than min ISR replicas
elsewhere, the answer is never (exit 4), and there is no waiting.

Kafka hides topics that the user may not describe, so the brokers' log directories are
read too. A partial snapshot and describe output never yield a yes.`,
		Example: `  evenkeel check safe-to-stop 1 --sample
  evenkeel check safe-to-stop 3,6 --wait 10m --except-topics '^scratch' --broker-addr localhost:9092`,
		Args: cobra.MinimumNArgs(1),
	})
	safeToStop.Flags().Int32Var(&safe.opts.AssumeMinISR, "assume-min-isr", 0, "take min ISR to be `N` where it is unknown")
	cmd.AddCommand(
		healthy.command(a, &cobra.Command{
			Use:   "healthy",
			Short: "Is no partition offline, under-replicated or below min ISR?",
			Long: `Say whether no partition is offline, under-replicated or below its min ISR.

Before Kafka 3.7, a partition with fewer replicas than its min ISR refuses every write
with acks=all. The answer is then never (exit 4), and there is no waiting.`,
			Example: `  evenkeel check healthy --sample
  evenkeel check healthy --wait 10m --broker-addr localhost:9092`,
			Args: cobra.NoArgs,
		}),
		safeToStop,
		newCheckRulesCommand(a),
		empty.command(a, &cobra.Command{
			Use:   "empty IDS",
			Short: "Do these brokers hold no replica, with none on its way?",
			Long: `Say whether these brokers hold no replica, not even of an internal topic, and none is on
its way. Ask while they still run: the disks of one that is down cannot be read, so the
answer is at best unknown. Before Kafka 4.0, one that is down and holds nothing cannot
be told from a mistyped id.

Kafka hides topics that the user may not describe, so the brokers' log directories are
read too. A partial snapshot and describe output never yield a yes.`,
			Example: `  evenkeel check empty 1 --sample
  evenkeel check empty 3 --wait 2h --broker-addr localhost:9092`,
			Args: cobra.MinimumNArgs(1),
		}),
	)
	return cmd
}

// addExceptFlag gives cmd the flag --except-topics.
func addExceptFlag(cmd *cobra.Command, except **regexp.Regexp) {
	cmd.Flags().Func("except-topics", "pass over the topics that `REGEX` matches, and list them", func(text string) (err error) {
		switch {
		case text == "": // often an unset shell variable
			return errors.New("an empty expression would match every topic")
		case *except != nil:
			text = "(?:" + (*except).String() + ")|(?:" + text + ")"
		}
		*except, err = regexp.Compile(text)
		return err
	})
}

// command completes cmd with the flags and the body that all gates share.
func (g *gate) command(a *app, cmd *cobra.Command) *cobra.Command {
	addExceptFlag(cmd, &g.opts.ExceptTopics)
	cmd.Flags().DurationVar(&g.wait, "wait", 0, "wait up to `DURATION` for a yes, which must then hold for --settle")
	cmd.Flags().DurationVar(&g.settle, "settle", live.DefaultSettle, "with --wait, the `DURATION` for which the yes must hold")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		brokers, err := cli.BrokerIDs(args...)
		waiting := cmd.Flags().Changed("wait")
		switch {
		case err != nil:
			return err
		case g.wait < 0 || g.settle < 0:
			return cli.Invalidf("--wait and --settle must not be negative")
		case cmd.Flags().Changed("settle") && !waiting:
			return cli.Invalidf("--settle needs --wait")
		case cmd.Flags().Changed("assume-min-isr") && g.opts.AssumeMinISR < 1:
			return cli.Invalidf("--assume-min-isr must be at least 1")
		}
		if g.prepare != nil {
			if err := g.prepare(cmd.Context()); err != nil {
				return err
			}
		}
		ask := func(ctx context.Context) (partitions.Verdict, error) {
			snap, err := a.Read(ctx, g.read)
			if err != nil {
				return partitions.Verdict{}, err
			}
			return g.ask(ctx, snap, brokers)
		}
		var v partitions.Verdict
		if waiting && a.IsLive() {
			v, err = g.await(cmd.Context(), a, ask)
		} else {
			v, err = ask(cmd.Context())
			if waiting && err == nil {
				a.Warnf("a snapshot does not change, so there was no waiting")
			}
		}
		if err != nil {
			return err
		}
		return a.printVerdict(v)
	}
	return cmd
}

func (g *gate) await(ctx context.Context, a *app, ask func(context.Context) (partitions.Verdict, error)) (partitions.Verdict, error) {
	if a.Source.BrokerAddr != "" { // bad flags will not mend with time
		if _, err := a.Client(); err != nil {
			return partitions.Verdict{}, err
		}
	}
	said := ""
	opts := live.AwaitOptions{Timeout: g.wait, Settle: g.settle, OnAnswer: func(v partitions.Verdict, err error) {
		var text string
		switch {
		case err != nil:
			text = "Waiting: " + err.Error()
		case v.Answer == partitions.Never, v.Answer == partitions.Yes && g.settle == 0:
			return
		case v.Answer == partitions.Yes:
			text = fmt.Sprintf("Yes so far; it must hold for %s.", g.settle)
		case len(v.Blockers) == 1:
			text = "Waiting: " + v.Blockers[0].String()
		default:
			text = fmt.Sprintf("Waiting: %s (%s)", v.Blockers[0], spell.More(len(v.Blockers)-1))
		}
		if text != said {
			a.Infof("%s", render.Safe(text))
		}
		said = text
	}}
	if g.settle == 0 {
		opts.Settle = -1
	}
	return live.Await(ctx, ask, opts)
}

// printVerdict prints the answer and returns what the command ends with.
func (a *app) printVerdict(v partitions.Verdict) error {
	for _, note := range v.Notes {
		a.Warnf("%s", note)
	}
	if err := a.printBlockers(v); err != nil {
		return err
	}
	if slices.ContainsFunc(v.Blockers, func(b partitions.Blocker) bool { return b.Kind == partitions.BlockerMinISRUnknown }) {
		a.Infof("If you know the min ISR, pass --assume-min-isr N.")
	}
	passed := ""
	if n := len(v.PassedOver); n > 0 {
		passed = fmt.Sprintf(" (%d passed over)", n)
	}
	colors := a.ErrColors()
	switch v.Answer {
	case partitions.Yes:
		a.Infof("%s%s.", colors.Green("Yes"), passed)
		return nil
	case partitions.Never:
		a.Infof("%s: waiting will not help%s.", colors.Red("Never"), passed)
		return cli.Exit(cli.ExitNever, nil)
	case partitions.NotYet:
		a.Infof("%s: %s%s.", colors.Yellow("Not yet"), render.Count(len(v.Blockers), "blocker"), passed)
	case partitions.Unknown:
		a.Infof("%s: too little is known to say yes%s.", colors.Yellow("Unknown"), passed)
	}
	return cli.Exit(cli.ExitNo, nil)
}

func (a *app) printBlockers(v partitions.Verdict) error {
	if a.json() {
		return a.PrintJSON(v)
	}
	if len(v.Blockers)+len(v.PassedOver) == 0 {
		return nil
	}
	t := render.NewTable("Topic", "ID", "Answer", "Reason")
	row := func(b partitions.Blocker, answer string) {
		number := ""
		if b.ID.Topic != "" {
			number = strconv.Itoa(int(b.ID.Partition))
		}
		t.Row(render.Safe(b.ID.Topic), number, answer, render.Safe(b.Reason))
	}
	for _, b := range v.Blockers {
		row(b, string(b.Answer))
	}
	for _, b := range v.PassedOver {
		row(b, a.OutColors().Dim("passed-over"))
	}
	return a.PrintTable(t)
}
