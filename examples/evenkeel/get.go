package main

import "github.com/spf13/cobra"

func newGetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get",
		Short: "List topics, partitions, brokers, log directories, the assignment or running reassignments",
		Example: `  evenkeel get partitions --sample --summary
  evenkeel get brokers --sample`,
	}
	cmd.AddCommand(newGetTopicsCommand(a), newGetPartitionsCommand(a), newGetBrokersCommand(a), newGetLogDirsCommand(a), newGetAssignmentCommand(a), newGetReassignmentsCommand(a))
	return cmd
}

// orEmpty makes JSON show an empty list as [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
