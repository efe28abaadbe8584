// Kafka-reassign-partitions takes the flags of Kafka's tool of that name and prints
// its lines, so that a script keeps working. Its plans make the fewest moves, and
// it puts throttles back as they were.
//
//	kafka-reassign-partitions --bootstrap-server localhost:9092 --execute --reassignment-json-file plan.json
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/familiar"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const help = `Usage: kafka-reassign-partitions --generate|--execute|--verify|--cancel|--list [options]

Move partitions between brokers and log directories, as Kafka's tool of this name does.
--verify exits 0 whatever its lines say. Through --zookeeper there are no throttles, log
directories or --cancel.

  kafka-reassign-partitions --bootstrap-server localhost:9092 --generate --topics-to-move-json-file topics.json --broker-list 1,2,3
  kafka-reassign-partitions --bootstrap-server localhost:9092 --execute --reassignment-json-file plan.json --throttle 50000000
  kafka-reassign-partitions --bootstrap-server localhost:9092 --verify --reassignment-json-file plan.json`

const (
	planFlag    = "reassignment-json-file"
	topicsFlag  = "topics-to-move-json-file"
	dirRateFlag = "replica-alter-log-dirs-throttle"
)

type program struct {
	*familiar.Command
	planFile, topicsFile, brokers                 string
	rate, dirRate, timeoutMs                      int64
	ignoreRacks, additional, preserve, keepFactor bool
}

// An action lists the flags that it needs and those that it also takes.
type action struct {
	run          func(context.Context) error
	live         bool
	needs, takes []string
}

func main() {
	p := program{Command: familiar.New("kafka-reassign-partitions", help, "zookeeper", "")}
	p.Flags.Bool("generate", false, "propose an assignment of some topics to some brokers; nothing is changed")
	p.Flags.Bool("execute", false, "submit a plan, and return")
	p.Flags.Bool("verify", false, "tell how far a plan is, and clear its throttles once it has ended")
	p.Flags.Bool("cancel", false, "cancel the running moves of a plan's partitions")
	p.Flags.Bool("list", false, "list the running reassignments")
	p.Flags.StringVar(&p.topicsFile, topicsFlag, "", "for --generate, the `FILE` of topics")
	p.Flags.StringVar(&p.brokers, "broker-list", "", "for --generate, the `IDS` of the target brokers")
	p.Flags.BoolVar(&p.ignoreRacks, "disable-rack-aware", false, "for --generate, plan as if no broker had a rack")
	p.Flags.StringVar(&p.planFile, planFlag, "", "the `FILE` with the plan")
	p.Flags.BoolVar(&p.additional, "additional", false, "execute beside running reassignments, or change their throttle")
	p.Flags.Int64Var(&p.rate, "throttle", -1, "limit the copying between brokers to `N` bytes per second")
	p.Flags.Int64Var(&p.dirRate, dirRateFlag, -1, "limit the copying between log directories to `N` bytes per second")
	p.Flags.BoolVar(&p.keepFactor, "disallow-replication-factor-change", false, "refuse a plan that changes a replication factor")
	p.Flags.Int64Var(&p.timeoutMs, "timeout", 0, "give up when moves can be neither started nor cancelled for `MS` milliseconds (default 30 minutes)")
	p.Flags.BoolVar(&p.preserve, "preserve-throttles", false, "with --verify or --cancel, do not clear throttles")
	os.Exit(p.Main(os.Args[1:], p.run))
}

func (p *program) run(ctx context.Context) error {
	name, err := p.OneOf("generate", "execute", "verify", "cancel", "list")
	if err != nil {
		return err
	}
	a, known := map[string]action{
		"generate": {p.generate, false, []string{topicsFlag, "broker-list"}, []string{"disable-rack-aware"}},
		"execute":  {p.execute, true, []string{planFlag}, []string{"additional", "throttle", dirRateFlag, "timeout", "disallow-replication-factor-change"}},
		"verify":   {p.verify, true, []string{planFlag}, []string{"preserve-throttles"}},
		"cancel":   {p.cancel, true, []string{planFlag}, []string{"preserve-throttles", "timeout"}},
		"list":     {p.list, false, nil, nil},
	}[name]
	if !known {
		return cli.Invalidf("pass one of --generate, --execute, --verify, --cancel and --list; --help tells more")
	}
	for _, flag := range []string{
		topicsFlag, "broker-list", "disable-rack-aware", planFlag, "additional", "throttle", dirRateFlag,
		"disallow-replication-factor-change", "timeout", "preserve-throttles",
	} {
		switch given, needed := p.Flags.Changed(flag), slices.Contains(a.needs, flag); {
		case needed && !given:
			err = errors.Join(err, cli.Invalidf("--%s needs --%s", name, flag))
		case given && !needed && !slices.Contains(a.takes, flag):
			err = errors.Join(err, cli.Invalidf("--%s does not go with --%s", flag, name))
		}
	}
	if p.rate == 0 || p.dirRate == 0 {
		err = errors.Join(err, cli.Invalidf("a throttle of 0 would let no move end; give bytes per second, or leave it out"))
	}
	if p.timeoutMs < 0 {
		err = errors.Join(err, cli.Invalidf("--timeout is negative"))
	}
	err = errors.Join(err, p.NeedCluster(a.live))
	if err != nil {
		return err
	}
	return a.run(ctx)
}

// timeout is 0, the executor's default, unless one is given.
func (p *program) timeout() time.Duration {
	return time.Duration(min(p.timeoutMs, 1<<40)) * time.Millisecond
}

func (p *program) generate(ctx context.Context) (err error) {
	opts := assigner.Options{IgnoreRacks: p.ignoreRacks}
	opts.Brokers, err = cli.BrokerIDs(p.brokers)
	if err != nil {
		return fmt.Errorf("--broker-list: %w", err)
	}
	opts.Topics, err = p.LoadTopics(ctx, p.topicsFile)
	if err != nil {
		return err
	}
	snap, err := p.SnapshotToPlan(ctx, partitions.PartSizes)
	if err != nil {
		return err
	}
	proposal, err := p.Propose(ctx, snap, opts)
	if errors.Is(err, assigner.ErrMixedRacks) {
		return fmt.Errorf("%w with --disable-rack-aware", err)
	} else if err != nil {
		return err
	}
	p.Printf("Current partition replica assignment\n%s\n", familiar.JSON(proposal.Current, true))
	p.Printf("Proposed partition reassignment configuration\n%s", familiar.JSON(proposal.Proposed, true))
	return proposal.Partial
}

// running returns the cluster, and those of its partitions that are being reassigned.
func (p *program) running(ctx context.Context) (snap partitions.Snapshot, moving []partitions.Partition, err error) {
	snap, err = p.QuietSnapshot(ctx, partitions.PartSizes, partitions.PartMinISR)
	if err != nil {
		return snap, nil, err
	}
	if gap, lacks := snap.Lacks(partitions.PartReassignments); lacks {
		return snap, nil, fmt.Errorf("running reassignments are unknown: %s", gap.Reason)
	}
	p.WarnGaps(snap, partitions.PartSizes, partitions.PartMinISR, partitions.PartRacks, partitions.PartBrokers)
	moving = slices.DeleteFunc(slices.Clone(snap.Partitions), func(x partitions.Partition) bool { return !x.Reassigning() })
	slices.SortFunc(moving, func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	return snap, moving, nil
}

func (p *program) list(ctx context.Context) error {
	_, moving, err := p.running(ctx)
	if err != nil {
		return err
	}
	if len(moving) == 0 {
		p.Printf("No partition reassignments found.")
		return nil
	}
	p.Printf("Current partition reassignments:")
	for _, x := range moving {
		line := fmt.Sprintf("%s: replicas: %s.", x.ID(), spell.IDs(x.Replicas))
		if len(x.Adding) > 0 {
			line += " adding: " + spell.IDs(x.Adding) + "."
		}
		if len(x.Removing) > 0 {
			line += " removing: " + spell.IDs(x.Removing) + "."
		}
		p.Printf("%s", line)
	}
	return nil
}
