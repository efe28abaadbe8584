package election

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const (
	// batchSize is far below the 10,000 changes that a KRaft controller takes at
	// once, and keeps the longest topic names within one znode.
	batchSize = 2000

	defaultTimeout = 15 * time.Second
	firstPause     = 20 * time.Millisecond
	longestPause   = time.Second
)

// A Cluster is what [Elect] needs of Kafka. [Brokers] returns one.
type Cluster interface {
	// ReadTopics returns the live brokers and the present state of the named
	// topics, of which there is at least one. Unknown topics are left out.
	ReadTopics(ctx context.Context, topics []string) (partitions.Snapshot, error)
	// ElectPreferred asks for the preferred leader of each of these partitions,
	// and of no other. It returns the partitions that were refused, with the
	// cause. One that needs no election is not refused.
	ElectPreferred(ctx context.Context, ids []partitions.ID) (refused map[partitions.ID]error, err error)
}

// Options adjust an election. The zero value is ready to use.
type Options struct {
	// Demoted lists brokers that are not to be elected.
	Demoted []int32
	// Timeout bounds the wait for new leaders to show. 0 selects 15 seconds.
	Timeout time.Duration
	// NoWait looks for the new leaders once and never sleeps. Those that do not
	// show yet are Pending: call again later.
	NoWait bool
}

// Preview returns what [Elect] would find in s, without acting. The partitions
// that it would hold an election for are Pending.
func Preview(s partitions.Snapshot, ids []partitions.ID, opts Options) Results {
	return preview(s, ids, func(v view, id partitions.ID) Result { return v.judge(id, opts.Demoted) })
}

func preview(s partitions.Snapshot, ids []partitions.ID, judge func(view, partitions.ID) Result) Results {
	ids = slices.Compact(slices.SortedFunc(slices.Values(ids), partitions.ID.Compare))
	v := newView(s)
	results := make(Results, len(ids))
	for i, id := range ids {
		results[i] = judge(v, id)
	}
	return results
}

// Elect hands each of the given partitions to its preferred leader, if that
// replica is in sync and no observer. With no partitions it does nothing. A
// partition is Elected only once a fresh read shows its new leader.
//
// The error means that the call failed; the results then hold what is known so
// far. Elections that were already asked for go ahead even if ctx ends. For the
// partitions that could not be elected, see [Results.Err].
func Elect(ctx context.Context, c Cluster, ids []partitions.ID, opts Options) (Results, error) {
	judge := func(v view, id partitions.ID) Result { return v.judge(id, opts.Demoted) }
	return procedure{c.ReadTopics, judge, c.ElectPreferred}.hold(ctx, ids, opts)
}

// A procedure is one type of election on one cluster.
type procedure struct {
	read func(ctx context.Context, topics []string) (partitions.Snapshot, error)
	// judge gives Pending for a partition that needs the election, and NotNeeded once it has had it.
	judge func(view, partitions.ID) Result
	send  func(context.Context, []partitions.ID) (refused map[partitions.ID]error, err error)
}

// hold reads the partitions, asks for the elections that they need, and waits for those to show.
func (p procedure) hold(ctx context.Context, ids []partitions.ID, opts Options) (Results, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	s, err := p.read(ctx, topicsOf(ids))
	if err != nil {
		return nil, err
	}
	results := preview(s, ids, p.judge)
	for batch := range slices.Chunk(results.With(Pending), batchSize) {
		refused, err := p.send(ctx, batch)
		if err != nil {
			return results, fmt.Errorf("electing leaders: %w", err)
		}
		for id, cause := range refused {
			if at, found := slices.BinarySearchFunc(results, id, func(r Result, id partitions.ID) int { return r.ID().Compare(id) }); found {
				results[at].Outcome, results[at].Reason = NotPossible, cause.Error()
			}
		}
	}
	return results, p.confirm(ctx, results, opts)
}

