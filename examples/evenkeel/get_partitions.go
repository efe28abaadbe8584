package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func newGetPartitionsCommand(a *app) *cobra.Command {
	var (
		status, leaderState  string
		brokers, leaders     []string
		order                partitionOrder
		belowMinISR, summary bool
	)
	cmd := &cobra.Command{
		Use:     "partitions [TOPIC...]",
		Aliases: []string{"partition"},
		Short:   "Show the health, size and traffic of partitions",
		Long: `Show the health of the partitions of the named topics, or of all, internal ones included.

Status and leader state are separate: a partition can be under-replicated and have the
wrong leader at once. In the table, -1 stands for a missing leader and for a replica on a
broker that is down; the Down column has the real ids.

Size and rates are shown where they are known. A running cluster is asked for sizes with
--sort, --traffic, --traffic-since or --rates. Write is what producers send and Read what
consumers fetch. Out is what the leader sends: Read, and Write once for each follower.`,
		Example: `  evenkeel get partitions orders payments --sample
  evenkeel get partitions --sample --summary
  evenkeel get partitions --broker-addr localhost:9092 --status under-replicated
  evenkeel get partitions --sample --leader 2 --sort out --top 5`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, topics []string) error {
			ids, err := cli.BrokerIDs(brokers...)
			if err != nil {
				return err
			}
			leaderIDs, err := cli.BrokerIDs(leaders...)
			if err != nil {
				return err
			}
			if err := order.check(a, summary); err != nil {
				return err
			}
			sel := partitions.Selector{
				Topics: topics, Brokers: ids, Leaders: leaderIDs, BelowMinISR: belowMinISR,
				Status:      partitions.Status(strings.ToLower(status)),
				LeaderState: partitions.LeaderState(strings.ToLower(leaderState)),
			}
			if string(sel.Status) == string(partitions.LeaderWrong) { // --summary shows it under Status
				return cli.Invalidf("a partition of any status can have the wrong leader; pass --leader-state %s", sel.Status)
			}
			// A mistyped filter is bad usage, whether or not the cluster answers.
			if _, err := partitions.Select(partitions.Snapshot{}, partitions.Selector{Status: sel.Status, LeaderState: sel.LeaderState}); err != nil {
				return err
			}
			err = a.CheckBeforeSample(cmd.Context(), func(snap partitions.Snapshot) error {
				_, err := partitions.Select(snap, sel)
				return err
			})
			if err != nil {
				return err
			}
			skip := []partitions.Part{partitions.PartBrokers}
			wantsSizes := a.json() || order.key != "" || a.Traffic.Asked()
			if summary || !wantsSizes {
				skip = append(skip, partitions.PartSizes)
			}
			if !belowMinISR && !a.json() {
				skip = append(skip, partitions.PartMinISR)
			}
			snap, err := a.Snapshot(cmd.Context(), skip...)
			if err != nil {
				return err
			}
			if belowMinISR {
				a.warnUnknownMinISR(snap)
			}
			if err := order.checkKnown(snap); err != nil {
				return err
			}
			snap, err = partitions.Select(snap, sel)
			if err != nil {
				return err
			}
			return a.printPartitions(snap, summary, order)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&status, "status", "", "only those whose `STATUS` is ok, under-replicated or offline")
	flags.StringVar(&leaderState, "leader-state", "", "only those whose leader `STATE` is ok, wrong-leader or none")
	flags.BoolVar(&belowMinISR, "below-min-isr", false, "only those that refuse writes with acks=all")
	flags.StringArrayVar(&brokers, "broker", nil, "only those with a replica on any of these broker `IDS`")
	flags.StringArrayVar(&leaders, "leader", nil, "only those that any of these broker `IDS` leads now")
	flags.BoolVar(&summary, "summary", false, "count them by topic and status")
	order.addFlags(cmd)
	a.Traffic.AddFlags(flags)
	completeFlag(cmd, "status", string(partitions.OK), string(partitions.UnderReplicated), string(partitions.Offline))
	completeFlag(cmd, "leader-state", string(partitions.LeaderOK), string(partitions.LeaderWrong), string(partitions.LeaderNone))
	return cmd
}

