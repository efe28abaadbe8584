package reassign_test

import (
	"errors"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestResultsHaveCauses(t *testing.T) {
	simulate(t, "which errors.Is finds", func(b *bench) {
		fine, cancelled, redirected, deleted := b.Add("a", 1, 0), b.Add("a", slow, 0), b.Add("a", slow, 0), b.Add("b", slow, 0)
		plan := planOf(change(fine, 1), change(cancelled, 1), change(redirected, 1), change(deleted, 1))
		b.step(plan)
		b.Parts = b.Parts[:3]
		b.Drop(b.Find(cancelled), []int32{1})
		b.Drop(b.Find(redirected), []int32{1})
		b.theirs(redirected, 2)
		p, err := b.apply(plan)
		for i, want := range []reassign.Cause{reassign.CauseCancelledByOther, reassign.CauseChangedByOther, reassign.CauseTopicDeleted} {
			if r := p.Results[i+1]; r.Cause != want || !errors.Is(r.Err(), want) || !errors.Is(r.Err(), reassign.ErrIncomplete) || !errors.Is(err, want) {
				b.t.Errorf("got %+v in %v, want the cause %s", r, err, want)
			}
		}
		if p.Results[0].Err() != nil || errors.Is(err, reassign.ErrCancelled) || errors.Is(err, reassign.ErrRefused) {
			b.t.Errorf("got %+v and %v", p.Results[0], err)
		}
	})
}

func TestVerifyKnowsTheBrokersThatTheOptionsDemoted(t *testing.T) {
	for name, from := range map[string][]int32{"after a move": {1, 2}, "with nothing to do": {1, 3}} {
		simulate(t, name, func(b *bench) {
			c := change(b.Add("a", 1000, from...), 3, 1)
			c.From, b.opts.Demoted = []int32{1, 2}, []int32{3}
			b.mustApply(planOf(c))
			b.wantOn(c.ID(), 1, 3)
			results, err := b.ex().Verify(b.t.Context(), planOf(c))
			b.wantErr(errors.Join(err, results.Err()), nil)
		})
	}
}

func TestThePreviewQueuesWhatAThrottleListCannotHold(t *testing.T) {
	simulate(t, "as a step does", func(b *bench) {
		var plan partitions.Plan
		for range 2500 {
			plan.Partitions = append(plan.Partitions, change(b.Add("a", 5000, 0, 1, 2), 0, 1, 3))
		}
		b.opts.MaxMoves, b.opts.MaxMovesIn, b.opts.MaxMovesOut = reassign.Unlimited, reassign.Unlimited, reassign.Unlimited
		b.Limits = reassign.Options{MaxMoves: 9999, MaxMovesIn: 9999, MaxMovesOut: 9999}
		preview, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		queued := 0
		for _, m := range preview.Moves {
			if m.Queued {
				queued++
			}
		}
		if p := b.step(plan); queued == 0 || queued != p.Waiting {
			b.t.Errorf("the preview queues %d, and a step leaves %d waiting", queued, p.Waiting)
		}
	})
}

func TestThePlanOfStatusNamesItsCluster(t *testing.T) {
	simulate(t, "so that no other takes it", func(b *bench) {
		b.step(planOf(change(b.Add("a", slow, 0), 1)))
		status, err := b.ex().Status(b.t.Context())
		if b.wantErr(err, nil); status.Run.Plan.ClusterID != "sim" {
			b.t.Errorf("it names %q", status.Run.Plan.ClusterID)
		}
	})
}

func TestAssignKeepsDemotedBrokersFromLeading(t *testing.T) {
	simulate(t, "without being told", func(b *bench) {
		for i := range int32(8) {
			b.Add("a", 1, i%2, 1-i%2)
		}
		_, err := b.ex().Demote(b.t.Context(), []int32{0}, reassign.DemoteOptions{})
		b.wantErr(err, nil)
		result, err := b.ex().Assign(b.t.Context(), b.snapshotWithDirs(), assigner.Options{})
		if b.wantErr(err, nil); len(result.Plan.Partitions) == 0 {
			b.t.Fatal("the plan is empty")
		}
		for _, c := range result.Plan.Partitions {
			if c.Replicas[0] == 0 {
				b.t.Errorf("%s is to be led by the demoted broker", c.ID())
			}
		}
	})
}
