package reassign

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/topic"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// JournalTopic is the topic of a [TopicJournal].
const JournalTopic = cluster.JournalTopic

// A TopicJournal is a [Journal] and [Leaser] in the cluster's own topic
// [JournalTopic], so that a run outlives the machine that began it. It works while the
// topic has a leader and its min ISR, also while a plan moves it. It needs the ACLs
// Describe, Read and Write on the topic, and Create for [TopicJournal.Init].
type TopicJournal struct {
	// OnWait may be nil. It is called when Lock begins to wait for the lease of a
	// process that seems to have died. Set it before the first use.
	OnWait func(Holder)

	client *kgo.Client
	store  *topic.Store
	leases *topic.Leases
}

// A Holder is the process that has a lease: its User, Host and PID, and Since when.
type Holder = topic.Holder

// NewTopicJournal returns the journal of the cluster behind the caller's client. It
// creates nothing: until [TopicJournal.Init], its calls fail with [ErrNoJournalTopic].
// The client's settings for producers and consumers do not count, but it must not
// have kgo.NoAck.
func NewTopicJournal(cl *kgo.Client) *TopicJournal {
	store := topic.NewStore(topic.NewPartition(cl))
	return &TopicJournal{client: cl, store: store, leases: topic.NewLeases(store)}
}

// Load implements [Journal].
func (j *TopicJournal) Load(ctx context.Context, key string) (data []byte, version string, err error) {
	return j.store.Load(ctx, key)
}

// Save implements [Journal].
func (j *TopicJournal) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	return j.store.Save(ctx, key, data, version)
}

// Lock implements [Locker]. If another process has the lease, Lock watches it. It fails
// with [ErrLocked] when that process renews it, which takes up to two seconds, and
// takes the lease over if that has not happened for twenty. So a step can take that
// long after a crash. The time adds up over calls on one TopicJournal, so a controller
// with a shorter deadline must keep the journal from one call to the next.
func (j *TopicJournal) Lock(ctx context.Context, name string) (unlock func(), err error) {
	return j.leases.Lock(ctx, name, func(h Holder) {
		if j.OnWait != nil {
			j.OnWait(h)
		}
	})
}

// CheckLease implements [Leaser].
func (j *TopicJournal) CheckLease(ctx context.Context, name string) error {
	return j.leases.Check(ctx, name)
}

// Holder implements [Leaser].
func (j *TopicJournal) Holder(ctx context.Context, name string) (*Holder, error) {
	return j.leases.Holder(ctx, name)
}

// An InitResult is what [TopicJournal.Init] has done.
type InitResult struct {
	Created  bool    `json:"created"`  // the topic was not there before
	Replicas []int32 `json:"replicas"` // of the topic
	Carried  int     `json:"carried"`  // documents of the local journal
	// Left says what the local journal still holds, since the topic has its own.
	Left []string `json:"left,omitempty"`
}

// Init creates the topic unless it exists, with up to three replicas. It then moves
// this cluster's documents from the local journal, which may be nil, into it. It
// replaces nothing, and may be repeated. It fails with [ErrLocked] while a process is
// applying a run of the local journal.
func (j *TopicJournal) Init(ctx context.Context, local Journal) (InitResult, error) {
	c, err := New(Brokers(j.client), local).newCall(ctx, Options{})
	if err != nil {
		return InitResult{}, err
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return InitResult{}, err
	}
	defer unlock()
	var result InitResult
	if _, err := c.store.Unfinished(ctx); err != nil { // a damaged journal must not be put out of sight
		return result, err
	}
	result.Replicas, result.Created, err = topic.Create(ctx, j.client)
	if err == nil {
		result.Carried, err = c.store.CarryTo(ctx, newStore(j, c.id))
	}
	if err == nil {
		result.Left, err = c.store.Unfinished(ctx)
	}
	return result, err
}

// FindJournal returns the cluster's [TopicJournal] if its topic exists, and otherwise
// the local one. This is how evenkeel's own programs choose. A program that runs for
// long should call it again for each run.
//
// The warnings are for the operator. They say that the user may not describe the
// topic, so that Kafka does not tell whether it exists, or that the local journal
// holds something which the cluster's lacks.
func FindJournal(ctx context.Context, cl *kgo.Client, local Journal) (_ Journal, warnings []string, err error) {
	route, err := wire.Find(ctx, cl)
	if err != nil {
		return nil, nil, err
	}
	switch _, err := topic.Describe(ctx, route); {
	case errors.Is(err, ErrNoJournalTopic):
		return local, nil, nil
	case errors.Is(err, ErrDenied):
		return local, []string{"the local journal is used, since this user may not describe topic " + JournalTopic + ", and so cannot tell whether the cluster has its own"}, nil
	case err != nil:
		return nil, nil, fmt.Errorf("look for topic %s: %w", JournalTopic, err)
	}
	if id := route.Metadata.ClusterID; local != nil && id != nil {
		left, err := newStore(local, *id).Unfinished(ctx)
		if err != nil {
			warnings = append(warnings, "the cluster's journal is used, and the local one could not be read: "+err.Error())
		}
		for _, what := range left {
			warnings = append(warnings, "the local journal holds "+what+", which the cluster's journal lacks")
		}
	}
	return NewTopicJournal(cl), warnings, nil
}
