// Kafka-assigner takes the flags of SiftScience's kafka-assigner and prints its
// headings and JSON, with plans from package assigner. It changes nothing.
//
//	kafka-assigner --zk_string zk-1:2181 --mode PRINT_REASSIGNMENT --broker_hosts_to_remove kafka-3
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/familiar"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const help = `Usage: kafka-assigner --mode MODE [options]

Print a cluster's brokers or assignment, or the fewest rack-aware moves that spread
each topic evenly. It changes nothing.

  kafka-assigner --bootstrap-server localhost:9092 --mode PRINT_CURRENT_BROKERS
  kafka-assigner --zk_string zk-1:2181 --mode PRINT_REASSIGNMENT --broker_hosts_to_remove kafka-3`

const modes = "PRINT_CURRENT_ASSIGNMENT, PRINT_CURRENT_BROKERS or PRINT_REASSIGNMENT"

type program struct {
	*familiar.Command
	mode, topics, ids, hosts, remove string
	factor                           int
	ignoreRacks                      bool
}

func main() {
	p := program{Command: familiar.New("kafka-assigner", help, "zk_string", "")}
	p.Flags.StringVar(&p.mode, "mode", "", "the `MODE`: "+modes)
	p.Flags.StringVar(&p.topics, "topics", "", "only these topics, as `A,B`")
	p.Flags.StringVar(&p.ids, "integer_broker_ids", "", "put the replicas on the brokers with these `IDS`")
	p.Flags.StringVar(&p.hosts, "broker_hosts", "", "put the replicas on the brokers with these `HOSTS`")
	p.Flags.StringVar(&p.remove, "broker_hosts_to_remove", "", "take the replicas off these `HOSTS`; give a dead broker by its id")
	p.Flags.IntVar(&p.factor, "desired_replication_factor", -1, "give each partition `N` replicas; -1 keeps its number")
	p.Flags.BoolVar(&p.ignoreRacks, "disable_rack_awareness", false, "plan as if no broker had a rack")
	os.Exit(p.Main(os.Args[1:], p.run))
}

func (p *program) run(ctx context.Context) error {
	mode := map[string]func(context.Context) error{
		"PRINT_CURRENT_ASSIGNMENT": p.printAssignment,
		"PRINT_CURRENT_BROKERS":    p.printBrokers,
		"PRINT_REASSIGNMENT":       p.printReassignment,
	}[strings.ToUpper(p.mode)]
	_, err := p.OneOf("integer_broker_ids", "broker_hosts")
	if mode == nil {
		err = errors.Join(err, cli.Invalidf("--mode must be %s", modes))
	}
	if p.factor < 1 && p.factor != -1 {
		err = errors.Join(err, cli.Invalidf("--desired_replication_factor is %d; it must be at least 1", p.factor))
	}
	err = errors.Join(err, p.NeedCluster(false))
	if err != nil {
		return err
	}
	return mode(ctx)
}

func (p *program) printBrokers(ctx context.Context) error {
	snap, err := p.Snapshot(ctx, partitions.PartSizes, partitions.PartMinISR, partitions.PartReassignments)
	if err != nil {
		return err
	}
	text, err := json.Marshal(append([]partitions.Broker{}, snap.Brokers...))
	p.Printf("CURRENT BROKERS:\n%s", text)
	return err
}

func (p *program) printAssignment(ctx context.Context) error {
	snap, err := p.Snapshot(ctx, partitions.PartSizes, partitions.PartMinISR, partitions.PartRacks, partitions.PartBrokers)
	if err != nil {
		return err
	}
	snap, err = partitions.Select(snap, partitions.Selector{Topics: familiar.List(p.topics)})
	if err != nil {
		return err
	}
	p.Printf("CURRENT ASSIGNMENT:\n%s", familiar.JSON(snap.Assignment(), false))
	return nil
}

func (p *program) printReassignment(ctx context.Context) error {
	snap, err := p.SnapshotToPlan(ctx, partitions.PartSizes)
	if err != nil {
		return err
	}
	opts := assigner.Options{
		Topics: familiar.List(p.topics), ReplicationFactor: max(p.factor, 0),
		Balance: assigner.BalanceTopics, IgnoreRacks: p.ignoreRacks,
	}
	opts.Brokers, opts.Remove, err = p.brokers(snap)
	if err != nil {
		return err
	}
	proposal, err := p.Propose(ctx, snap, opts)
	switch {
	case errors.Is(err, assigner.ErrBrokerDown):
		return fmt.Errorf("%w\nIf it is gone for good, pass its id to --broker_hosts_to_remove", err)
	case errors.Is(err, assigner.ErrMixedRacks):
		return fmt.Errorf("%w with --disable_rack_awareness", err)
	case err != nil:
		return err
	}
	p.Printf("CURRENT ASSIGNMENT:\n%s", familiar.JSON(proposal.Current, false))
	p.Printf("NEW ASSIGNMENT:\n%s", familiar.JSON(proposal.Proposed, false))
	return proposal.Partial
}

// brokers reads the flags as the original does: one that is both a target and
// removed is removed.
func (p *program) brokers(snap partitions.Snapshot) (targets, remove []int32, err error) {
	remove, err = cli.FindBrokers(snap, familiar.List(p.remove))
	if err != nil {
		return nil, nil, fmt.Errorf("--broker_hosts_to_remove: %w", err)
	}
	if p.ids != "" {
		targets, err = cli.BrokerIDs(p.ids)
	} else {
		targets, err = cli.FindBrokers(snap, familiar.List(p.hosts))
	}
	if err != nil || len(targets) == 0 {
		return nil, remove, err
	}
	targets = slices.DeleteFunc(targets, func(id int32) bool { return slices.Contains(remove, id) })
	if len(targets) == 0 {
		return nil, nil, cli.Invalidf("--broker_hosts_to_remove leaves none of the target brokers")
	}
	return targets, remove, nil
}
