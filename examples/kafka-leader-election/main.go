// Kafka-leader-election takes the flags and the file of Kafka's tool of that name and
// prints its lines, so that a script keeps working. It reports a partition as elected
// only once its new leader shows, and holds an unclean election only with consent.
//
//	kafka-leader-election --bootstrap-server localhost:9092 --election-type preferred --all-topic-partitions
package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/familiar"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const help = `Usage: kafka-leader-election --election-type preferred|unclean [options]

Elect leaders, as Kafka's tool of this name does. An unclean election LOSES records, so it
takes only named partitions, and needs --allow-data-loss.

  kafka-leader-election --bootstrap-server localhost:9092 --election-type preferred --all-topic-partitions
  kafka-leader-election --bootstrap-server localhost:9092 --election-type preferred --path-to-json-file plan.json
  kafka-leader-election --bootstrap-server localhost:9092 --election-type unclean --topic orders --partition 3 --allow-data-loss`

const (
	allFlag  = "all-topic-partitions"
	fileFlag = "path-to-json-file"

	// The types of election, as Kafka prints them.
	preferred = "PREFERRED"
	unclean   = "UNCLEAN"
)

type program struct {
	*familiar.Command
	electionType, topic, file string
	partition                 int32
	all, allowDataLoss        bool
}

func main() {
	p := program{Command: familiar.New("kafka-leader-election", help, "zookeeper", "")}
	p.Flags.StringVar(&p.electionType, "election-type", "", "the `TYPE` of election: preferred, or unclean for a partition that has no leader")
	p.Flags.BoolVar(&p.all, allFlag, false, "elect for every partition that needs it")
	p.Flags.StringVar(&p.topic, "topic", "", "elect for one partition of the topic `NAME`")
	p.Flags.Int32Var(&p.partition, "partition", 0, "with --topic, the partition's number `N`")
	p.Flags.StringVar(&p.file, fileFlag, "", "elect for the partitions in a `FILE`: {\"partitions\":[{\"topic\":\"orders\",\"partition\":3}]}")
	p.Flags.BoolVar(&p.allowDataLoss, "allow-data-loss", false, "consent to an unclean election")
	// Before Kafka 4.2, the tool has this name alone for its file of properties.
	usual := p.Flags.GetNormalizeFunc()
	p.Flags.SetNormalizeFunc(func(flags *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "admin.config" {
			name = "command-config"
		}
		return usual(flags, name)
	})
	os.Exit(p.Main(os.Args[1:], p.run))
}

func (p *program) checkFlags() error {
	scope, err := p.OneOf(allFlag, "topic", fileFlag)
	switch {
	case err != nil:
		return err
	case p.electionType != preferred && p.electionType != unclean:
		return cli.Invalidf("pass --election-type preferred or --election-type unclean")
	case p.Flags.Changed("topic") != p.Flags.Changed("partition"):
		return cli.Invalidf("--topic and --partition need each other")
	case scope == "":
		return cli.Invalidf("pass one of --%s, --topic with --partition, and --%s", allFlag, fileFlag)
	case p.electionType == preferred && p.allowDataLoss:
		return cli.Invalidf("--allow-data-loss goes only with --election-type unclean")
	case p.electionType == unclean && p.all:
		return cli.Invalidf("an unclean election loses records, so it does not take --%s; name the partitions with --topic and --partition, or with --%s", allFlag, fileFlag)
	case p.electionType == unclean && p.Source.ZKAddr != "":
		return cli.Invalidf("an unclean election cannot be held through ZooKeeper; pass --bootstrap-server instead")
	}
	return p.NeedCluster(true)
}

func (p *program) run(ctx context.Context) error {
	p.electionType = strings.ToUpper(p.electionType)
	if err := p.checkFlags(); err != nil {
		return err
	}
	ids, err := p.named(ctx)
	if err != nil {
		return err
	}
	skip := []partitions.Part{partitions.PartSizes, partitions.PartMinISR}
	if p.electionType == preferred {
		skip = append(skip, partitions.PartReassignments)
	}
	snap, err := p.Snapshot(ctx, skip...)
	if err != nil {
		return err
	}
	if err := snap.CheckIDs(ids); err != nil {
		return err
	}
	if p.all {
		ids = snap.PartitionIDs()
	}
	elect := p.electPreferred
	if p.electionType == unclean {
		elect = p.electUnclean
	}
	results, err := elect(ctx, snap, ids)
	return errors.Join(err, p.print(results))
}

// named returns the partitions that the flags name, which is none for all.
func (p *program) named(ctx context.Context) ([]partitions.ID, error) {
	switch {
	case p.all:
		return nil, nil
	case p.file != "":
		return p.LoadIDs(ctx, p.file)
	}
	return []partitions.ID{{Topic: p.topic, Partition: p.partition}}, nil
}

func (p *program) electPreferred(ctx context.Context, snap partitions.Snapshot, ids []partitions.ID) (election.Results, error) {
	demoted, err := p.DemotedToChange(ctx, snap)
	if err != nil {
		return nil, err
	}
	cluster, err := p.Elections(ctx)
	if err != nil {
		return nil, err
	}
	return election.Elect(ctx, cluster, ids, election.Options{Demoted: demoted})
}

func (p *program) electUnclean(ctx context.Context, snap partitions.Snapshot, ids []partitions.ID) (election.Results, error) {
	p.PreviewUnclean(snap, ids)
	if !p.allowDataLoss {
		return nil, cli.ErrNeedsDataLossConsent
	}
	return p.ElectUnclean(ctx, ids, p.allowDataLoss)
}
