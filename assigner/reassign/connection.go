package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/pace"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A connection is a cluster that has answered, with its part of the journal. Its
// methods only read.
type connection struct {
	Cluster
	can   abilities
	id    string
	store *journal.Store

	locker       Locker
	leaser       Leaser // nil if the lock cannot lapse
	lockIsShared bool   // it keeps other processes out too
	// callbacks counts the goroutines that are inside OnEvent. A call made from there
	// must not wait for the step that is waiting for it.
	callbacks atomic.Int32
}

// read reads the cluster, and makes sure that it is still the same one.
func (c *connection) read(ctx context.Context, scope Scope) (*cluster.View, error) {
	s, err := c.Read(ctx, scope)
	if err != nil {
		return nil, cluster.Retriable(err)
	}
	if gap, lacks := s.Lacks(partitions.PartReassignments); lacks && !scope.SkipReassignments {
		return nil, cluster.Retriable(fmt.Errorf("running reassignments could not be read: %s", gap.Reason))
	}
	if s.ClusterID != c.id {
		return nil, fmt.Errorf("the address led to cluster %q, and now leads to cluster %q", c.id, s.ClusterID)
	}
	return cluster.NewView(s), nil
}

// observe adds the answer to a query to an observation.
func (c *connection) observe(ctx context.Context, q *run.Query, demoted []int32, seen *run.Observation) error {
	if q.Part == run.PartSettings {
		seen.Settings = c.settings(ctx, q.Resources)
		return nil
	}
	v, err := c.read(ctx, q.Scope)
	if q.Part == run.PartReading { // the moves go on without it, at the rates that they have
		seen.Reading = &pace.Reading{View: v, Err: err}
		if err == nil && c.can.ends != nil {
			seen.Reading.Ends = c.can.ends.EndOffsets(ctx, pace.Replicas(v, q.Brokers))
		}
		return nil
	}
	if err != nil {
		return err
	}
	if c.can.dirs != nil && len(q.Partitions) > 0 {
		v.SetDirs(c.can.dirs.LogDirs(ctx, lists.Minus(q.Brokers, v.Down(q.Brokers)), q.Partitions))
	}
	// A demotion is journalled before it reorders, so read in this order, no list
	// shows a demotion that we do not know of.
	v.Demoted, err = c.demoted(ctx, demoted)
	if err != nil {
		return err
	}
	if q.Part == run.PartCandidates {
		seen.Candidates = v
		return c.readRules(ctx, v, q.Targets)
	}
	seen.Active, seen.OldRecords = v, map[string]map[int32]cluster.Offsets{}
	if c.can.logs == nil {
		return nil
	}
	for _, cut := range q.Cuts {
		if old, err := c.can.logs.Expiring(ctx, cut.Topic, cut.Before); err == nil { // the cut's deadline bounds failures
			seen.OldRecords[cut.Topic] = old
		}
	}
	return nil
}

// readAll reads the whole cluster, with its directories if they are wanted.
func (c *connection) readAll(ctx context.Context, dirs bool, demoted []int32) (*cluster.View, error) {
	v, err := c.read(ctx, Scope{AllTopics: true, MinISR: true})
	if err != nil {
		return nil, err
	}
	if c.can.dirs != nil && dirs {
		v.SetDirs(c.can.dirs.LogDirs(ctx, slices.Sorted(maps.Keys(v.Live)), nil))
	}
	v.Demoted, err = c.demoted(ctx, demoted)
	return v, err
}

// readRules gives the view the cluster's rules, if they matter for moves to the targets.
func (c *connection) readRules(ctx context.Context, v *cluster.View, targets []int32) (err error) {
	switch {
	case !slices.ContainsFunc(targets, func(b int32) bool { return !v.Live[b] || v.Cordoned[b] }):
	case c.can.rules != nil:
		v.Rules, err = c.can.rules.MoveRules(ctx)
	case c.can.zooKeeper != nil:
		v.Rules.WaitsForKept = c.can.zooKeeper.OnZooKeeper()
	}
	return cluster.Retriable(err)
}

// settings has an answer, or an error, for each of the resources.
func (c *connection) settings(ctx context.Context, resources []Resource) map[Resource]Settings {
	read, unanswered := map[Resource]Settings{}, errors.New("they can only be reached through brokers")
	if c.can.configs != nil && len(resources) > 0 {
		maps.Copy(read, c.can.configs.Settings(ctx, resources))
		unanswered = errors.New("no answer")
	}
	for _, r := range resources {
		if _, answered := read[r]; !answered {
			read[r] = Settings{Err: unanswered}
		}
	}
	return read
}

// demoted returns the brokers that must be kept from leading: the journal's, and the given ones.
func (c *connection) demoted(ctx context.Context, also []int32) ([]int32, error) {
	d, err := journal.Open(ctx, c.store, journal.Demotions)
	if err != nil {
		return nil, err
	}
	return slices.Concat(d.Value.Brokers, also), nil
}

// ofPlan matches the runs of the plan with that digest.
func ofPlan(digest string) func(run.Record) bool {
	return func(r run.Record) bool { return slices.Contains(r.Plans, digest) }
}

// lastRun returns the latest run that matches, finished or not, and its schedule.
// That is nil if the journal knows of none.
func (c *connection) lastRun(ctx context.Context, matches func(run.Record) bool) (run.Record, *schedule.Schedule, error) {
	doc, err := c.store.State(ctx)
	if err != nil {
		return run.Record{}, nil, err
	}
	if r := doc.State.Run; r != nil && matches(r.Record) {
		return r.Record, r.Schedule, nil
	}
	return c.lastFinished(ctx, doc.State, matches)
}

// lastFinished is lastRun among the finished runs that match.
func (c *connection) lastFinished(ctx context.Context, state run.State, matches func(run.Record) bool) (run.Record, *schedule.Schedule, error) {
	for _, f := range slices.Backward(state.Finished) {
		if matches(f.Record) {
			s, err := c.store.Schedule(ctx, f.ScheduleName)
			return f.Record, s, err
		}
	}
	return run.Record{}, nil, nil
}
