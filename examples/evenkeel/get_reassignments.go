package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

type reassignmentRow struct {
	partitions.ID
	Replicas []int32 `json:"replicas"`
	Target   []int32 `json:"target"`
	Adding   []int32 `json:"adding_replicas"`
	Removing []int32 `json:"removing_replicas"`
	Waiting  []int32 `json:"waiting_for"` // the target's replicas that are not in sync
}

func newGetReassignmentsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "reassignments [TOPIC...]",
		Aliases:           []string{"reassignment"},
		Short:             "Show the reassignments that are running, whoever started them",
		Example:           "  evenkeel get reassignments --broker-addr localhost:9092",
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
			if _, unknown := snap.Lacks(partitions.PartReassignments); unknown {
				return errors.New("cannot tell which reassignments are running")
			}
			rows := reassignmentRows(snap)
			if a.json() {
				return a.PrintJSON(rows)
			}
			t := render.NewTable("Topic", "ID", "Target", "Adding", "Removing", "Waiting For")
			for _, r := range rows {
				t.Row(r.Topic, strconv.Itoa(int(r.Partition)), spell.IDs(r.Target), spell.IDs(r.Adding), spell.IDs(r.Removing), spell.IDs(r.Waiting))
			}
			if err := a.PrintTable(t); err != nil {
				return err
			}
			a.Infof("%s running", render.Count(len(rows), "reassignment"))
			return nil
		},
	}
}

func reassignmentRows(snap partitions.Snapshot) []reassignmentRow {
	rows, live := []reassignmentRow{}, snap.Live()
	for _, p := range snap.Partitions {
		if p.Reassigning() {
			waiting := lists.Filter(p.Target(), func(id int32) bool { return !p.InSync(id, live) })
			rows = append(rows, reassignmentRow{p.ID(), p.Replicas, p.Target(), orEmpty(p.Adding), orEmpty(p.Removing), orEmpty(waiting)})
		}
	}
	return rows
}
