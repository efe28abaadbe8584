package main

import "github.com/spf13/cobra"

// addCommands lists the commands in the order of the help.
func addCommands(root *cobra.Command, a *app) {
	group := func(title string, commands ...*cobra.Command) {
		if len(commands) > 0 {
			root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		}
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Look",
		newGetCommand(a),
		newSnapshotCommand(a),
	)
	group("Plan",
		newPlanCommand(a),
		newShowCommand(a),
		newEditCommand(a),
	)

	group("Move",
		newApplyCommand(a),
		newVerifyCommand(a),
		newStatusCommand(a),
		newThrottleCommand(a),
		newCancelCommand(a),
		newRollbackCommand(a),
		newHistoryCommand(a),
		newJournalCommand(a),
	)

	group("Maintain",
		newElectCommand(a),
		newDemoteCommand(a),
		newRestoreCommand(a),
		newCheckCommand(a),
	)

	group("Add partitions",
		newSizeCommand(a),
		newCreateCommand(a),
		newGrowCommand(a),
	)

	group("More",
		newReplCommand(a),
	)
}