// confirm reads the cluster until no result is Pending.
func (p procedure) confirm(ctx context.Context, results Results, opts Options) error {
	if opts.Timeout <= 0 {
		opts.Timeout = defaultTimeout
	}
	deadline := time.Now().Add(opts.Timeout)
	pending := results.With(Pending)
	for pause := firstPause; len(pending) > 0; pause = min(2*pause, longestPause) {
		s, err := p.read(ctx, topicsOf(pending))
		if err != nil {
			return fmt.Errorf("confirming the new leaders: %w", err)
		}
		v, late := newView(s), !opts.NoWait && !time.Now().Before(deadline)
		for i := range results {
			r := &results[i]
			if r.Outcome != Pending {
				continue
			}
			now := p.judge(v, r.ID())
			now.Previous, now.Likely = r.Previous, r.Likely
			switch {
			case now.Outcome == NotNeeded && now.Leader == r.Previous: // the list was reordered meanwhile
			case now.Outcome == NotNeeded:
				now.Outcome = Elected
			case now.Outcome == Pending && late && now.Leader == partitions.NoLeader:
				now.Outcome = NotPossible
				now.Reason = fmt.Sprintf("the election was asked for, but no leader shows after %s; it may still take place", opts.Timeout)
			case now.Outcome == Pending && late:
				now.Outcome = NotPossible
				now.Reason = fmt.Sprintf("the election was asked for, but broker %d still leads after %s", now.Leader, opts.Timeout)
			}
			*r = now
		}
		pending = results.With(Pending)
		if len(pending) == 0 || opts.NoWait {
			break
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("confirming the new leaders: %w", ctx.Err())
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
	return nil
}

// A view finds a snapshot's partitions by name.
type view struct {
	live partitions.BrokerSet
	byID map[partitions.ID]*partitions.Partition
}

func newView(s partitions.Snapshot) view {
	v := view{s.Live(), make(map[partitions.ID]*partitions.Partition, len(s.Partitions))}
	for i := range s.Partitions {
		v.byID[s.Partitions[i].ID()] = &s.Partitions[i]
	}
	return v
}

func (v view) judge(id partitions.ID, demoted []int32) Result {
	const none = partitions.NoLeader
	r := Result{Topic: id.Topic, Partition: id.Partition, Outcome: NotPossible, Previous: none, Leader: none, Preferred: none}
	p := v.byID[id]
	if p == nil || len(p.Replicas) == 0 {
		r.Reason = "there is no such partition"
		return r
	}
	r.Preferred = p.Replicas[0]
	health := partitions.Classify(*p, v.live)
	if health.Status == partitions.Offline {
		r.Reason = v.offline(p)
		return r
	}
	r.Previous, r.Leader = p.Leader, p.Leader
	switch {
	case p.Leader == r.Preferred:
		r.Outcome = NotNeeded
	case slices.Contains(p.Observers, r.Preferred):
		r.Reason = fmt.Sprintf("its preferred leader, broker %d, is an observer", r.Preferred)
	case !v.live[r.Preferred]:
		r.Reason = fmt.Sprintf("its preferred leader, broker %d, is down", r.Preferred)
	case !health.Electable:
		r.Reason = fmt.Sprintf("its preferred leader, broker %d, is not in sync", r.Preferred)
	case slices.Contains(demoted, r.Preferred):
		r.Reason = fmt.Sprintf("its preferred leader, broker %d, is demoted", r.Preferred)
	default:
		r.Outcome = Pending
	}
	return r
}

func (v view) offline(p *partitions.Partition) string {
	separator := " or "
	if len(p.ISR)+len(p.Eligible) == 0 { // which of them may lead is unknown
		separator = " and "
	}
	return "it is offline; bring back broker " + spell.JoinIDs(p.Needs(v.live), separator)
}

func topicsOf(ids []partitions.ID) []string {
	topics := make([]string, len(ids))
	for i, id := range ids {
		topics[i] = id.Topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
