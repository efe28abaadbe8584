package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// checkSettings adds to a draft the checks that ask the cluster: the user's rights,
// the cuts, and whether the settings can be made and put back. It returns the cuts,
// and the draft's error.
func (a *application) checkSettings(ctx context.Context, d *run.Draft, state run.State) ([]Cut, error) {
	idle := len(d.Fresh)+len(d.Problems) == 0
	if idle && state.Run == nil && len(d.CancelFirst) == 0 {
		return nil, nil
	}
	wants := d.Run.ThrottlesAhead()
	resources := wants.Resources()
	for topic := range a.opts.ShrinkRetention {
		resources = append(resources, Resource{Topic: topic})
	}
	if err := a.authorize(ctx, state.Overrides, resources); err != nil || idle {
		d.Problems = nil // they may only reflect what this user, or this connection, can see
		return nil, cluster.Retriable(err)
	}
	cuts, err := a.checkCuts(ctx, d)
	if err != nil {
		return cuts, cluster.Retriable(err)
	}
	a.checkRates(ctx, &d.Findings, d.View, wants, state.Overrides)
	for _, cut := range d.Run.Cuts {
		wants.Cut(cut)
	}
	a.checkEdits(ctx, &d.Findings, wants)
	return cuts, d.Err()
}

// checkCuts adds the cuts that the options ask for to a draft.
func (a *application) checkCuts(ctx context.Context, d *run.Draft) (cuts []Cut, err error) {
	asked := a.opts.ShrinkRetention
	if len(asked) > 0 && (a.can.configs == nil || a.can.logs == nil) {
		d.Add(unsupported("retention can only be cut"))
		return nil, nil
	}
	for _, topic := range slices.Sorted(maps.Keys(asked)) {
		at := slices.IndexFunc(a.Plan.Partitions, func(c partitions.Change) bool { return c.Topic == topic })
		if at < 0 || topic == "" {
			d.Addf(ProblemRetention, partitions.ID{}, "the retention of %q is not cut, since the plan has no topic of exactly that name", topic)
			continue
		}
		now := a.settings(ctx, []Resource{{Topic: topic}})[Resource{Topic: topic}]
		if now.Err != nil {
			return cuts, now.Err
		}
		p, _ := d.View.Partition(a.Plan.Partitions[at].ID())
		copies := slices.ContainsFunc(d.Fresh, func(m *schedule.Move) bool { return m.Topic == topic && m.Copies() })
		if !d.MayCut(topic, p.Internal, copies, asked[topic], now) {
			continue
		}
		cut := settings.Cut{
			Topic: topic, TopicID: d.View.Snapshot.TopicIDs[topic], Ms: asked[topic].Milliseconds(), Starts: map[int32]int64{},
			Before: d.Run.Advanced.Add(-asked[topic]), Deadline: d.Run.Advanced.Add(a.opts.RetentionWait),
		}
		var groups map[string]map[int32]int64
		old, err := a.can.logs.Expiring(ctx, topic, cut.Before)
		if err == nil && len(old) == 0 {
			d.Warn("%s has no record older than %s, so its retention is left alone", topic, asked[topic])
			continue
		}
		if err == nil {
			groups, err = a.can.logs.Committed(ctx, topic)
		}
		if err != nil {
			return cuts, fmt.Errorf("find what a shorter retention deletes from %s: %w", topic, err)
		}
		for partition, offsets := range old {
			cut.Starts[partition] = offsets.Start
		}
		cuts, d.Run.Cuts = append(cuts, Cut(d.Cut(d.View, topic, asked[topic], old, groups))), append(d.Run.Cuts, cut)
	}
	return cuts, nil
}

// checkRates tells of the rates that ours would raise, or could not put back.
func (c call) checkRates(ctx context.Context, found *checks.Findings, v *cluster.View, w settings.Wants, overrides []settings.Override) {
	if brokers := settings.Reachable(w.OfBrokers().Resources(), v.Live); len(brokers) > 0 {
		found.Rates(w, overrides, c.settings(ctx, append(brokers, Resource{Broker: AllBrokers})))
	}
}

// checkEdits asks the cluster whether it would take the wanted settings, and then
// the earlier ones again.
func (c call) checkEdits(ctx context.Context, found *checks.Findings, w settings.Wants) {
	if c.can.trials != nil && len(w) > 0 {
		set, putBack := checks.TrialEdits(w, c.settings(ctx, w.Resources()))
		found.Trials(c.can.trials.ValidateEdits(ctx, set), c.can.trials.ValidateEdits(ctx, putBack))
	}
}

// authorize asks whether the user may reassign, write the settings of some resources,
// and put back the overrides. A cluster that cannot tell says yes.
func (c call) authorize(ctx context.Context, overrides []settings.Override, resources []Resource) error {
	if c.can.rights == nil {
		return nil
	}
	if c.can.configs != nil && len(overrides) > 0 {
		ours := settings.Wants{}.Resources(overrides...)
		if v, err := c.read(ctx, Scope{SkipReassignments: true}); err == nil {
			ours = settings.Reachable(ours, v.Live)
		}
		resources = append(resources, ours...)
	}
	return c.can.rights.Authorize(ctx, resources)
}

// maySteer comes before the journal takes a new command, rate or consent for the
// unfinished run, since whoever next stepped it would carry out what this user
// was denied. It returns only a plain no, and leaves other failures to the steps.
func (c call) maySteer(ctx context.Context, overrides []settings.Override, w settings.Wants, newRate bool) error {
	if err := c.authorize(ctx, overrides, w.Resources()); errors.Is(err, ErrDenied) {
		return err
	}
	var found checks.Findings
	if newRate {
		c.checkEdits(ctx, &found, w.OfBrokers())
	}
	return found.Err()
}
