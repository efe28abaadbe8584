package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/sizing"
)

type sizeFlags struct {
	demand      sizing.Demand
	load        sizing.Options
	payloadFile string
	yes, dryRun bool
}

func newSizeCommand(a *app) *cobra.Command {
	var f sizeFlags
	load := f.loadFlags()
	cmd := &cobra.Command{
		Use:   "size --target N [--write-rate W --read-rate R]",
		Short: "Say how many partitions a new topic needs",
		Long: `Say how many partitions carry a target of N records a second: the larger of N/W and
N/R, rounded up, where W and R are what one partition takes in writes and in reads.

Without W and R it measures them. That loads the cluster, so it asks first. It
creates a scratch topic of one partition, writes to it, reads it back and deletes it,
also after Ctrl-C.

It ends with the create command for its answer; put your topic's name in place of TOPIC.`,
		Example: `  evenkeel size --target 100000 --write-rate 30000 --read-rate 80000
  evenkeel size --target 2000000 --headroom 25% --record-size 300 --broker-addr localhost:9092`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if (f.demand.WriteRate == 0) != (f.demand.ReadRate == 0) {
				return cli.Invalidf("pass both --write-rate and --read-rate, or neither to measure them")
			}
			load.VisitAll(func(flag *pflag.Flag) {
				if flag.Changed && f.demand.WriteRate > 0 {
					err = cli.Invalidf("--%s is for the load test, which --write-rate and --read-rate replace; leave out one or the other", flag.Name)
				}
			})
			if err != nil {
				return err
			}
			return a.size(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Func("target", "the `N` records a second that the topic must carry", setRate(&f.demand.Target))
	flags.Func("write-rate", "the `W` records a second that one partition takes in writes", setRate(&f.demand.WriteRate))
	flags.Func("read-rate", "the `R` records a second that one consumer reads from one partition", setRate(&f.demand.ReadRate))
	flags.Func("headroom", "raise the target by `PERCENT`, such as 25%", setPercent(&f.demand.HeadroomPercent))
	flags.Func("consumers", "give at least `N` partitions, one for each consumer of a group", setCount(&f.demand.Consumers))
	flags.AddFlagSet(load)
	addYesFlag(cmd, &f.yes)
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the load test, and do not run it")
	cobra.CheckErr(cmd.MarkFlagRequired("target"))
	completeFlag(cmd, "acks", "all", "1")
	completeFlag(cmd, "compression", "none", "gzip", "snappy", "lz4", "zstd")
	return cmd
}

func (f *sizeFlags) loadFlags() *pflag.FlagSet {
	flags, o := pflag.NewFlagSet("load test", pflag.ContinueOnError), &f.load
	flags.SortFlags = false
	flags.Func("records", "test with `N` records (default 1000000)", setCount(&o.Records))
	flags.Func("record-size", "test with records of `BYTES` (default 1024)", setCount(&o.RecordBytes))
	flags.Func("batch-size", "test with batches of up to `BYTES` (default 1000000)", setCount(&o.BatchBytes))
	flags.Func("replication-factor", "test with `N` replicas (default 3, or every broker if there are fewer)", setCount(&o.ReplicationFactor))
	flags.Func("acks", "test with `ACKS` all or 1 (default all)", func(text string) error {
		o.Acks = sizing.Acks(strings.ToLower(text))
		if text == "-1" {
			o.Acks = sizing.AcksAll
		}
		return nil
	})
	flags.Func("compression", "test with `CODEC` none, gzip, snappy, lz4 or zstd (default none)", func(text string) error {
		o.Compression = sizing.Compression(strings.ToLower(text))
		return nil
	})
	flags.Func("max-write-rate", "write at most `N` records a second in the test", setRate(&o.MaxWriteRate))
	flags.StringVar(&f.payloadFile, "payload-file", "", "cut the test's records from `FILE`, in place of random bytes")
	return flags
}

func setRate(rate *float64) func(string) error {
	return func(text string) (err error) {
		*rate, err = strconv.ParseFloat(text, 64)
		if err != nil || !(*rate > 0) || math.IsInf(*rate, 0) {
			return errors.New("it must be a plain number of records a second above zero, such as 30000")
		}
		return nil
	}
}

func setCount(count *int) func(string) error {
	return func(text string) (err error) {
		*count, err = strconv.Atoi(text)
		if err != nil || *count < 1 {
			return errors.New("it must be a whole number above zero")
		}
		return nil
	}
}

func setPercent(percent *float64) func(string) error {
	return func(text string) (err error) {
		number, signed := strings.CutSuffix(text, "%")
		*percent, err = strconv.ParseFloat(number, 64)
		if err != nil || !(*percent >= 0) || math.IsInf(*percent, 0) {
			return errors.New("it must be a percentage of zero or more, such as 25%")
		}
		if !signed && *percent > 0 && *percent < 2 {
			return errors.New("that could be a fraction, a factor or a percentage; write a percentage with its sign, such as 25%")
		}
		return nil
	}
}

func (a *app) size(ctx context.Context, f sizeFlags) error {
	measure := f.demand.WriteRate == 0
	if measure && a.Source.BrokerAddr == "" && (!f.dryRun || !a.HasSource()) {
		return cli.Invalidf("pass --write-rate and --read-rate, or --broker-addr HOST:PORT to measure them")
	}
	if a.HasSource() {
		snap, err := a.QuietSnapshot(ctx, partitions.PartSizes, partitions.PartMinISR, partitions.PartReassignments)
		if err != nil {
			return err
		}
		f.demand.Brokers = len(snap.Brokers)
	}
	if !measure {
		return a.printSize(f, nil)
	}

	var err error
	if f.payloadFile != "" {
		f.load.Payload, err = os.ReadFile(f.payloadFile)
		if err != nil {
			return cli.InFile(f.payloadFile, err)
		}
	}
	f.load, err = f.load.Resolve(f.demand.Brokers)
	if err != nil {
		return err
	}
	a.Infof("%s", describeLoad(f.load))
	if f.dryRun {
		a.Infof("Dry run: nothing was written.")
		return nil
	}
	if err := a.Confirm(ctx, f.yes, "Load the cluster?"); err != nil {
		return err
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	progress := loadProgress{Streams: a.Streams}
	f.load.OnProgress = progress.show
	ctx, release := cli.OutliveTerminal(ctx)
	defer release()
	m, err := sizing.Measure(ctx, client, f.load)
	progress.endLine()
	if m.Read.Records == 0 {
		return err
	}
	// The figures hold even if the topic could not be deleted.
	f.demand.WriteRate, f.demand.ReadRate = m.Write.RecordsPerSec, m.Read.RecordsPerSec
	return errors.Join(a.printSize(f, &m), err)
}

func describeLoad(o sizing.Options) string {
	pace := "as fast as the cluster takes them, which can slow its other clients"
	if o.MaxWriteRate > 0 {
		pace = "at up to " + rateText(o.MaxWriteRate) + " a second"
	}
	return fmt.Sprintf("The test writes %s of %s (%s a replica, %s, acks=%s, compression %s)\nto a scratch topic, %s.\nThen it reads them back and deletes the topic.",
		render.Count(o.Records, "record"), render.Bytes(int64(o.RecordBytes)), render.Bytes(int64(o.Records)*int64(o.RecordBytes)),
		render.Count(o.ReplicationFactor, "replica"), o.Acks, o.Compression, pace)
}
