package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// SameCluster returns the problem of a plan that was made for another cluster, if any.
func SameCluster(clusterID string, plan partitions.Plan) partitions.Problems {
	return partitions.Validate(partitions.Snapshot{ClusterID: clusterID}, partitions.Plan{ClusterID: plan.ClusterID})
}

// KeptReplicas returns what speaks against starting a move because of the
// replicas that it keeps. [partitions.Validate] judges those that it adds.
func KeptReplicas(v *cluster.View, m *schedule.Move, p partitions.Partition) (partitions.Problem, bool) {
	if p.Reassigning() || v.InOrder(p.Replicas, m.To) {
		return partitions.Problem{}, false
	}
	kept := lists.Minus(m.To, m.Added)
	down, inSync := v.Down(kept), v.InSync(p, kept)
	waits := v.Rules.WaitsForKept || v.Rules.WaitsIfFactorLowers && m.LowersFactor()
	cordoned := slices.IndexFunc(kept, func(b int32) bool { return v.Cordoned[b] })
	problem := partitions.Problem{ID: m.ID}
	switch {
	case cordoned >= 0 && v.Rules.RefusesCordoned:
		problem.Kind = partitions.ProblemCordoned
		problem.Message = fmt.Sprintf("broker %d is cordoned, and this release of Kafka takes no new list that names it; lift the cordon, or plan again", kept[cordoned])
	case lists.SameSet(p.Replicas, m.To): // a new order ends at once
	case len(down) == len(m.To), len(down) > 0 && waits:
		problem.Kind = CannotEnd
		problem.Message = fmt.Sprintf("broker %s is down, and this release of Kafka would not end the move to %s without it; start it, or plan again with it removed",
			spell.IDs(down), spell.IDs(m.To))
	case m.LowersFactor() && len(inSync)+len(m.Added) < int(p.MinISR): // KRaft up to 3.7 would end it all the same, and writes would fail
		problem.Kind = TooFewInSync
		problem.Message = fmt.Sprintf("on %s it would have %d in sync, below its min ISR of %d; wait until broker %s is in sync, or keep other replicas",
			spell.IDs(m.To), len(inSync)+len(m.Added), p.MinISR, spell.IDs(lists.Minus(kept, inSync)))
	}
	return problem, problem.Kind != ""
}

// Cancel returns what speaks against cancelling a partition's reassignment, if it has one.
func Cancel(v *cluster.View, p partitions.Partition) (partitions.Problem, bool) {
	origin := p.Origin()
	inSync := len(v.InSync(p, origin))
	problem := partitions.Problem{Kind: CancelBelowMinISR, ID: p.ID()}
	switch {
	case !p.Reassigning():
		return problem, false
	case inSync == 0:
		problem.Kind = NoOriginal
		problem.Message = fmt.Sprintf("none of its original replicas %s is in sync, so a cancel would lose records; bring one back, or let the move end", spell.IDs(origin))
		return problem, true
	case inSync < min(int(p.MinISR), len(origin)):
		problem.Message = fmt.Sprintf("a cancel would leave %d in sync, below its min ISR of %d", inSync, p.MinISR)
	case p.MinISR == 0 && inSync < len(origin):
		problem.Message = fmt.Sprintf("a cancel would leave %d of %d in sync, and its min ISR is unknown", inSync, len(origin))
	default:
		return problem, false
	}
	return problem.WithRemedy(", which needs consent"), true
}

// Others is the problem of running beside someone else's reassignments.
func Others(others []partitions.Partition) partitions.Problem {
	var names []string
	for _, p := range others {
		names = append(names, fmt.Sprintf("%s to %s", p.ID(), spell.IDs(p.Target())))
	}
	problem := partitions.Problem{Kind: OtherMoves, Message: "someone else is moving " + strings.Join(spell.First(names, spell.MaxListed), "; ")}
	return problem.WithRemedy("; running beside that needs consent")
}

// Risk is higher the closer a partition is to losing writes or data, up to
// [MaxRisk], and 0 if all its replicas are in sync.
func Risk(v *cluster.View, p partitions.Partition) int {
	h := partitions.Classify(p, v.Live)
	switch {
	case h.Status != partitions.UnderReplicated:
		return 0
	case h.BelowMinISR:
		return MaxRisk
	case h.InSync <= max(1, int(p.MinISR)):
		return 2
	}
	return 1
}

// MaxRisk is that of a partition that refuses writes.
const MaxRisk = 3
