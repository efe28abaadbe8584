package main

import (
	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newGetAssignmentCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "assignment [TOPIC...]",
		Aliases: []string{"assignments"},
		Short:   "Print the current replica lists, as a plan",
		Long: `Print the current replica lists of the named topics, or of all, as a plan.

Save it to come back to later, or edit it to move replicas by hand. A partition that is
being reassigned is given with the list that it is moving to.`,
		Example: `  evenkeel get assignment orders --sample
  evenkeel get assignment --broker-addr localhost:9092 --output json > before.json`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, topics []string) error {
			snap, err := a.Snapshot(cmd.Context(), partitions.PartSizes, partitions.PartMinISR, partitions.PartRacks, partitions.PartBrokers)
			if err != nil {
				return err
			}
			snap, err = partitions.Select(snap, partitions.Selector{Topics: topics})
			if err != nil {
				return err
			}
			return a.printPlan(snap.Assignment())
		},
	}
}
