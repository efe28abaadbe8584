package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/report"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// planFlags is a request as it is typed.
type planFlags struct {
	topics, brokers, remove, replace       []string
	emptyLogDirs                           []string
	topicsFile, filter, balance, out       string
	report                                 string
	except                                 *regexp.Regexp
	factor, minFactor, maxDiskPercent      int
	tolerancePercent, diskTolerancePercent float64
	maxBytes                               budgetFlag
	ignoreRacks                            bool
}

func newPlanCommand(a *app) *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Plan rack-aware moves that even out load, or change brokers or a replication factor",
		Long: `Plan rack-aware moves that even out load, or change brokers or a replication factor.
With no request it evens out all topics over all live brokers. It changes nothing.

Balances:
  brokers   even replica counts, for the fewest moves (the default)
  topics    every topic spread evenly too
  none      only the moves that the request and the racks force
  disk      even bytes on disk, to within --tolerance (5%)
  load      even disk, bytes in, bytes out, replicas and leaders at once, to within
            --tolerance (10%), for the fewest bytes copied that it can find
  leaders   even leader counts, and bytes out if rates are known; it copies nothing
  log-dirs  even how full each broker's log directories are, to within --tolerance (5%);
            nothing crosses the network

On running brokers, load first measures traffic for 30 seconds, unless --traffic,
--traffic-since or --rates says otherwise.

Offline partitions are left out: the rest of the plan is written, and the exit code is 1.
Topics with observers or placement constraints are left as they are. A cordoned broker
gains no replica. Every balance obeys --rules, and those that copy also mend what breaks them.`,
		Example: `  evenkeel plan --sample
  evenkeel plan --broker-addr localhost:9092 --balance load --max-bytes 2TiB --out plan.json
  evenkeel plan --broker-addr localhost:9092 --balance leaders --out plan.json --report report.html
  evenkeel plan --broker-addr localhost:9092 --empty-log-dir 3:/data/kafka --out plan.json
  evenkeel plan --broker-addr localhost:9092 --remove 3 --out plan.json
  evenkeel plan --broker-addr localhost:9092 --replace 3:7 --out plan.json
  evenkeel plan --broker-addr localhost:9092 --rules rules.yaml --out plan.json
  evenkeel plan --snapshot cluster.json --topics orders --replication-factor 3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd, a.Source.SnapshotFile); err != nil {
				return err
			}
			if f.out != "" && a.RulesPath() != "" && sameFile(f.out, a.RulesPath()) {
				return cli.Invalidf("--out %s would overwrite the rules; name another file", f.out)
			}
			if err := a.checkReport(cmd, f.report, f.topicsFile, f.out); err != nil {
				return err
			}
			return a.plan(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.topics, "topics", nil, "move only these topics, as `A,B`")
	flags.StringVar(&f.topicsFile, "topics-file", "", "move only the topics in a `FILE`: Kafka's topics JSON, or one name to a line")
	flags.StringVar(&f.filter, "filter", "", "move only the topics in whose name `REGEX` is found")
	addExceptFlag(cmd, &f.except)
	flags.Lookup("except-topics").Usage = "leave the topics in whose name `REGEX` is found as they are"
	flags.StringSliceVar(&f.brokers, "brokers", nil, "put the replicas on these `IDS|HOSTS` alone")
	flags.StringSliceVar(&f.remove, "remove", nil, "take the replicas off these `IDS|HOSTS`")
	flags.StringSliceVar(&f.replace, "replace", nil, "give one broker exactly another's replicas, and move nothing else, as `OLD:NEW`")
	flags.StringArrayVar(&f.emptyLogDirs, "empty-log-dir", nil, "move the replicas in the log directory `BROKER:PATH` to its broker's others; may be repeated")
	flags.IntVar(&f.factor, "replication-factor", 0, "give each selected partition `N` replicas")
	flags.IntVar(&f.minFactor, "min-replication-factor", 0, "raise each selected partition to at least `N` replicas, and lower none")
	flags.StringVar(&f.balance, "balance", "", "what to even out, as a `MODE`: brokers (the default), topics, none, disk, load, leaders or log-dirs")
	flags.Float64Var(&f.tolerancePercent, "tolerance", 0, "how far from its share a broker or log directory may end, in `PERCENT` (default 10 for load and leaders, 5 for disk and log-dirs)")
	flags.Float64Var(&f.diskTolerancePercent, "disk-tolerance", 0, "the same as --tolerance `PERCENT`, for --balance disk alone")
	flags.Var(&f.maxBytes, "max-bytes", "with --balance load, disk or log-dirs, copy at most `SIZE`, such as 500GiB")
	f.maxDiskPercent = partitions.DefaultDiskPercent
	flags.Var((*positiveFlag)(&f.maxDiskPercent), "max-disk-percent", "how full the plan may make a disk, as for apply; 100 turns the check off")
	flags.BoolVar(&f.ignoreRacks, "ignore-racks", false, "plan as if no broker had a rack")
	flags.StringVar(&f.out, "out", "", "write the plan to `PLAN` as JSON, in place of the table")
	addReportFlag(cmd, &f.report)
	a.Traffic.AddFlags(flags)
	cmd.MarkFlagsMutuallyExclusive("topics", "topics-file")
	completeFlag(cmd, "balance", "brokers", "topics", "none", "disk", "load", "leaders", "log-dirs")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("topics", a.completeTopics))
	return cmd
}

// check refuses values that would silently widen the request, such as an unset
// shell variable.
func (f planFlags) check(cmd *cobra.Command, snapshotFile string) error {
	flags := cmd.Flags()
	for _, name := range []string{"topics", "topics-file", "filter", "brokers", "remove", "replace", "balance", "out"} {
		if flag := flags.Lookup(name); flag.Changed && slices.Contains([]string{"", "[]"}, flag.Value.String()) {
			return cli.Invalidf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	for _, arg := range f.emptyLogDirs {
		if _, _, err := cli.SplitLogDir(arg); err != nil {
			return fmt.Errorf("--empty-log-dir: %w", err)
		}
	}
	out, _ := os.Stat(f.out)
	in, _ := os.Stat(snapshotFile)
	switch {
	case flags.Changed("replication-factor") && f.factor < 1:
		return cli.Invalidf("--replication-factor is %d; it must be at least 1", f.factor)
	case flags.Changed("min-replication-factor") && f.minFactor < 1:
		return cli.Invalidf("--min-replication-factor is %d; it must be at least 1", f.minFactor)
	case out != nil && in != nil && out.Mode().IsRegular() && os.SameFile(out, in):
		return cli.Invalidf("--out %s would overwrite the snapshot; name another file", f.out)
	}
	return f.checkBalance(cmd)
}

func (f planFlags) chosenBalance() assigner.Balance {
	return assigner.Balance(strings.ToLower(f.balance))
}

// checkBalance refuses flags that the balance would ignore, before any traffic is measured.
func (f planFlags) checkBalance(cmd *cobra.Command) error {
	given, balance := cmd.Flags().Changed, f.chosenBalance()
	copiesBytes := balance == assigner.BalanceLoad || balance == assigner.BalanceDisk || balance == assigner.BalanceLogDirs
	isPercent := func(n float64) bool { return n > 0 && n < 100 }
	switch {
	case given("empty-log-dir") && given("balance") && balance != assigner.BalanceNone && balance != assigner.BalanceLogDirs:
		return cli.Invalidf("--empty-log-dir moves nothing between brokers, so its only balance is log-dirs; make the other a second plan")
	case given("disk-tolerance") && balance != assigner.BalanceDisk:
		return cli.Invalidf("--disk-tolerance needs --balance disk; load, leaders and log-dirs take --tolerance")
	case given("disk-tolerance") && given("tolerance"):
		return cli.Invalidf("--tolerance and --disk-tolerance say the same thing; give one of them")
	case given("disk-tolerance") && !isPercent(f.diskTolerancePercent):
		return cli.Invalidf("--disk-tolerance must be above 0 and below 100")
	case given("tolerance") && !copiesBytes && balance != assigner.BalanceLeaders:
		return cli.Invalidf("--tolerance needs --balance load, disk, leaders or log-dirs; the other balances are exact")
	case given("tolerance") && !isPercent(f.tolerancePercent):
		return cli.Invalidf("--tolerance must be above 0 and below 100")
	case given("max-bytes") && !copiesBytes:
		return cli.Invalidf("--max-bytes needs --balance load, disk or log-dirs")
	}
	return nil
}

func (a *app) plan(ctx context.Context, f planFlags) error {
	opts := assigner.Options{
		Topics: f.topics, ReplicationFactor: f.factor, IgnoreRacks: f.ignoreRacks,
		Balance: f.chosenBalance(), MaxBytes: int64(f.maxBytes), MaxDiskPercent: f.maxDiskPercent,
		TolerancePercent: f.tolerancePercent, DiskTolerancePercent: f.diskTolerancePercent,
		ExceptTopics: f.except, MinReplicationFactor: f.minFactor,
	}
	var err error
	opts.Rules, err = a.LoadRules(ctx)
	if err != nil {
		return err
	}
	if f.filter != "" {
		opts.Match, err = regexp.Compile(f.filter)
		if err != nil {
			return cli.Invalidf("--filter: %w", err)
		}
	}
	if f.topicsFile != "" {
		opts.Topics, err = a.LoadTopics(ctx, f.topicsFile)
		if err != nil {
			return err
		}
		if len(opts.Topics) == 0 {
			return cli.Invalidf("%s names no topic to move", f.topicsFile)
		}
	}
	if opts.Balance == assigner.BalanceLoad {
		a.NeedTraffic()
	}
	err = a.CheckBeforeSample(ctx, func(snap partitions.Snapshot) error {
		_, unknownTopics := partitions.Select(snap, partitions.Selector{Topics: opts.Topics})
		return errors.Join(unknownTopics, f.findBrokers(snap, &assigner.Options{}), a.CheckRules(opts.Rules, snap))
	})
	if err != nil {
		return err
	}
	snap, err := a.SnapshotToPlan(ctx)
	if err != nil {
		return err
	}
	if err := f.findBrokers(snap, &opts); err != nil {
		return err
	}
	if err := a.CheckRules(opts.Rules, snap); err != nil {
		return err
	}
	opts.Demoted, err = a.Demoted(ctx, snap)
	if err != nil {
		return err
	}
	if len(opts.Demoted) > 0 {
		a.Infof("note: broker %s is demoted, and gets no leaderships until it is restored", spell.IDs(opts.Demoted))
	}

	result, err := a.assign(ctx, snap, opts)
	switch {
	case errors.Is(err, assigner.ErrBrokerDown):
		return fmt.Errorf("%w\nIf it is gone for good, plan with --remove ID, or with --replace ID:NEW", err)
	case errors.Is(err, assigner.ErrMixedRacks):
		return fmt.Errorf("%w with --ignore-racks", err)
	case err != nil:
		return err
	}
	if f.out != "" && f.out != "-" {
		if err := cli.SavePlan(f.out, result.Plan); err != nil {
			return err
		}
	}
	if err := saveReport(f.report, report.Input{Snapshot: snap, Plan: result.Plan, Report: result.Report(), Request: opts}); err != nil {
		return err
	}
	if f.out == "-" {
		a.output = outputJSON
	}
	if a.json() || f.out == "" && len(result.Plan.Partitions) > 0 {
		if err := a.printPlan(result.Plan); err != nil {
			return err
		}
	}
	return a.explainPlan(result, opts, f.out)
}

func (f planFlags) findBrokers(snap partitions.Snapshot, opts *assigner.Options) (err error) {
	opts.Brokers, err = cli.FindBrokers(snap, f.brokers)
	if err != nil {
		return fmt.Errorf("--brokers: %w", err)
	}
	opts.Remove, err = cli.FindBrokers(snap, f.remove)
	if err != nil {
		return fmt.Errorf("--remove: %w", err)
	}
	opts.EmptyLogDirs, err = findEmptiedLogDirs(snap, f.emptyLogDirs)
	if err != nil {
		return err
	}
	opts.Replace = map[int32]int32{}
	for _, pair := range f.replace {
		names := strings.Split(pair, ":")
		if len(names) != 2 || slices.Contains(names, "") {
			return cli.Invalidf("--replace takes OLD:NEW, such as 3:7, not %q", pair)
		}
		ids, err := snap.BrokerIDs(names...)
		if err != nil {
			return fmt.Errorf("--replace: %w", err)
		}
		if _, twice := opts.Replace[ids[0]]; twice {
			return cli.Invalidf("--replace names broker %d twice; give it one successor", ids[0])
		}
		opts.Replace[ids[0]] = ids[1]
	}
	return nil
}
