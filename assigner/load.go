package assigner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/internal/model"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// measures names the placer's measures.
var measures = [load.Measures]Measure{
	load.Disk: MeasureDisk, load.In: MeasureIn, load.Replicas: MeasureReplicas, load.Out: MeasureOut, load.Leaders: MeasureLeaders,
}

func vectorOf(l partitions.Load) load.Vector {
	return load.Vector{
		load.Disk: float64(l.Bytes), load.In: float64(l.BytesIn), load.Replicas: float64(l.Replicas),
		load.Out: float64(l.BytesOut), load.Leaders: float64(l.PreferredLeaders),
	}
}

// balanceLoad is BalanceLoad, and BalanceDisk, which is the same with one measure.
func (r *request) balanceLoad(ctx context.Context) (Result, error) {
	if ids := r.unsized(); len(ids) > 0 {
		return Result{}, invalid.Errorf("the %s balance needs sizes, and there is none for %s; use a source that has them, or another balance", r.Balance, named("partition", ids))
	}
	if len(r.parts) == 0 {
		result := r.newResult([]partitions.Change{})
		result.Warnings = r.requestWarnings(result)
		return result, nil
	}
	r.begin(StageLoad)
	m := newModel(r)
	problem := r.loadProblem(m, r.Balance)
	solution, err := load.Solve(ctx, problem)
	if budget, ok := errors.AsType[load.BudgetError](err); ok {
		return Result{}, invalid.Errorf("the moves that cannot be avoided copy %s (%.0f bytes), and the budget is %s; raise it, or select fewer topics",
			spell.Bytes(int64(budget.Forced)), budget.Forced, spell.Bytes(r.MaxBytes))
	}
	if err != nil {
		return Result{}, err
	}
	placed, err := r.listsOf(ctx, m, solution)
	if err != nil {
		return Result{}, err
	}
	result := r.newResult(r.changes(placed))
	switch full := r.overfilled(result); {
	case len(full) > 0 && solution.OverBudget:
		return Result{}, invalid.Errorf("the forced moves would fill the disk of %s past %d%%, and the budget of %s does not pay for making room; raise it",
			named("broker", slices.Sorted(maps.Keys(full))), r.MaxDiskPercent, spell.Bytes(r.MaxBytes))
	case len(full) > 0:
		return r.balanceLoadWithLessRoom(ctx, result, full)
	}

	before, after := r.targetLoads(result)
	result.Worst = worstMeasure(problem, before)
	misses := problem.Misses(after, problem.Tolerance)
	if solution.HasFloor {
		result.FloorBytes = new(int64(solution.Floor))
	}
	result.Warnings = slices.Concat(
		r.requestWarnings(result), r.countWarnings(m, placed, result), r.unknownRatesWarning(),
		r.trafficWarning(m, result, load.In, load.Out), r.tooLargeWarning(solution), r.toleranceWarning(problem, solution, misses),
	)
	return result, nil
}

// listsOf orders a solution's brokers. The disk balance leaves its leaders to be chosen by count.
func (r *request) listsOf(ctx context.Context, m *model.Model, solution load.Solution) (*lists, error) {
	if r.Balance == BalanceDisk {
		return r.withLeadersByCount(ctx, m, solution.Of, flow.MovesFirst)
	}
	placed, err := r.newLists(m, solution.Of)
	if err != nil {
		return nil, err
	}
	for i := range r.parts {
		placed.lead(i, solution.Of(i)[0])
	}
	return placed, nil
}

// loadProblem weighs the model's partitions for BalanceLoad or BalanceDisk. What is unknown weighs nothing.
func (r *request) loadProblem(m *model.Model, balance Balance) *load.Problem {
	p := &load.Problem{
		Model: m, Weights: make([]load.Vector, len(r.parts)),
		Tolerance: r.tolerance(balance), Budget: float64(r.MaxBytes), JudgesWithRacks: r.rules.confines(),
	}
	var in, out float64
	for i, part := range r.parts {
		factor := m.Partitions[i].Rule.Factor
		p.Weights[i] = vectorOf(part.ReplicaLoad(0, factor))
		in += float64(p.Weights[i][load.In] * float64(factor))
		out += p.Weights[i][load.Out]
	}
	for _, outside := range r.outside() {
		p.Fixed = append(p.Fixed, vectorOf(outside))
		in += float64(outside.BytesIn)
		out += float64(outside.BytesOut)
	}
	// Topics that rules keep on brokers of their own are no load that others should share.
	unruled := func(other *partitions.Partition) bool {
		rule := r.ruleOf(other.Topic)
		return !rule.Pinned && rule.allowed == nil
	}
	for _, confined := range r.loadOf(slices.DeleteFunc(slices.Clone(r.others), unruled)) {
		p.Confined = append(p.Confined, vectorOf(confined))
	}
	p.Capacity, p.MaxDisk = r.diskSizes(), r.diskLimits()

	if balance == BalanceDisk {
		// The brokers of a small rack have the fullest disks, so they are evened more closely.
		p.Balanced[load.Disk], p.StrictTopics, p.OverloadTolerance = true, true, 0.2
	} else {
		trivial := float64(leastRate * len(r.targets))
		p.Balanced = [load.Measures]bool{load.Disk: true, load.In: in >= trivial, load.Replicas: true, load.Out: out >= trivial, load.Leaders: true}
		for _, target := range r.targets {
			p.Demoted = append(p.Demoted, slices.Contains(r.Demoted, target.ID))
		}
	}
	return p
}

// targetLoads returns each target's load before and after a plan.
func (r *request) targetLoads(result Result) (before, after []load.Vector) {
	before, after = make([]load.Vector, len(r.targets)), make([]load.Vector, len(r.targets))
	for _, broker := range result.Impact.Brokers {
		if b, target := r.index.Of(broker.ID); target {
			before[b], after[b] = vectorOf(broker.Before), vectorOf(broker.After)
		}
	}
	return before, after
}

// worstMeasure returns the measure in which some broker is furthest from its share.
func worstMeasure(p *load.Problem, loads []load.Vector) Measure {
	if misses := p.Misses(loads, 0); len(misses) > 0 {
		return measures[misses[0].Measure]
	}
	return MeasureDisk
}

// lacking returns the online partitions that lack a number, and are planned or lie on a target.
func (r *request) lacking(number func(*partitions.Partition) *int64) []partitions.ID {
	var ids []partitions.ID
	for _, p := range r.parts {
		if number(p) == nil {
			ids = append(ids, p.ID())
		}
	}
	isTarget := func(id int32) bool { return r.live[id] && !r.leaving(id) }
	for _, p := range r.others {
		if number(p) == nil && r.live[p.Leader] && slices.ContainsFunc(p.Target(), isTarget) {
			ids = append(ids, p.ID())
		}
	}
	return ids
}

func (r *request) unsized() []partitions.ID {
	return r.lacking(func(p *partitions.Partition) *int64 { return p.SizeBytes })
}
