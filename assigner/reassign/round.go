package reassign

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// saveTimeout bounds the write that follows a step's requests, which is made even
// if the caller has given up.
const saveTimeout = 15 * time.Second

// round is one step of the state's run, for the holder of the lock: observe, decide,
// save, act, save. Every decision is package run's. The error is why the step
// failed, and says nothing of how a finished run went.
func (c call) round(ctx context.Context, doc *journal.StateDocument, state run.State, mode run.Mode) (Progress, run.Report, error) {
	ready, seen, err := c.decide(ctx, state, mode)
	if err == nil {
		err = c.checkLease(ctx)
	}
	if err == nil && len(ready.DeferredOrders) > 0 {
		err = journal.Update(ctx, c.store, journal.Demotions, func(d *demotions.Record) { d.Defer(ready.DeferredOrders) })
	}
	if err == nil {
		err = doc.Save(ctx, ready.State)
	}
	if err != nil {
		return Progress{}, run.Report{}, err
	}
	c.tell(eventsOf(ready.Events...)...)

	answers, lease := c.act(ctx, ready)
	if errors.Is(lease, errDeposed) {
		return Progress{}, run.Report{}, lease
	}
	report := run.Advance(ready, answers, cmp.Or(context.Cause(ctx), lease))
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	if err := doc.Save(bounded, report.State); err != nil {
		return Progress{}, run.Report{}, err
	}

	p := progressOf(report.Run, seen.Now)
	p.Blocked, p.RetryAfter = report.Blocked, c.opts.PollInterval
	if report.Acted || report.EndsSoon && !c.pollGiven {
		p.RetryAfter = c.opts.soon()
	}
	c.tell(eventsOf(report.Events...)...)
	if r := report.Run; report.Finished {
		p.Finished, p.Unrestored, p.Results = true, report.Unrestored, resultsOf(r.Schedule, r.Outcomes, r.Schedule.All)
		p.ThrottlesLeft = c.throttlesLeft(ctx, r.Schedule.Moves, seen.Active.Live, seen.Settings)
	}
	c.tell(Event{Kind: EventProgress, Progress: p})
	return p, report, report.Err
}

// decide reads what [run.Next] asks for, until it has decided.
func (c call) decide(ctx context.Context, state run.State, mode run.Mode) (run.Ready, run.Observation, error) {
	seen := run.Observation{Now: time.Now().UTC()}
	if r := state.Run; !r.Unsaved {
		if c.can.configs == nil && (r.Rate != Unthrottled || len(r.Cuts) > 0) {
			return run.Ready{}, seen, invalid.Errorf("the unfinished run is throttled, and can only be carried on through brokers")
		}
		commands, err := journal.Open(ctx, c.store, journal.Commands)
		if err != nil {
			return run.Ready{}, seen, err
		}
		seen.Commands, state.Steered = commands.Value, mode != run.Everything
	}
	for {
		ready := run.Next(state, c.runOptions(mode), seen)
		if ready.Query == nil {
			return ready, seen, nil
		}
		if err := c.observe(ctx, ready.Query, c.opts.Demoted, &seen); err != nil {
			return run.Ready{}, seen, err
		}
	}
}

func (c call) runOptions(mode run.Mode) run.Options {
	o := c.opts
	return run.Options{
		Mode: mode, Limits: o.limits(),
		DiskPercent: o.MaxDiskPercent, Rules: o.Rules, Allow: checks.Consent(o.Allow), StallTimeout: o.StallTimeout, Configurable: c.can.configs != nil,
	}
}
