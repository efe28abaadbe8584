package reassign

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// CheckCancel returns the running moves that [Executor.Cancel] would undo, each
// with the list that it returns to as Replicas, and changes nothing. Those that it
// would refuse are [Preview.Problems], and no error, since the rest goes ahead.
func (e *Executor) CheckCancel(ctx context.Context, which Which, opts Options) (Preview, error) {
	call, err := e.newCall(ctx, opts)
	if err == nil {
		err = call.checkWhich(which)
	}
	if err != nil {
		return Preview{}, err
	}
	c := call.cancelling(which)
	doc, err := c.store.State(ctx)
	if err != nil {
		return Preview{}, err
	}
	r, overrides := doc.State.Run, doc.State.Overrides
	p, found := Preview{Moves: []Move{}}, checks.Findings{Allow: checks.Consent(opts.Allow), Warnings: c.cutWarnings(ctx, overrides)}
	v, reversals, err := c.readUntracked(ctx, r)
	if err != nil {
		return p.with(found), err
	}
	ours := c.Of(r)
	p.Resumes = len(ours) > 0 || r != nil && which.Plan == nil
	for i := range ours.All() {
		m := &r.Schedule.Moves[i]
		_, exists := m.In(v)
		if reversal, needed := run.Reverse(v, m.Change(), false); needed && exists && r.Moves.IsActive(i) {
			reversals = append(reversals, reversal)
		}
	}
	slices.SortFunc(reversals, func(a, b run.Reversal) int { return a.ID().Compare(b.ID()) })
	selected := map[partitions.ID]bool{}
	for _, x := range reversals {
		selected[x.ID()] = true
		problem, unsafe := checks.Cancel(v, x.Partition)
		if unsafe {
			found.Add(problem)
		}
		if !unsafe || found.Allow.Accepts(problem.Kind) {
			p.Moves = append(p.Moves, Move{Change: x.Back(), Running: true})
		}
	}
	p.Others = r.Others(v, func(id partitions.ID) bool { return selected[id] })
	if r != nil && !p.Resumes { // another plan's run keeps its settings
		overrides = nil
	}
	if p.Resumes || len(p.Moves) > 0 {
		err = c.maySteer(ctx, overrides, nil, false)
	}
	return p.with(found), err
}
