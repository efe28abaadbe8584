package reassign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Step takes a plan one bounded round further, and says when to call again. The
// first checks the plan as [Executor.Check] does, and begins its run. Each
// reads the cluster, ends the moves that have arrived, sets throttles, starts
// what the window has room for, and elects.
//
// The last step is [Progress.Finished], and its error matches [ErrIncomplete] if
// anything was left undone. A further step begins the plan anew, which does
// nothing where it is done. After any other error the run stays in the journal,
// and the next step carries on.
//
// With no run unfinished, a step of the empty plan puts back any settings that
// an earlier run had to leave.
func (e *Executor) Step(ctx context.Context, plan partitions.Plan, opts Options) (Progress, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Progress{}, err
	}
	return c.locked(ctx, func() (Progress, error) { return c.applying(plan).step(ctx) })
}

// Apply calls [Executor.Step] until the plan is carried out, or resumes its run.
// It returns nil only if every partition is done and every setting is back.
//
// Once the cluster has answered, Apply outwaits its failures and the journal's.
// It gives up with
// [ErrStalled] when nothing has advanced for [Options.StallTimeout]. Then, and
// when ctx ends, no more moves start and a retention cut is undone, while
// running moves go on, throttled: apply the plan again, or cancel it.
func (e *Executor) Apply(ctx context.Context, plan partitions.Plan, opts Options) (Progress, error) {
	return e.afterUndoingCuts(ctx, opts, func(c call) (Progress, error) {
		a := c.applying(plan)
		return a.drive(ctx, func() (Progress, error) { return a.step(ctx) })
	})
}

// An application is a call that carries a plan out.
type application struct {
	call
	run.Proposal

	// takesOver says that the run's last step may be long ago. It holds until the
	// first step of a loop has saved.
	takesOver bool
	// cutsUndone says that retention was put back without the journal, and must not be cut again.
	cutsUndone bool
	last       *journal.StateDocument // of the last step
	number     int                    // of the run, once it is in the journal
}

func (c call) applying(plan partitions.Plan) *application {
	return &application{call: c, number: c.opts.OnlyRun, Proposal: run.Proposal{
		Plan: plan, Digest: schedule.Digest(plan), Rates: c.opts.rates(), DefaultRate: DefaultThrottle, ResendCancelled: c.opts.ResendCancelled, By: c.by(),
	}}
}

// drive holds the lock and steps to the end. A retention cut lasts only while the
// steps go on and can be saved.
func (a *application) drive(ctx context.Context, step func() (Progress, error)) (Progress, error) {
	undoCuts := func() error {
		var known []settings.Override
		if a.last != nil {
			known = a.last.State.Overrides
		}
		_, err := a.undoCuts(ctx, known)
		return err
	}
	return a.locked(ctx, func() (Progress, error) {
		a.takesOver = true
		p, err := a.loop(ctx, func() (Progress, error) {
			p, err := step()
			if errors.Is(err, journal.ErrFailed) && a.last != nil && slices.ContainsFunc(a.last.State.Overrides, settings.Override.IsCut) {
				a.cutsUndone = true
				_ = undoCuts() // each further step tries again, and the end of the call reports it
			}
			return p, err
		})
		if !p.Finished && !errors.Is(err, ErrConflict) {
			err = errors.Join(err, undoCuts())
		}
		if !p.Finished && a.last != nil && a.number != 0 && a.last.State.Run != nil {
			r := a.last.State.Run
			p.Results = resultsOf(r.Schedule, r.SoFar(), r.Schedule.All)
		}
		return p, err
	})
}

// step begins or resumes the plan's run, and makes one round of it.
func (a *application) step(ctx context.Context) (Progress, error) {
	doc, err := a.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	state := doc.State
	if a.last != nil && !doc.Follows(a.last) && !state.Steered {
		return Progress{}, errDeposed
	}
	a.last = doc
	switch {
	case a.number != 0 && (state.Run == nil || state.Run.Number != a.number):
		return a.endedElsewhere(ctx, doc)
	case state.Run.Of(a.Digest):
		state.Run, err = a.resume(ctx, state)
	default:
		state, err = a.begin(ctx, state)
	}
	if err != nil {
		return Progress{}, err
	}
	r := state.Run
	r.NoElect, r.Demoted = a.opts.NoElect, lists.Distinct(slices.Concat(r.Demoted, a.opts.Demoted))
	if !r.Unsaved && (a.takesOver || r.ScheduleName == "") { // it is on record even if the cluster fails now
		if err := doc.Save(ctx, state); err != nil {
			return Progress{}, err
		}
	}
	if !r.Unsaved {
		a.number = r.Number
	}
	a.takesOver = false

	p, report, err := a.round(ctx, doc, state, run.Everything)
	if !p.Finished {
		return p, err
	}
	return p, errors.Join(undoneErr(p.Results, len(report.Run.ToCancel) > 0), unrestoredErr(report))
}

