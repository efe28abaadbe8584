package familiar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

// A Command is one run of a program.
type Command struct {
	cli.Session
	Flags *pflag.FlagSet

	help, zkFlag string
	version      bool
	writeErr     error
}

// New returns a command with the flags that name a cluster. zkFlag and zkLetter,
// which may be empty, are the original's names for the ZooKeeper address.
func New(name, help, zkFlag, zkLetter string) *Command {
	c := &Command{Session: cli.NewSession(cli.Stdio()), Flags: pflag.NewFlagSet(name, pflag.ContinueOnError), help: help, zkFlag: zkFlag}
	c.Flags.SortFlags = false
	c.Flags.SetOutput(io.Discard)
	// Messages that are shared with evenkeel name its flags, so those work too.
	aliases := map[string]string{"broker-addr": "bootstrap-server", "bootstrap_server": "bootstrap-server", "zk-addr": zkFlag}
	c.Flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if meant, is := aliases[name]; is {
			name = meant
		}
		return pflag.NormalizedName(name)
	})
	src := &c.Source
	c.Flags.StringVar(&src.BrokerAddr, "bootstrap-server", "", "the cluster's brokers, as `HOST:PORT`[,...]")
	c.Flags.StringVar(&src.CommandConfig, "command-config", "", "a `FILE` of Kafka's client properties, for TLS and SASL")
	c.Flags.StringVarP(&src.ZKAddr, zkFlag, zkLetter, "", "the cluster's ZooKeeper, as `HOST`[:PORT][,...][/CHROOT]")
	c.Flags.StringVar(&src.SnapshotFile, "snapshot", "", "read the cluster from a `FILE`: a snapshot, or kafka-topics --describe output")
	c.Flags.StringVar(&src.Racks, "racks", "", "the racks and empty brokers that a snapshot lacks, as a `LIST` such as 1=az-a,2=az-b")
	c.Flags.StringVar(&c.StateDir, "state-dir", "", "keep state in `DIR` instead of $XDG_STATE_HOME/evenkeel")
	c.Flags.BoolVar(&c.version, "version", false, "print evenkeel's version")
	return c
}

// Main parses args, runs body and returns the exit code.
func (c *Command) Main(args []string, body func(context.Context) error) int {
	ctx, stop := cli.Interruptible(context.Background())
	defer stop()
	defer c.Close()
	err := c.parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		c.Printf("%s\n\nOptions:\n%s", c.help, strings.TrimRight(c.Flags.FlagUsages(), "\n"))
		err = nil
	case err != nil:
		err = cli.Invalidf("%w\nRun '%s --help' for the options.", err, c.Flags.Name())
	case c.version:
		c.Printf("evenkeel version %s", cli.Version())
	default:
		err = c.Resolve()
		if err == nil {
			err = body(ctx)
		}
	}
	return c.Report(errors.Join(err, c.writeErr))
}

func (c *Command) parse(args []string) error {
	if err := c.Flags.Parse(args); err != nil {
		return err
	}
	if c.Flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", c.Flags.Arg(0))
	}
	_, err := c.OneOf("bootstrap-server", c.zkFlag, "snapshot")
	c.Flags.Visit(func(f *pflag.Flag) {
		// An unset shell variable must not widen a request to all topics or brokers.
		if strings.Trim(f.Value.String(), ", \t") == "" {
			err = errors.Join(err, fmt.Errorf("--%s is empty; give it a value, or leave it out", f.Name))
		}
	})
	return err
}

// OneOf returns which of the flags is given, or "". Two are an error.
func (c *Command) OneOf(flags ...string) (given string, err error) {
	for _, name := range flags {
		if f := c.Flags.Lookup(name); !f.Changed || f.Value.Type() == "bool" && f.Value.String() == "false" {
			continue
		}
		if given != "" {
			return "", cli.Invalidf("--%s and --%s do not go together; pass one of them", given, name)
		}
		given = name
	}
	return given, nil
}

// NeedCluster fails unless a cluster is given: a running one, if live is set.
func (c *Command) NeedCluster(live bool) error {
	switch {
	case live && !c.IsLive():
		return cli.Invalidf("this needs a running cluster; pass --bootstrap-server or --%s", c.zkFlag)
	case !c.HasSource():
		return cli.Invalidf("no cluster is given; pass --bootstrap-server, --%s or --snapshot", c.zkFlag)
	}
	return nil
}

// Printf prints a line to standard output. A failure to do so fails the command.
func (c *Command) Printf(format string, args ...any) {
	if _, err := fmt.Fprintln(c.Out, render.Safe(fmt.Sprintf(format, args...))); c.writeErr == nil {
		c.writeErr = err
	}
}

// List cuts a flag's value at commas and spaces. It returns nil for "".
func List(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// Plural returns the s that a noun takes for n of it.
func Plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}
