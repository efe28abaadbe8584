package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/topics"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func (a *app) printPlacement(snap partitions.Snapshot, p assigner.Placement, outcome topics.Outcome) (err error) {
	if a.json() {
		err = a.PrintJSON(struct {
			Outcome topics.Outcome `json:"outcome"`
			assigner.Placement
		}{outcome, p})
	} else if len(p.Added) > 0 {
		err = a.PrintTable(placementTable(snap, p))
	}
	a.Infof("%s", describeOutcome(p, outcome))
	return err
}

func placementTable(snap partitions.Snapshot, p assigner.Placement) *render.Table {
	rackOf := map[int32]string{}
	for _, b := range snap.Brokers {
		rackOf[b.ID] = b.Rack
	}
	t := render.NewTable("Topic", "ID", "Replicas", "Racks")
	for _, c := range p.Added {
		var racks []string
		for _, id := range c.Replicas {
			racks = append(racks, rackOf[id])
		}
		if slices.Contains(racks, "") {
			racks = nil
		}
		t.Row(c.Topic, strconv.Itoa(int(c.Partition)), spell.IDs(c.Replicas), strings.Join(racks, ","))
	}
	return t
}

// describeTopic spells what is asked. It names configs without their values, which may be secret.
func describeTopic(p assigner.Placement) string {
	if p.Grows {
		return fmt.Sprintf("topic %s from %d to %d partitions", p.Name, p.Partitions-len(p.Added), p.Partitions)
	}
	text := fmt.Sprintf("topic %s with %s of %s", p.Name, render.Count(p.Partitions, "partition"), render.Count(p.ReplicationFactor, "replica"))
	if len(p.Configs) > 0 {
		text += ", and its own " + render.Safe(strings.Join(slices.Sorted(maps.Keys(p.Configs)), ", "))
	}
	return text
}

func describeOutcome(p assigner.Placement, outcome topics.Outcome) string {
	verb, past := "create", "Created"
	if p.Grows {
		verb, past = "grow", "Grew"
	}
	switch outcome {
	case outcomePending:
		return fmt.Sprintf("Dry run: would %s %s.", verb, describeTopic(p))
	case topics.Applied:
		return fmt.Sprintf("%s %s.", past, describeTopic(p))
	case topics.PlacedElsewhere:
		return fmt.Sprintf("Another client has just given topic %s its %s, on other brokers; plan can even it out.", p.Name, render.Count(p.Partitions, "partition"))
	}
	return fmt.Sprintf("Topic %s already has %s of %s; nothing was changed.", p.Name, render.Count(p.Partitions, "partition"), render.Count(p.ReplicationFactor, "replica"))
}
