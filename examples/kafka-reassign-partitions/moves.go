package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/familiar"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A job is a plan, and the cluster as it was just before the action.
type job struct {
	ex     *reassign.Executor
	plan   partitions.Plan
	now    map[partitions.ID]partitions.Partition
	live   []int32
	moving bool // some partition is being reassigned, in the plan or not
	known  bool // the journal has, or had, the plan's moves
}

func (p *program) open(ctx context.Context, onlyReads bool) (j job, err error) {
	j.plan, err = p.LoadPlan(ctx, p.planFile)
	if err != nil {
		return j, err
	}
	if len(j.plan.Partitions) == 0 {
		return j, cli.InFile(p.planFile, errors.New("the plan lists no partition"))
	}
	byID := func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) }
	slices.SortFunc(j.plan.Partitions, byID)
	snap, moving, err := p.running(ctx)
	if err != nil {
		return j, err
	}
	j.now, j.live, j.moving = map[partitions.ID]partitions.Partition{}, slices.Sorted(maps.Keys(snap.Live())), len(moving) > 0
	for _, x := range snap.Partitions {
		j.now[x.ID()] = x
	}
	executor := p.Executor
	if onlyReads {
		executor = p.ReadingExecutor
	}
	j.ex, err = executor(ctx)
	if err != nil {
		return j, err
	}
	status, err := j.ex.Status(ctx)
	if err != nil {
		return j, err
	}
	if status.Run != nil {
		for _, c := range status.Run.Plan.Partitions {
			_, j.known = slices.BinarySearchFunc(j.plan.Partitions, c, byID)
			if j.known {
				return j, nil
			}
		}
	}
	j.known, err = j.ex.Knows(ctx, j.plan)
	return j, err
}

func (p *program) execute(ctx context.Context) error {
	j, err := p.open(ctx, false)
	if err != nil {
		return err
	}
	if j.moving && !p.additional {
		return errors.New("there is an existing partition assignment; pass --additional to execute beside it, or to change its throttle")
	}
	var names []string
	var rollback partitions.Plan
	for _, c := range j.plan.Partitions {
		now, exists := j.now[c.ID()]
		if p.keepFactor && exists && len(now.Origin()) != len(c.Replicas) {
			err = errors.Join(err, cli.Invalidf("%s: the plan changes its replication factor, which --disallow-replication-factor-change forbids", c.ID()))
		}
		names = append(names, c.ID().String())
		rollback.Partitions = append(rollback.Partitions, partitions.Change{Topic: c.Topic, Partition: c.Partition, Replicas: now.Origin()})
	}
	if err != nil {
		return err
	}
	opts := p.Options()
	opts.StallTimeout = p.timeout()
	opts.ThrottleBytesPerSec, opts.LogDirThrottleBytesPerSec = max(p.rate, reassign.Unthrottled), max(p.dirRate, reassign.Unthrottled)
	err = p.Start(ctx, j.plan, opts, func(preview reassign.Preview) {
		began := map[partitions.ID][]int32{} // Kafka forgets the order of a list that is moving
		for _, m := range preview.Moves {
			began[m.ID()] = m.From
		}
		for i, c := range rollback.Partitions {
			if from := began[c.ID()]; len(from) > 0 {
				rollback.Partitions[i].Replicas = from
			}
		}
		p.Printf("Current partition replica assignment\n\n%s\n", familiar.JSON(rollback, true))
		p.Printf("Save this to use as the --%s option during rollback", planFlag)
		if p.rate > 0 || p.dirRate > 0 {
			p.Printf("Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.")
		}
	})
	if err != nil {
		return err
	}
	if p.rate > 0 {
		p.Printf("The inter-broker throttle limit was set to %d B/s", p.rate)
	}
	if p.dirRate > 0 {
		p.Printf("The replica-alter-dir throttle limit was set to %d B/s", p.dirRate)
	}
	p.Printf("Successfully started partition reassignment%s for %s", familiar.Plural(len(names)), strings.Join(names, ","))
	for _, r := range familiar.PlacedReplicas(j.plan) {
		p.Printf("Successfully started moving log directory to %s for replica %s with broker %d ", r.Dir, r.ID, r.Broker)
	}
	return nil
}

