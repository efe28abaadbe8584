package reassign

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// takeUpWait is how long a call that has left a command gives the run's own steps to
// take it up, where nothing shows whether anyone is making them.
const takeUpWait = 3 * time.Second

// SetThrottle changes the rate of the unfinished run, in bytes per second or to [Unthrottled]
// or [AutoThrottle], and returns once the run has it. If another process is applying
// the run, that process makes the change. If none is, a retention cut is undone first.
//
// While this Executor is in a call of OnEvent, it returns once the journal has the rate,
// and the next step sets it.
func (e *Executor) SetThrottle(ctx context.Context, bytesPerSec int64) error {
	if bytesPerSec == 0 || bytesPerSec < AutoThrottle {
		return invalid.Errorf("a throttle must be above zero")
	}
	return e.setRates(ctx, settings.Rates{Rate: bytesPerSec})
}

// SetAutoThrottle is [Executor.SetThrottle] to [AutoThrottle], with a new maximum. 0 keeps the run's.
func (e *Executor) SetAutoThrottle(ctx context.Context, maxBytesPerSec int64) error {
	if maxBytesPerSec < 0 {
		return invalid.Errorf("a maximum throttle must be above zero")
	}
	return e.setRates(ctx, settings.Rates{Rate: AutoThrottle, MaxRate: maxBytesPerSec})
}

func (e *Executor) setRates(ctx context.Context, rates settings.Rates) error {
	_, err := e.afterUndoingCuts(ctx, Options{StallTimeout: 30 * time.Second}, func(c call) (Progress, error) {
		if c.can.configs == nil {
			return Progress{}, errNoThrottle
		}
		doc, err := c.store.State(ctx)
		if err != nil {
			return Progress{}, err
		}
		if doc.State.Run == nil {
			return Progress{}, invalid.Errorf("the journal holds no unfinished run whose throttle could be changed")
		}
		r := doc.State.Run.Clone()
		r.Rates = rates.Or(r.Rates)
		if err := c.maySteer(ctx, doc.State.Overrides, r.ThrottlesAhead(), true); err != nil {
			return Progress{}, err
		}
		command, err := c.store.Command(ctx, r, func(commands *run.Commands) {
			commands.Rate, commands.MaxRate, commands.RateAt = rates.Rate, r.MaxRate, commands.Count
		})
		if err != nil {
			return Progress{}, err
		}
		return c.loop(ctx, func() (Progress, error) { return c.throttleStep(ctx, r.Number, command) })
	})
	return err
}

// throttleStep sets a commanded rate, or if another call is stepping the run, sees whether that has.
func (c call) throttleStep(ctx context.Context, number, command int) (Progress, error) {
	unlock, mine, err := c.tryLock(ctx)
	if err != nil {
		return Progress{}, err
	}
	defer unlock()
	doc, err := c.store.State(ctx)
	if err != nil {
		return Progress{}, err
	}
	r, waited := doc.State.Run, time.Since(c.began)
	p := Progress{RetryAfter: c.opts.soon(), Idle: waited, Blocked: "the process that is applying the run has not taken up the new rate; it will at its next step"}
	switch {
	case r == nil || r.Number != number:
		p.Finished = true
	case !mine || !c.lockIsShared && waited < takeUpWait:
		p.Finished = r.Heard >= command || c.callbacks.Load() > 0
	default:
		var stepped Progress
		stepped, _, err = c.round(ctx, doc, doc.State, run.SettingsOnly)
		p.Finished, p.Blocked = err == nil && stepped.Blocked == "", stepped.Blocked
	}
	return p, err
}

// Throttles returns every throttle that is set on a topic, on a live broker or
// as the cluster's default, whoever set it. If some could not be read, it returns
// the others with an error.
func (e *Executor) Throttles(ctx context.Context) ([]Setting, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	if c.can.configs == nil {
		return nil, errNoThrottle
	}
	v, err := c.read(ctx, Scope{AllTopics: true, SkipReassignments: true})
	if err != nil {
		return nil, err
	}
	resources := []Resource{{Broker: AllBrokers}}
	for _, b := range slices.Sorted(maps.Keys(v.Live)) {
		resources = append(resources, Resource{Broker: b})
	}
	for _, topic := range v.Snapshot.Topics() {
		resources = append(resources, Resource{Topic: topic})
	}
	found, failed := settings.ThrottlesOf(resources, c.settings(ctx, resources))
	return found, failed.Err()
}

// ClearThrottles deletes the given throttles, as [Executor.Throttles] returned
// them, whoever set them. It notes them in the journal first, and goes ahead if it
// cannot. Moves that are running then copy at full speed, unless a run is being
// stepped, which sets its own again.
func (e *Executor) ClearThrottles(ctx context.Context, throttles []Setting) error {
	c, err := e.newCall(ctx, Options{})
	if err != nil {
		return err
	}
	if c.can.configs == nil {
		return errNoThrottle
	}
	request := run.Request{Kind: run.Configure}
	for _, t := range throttles {
		if !slices.Contains(settings.Throttles, t.Key) {
			return invalid.Errorf("%s is not a throttle", t.Key)
		}
		request.Edits = append(request.Edits, settings.Name{Resource: t.Resource, Key: t.Key}.Edit(OpDelete, ""))
	}
	if !request.Empty() {
		c.record(ctx, journal.Change{Cleared: throttles})
	}
	return c.send(ctx, request).Resources.Err()
}

// throttlesLeft returns the throttles on the topics and live brokers of moves that
// have ended, and tells of those that could not be read. known is what their last
// round read. That showed ours to be gone, and is not read again, since another
// broker may not have heard of it yet.
func (c call) throttlesLeft(ctx context.Context, moves []schedule.Move, live partitions.BrokerSet, known map[Resource]Settings) []Setting {
	if c.can.configs == nil {
		return nil
	}
	throttlesOn := func(set map[Resource]bool) []Setting {
		resources := settings.Reachable(settings.Sorted(maps.Keys(set)), live)
		read := c.settings(ctx, lists.Filter(resources, func(r Resource) bool { _, has := known[r]; return !has }))
		maps.Copy(read, known)
		found, failed := settings.ThrottlesOf(resources, read)
		// A user who moves without a throttle needs no right to see any.
		maps.DeleteFunc(failed, func(_ Resource, err error) bool { return errors.Is(err, ErrDenied) })
		if len(failed) > 0 {
			c.warn("throttles may be left that could not be read: %v", failed.Err())
		}
		return lists.Filter(found, func(s Setting) bool { return s.Value != "" }) // an empty list throttles nothing
	}

	topics, brokers := map[Resource]bool{}, map[Resource]bool{}
	for _, m := range moves {
		topics[Resource{Topic: m.Topic}] = true
		for _, b := range slices.Concat(m.To, m.From, m.Earlier) {
			brokers[Resource{Broker: b}] = true
		}
	}
	onTopics := throttlesOn(topics)
	for _, list := range onTopics { // they name the brokers that another run has already moved it off
		for _, item := range settings.ParseList(&list.Value) {
			if _, broker, paired := strings.Cut(item, ":"); paired {
				brokers[Resource{Broker: int32(settings.Number(broker))}] = true
			}
		}
	}
	return slices.Concat(throttlesOn(brokers), onTopics)
}
