package assigner

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/flow"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/leaders"
	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// checkLeadersOnly refuses the options that BalanceLeaders cannot honour.
func checkLeadersOnly(o Options) error {
	if o.Balance == BalanceLeaders && (len(o.Brokers)+len(o.Remove) > 0 || o.ReplicationFactor != 0 || o.MinReplicationFactor != 0) {
		return invalid.Errorf("the leaders balance copies nothing, so it takes no target brokers, removed brokers or replication factor; make those a plan of their own, or use another balance")
	}
	return nil
}

// mayLead reports whether BalanceLeaders may prefer a broker that is in p's list. A
// replica that is being added will be in sync before the plan can start.
func (r *request) mayLead(p *partitions.Partition, id int32) bool {
	rule := r.ruleOf(p.Topic).Rule
	rank := r.rank(rule, id)
	outranked := slices.ContainsFunc(p.Target(), func(other int32) bool { return r.live[other] && r.rank(rule, other) < rank })
	return (p.InSync(id, r.live) || r.live[id] && slices.Contains(p.Adding, id)) && rank != rankDemoted && !outranked
}

// keepsItsLeader reports whether BalanceLeaders must leave p as it is: no replica
// may lead it, or a new order might replace a move that the source cannot show.
func (r *request) keepsItsLeader(p *partitions.Partition) bool {
	list := p.Target()
	return len(list) > p.ReplicationFactor() || !slices.ContainsFunc(list, func(id int32) bool { return r.mayLead(p, id) })
}

// balanceLeaders only reorders lists. It needs no model, since replicas stay even
// where they are down or break the rack rule.
func (r *request) balanceLeaders(ctx context.Context) (Result, error) {
	problem, original := r.leadersProblem()
	counts := flow.NewLeaders(len(r.targets), len(r.parts))
	topic := int32(-1)
	for i, part := range problem.Partitions {
		if i == 0 || r.parts[i].Topic != r.parts[i-1].Topic {
			topic++
		}
		counts.Add(topic, original[i:i+1], part.Candidates)
	}
	outside := r.outsideCounts(func(l partitions.Load) int { return l.PreferredLeaders })
	problem.Pinned = outside.Pinned
	chosen, err := counts.Solve(ctx, flow.BrokersFirst, outside, r.begin(StageLeaders))
	if err != nil {
		return Result{}, err
	}
	var trafficWarnings []Warning
	worst := MeasureLeaders
	if problem.TotalOut() >= leastRate*int64(len(r.targets)) {
		if len(problem.Outside(original)) > 0 {
			worst = MeasureOut
		}
		chosen, err = leaders.Even(ctx, problem, chosen, original)
		if err != nil {
			return Result{}, err
		}
		trafficWarnings = slices.Concat(r.unknownRatesWarning(), r.bytesOutWarning(problem.Outside(chosen)))
	}

	result := r.newResult(r.leaderChanges(chosen))
	result.Worst = worst
	result.Warnings = slices.Concat(r.requestWarnings(result), r.trafficWarning(newModel(r), result, load.In), trafficWarnings)
	return result, nil
}

// leastRate is the bytes a second for each broker below which traffic is not worth balancing.
const leastRate = 100 << 10

// leadersProblem also returns each partition's preferred leader, or flow.None if that is down.
func (r *request) leadersProblem() (problem *leaders.Problem, original []int32) {
	problem = &leaders.Problem{Partitions: make([]leaders.Partition, len(r.parts)), Tolerance: r.tolerance(BalanceLeaders)}
	for _, outside := range r.outside() {
		problem.Fixed = append(problem.Fixed, outside.BytesOut)
	}
	original = make([]int32, len(r.parts))
	for i, p := range r.parts {
		list := p.Target()
		part := leaders.Partition{Candidates: make([]int32, 0, len(list)), Out: p.ReplicaLoad(0, len(list)).BytesOut}
		for _, id := range list {
			if b, target := r.index.Of(id); target && r.mayLead(p, id) {
				part.Candidates = append(part.Candidates, b)
			}
		}
		problem.Partitions[i], original[i] = part, flow.None
		if b, target := r.index.Of(list[0]); target {
			original[i] = b
		}
	}
	return problem, original
}

// leaderChanges has each chosen target trade places with the preferred leader.
func (r *request) leaderChanges(chosen []int32) []partitions.Change {
	changes := []partitions.Change{}
	for i, p := range r.parts {
		from := p.Target()
		if at := slices.Index(from, r.targets[chosen[i]].ID); at > 0 {
			to := slices.Clone(from)
			to[0], to[at] = to[at], to[0]
			changes = append(changes, partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: to, From: slices.Clone(from)})
		}
	}
	r.orderFollowers(changes)
	return changes
}

func (r *request) bytesOutWarning(outside []int32) []Warning {
	if len(outside) == 0 {
		return nil
	}
	ids := make([]int32, len(outside))
	for i, b := range outside {
		ids[i] = r.targets[b].ID
	}
	return []Warning{{Kind: WarningOutsideTolerance, Brokers: ids,
		Message: fmt.Sprintf("with even counts of leaders, bytes out stay outside the tolerance on %s; the load balance can also move replicas", named("broker", ids))}}
}