func (p *program) verify(ctx context.Context) error {
	j, err := p.open(ctx, p.preserve)
	if err != nil {
		return err
	}
	var results reassign.Results
	if p.preserve {
		results, err = j.ex.Verify(ctx, j.plan)
	} else {
		results, err = j.ex.Settle(ctx, j.plan, p.Options())
	}
	if results == nil {
		return err
	}
	for i, r := range results {
		if r.State == reassign.Different && j.now[r.ID()].Reassigning() { // elsewhere, as its note says
			results[i].State = reassign.Moving
		}
	}
	moving := p.PrintStatus(j.plan, results)
	if moving || err != nil {
		return err
	}
	return p.clearThrottles(ctx, j)
}

func (p *program) cancel(ctx context.Context) error {
	j, err := p.open(ctx, false)
	if err != nil {
		return err
	}
	// Kafka's tool cancels whatever a listed partition is doing, so the rollback file serves too.
	listed := partitions.Plan{ClusterID: j.plan.ClusterID, Partitions: slices.Clone(j.plan.Partitions)}
	for i, c := range listed.Partitions {
		if now := j.now[c.ID()]; now.Reassigning() && !slices.Equal(now.Target(), c.Replicas) {
			listed.Partitions[i] = partitions.Change{Topic: c.Topic, Partition: c.Partition, Replicas: now.Target(), From: c.Replicas}
		}
	}
	which, opts := reassign.Which{Plan: &listed}, p.Options()
	opts.StallTimeout = p.timeout()
	preview, err := j.ex.CheckCancel(ctx, which, opts)
	if err != nil {
		return err
	}
	p.WarnAccepted(preview)
	progress, err := j.ex.Cancel(ctx, which, opts)
	var names []string
	for _, r := range progress.Results {
		if r.State == reassign.Cancelled {
			names = append(names, r.ID().String())
		}
	}
	if len(names) > 0 {
		p.Printf("Successfully cancelled partition reassignment%s for: %s", familiar.Plural(len(names)), strings.Join(names, ","))
	} else if err == nil {
		p.Printf("None of the specified partition reassignments are active.")
	}
	if err != nil {
		return err
	}
	if len(familiar.PlacedReplicas(j.plan)) == 0 {
		p.Printf("None of the specified partition moves are active.")
	}
	return p.clearThrottles(ctx, j)
}

// clearThrottles ends a plan none of whose partitions is moving. The executor has
// put back what it set. A plan that it does not know was submitted by Kafka's tool
// or on another machine, so there is nothing to go back to: its throttles are
// deleted as Kafka's tool would, once nothing else can need them.
func (p *program) clearThrottles(ctx context.Context, j job) error {
	if p.preserve || p.Source.ZKAddr != "" {
		return nil
	}
	var topics []string
	var down []int32
	for _, c := range j.plan.Partitions {
		topics = append(topics, c.Topic)
		for _, id := range slices.Concat(c.Replicas, j.now[c.ID()].Replicas) {
			if !slices.Contains(j.live, id) && !slices.Contains(down, id) {
				down = append(down, id)
			}
		}
	}
	topics = slices.Compact(topics)
	status, err := j.ex.Status(ctx)
	if err != nil {
		return err
	}
	_, moving, err := p.running(ctx)
	if err != nil {
		return err
	}
	if len(moving) > 0 || status.Run != nil {
		p.Infof("note: other moves are unfinished, so throttles that they may need stay; run --verify again when they have ended")
		return nil
	}
	found, err := j.ex.Throttles(ctx)
	if err != nil && !j.known {
		return fmt.Errorf("the throttles could not be read, so none was cleared: %w", err)
	}
	found = slices.DeleteFunc(found, func(t reassign.Setting) bool {
		return t.Resource.Broker == reassign.AllBrokers || t.Resource.Topic != "" && !slices.Contains(topics, t.Resource.Topic)
	})
	for _, t := range found {
		if j.known {
			p.Warnf("%s keeps %s=%s, which this plan did not set; 'evenkeel throttle clear' removes it", t.Resource, t.Key, t.Value)
		} else {
			p.Infof("note: %s had %s=%s", t.Resource, t.Key, render.Safe(t.Value))
		}
	}
	if !j.known {
		if len(down) > 0 {
			p.Warnf("broker %s is down, and keeps any throttle that it has; run --verify again when it is back", spell.IDs(down))
		}
		if err := j.ex.ClearThrottles(ctx, found); err != nil {
			return err
		}
	}
	p.Printf("Clearing broker-level throttles on broker%s %s", familiar.Plural(len(j.live)), spell.IDs(j.live))
	p.Printf("Clearing topic-level throttles on topic%s %s", familiar.Plural(len(topics)), strings.Join(topics, ","))
	return nil
}
