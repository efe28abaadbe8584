package reassign_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A rackedSim has brokers 0 and 1 in rack a, and the others in b.
type rackedSim struct{ *sim }

func (s rackedSim) Read(ctx context.Context, scope reassign.Scope) (partitions.Snapshot, error) {
	snap, err := s.sim.Read(ctx, scope)
	for i, b := range snap.Brokers {
		snap.Brokers[i].Rack = string('a' + b.ID/2)
	}
	return snap, err
}

func TestRules(t *testing.T) {
	topicA := regexp.MustCompile("^a$")
	onFirstTwo := partitions.Rules{{Topics: topicA, Brokers: []int32{0, 1}}}
	pinned := partitions.Rules{{Topics: topicA, Pinned: true}}

	simulate(t, "a breach needs consent", func(b *bench) {
		id := b.Add("a", 1, 0)
		plan := planOf(change(id, 2))
		b.opts.Rules = onFirstTwo
		_, err := b.apply(plan)
		b.wantErr(err, partitions.ErrInvalid, "a-0: gains a replica on broker 2")
		if b.Changes > 0 {
			b.t.Errorf("%d changes were made", b.Changes)
		}
		b.opts.Allow.RuleBreach = true
		b.mustApply(plan)
		b.wantOn(id, 2)
	})
	simulate(t, "faulty rules are refused", func(b *bench) {
		b.opts.Rules = partitions.Rules{{Topics: topicA, Brokers: []int32{0, 9}}}
		_, err := b.apply(planOf(change(b.Add("a", 1, 1), 0)))
		b.wantErr(err, partitions.ErrInvalid, "rule 1: there is no broker 9")
	})
	simulate(t, "a move into the allowed rack needs no consent", func(b *bench) {
		first, second := b.Add("a", 3000, 0, 2), b.Add("a", 1, 0, 2)
		plan, ex := planOf(change(first, 0, 1), change(second, 0, 1)), reassign.New(rackedSim{b.sim}, b.sim)
		_, err := ex.Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "worse over racks")

		b.opts.Rules, b.opts.MaxMoves = onFirstTwo, 1
		_, err = ex.Step(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		preview, err := ex.Check(b.t.Context(), plan, reassign.Options{})
		if err != nil || !strings.Contains(strings.Join(preview.Warnings, "\n"), "(1, such as a-1); resume with the rules") {
			b.t.Errorf("resuming without the rules: got %q, %v", preview.Warnings, err)
		}
		_, err = ex.Apply(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantOn(second, 0, 1)
	})
	simulate(t, "a resumed run is held to the rules of the call", func(b *bench) {
		first, second := b.Add("a", 3000, 0), b.Add("a", 1, 0)
		plan := planOf(change(first, 1), change(second, 1))
		b.opts.MaxMoves = 1
		b.step(plan)

		b.opts.Rules = pinned
		preview, err := b.ex().Check(b.t.Context(), plan, b.opts)
		b.wantErr(err, partitions.ErrInvalid, "a-1: changes from 0 to 1")
		if len(preview.Problems) != 1 {
			b.t.Errorf("the running move is refused too: %v", preview.Problems)
		}
		_, err = b.apply(plan)
		b.wantErr(err, reassign.ErrStalled)
		b.wantOn(first, 1)
		b.wantOn(second, 0)

		b.opts.Allow.RuleBreach = true
		b.mustApply(plan)
		b.wantOn(second, 1)
	})
	simulate(t, "rules do not bar a rollback", func(b *bench) {
		done, running := b.Add("a", 1, 2), b.Add("a", slow, 3)
		plan := planOf(change(done, 0), change(running, 1))
		b.opts.Rules = onFirstTwo
		for range 5 {
			b.step(plan)
		}
		b.wantOn(done, 0)
		_, err := b.ex().Rollback(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		b.wantOn(done, 2)
		b.wantOn(running, 3)
	})
	simulate(t, "rules do not bar a cancel", func(b *bench) {
		id := b.Add("a", slow, 2)
		plan := planOf(change(id, 0))
		b.step(plan)
		b.opts.Rules = pinned
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{Plan: &plan}, b.opts)
		b.wantErr(err, nil)
		b.wantOn(id, 2)
	})
}