// warnUnknownMinISR keeps an empty answer to --below-min-isr from reading as "all is well".
func (a *app) warnUnknownMinISR(snap partitions.Snapshot) {
	unknown := 0
	for _, p := range snap.Partitions {
		if !p.BelowMinISRKnown() {
			unknown++
		}
	}
	if unknown > 0 {
		a.Warnf("--below-min-isr passes over %s whose min ISR is unknown, or is above the replication factor on an unknown release of Kafka", render.Count(unknown, "partition"))
	}
}

func (a *app) printPartitions(snap partitions.Snapshot, summary bool, order partitionOrder) error {
	sum := partitions.Summarize(snap)
	var err error
	switch {
	case summary && a.json():
		err = a.PrintJSON(sum)
	case summary:
		err = a.PrintTable(summaryTable(sum, a.OutColors()))
	case a.json():
		err = a.PrintJSON(order.apply(partitionRows(snap)))
	default:
		err = a.PrintTable(partitionTable(order.apply(partitionRows(snap)), a.OutColors()))
	}
	if err != nil {
		return err
	}
	line := fmt.Sprintf("%s: %d ok, %d under-replicated, %d offline; %d with the wrong leader",
		render.Count(sum.Partitions, "partition"), sum.OK, sum.UnderReplicated, sum.Offline, sum.WrongLeader)
	if sum.Reassigning > 0 {
		line += fmt.Sprintf("; %d reassigning", sum.Reassigning)
	}
	a.Infof("%s", line)
	if sum.Offline > 0 {
		a.explainOffline(snap)
	}
	return nil
}

// explainOffline names the brokers to bring back, in one line for each set of them,
// and then the last resort, if some partition has one.
func (a *app) explainOffline(snap partitions.Snapshot) {
	const named = 5
	live, mayBeUp, waiting := snap.Live(), snap.MayBeUp(), map[string][]string{}
	var remedies []string
	var offline []partitions.ID
	for _, p := range snap.Partitions {
		if partitions.Classify(p, live).Status != partitions.Offline {
			continue
		}
		offline = append(offline, p.ID())
		needs := p.Needs(live)
		conjunction := " or "
		if len(p.ISR)+len(p.Eligible) == 0 { // nothing tells which of them has the last whole copy
			conjunction = " and "
		}
		list := spell.JoinIDs(slices.Sorted(slices.Values(needs)), conjunction)
		remedy := "bring back broker " + list
		if live[needs[0]] {
			remedy = "check the log directories and listeners of broker " + list
		} else if slices.ContainsFunc(needs, func(id int32) bool { return mayBeUp[id] }) {
			remedy = "check broker " + list + "; describe output cannot tell whether a broker that leads nothing is up"
		}
		if waiting[remedy] == nil {
			remedies = append(remedies, remedy)
		}
		waiting[remedy] = append(waiting[remedy], p.ID().String())
	}
	for _, remedy := range remedies {
		a.Infof("%s %s: %s", a.ErrColors().Red("offline:"), spell.Some(waiting[remedy], named), remedy)
	}
	for _, r := range election.PreviewUnclean(snap, offline) {
		if r.Outcome == election.Pending {
			a.Infof("Only if that copy is gone for good, a replica that is behind can lead, which loses records. To see which, run:\n"+
				"  evenkeel elect --partition %s:%d --unclean --dry-run", r.Topic, r.Partition)
			return
		}
	}
}

// health holds what a row adds to the partition's own fields.
type health struct {
	Status      partitions.Status      `json:"status"`
	LeaderState partitions.LeaderState `json:"leader_state"`
	BelowMinISR *bool                  `json:"below_min_isr,omitempty"` // absent if the snapshot cannot tell
	Down        []int32                `json:"down"`
	Racks       []string               `json:"racks"` // one for each replica; "" if unknown
	BringBack   []int32                `json:"needs_brokers,omitempty"`
	live        partitions.BrokerSet
}

