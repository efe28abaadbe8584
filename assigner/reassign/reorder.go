package reassign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// reorderPause is how long brokers get to learn of a new order or leader.
const reorderPause = 50 * time.Millisecond

type reorderPlanner func(partitions.Snapshot, *demotions.Record) (election.Reordering, error)

// A reordering is a call that demotes or restores. It keeps no account of its
// progress: each step plans afresh from the cluster and the record of demotions.
type reordering struct {
	call
	plan   reorderPlanner
	dryRun bool
}

func (e *Executor) reorder(ctx context.Context, opts DemoteOptions, plan reorderPlanner, do func(reordering, context.Context) (DemoteProgress, error)) (DemoteProgress, error) {
	c, err := e.newCall(ctx, Options{StallTimeout: cmp.Or(opts.Timeout, DefaultDemoteTimeout), OnEvent: opts.OnEvent})
	if err != nil {
		return DemoteProgress{}, err
	}
	return do(reordering{c, plan, opts.DryRun}, ctx)
}

// loop steps to the end, and returns the work of all steps.
func (r reordering) loop(ctx context.Context) (DemoteProgress, error) {
	var last DemoteProgress
	reordered, elected := map[partitions.ID]partitions.Change{}, map[partitions.ID]bool{}
	_, err := r.call.loop(ctx, func() (Progress, error) {
		p, err := r.step(ctx)
		if err != nil && !p.Finished {
			return Progress{}, err
		}
		last = p
		maps.Copy(reordered, demotions.ByID(p.Plan.Partitions))
		for _, id := range p.Elect {
			elected[id] = true
		}
		progress := Progress{Finished: p.Finished, Idle: time.Since(r.began), Blocked: reorderBlocked(p.Reordering)}
		// Work that drags on is asked about less and less often.
		progress.RetryAfter = max(p.RetryAfter, min(progress.Idle/10, r.opts.PollInterval))
		if len(p.Waiting) > 0 && !p.Finished {
			r.tell(Event{Kind: EventStalled, Message: progress.Blocked})
		}
		return progress, err
	})
	for _, skip := range last.Left {
		delete(reordered, skip.ID)
		delete(elected, skip.ID)
	}
	last.Plan.Partitions = append([]partitions.Change{}, demotions.Sorted(reordered)...)
	last.Elect = append([]partitions.ID{}, slices.SortedFunc(maps.Keys(elected), partitions.ID.Compare)...)
	return last, err
}

func reorderBlocked(r election.Reordering) string {
	switch len(r.Waiting) {
	case 0:
		return fmt.Sprintf("%d new lists and %d new leaders do not show yet", len(r.Plan.Partitions), len(r.Elect))
	case 1:
		return r.Waiting[0].String()
	}
	return fmt.Sprintf("%s (%s)", r.Waiting[0], spell.More(len(r.Waiting)-1))
}

// step plans, journals, and sends what can be sent.
func (r reordering) step(ctx context.Context) (DemoteProgress, error) {
	v, err := r.read(ctx, Scope{AllTopics: true, MinISR: true}) // placement constraints come with min ISR
	if err != nil {
		return DemoteProgress{}, err
	}
	doc, err := journal.Open(ctx, r.store, journal.Demotions)
	if err != nil {
		return DemoteProgress{}, err
	}
	doc.Value.ForgetRecreated(v)
	work, err := r.plan(v.Snapshot, &doc.Value)
	if err != nil {
		return DemoteProgress{}, err
	}
	p := DemoteProgress{Reordering: work, RetryAfter: reorderPause, Finished: r.dryRun}
	if r.dryRun {
		return p, nil
	}
	// A user who may not act must not leave a broker on record as demoted.
	if !slices.Equal(work.Record.Brokers, doc.Value.Brokers) && !work.Done() {
		if err := r.authorize(ctx, nil, nil); err != nil {
			return DemoteProgress{}, cluster.Retriable(err)
		}
	}
	doc.Value.Replace(work.Record)
	doc.Value.NoteTopicIDs(v)
	switch err := doc.Save(ctx); {
	case errors.Is(err, ErrConflict):
		return p, nil // a run or another demotion got in between: plan again
	case err != nil:
		return DemoteProgress{}, err
	case len(work.Waiting) > 0:
		p.RetryAfter = time.Second
		return p, nil
	}

	refused, err := r.act(ctx, work)
	if err != nil || len(refused) < len(work.Plan.Partitions)+len(readyToElect(work).Items) {
		return p, err
	}
	p.Finished = true
	p.Plan.Partitions, p.Elect = []partitions.Change{}, []partitions.ID{}
	var left Results
	for _, skip := range p.Left {
		left = append(left, newResult(skip.ID, nil, run.Outcome{State: Failed, Cause: CauseCheckFailed, Reason: skip.Reason}))
	}
	for id, cause := range refused {
		p.Left, left = append(p.Left, election.Skip{ID: id, Reason: cause.Error()}), append(left, newResult(id, nil, run.Rejection(Failed, "", cause)))
	}
	slices.SortFunc(p.Left, func(a, b election.Skip) int { return a.ID.Compare(b.ID) })
	return p, left.sorted().Err()
}

// readyToElect asks for the elections of the partitions whose new list shows already.
func readyToElect(work election.Reordering) run.Request {
	request, unordered := run.Request{Kind: run.Elect}, idsOf(work.Plan.Partitions)
	for _, id := range work.Elect {
		if !unordered[id] {
			request.Items = append(request.Items, run.Item{ID: id})
		}
	}
	return request
}

// act submits the new lists and elects. It returns the partitions that were refused.
func (r reordering) act(ctx context.Context, work election.Reordering) (map[partitions.ID]error, error) {
	submit, err := r.stillAsPlanned(ctx, work.Plan.Partitions)
	if err != nil {
		return nil, err
	}
	refused := map[partitions.ID]error{}
	for _, request := range []run.Request{submit, readyToElect(work)} {
		answer := r.send(ctx, request)
		maps.Copy(refused, answer.Failed)
		if errors.Is(answer.Err, ErrBusy) { // behind a long batch of moves, this can last
			r.tell(Event{Kind: EventStalled, Message: answer.Err.Error()})
		} else if answer.Err != nil {
			return nil, cluster.Retriable(answer.Err)
		}
	}
	maps.DeleteFunc(refused, func(_ partitions.ID, err error) bool { return errors.Is(err, ErrBusy) })
	return refused, nil
}

// stillAsPlanned reads once more, and drops the changes to partitions that have
// moved on. Kafka has no conditional reorder: sent to a partition that has just
// begun or ended a move, it would be a move itself.
func (r reordering) stillAsPlanned(ctx context.Context, changes []partitions.Change) (run.Request, error) {
	request := run.Request{Kind: run.Submit}
	if len(changes) == 0 {
		return request, nil
	}
	var topics []string
	for _, c := range changes {
		topics = append(topics, c.Topic)
	}
	v, err := r.read(ctx, Scope{Topics: lists.Distinct(topics)})
	if err != nil {
		return request, err
	}
	for _, c := range changes {
		if p, found := v.Partition(c.ID()); found && !p.Reassigning() && slices.Equal(p.Replicas, c.From) {
			request.Items = append(request.Items, run.Item{ID: c.ID(), Replicas: c.Replicas})
		}
	}
	return request, nil
}
