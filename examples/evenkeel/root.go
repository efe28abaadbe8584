package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
)

// An app is what every command is given: the session, and the global flags.
type app struct {
	cli.Session
	output outputFormat
}

// json reports whether results are wanted as JSON.
func (a *app) json() bool { return a.output == outputJSON }

// run carries out one command line and returns its exit code. It works on a copy
// of a, so flags last for that line alone, while connections are shared.
func run(ctx context.Context, a app, args []string) int {
	root := newRoot(&a)
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	started := false
	walk(root, func(cmd *cobra.Command) {
		if body := cmd.RunE; body != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				if err := a.Resolve(); err != nil {
					return err
				}
				return body(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = cli.Invalidf("%w\nUsage: %s\nRun '%s --help' for more.", err, cmd.UseLine(), cmd.CommandPath())
	}
	return a.Report(err)
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

// newRoot builds the command tree. What a holds is the default of each global flag.
func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "evenkeel",
		Short: "See the health of Kafka partitions, plan the fewest moves, and carry them out",
		Long: `See the health of Kafka partitions, plan the fewest moves, and carry them out.

Results go to standard output; summaries, warnings and progress to standard error.
Exit codes: 0 done, or yes; 1 failed; 2 bad usage or input, and nothing was changed;
3 no, or not yet; 4 no, and waiting will not help.`,
		Example: `  evenkeel get brokers --sample
  evenkeel get partitions --broker-addr localhost:9092 --status offline`,
		Version:       cli.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "bootstrap-server" {
			name = "broker-addr"
		}
		return pflag.NormalizedName(name)
	})

	flags, src := root.PersistentFlags(), &a.Source
	flags.StringVar(&src.BrokerAddr, "broker-addr", src.BrokerAddr, "the cluster's brokers, as `HOST:PORT`[,...] (alias --bootstrap-server; or $"+cli.EnvBrokerAddr+")")
	flags.Func("command-config", "a `FILE` of Kafka's client properties, for TLS and SASL (or $"+cli.EnvCommandConfig+")", src.SetCommandConfig)
	flags.StringVar(&src.ZKAddr, "zk-addr", src.ZKAddr, "the cluster's ZooKeeper, as `HOST`[:PORT][,...][/CHROOT]")
	flags.StringVar(&src.SnapshotFile, "snapshot", src.SnapshotFile, "read the cluster from a `FILE`: a snapshot, or the output of kafka-topics --describe or kcat -L; - is standard input")
	flags.Func("log-dirs", "add sizes to a snapshot, from a `FILE` of kafka-log-dirs --describe output", src.SetLogDirsFile)
	flags.BoolVar(&src.Sample, "sample", src.Sample, "use a built-in cluster that has just gained three empty brokers")
	flags.StringVar(&src.Racks, "racks", src.Racks, "the racks and empty brokers that a snapshot lacks, as a `LIST` such as 1=az-a,2=az-b; an id alone has no rack")

	a.AddRulesFlag(flags)
	flags.StringVar(&a.StateDir, "state-dir", a.StateDir, "keep journals in `DIR` instead of $XDG_STATE_HOME/evenkeel")
	flags.BoolVar(&a.UseLocalJournal, "local-journal", a.UseLocalJournal, "use the journal in the state directory although the cluster has its own")
	flags.Func("log-format", "write standard error as text, or as json with one event to a line: `FORMAT`", a.SetLogFormat)
	completeFlag(root, "log-format", "text", "json")
	flags.VarP(&a.output, "output", "o", "print results as a table or as json")
	completeFlag(root, "output", string(outputTable), string(outputJSON))

	addCommands(root, a)
	root.InitDefaultCompletionCmd()
	walk(root, func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && !cmd.Runnable() {
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needSubcommand
		}
	})
	return root
}

// needSubcommand runs for a command that only holds others. Left alone, cobra
// would print its help and exit 0, which a script would take for a yes.
func needSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !cmd.HasParent() {
		return cmd.Help()
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	if len(args) == 0 {
		return cli.Invalidf("%s needs one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return cli.Invalidf("unknown command %q; did you mean %q?", args[0], cmd.CommandPath()+" "+near[0])
	}
	return cli.Invalidf("unknown command %q; %s takes one of: %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
}

type outputFormat string

const (
	outputTable outputFormat = "table"
	outputJSON  outputFormat = "json"
)

func (o *outputFormat) String() string { return string(*o) }
func (*outputFormat) Type() string     { return "FORMAT" }

func (o *outputFormat) Set(text string) error {
	format := outputFormat(strings.ToLower(text))
	if format != outputTable && format != outputJSON {
		return errors.New("use table or json")
	}
	*o = format
	return nil
}
