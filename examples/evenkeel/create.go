package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newCreateCommand(a *app) *cobra.Command {
	var (
		f       placeFlags
		topic   assigner.Topic
		configs []string
	)
	cmd := &cobra.Command{
		Use:   "create TOPIC --partitions N --replication-factor R",
		Short: "Create a topic, spread evenly and with the remainder on the least loaded brokers",
		Long: `Create a topic. Its replicas and leaders are spread as evenly as the racks and --rules
allow. What does not divide evenly goes to the brokers with the least load: by disk, and by
traffic if --traffic, --traffic-since or --rates gives it. No existing replica moves.

It shows the replica lists, asks, and waits until the partitions have leaders. It is safe to
run again: for a topic that is already as asked the exit code is 0, and for one that has
another partition count, factor or given config it is 2. A config that has the same value by
default counts as equal. So does any value of a sensitive config, which Kafka does not tell.

It refuses a name that differs from another topic's only in . and _, a min.insync.replicas
above the factor, and more than 10,000 partitions. The controller checks the request first,
also in a dry run, so a bad config or a missing right shows before anything changes.`,
		Example: `  evenkeel create invoices --partitions 12 --replication-factor 3 --sample --dry-run
  evenkeel create invoices --partitions 12 --replication-factor 3 --config cleanup.policy=compact,delete --broker-addr localhost:9092`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			topic.Name = args[0]
			topic.Configs, err = parseConfigs(configs)
			if err != nil {
				return err
			}
			if err := topic.Check(); err != nil {
				return err
			}
			return a.place(cmd.Context(), f, func(ctx context.Context, snap partitions.Snapshot, opts assigner.PlaceOptions) (assigner.Placement, error) {
				return assigner.PlaceTopic(ctx, snap, topic, opts)
			})
		},
	}
	flags := cmd.Flags()
	flags.Func("partitions", "give the topic `N` partitions", setCount(&topic.Partitions))
	flags.Func("replication-factor", "give each partition `R` replicas", setCount(&topic.ReplicationFactor))
	flags.StringArrayVar(&configs, "config", nil, "set one of the topic's configs, as `KEY=VALUE`; repeat the flag for more")
	a.addPlaceFlags(cmd, &f)
	cobra.CheckErr(cmd.MarkFlagRequired("partitions"))
	cobra.CheckErr(cmd.MarkFlagRequired("replication-factor"))
	return cmd
}

// parseConfigs cuts each item at its first '='. Its errors quote no value, which may be secret.
func parseConfigs(items []string) (map[string]string, error) {
	configs := map[string]string{}
	for i, item := range items {
		key, value, found := strings.Cut(item, "=")
		key = strings.TrimSpace(key)
		if !found || key == "" {
			return nil, cli.Invalidf("--config takes KEY=VALUE, such as retention.ms=86400000, and number %d is not that; a file of client properties goes to --command-config", i+1)
		}
		if _, twice := configs[key]; twice {
			return nil, cli.Invalidf("--config sets %s twice; give it once", key)
		}
		configs[key] = value
	}
	return configs, nil
}