type partitionRow struct {
	partitions.Partition
	health
}

func partitionRows(snap partitions.Snapshot) []partitionRow {
	live, rackOf := snap.Live(), map[int32]string{}
	for _, b := range snap.Brokers {
		rackOf[b.ID] = b.Rack
	}
	rows := make([]partitionRow, len(snap.Partitions))
	for i, p := range snap.Partitions {
		h := partitions.Classify(p, live)
		p.ISR = orEmpty(p.ISR)
		row := partitionRow{p, health{Status: h.Status, LeaderState: h.LeaderState, Down: []int32{}, live: live}}
		for _, id := range p.Replicas {
			row.Racks = append(row.Racks, rackOf[id])
			if !live[id] {
				row.Down = append(row.Down, id)
			}
		}
		if h.BelowMinISR || p.BelowMinISRKnown() {
			row.BelowMinISR = &h.BelowMinISR
		}
		if h.Status == partitions.Offline {
			row.BringBack = p.Needs(live)
		}
		rows[i] = row
	}
	return rows
}

// masked spells a list with -1 for each broker that is down.
func (r partitionRow) masked(list ...int32) string {
	list = slices.Clone(list)
	for i, id := range list {
		if !r.live[id] {
			list[i] = partitions.NoLeader
		}
	}
	return spell.IDs(list)
}

// rackCells returns the number of racks that are known, and each replica's rack.
func (r partitionRow) rackCells() (distinct, racks string) {
	count, names := 0, make([]string, len(r.Racks))
	for i, rack := range r.Racks {
		if rack != "" && !slices.Contains(r.Racks[:i], rack) {
			count++
		}
		names[i] = cmp.Or(rack, "?")
	}
	if count == 0 {
		return "", ""
	}
	return strconv.Itoa(count), render.Safe(strings.Join(names, ","))
}

func partitionTable(rows []partitionRow, colors render.Palette) *render.Table {
	headings := []string{"Topic", "ID", "Leader", "ISR", "Replicas", "Down", "Distinct Racks", "Racks", "Status", "Leader State"}
	var shown []partitionMeasure
	for _, m := range partitionMeasures {
		if slices.ContainsFunc(rows, func(r partitionRow) bool { return m.of(&r.Partition) != nil }) {
			shown, headings = append(shown, m), append(headings, m.heading)
		}
	}
	t := render.NewTable(headings...)
	for _, r := range rows {
		distinct, racks := r.rackCells()
		cells := []string{r.Topic, strconv.Itoa(int(r.Partition.Partition)), r.masked(r.Leader), r.masked(r.ISR...), r.masked(r.Replicas...),
			colors.Red(spell.IDs(r.Down)), distinct, racks, paintState(colors, string(r.Status)), paintState(colors, string(r.LeaderState))}
		for _, m := range shown {
			cells = append(cells, m.cell(&r.Partition))
		}
		t.Row(cells...)
	}
	return t
}

func summaryTable(sum partitions.Summary, colors render.Palette) *render.Table {
	t := render.NewTable("Topic", "Status", "Count", "IDs")
	for _, topic := range sum.Topics {
		add := func(state string, ids []int32) {
			if len(ids) > 0 {
				t.Row(topic.Topic, paintState(colors, state), strconv.Itoa(len(ids)), spell.IDs(ids))
			}
		}
		add(string(partitions.OK), topic.OK)
		add(string(partitions.UnderReplicated), topic.UnderReplicated)
		add(string(partitions.Offline), topic.Offline)
		add(string(partitions.LeaderWrong), topic.WrongLeader)
	}
	return t
}

func paintState(colors render.Palette, state string) string {
	switch state {
	case string(partitions.OK):
		return colors.Green(state)
	case string(partitions.Offline), string(partitions.LeaderNone):
		return colors.Red(state)
	}
	return colors.Yellow(state)
}
