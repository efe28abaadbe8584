package reassign

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
)

// An Executor changes one cluster, and writes to its journal first. All that it
// knows is in those two, so any call may be made by a new Executor in a new
// process. It is safe for concurrent use.
type Executor struct {
	cluster Cluster
	journal Journal
	// locks keeps this Executor's own calls apart, where the journal is no Locker.
	locks     MemoryJournal
	connected atomic.Pointer[connection]
}

// New returns an executor. A nil journal selects a [MemoryJournal]; give a
// [FileJournal], or your own, for a run that must outlive the process.
func New(cluster Cluster, journal Journal) *Executor {
	if journal == nil {
		journal = new(MemoryJournal)
	}
	return &Executor{cluster: cluster, journal: journal}
}

// connect finds out, once, which cluster this is and what it can do.
func (e *Executor) connect(ctx context.Context) (*connection, error) {
	if c := e.connected.Load(); c != nil {
		return c, nil
	}
	discovering, reached := cluster.Discover(ctx)
	s, err := e.cluster.Read(discovering, Scope{SkipReassignments: true})
	if err != nil {
		return nil, cluster.Retriable(err)
	}
	c := &connection{Cluster: e.cluster, id: s.ClusterID, store: newStore(e.journal, s.ClusterID), locker: &e.locks}
	c.can = abilitiesOf(e.cluster, *cmp.Or(reached.Load(), new(cluster.Reader)))
	if locker, ok := e.journal.(Locker); ok {
		c.locker, c.lockIsShared = locker, true
		c.leaser, _ = locker.(Leaser)
	}
	e.connected.CompareAndSwap(nil, c)
	return e.connected.Load(), nil
}

// A call is what the steps of one call of an exported method have in common.
type call struct {
	*connection
	opts  Options // with their defaults
	began time.Time
	// pollGiven says that the caller chose the PollInterval, which then holds for small moves too.
	pollGiven bool
	// unconfirmed has the records of the settings that were edited since the lease was last seen to hold.
	unconfirmed *[]settings.Override
}

func (e *Executor) newCall(ctx context.Context, opts Options) (call, error) {
	pollGiven := opts.PollInterval != 0
	opts, err := opts.filled()
	if err != nil {
		return call{}, err
	}
	c, err := e.connect(ctx)
	return call{c, opts, time.Now().UTC(), pollGiven, new([]settings.Override)}, err
}

func (c call) tell(events ...Event) {
	if c.opts.OnEvent == nil || len(events) == 0 {
		return
	}
	c.callbacks.Add(1)
	defer c.callbacks.Add(-1)
	for _, event := range events {
		c.opts.OnEvent(event)
	}
}

func (c call) warn(format string, args ...any) {
	c.tell(Event{Kind: EventWarning, Message: fmt.Sprintf(format, args...)})
}
