package reassign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Check returns what [Executor.Apply] would do, and changes nothing. If anything
// stands in the way, the error joins [Preview.Problems] and matches
// [partitions.ErrInvalid]. A run that is resumed is not checked as a whole again:
// each of its moves is, just before it starts, and those that wait are held to [Options.Rules].
func (e *Executor) Check(ctx context.Context, plan partitions.Plan, opts Options) (Preview, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Preview{}, err
	}
	p, _, err := c.applying(plan).check(ctx)
	return p, err
}

// check also returns the draft, which is empty for a run that is resumed.
func (a *application) check(ctx context.Context) (p Preview, d run.Draft, err error) {
	doc, err := a.store.State(ctx)
	if err != nil {
		return Preview{}, d, err
	}
	if doc.State.Run.Of(a.Digest) {
		p, err = a.checkRun(ctx, doc.State)
	} else {
		d, p, err = a.draft(ctx, doc.State)
	}
	p.Warnings = append(p.Warnings, a.cutWarnings(ctx, doc.State.Overrides)...)
	return p, d, err
}

// checkRun is check for the plan of the unfinished run.
func (a *application) checkRun(ctx context.Context, state run.State) (Preview, error) {
	v, err := a.readAll(ctx, len(state.Run.Schedule.Small) > 0, a.opts.Demoted) // sizes tell which are still small
	if err != nil {
		return Preview{}, err
	}
	r, found := state.Run.Clone(), checks.Findings{Allow: checks.Consent(a.opts.Allow)}
	r.Rates = a.Rates.Or(r.Rates)
	throttles := r.ThrottlesAhead()
	if r.Rates != state.Run.Rates {
		a.checkRates(ctx, &found, v, throttles, state.Overrides)
		a.checkEdits(ctx, &found, throttles.OfBrokers())
	}
	r.CheckWaiting(&found, v, a.opts.Rules)
	if len(a.opts.ShrinkRetention) > 0 {
		found.Warn("retention is not cut when a run is resumed")
	}
	if len(r.ToCancel) > 0 {
		found.Warn("this run is being cancelled, and that is finished first")
	}
	a.checkResume(&found)
	p := a.preview(r, v).with(found)
	p.Resumes, p.Others = true, r.Others(v, nil)
	if err := found.Err(); err != nil {
		return p, err
	}
	return p, a.maySteer(ctx, state.Overrides, throttles, false)
}

func (a *application) preview(r *run.Run, v *cluster.View) Preview {
	return previewOf(r, v, a.opts.limits(), !a.opts.NoElect)
}

// checkResume adds what speaks against taking up the unfinished run. A plan for
// another cluster can ask for the very same moves.
func (a *application) checkResume(found *checks.Findings) {
	found.Add(checks.SameCluster(a.id, a.Plan)...)
	a.checkThrottling(found)
}

func (a *application) checkThrottling(found *checks.Findings) {
	if a.can.configs == nil && max(a.Rates.Ceiling(), a.Rates.DirRate) > 0 {
		found.Add(unsupported("a throttle can only be set"))
	}
}

// draft checks the plan against the whole cluster, and changes nothing.
func (a *application) draft(ctx context.Context, state run.State) (run.Draft, Preview, error) {
	v, err := a.readForDraft(ctx, state)
	if err != nil {
		return run.Draft{}, Preview{}, err
	}
	d := run.NewDraft(state, a.Proposal, a.runOptions(run.Everything), v, time.Now().UTC())
	if a.can.configs == nil && d.Run.Rate != Unthrottled {
		d.Run.Rate = Unthrottled
		if slices.ContainsFunc(d.Fresh, (*schedule.Move).Copies) && a.Rates.Rate == 0 {
			d.Warn("this kind of connection cannot set throttles, so the moves copy at full speed")
		}
	}
	a.checkThrottling(&d.Findings)
	p := a.preview(d.Run, d.View)
	p.Resumes, p.Others = d.Joins, d.Others
	p.Cuts, err = a.checkSettings(ctx, &d, state)
	return d, p.with(d.Findings), err
}

// readForDraft reads the cluster and the plan's last run, unless the run of another
// plan is in the way.
func (a *application) readForDraft(ctx context.Context, state run.State) (*cluster.View, error) {
	if r := state.Run; r != nil && !a.opts.Join && !r.Of(a.Undoes) {
		err := fmt.Errorf("%w: it began at %s, and has ended %d of its %d changes; resume or cancel it first",
			ErrUnfinished, r.Began.Format(time.RFC3339), r.Moves.Ended().Count(), len(r.Schedule.Moves))
		for _, cut := range settings.InForce(a.readCuts(ctx, state.Overrides)) {
			err = fmt.Errorf("%w; until then, the retention of %s stays cut", err, cut.Resource.Topic)
		}
		return nil, err
	}
	v, err := a.readAll(ctx, true, a.opts.Demoted)
	if err != nil {
		return nil, err
	}
	if _, err := a.opts.Rules.Check(v.Snapshot); err != nil {
		return nil, err
	}
	a.Last, a.LastSchedule, err = a.lastFinished(ctx, state, ofPlan(a.Digest))
	if err != nil {
		return nil, err
	}
	var targets []int32
	for _, change := range a.Plan.Partitions {
		targets = append(targets, change.Replicas...)
	}
	return v, a.readRules(ctx, v, targets)
}
