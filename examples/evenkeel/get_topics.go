package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newGetTopicsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "topics [TOPIC...]",
		Aliases: []string{"topic"},
		Short:   "Show each topic's partitions, factor, size, rates and health",
		Long: `Show the named topics, or all, internal ones included.

Factor is a range where the partitions differ. A running move counts with its target.
Size is that of one replica of each partition. Write is what producers send and Read what
consumers fetch; those two need rates: see --traffic. A sum that lacks some partitions
says "at least". Status is that of the worst partition.`,
		Example: `  evenkeel get topics --sample
  evenkeel get topics orders payments --broker-addr localhost:9092 --traffic 30s`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, topics []string) error {
			sel := partitions.Selector{Topics: topics}
			err := a.CheckBeforeSample(cmd.Context(), func(snap partitions.Snapshot) error {
				_, err := partitions.Select(snap, sel)
				return err
			})
			if err != nil {
				return err
			}
			snap, err := a.Snapshot(cmd.Context(), partitions.PartBrokers, partitions.PartRacks, partitions.PartMinISR)
			if err != nil {
				return err
			}
			snap, err = partitions.Select(snap, sel)
			if err != nil {
				return err
			}
			if a.json() {
				return a.PrintJSON(topicRows(snap))
			}
			return a.PrintTable(topicTable(topicRows(snap), a.OutColors()))
		},
	}
	a.Traffic.AddFlags(cmd.Flags())
	return cmd
}

type topicRow struct {
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	// Factor is the lowest among the partitions, and MaxFactor the highest.
	Factor    int `json:"replication_factor"`
	MaxFactor int `json:"max_replication_factor"`

	// Each sum is absent if no partition has a value for it. The count beside it
	// is that of the partitions that it leaves out.
	SizeBytes    *int64 `json:"size_bytes,omitempty"`
	Unsized      int    `json:"unsized,omitempty"`
	WriteRate    *int64 `json:"write_rate,omitempty"`
	UnratedWrite int    `json:"unrated_write,omitempty"`
	ReadRate     *int64 `json:"read_rate,omitempty"`
	UnratedRead  int    `json:"unrated_read,omitempty"`

	Status          partitions.Status `json:"status"`
	UnderReplicated int               `json:"under_replicated"`
	Offline         int               `json:"offline"`
	WrongLeader     int               `json:"wrong_leader"`
	Reassigning     int               `json:"reassigning"`
}

// topicRows returns the topics in order of name.
func topicRows(snap partitions.Snapshot) []*topicRow {
	rows, rowOf := []*topicRow{}, map[string]*topicRow{}
	for _, t := range partitions.Summarize(snap).Topics {
		row := &topicRow{
			Topic: t.Topic, Status: partitions.OK,
			UnderReplicated: len(t.UnderReplicated), Offline: len(t.Offline), WrongLeader: len(t.WrongLeader), Reassigning: len(t.Reassigning),
		}
		if row.Offline > 0 {
			row.Status = partitions.Offline
		} else if row.UnderReplicated > 0 {
			row.Status = partitions.UnderReplicated
		}
		rows, rowOf[t.Topic] = append(rows, row), row
	}
	for i := range snap.Partitions {
		rowOf[snap.Partitions[i].Topic].add(&snap.Partitions[i])
	}
	return rows
}

func (t *topicRow) add(p *partitions.Partition) {
	factor := p.ReplicationFactor()
	if t.Partitions == 0 || factor < t.Factor {
		t.Factor = factor
	}
	t.MaxFactor = max(t.MaxFactor, factor)
	t.Partitions++
	t.SizeBytes, t.Unsized = addKnown(t.SizeBytes, t.Unsized, p.SizeBytes)
	t.WriteRate, t.UnratedWrite = addKnown(t.WriteRate, t.UnratedWrite, p.WriteRate)
	t.ReadRate, t.UnratedRead = addKnown(t.ReadRate, t.UnratedRead, p.ReadRate)
}

// addKnown adds a value to a sum, or counts it as unknown if it is nil.
func addKnown(sum *int64, unknown int, value *int64) (*int64, int) {
	switch {
	case value == nil:
		return sum, unknown + 1
	case sum == nil:
		return new(*value), unknown
	}
	return new(*sum + *value), unknown
}

func topicTable(rows []*topicRow, colors render.Palette) *render.Table {
	table := render.NewTable("Topic", "Partitions", "Factor", "Size", "Write", "Read", "Status", "Under-replicated", "Offline", "Wrong Leader", "Moving")
	for _, t := range rows {
		factor := strconv.Itoa(t.Factor)
		if t.MaxFactor > t.Factor {
			factor = fmt.Sprintf("%d-%d", t.Factor, t.MaxFactor)
		}
		table.Row(t.Topic, strconv.Itoa(t.Partitions), factor,
			sumCell(t.SizeBytes, t.Unsized, ""), sumCell(t.WriteRate, t.UnratedWrite, "/s"), sumCell(t.ReadRate, t.UnratedRead, "/s"),
			paintState(colors, string(t.Status)), strconv.Itoa(t.UnderReplicated), strconv.Itoa(t.Offline), strconv.Itoa(t.WrongLeader), strconv.Itoa(t.Reassigning))
	}
	return table
}