// undoneErr is the error of a finished run's results. Those of a cancel are summed up.
func undoneErr(results Results, cancelled bool) error {
	done := len(lists.Filter(results, func(r Result) bool { return r.State == Done }))
	if cancelled && done < len(results) {
		return fmt.Errorf("%w, so %w: %d of %d partitions have moved", ErrCancelled, ErrIncomplete, done, len(results))
	}
	return results.Err()
}

// endedElsewhere reports on the call's run after a write that this call did not see
// land has ended it: that of a cancel, or its own.
func (a *application) endedElsewhere(ctx context.Context, doc *journal.StateDocument) (Progress, error) {
	state := doc.State
	record, s, err := a.lastFinished(ctx, state, func(f run.Record) bool { return f.Number == a.number })
	if s == nil || state.Runs != a.number { // only the latest run keeps its outcomes
		return Progress{}, cmp.Or(err, errDeposed)
	}
	state.Run = run.CleanUp(a.began, record, s)
	p, report, err := a.round(ctx, doc, state, run.Everything)
	if !p.Finished {
		return p, err
	}
	return p, errors.Join(p.Results.Err(), unrestoredErr(report))
}

// begin checks the plan, and returns the state with its run.
func (a *application) begin(ctx context.Context, state run.State) (run.State, error) {
	d, p, err := a.draft(ctx, state)
	if err != nil {
		return state, err
	}
	for _, text := range p.Warnings {
		a.warn("%s", text)
	}
	for _, cut := range p.Cuts {
		a.tell(Event{Kind: EventNote, Message: fmt.Sprintf("cutting the retention of %s, and waiting up to %s for brokers to delete old segments", cut.Topic, a.opts.RetentionWait)})
	}
	// Verify needs the journal to know of brokers that only the caller has as demoted.
	newlyDemoted := len(a.Plan.Partitions) > 0 && len(lists.Minus(a.opts.Demoted, a.Last.Demoted)) > 0
	if state.Run == nil && len(d.Fresh) == 0 && !newlyDemoted {
		state.Run = d.Run
		state.Run.Unsaved, state.Run.Advanced = true, a.began // so that a setting which cannot be put back is a stall
		return state, nil
	}
	if state.Run == nil { // commands may be left from a state that was moved away
		err = journal.Update(ctx, a.store, journal.Commands, func(c *run.Commands) { *c = run.Commands{} })
	}
	state.Run, state.Runs = d.Run, d.Run.Number
	return state, err
}

// resume returns the unfinished run with what the options say anew.
func (a *application) resume(ctx context.Context, state run.State) (*run.Run, error) {
	var found checks.Findings
	a.checkResume(&found)
	if err := found.Err(); err != nil {
		return nil, err
	}
	was, r, asked := state.Run, state.Run.Clone(), a.Rates
	// A rate that is only repeated from step to step must not undo SetThrottle.
	if !a.takesOver && asked.Rate == r.AskedRate && cmp.Or(asked.MaxRate, r.AskedMax) == r.AskedMax {
		asked.Rate, asked.MaxRate = 0, 0
	}
	r.AskedMax = cmp.Or(asked.MaxRate, r.AskedMax)
	r.Rates, r.AskedRate, r.Allow = asked.Or(r.Rates), cmp.Or(asked.Rate, r.AskedRate), r.Allow.Or(checks.Consent(a.opts.Allow))
	if a.takesOver || a.cutsUndone {
		r.Cuts = nil
	}
	if a.takesOver {
		r.Advanced = time.Now().UTC()
	}
	if a.takesOver || r.Rates != was.Rates || r.Allow != was.Allow {
		if err := a.maySteer(ctx, state.Overrides, r.ThrottlesAhead(), r.Rates != was.Rates); err != nil {
			return nil, err
		}
	}
	if r.Rate != was.Rate || r.Ceiling() != was.Ceiling() {
		a.tell(eventsOf(run.NewRate(r.Rates))...)
	}
	return r, nil
}
