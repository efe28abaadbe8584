package reassign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// saveTimeout bounds the write that follows a step's requests, which is made even
// if the caller has given up.
const saveTimeout = 15 * time.Second

// round is one step of the state's run, for the holder of the lock: observe, decide,
// save, act, save. Every decision is package run's. The error is why the step
// failed, and says nothing of how a finished run went.
func (c call) round(ctx context.Context, doc *journal.StateDocument, state run.State, mode run.Mode) (Progress, run.Report, error) {
	ready, seen, err := c.decide(ctx, state, mode)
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

	var answers []run.Answer
	for _, request := range ready.Requests {
		if due := ready.Due(request, answers); !due.Empty() && (ctx.Err() == nil || due.Kind == run.Configure) {
			answers = append(answers, c.send(ctx, due))
		}
	}
	report := run.Advance(ready, answers, context.Cause(ctx))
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

// send makes one request. Nothing else in this package changes the cluster.
func (c call) send(ctx context.Context, request run.Request) run.Answer {
	var ids []partitions.ID
	var changes []partitions.Change
	dirs := map[partitions.ID]string{}
	for _, item := range request.Items {
		ids, dirs[item.ID] = append(ids, item.ID), item.Dir
		changes = append(changes, partitions.Change{Topic: item.ID.Topic, Partition: item.ID.Partition, Replicas: item.Replicas})
	}
	a := run.Answer{Request: request}
	switch kind := request.Kind; {
	case request.Empty():
	case kind == run.Submit:
		a.Failed, a.Err = c.Submit(ctx, changes)
	case kind == run.Elect:
		a.Failed, a.Err = c.Elect(ctx, ids)
	case kind == run.Configure && c.can.configs != nil:
		a.Resources = c.can.configs.Configure(ctx, request.Edits)
	case kind == run.MoveDirs && c.can.dirs != nil:
		a.Failed, a.Err = c.can.dirs.MoveDirs(ctx, request.Broker, dirs)
	case kind == run.Cancel && c.can.cancels != nil:
		a.Failed, a.Err = c.can.cancels.Cancel(ctx, ids)
	default:
		a.Err = unsupported("a request to " + string(kind) + " can only be made")
	}
	return a
}

// errDeposed says that someone else is stepping the run, and that this call must stop.
var errDeposed = fmt.Errorf("%w, which is now carrying out the run", ErrConflict)

// loop steps until the work is finished or has stalled. Once a step has succeeded,
// failures of the cluster and of the journal are warnings and are tried again.
func (c call) loop(ctx context.Context, step func() (Progress, error)) (Progress, error) {
	var last Progress
	var answered time.Time
	for began := time.Now(); ; {
		p, err := step()
		_, retriable := errors.AsType[cluster.RetriableError](err)
		switch {
		case p.Finished:
			return p, err
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case err == nil:
			last, answered = p, time.Now()
		case errors.Is(err, ErrConflict) && !errors.Is(err, errDeposed): // the next step sees who wrote
			p = Progress{Blocked: err.Error(), RetryAfter: c.opts.soon(), Idle: last.Idle + time.Since(cmp.Or(answered, began))}
		case !retriable || answered.IsZero():
			return last, err
		default:
			c.warn("%v; trying again", err)
			p = Progress{Blocked: err.Error(), RetryAfter: c.opts.PollInterval, Idle: last.Idle + time.Since(answered)}
		}
		if min(p.Idle, time.Since(began)) >= c.opts.StallTimeout {
			err = fmt.Errorf("%w for %s", ErrStalled, c.opts.StallTimeout)
			if p.Blocked != "" {
				err = fmt.Errorf("%w: %s", err, p.Blocked)
			}
			return last, err
		}
		select {
		case <-ctx.Done():
			return last, context.Cause(ctx)
		case <-time.After(p.RetryAfter):
		}
	}
}
