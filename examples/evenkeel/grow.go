package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const keyRemapWarning = "more partitions send most keys elsewhere, so a key's new records may be read before its old ones, and this cannot be undone"

func newGrowCommand(a *app) *cobra.Command {
	var (
		f             placeFlags
		total         int
		allowKeyRemap bool
	)
	cmd := &cobra.Command{
		Use:   "grow TOPIC --partitions N --allow-key-remap",
		Short: "Add partitions to a topic, where they even it out",
		Long: `Add partitions to a topic until it has N. They are placed as by create, with the topic's
present replicas and leaders counted in, so that they even it out. No existing replica moves.

Producers choose a partition by the key and the number of partitions. Afterwards most keys go
elsewhere, and Kafka cannot take partitions away again; --allow-key-remap accepts that.

It refuses an internal topic, one that is being reassigned, and one with observers or placement
constraints. It is safe to run again: if the topic has N partitions, the exit code is 0.`,
		Example: `  evenkeel grow audit.log --partitions 9 --allow-key-remap --sample --dry-run
  evenkeel grow orders --partitions 48 --allow-key-remap --broker-addr localhost:9092`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.place(cmd.Context(), f, func(ctx context.Context, snap partitions.Snapshot, opts assigner.PlaceOptions) (assigner.Placement, error) {
				p, err := assigner.PlacePartitions(ctx, snap, args[0], total, opts)
				if len(p.Added) > 0 && !allowKeyRemap {
					return p, cli.Invalidf("%s; pass --allow-key-remap if the topic has no keys, or if its consumers do not depend on their order", keyRemapWarning)
				}
				return p, err
			})
		},
	}
	cmd.Flags().Func("partitions", "bring the topic to a total of `N` partitions", setCount(&total))
	cmd.Flags().BoolVar(&allowKeyRemap, "allow-key-remap", false, "accept that most keys will go to another partition")
	a.addPlaceFlags(cmd, &f)
	cobra.CheckErr(cmd.MarkFlagRequired("partitions"))
	return cmd
}
