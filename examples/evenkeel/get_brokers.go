package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

type brokerRow struct {
	ID               int32  `json:"id"`
	Host             string `json:"host,omitempty"`
	Port             int32  `json:"port,omitempty"`
	Rack             string `json:"rack,omitempty"`
	Down             bool   `json:"down"`
	Replicas         int    `json:"replicas"`
	Leaders          int    `json:"leaders"`
	PreferredLeaders int    `json:"preferred_leaders"`
	Bytes            int64  `json:"bytes"`
	Unsized          int    `json:"unsized"` // replicas that Bytes leaves out

	Cordoned     bool     `json:"cordoned,omitempty"` // it takes no new replica
	CordonedDirs []string `json:"cordoned_log_dirs,omitempty"`

	brokerTraffic
	brokerDisk

	logDirs int // how many it has
}

func newGetBrokersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "brokers",
		Aliases: []string{"broker"},
		Short:   "Show each broker and what it holds",
		Long: `Show each broker and what it holds, including those that are down and still hold replicas.
From Kafka 4.0, those that are down and empty are shown too, until they are unregistered.

A cordoned broker takes no new replica. One that is partly cordoned takes them in its
other log directories; the JSON names the cordoned ones.

Leaders counts the partitions that a broker leads now, and Preferred those that list it
first. A broker that is giving up or receiving a replica counts it until the move ends.

Disk is the size of its volumes, and Full how much of that is used; brokers tell them from
Kafka 3.3. In is what its replicas receive, and Out what the partitions that it leads now
send to consumers and followers. Those two need rates: see --traffic.`,
		Example: `  evenkeel get brokers --sample
  evenkeel get brokers --broker-addr localhost:9092 --traffic 30s
  evenkeel get brokers --broker-addr localhost:9092 --output json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			snap, err := a.Snapshot(cmd.Context(), partitions.PartMinISR, partitions.PartReassignments)
			if err != nil {
				return err
			}
			if a.json() {
				return a.PrintJSON(brokerRows(snap))
			}
			return a.PrintTable(brokerTable(brokerRows(snap), a.OutColors()))
		},
	}
	a.Traffic.AddFlags(cmd.Flags())
	return cmd
}

func brokerRows(snap partitions.Snapshot) []brokerRow {
	registered := map[int32]partitions.Broker{}
	for _, b := range slices.Concat(snap.Brokers, snap.Fenced) {
		registered[b.ID] = b
	}
	anyWrites := slices.ContainsFunc(snap.Partitions, func(p partitions.Partition) bool { return p.WriteRate != nil })
	anyReads := slices.ContainsFunc(snap.Partitions, func(p partitions.Partition) bool { return p.ReadRate != nil })
	cordoned, disks := snap.Cordoned(), brokerDisks(snap)
	rows := []brokerRow{}
	for _, b := range snap.BrokerLoads() {
		row := brokerRow{
			ID: b.ID, Host: registered[b.ID].Host, Port: registered[b.ID].Port, Rack: registered[b.ID].Rack,
			Down: b.Down, Cordoned: cordoned[b.ID],
			Replicas: b.Replicas, Leaders: b.Leaders, PreferredLeaders: b.PreferredLeaders, Bytes: b.Bytes, Unsized: b.Unsized,
			brokerDisk: disks[b.ID],
		}
		if !b.Down && anyWrites {
			row.BytesIn, row.UnratedIn = &b.BytesIn, b.UnratedIn
		}
		if !b.Down && (anyWrites || anyReads) {
			row.BytesOut, row.UnratedOut = &b.BytesOut, b.UnratedOut
		}
		row.addLogDirs(snap.LogDirs)
		rows = append(rows, row)
	}
	return rows
}

func (b *brokerRow) addLogDirs(all []partitions.LogDir) {
	for _, dir := range all {
		if dir.Broker != b.ID {
			continue
		}
		b.logDirs++
		if dir.Cordoned {
			b.CordonedDirs = append(b.CordonedDirs, dir.Path)
		}
	}
}

func (b *brokerRow) state(colors render.Palette) string {
	switch {
	case b.Down:
		return colors.Red("down")
	case b.Cordoned:
		return colors.Yellow("cordoned")
	case len(b.CordonedDirs) > 0:
		return colors.Yellow(fmt.Sprintf("partly cordoned (%d of %d dirs)", len(b.CordonedDirs), b.logDirs))
	}
	return colors.Green("up")
}

// brokerTable has columns for disks and for traffic only if some broker's are known.
func brokerTable(rows []brokerRow, colors render.Palette) *render.Table {
	showDisks := slices.ContainsFunc(rows, func(b brokerRow) bool { return b.Disk != nil })
	showTraffic := slices.ContainsFunc(rows, func(b brokerRow) bool { return b.BytesIn != nil || b.BytesOut != nil })
	headings := []string{"ID", "Host", "Port", "Rack", "State", "Replicas", "Leaders", "Preferred", "Size"}
	if showDisks {
		headings = append(headings, "Disk", "Full")
	}
	if showTraffic {
		headings = append(headings, "In", "Out")
	}
	t := render.NewTable(headings...)
	for _, b := range rows {
		port, size := "", render.Bytes(b.Bytes)
		if b.Port > 0 {
			port = strconv.Itoa(int(b.Port))
		}
		if b.Unsized > 0 {
			size = "at least " + size
			if b.Unsized == b.Replicas {
				size = ""
			}
		}
		cells := []string{strconv.Itoa(int(b.ID)), render.Safe(b.Host), port, render.Safe(b.Rack), b.state(colors),
			strconv.Itoa(b.Replicas), strconv.Itoa(b.Leaders), strconv.Itoa(b.PreferredLeaders), size}
		if showDisks {
			cells = append(cells, b.diskCells()...)
		}
		if showTraffic {
			cells = append(cells, b.trafficCells()...)
		}
		t.Row(cells...)
	}
	return t
}
