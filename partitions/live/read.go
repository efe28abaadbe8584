package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/escape"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const defaultPartTimeout = 4 * time.Second

// Options say what to read. The zero value reads every topic, with running
// reassignments, min ISR, sizes and fenced brokers.
type Options struct {
	// Topics limits the snapshot to these topics, and marks it as a partial view.
	// Those that do not exist are left out. To have a misspelt name reported,
	// read all and use [partitions.Select]. Fenced brokers are not read with it.
	Topics []string

	// Each part that is skipped is a gap in the snapshot.
	SkipReassignments bool
	SkipMinISR        bool
	SkipSizes         bool // and with them the log directories

	// Quorum reads the KRaft controllers, for [partitions.SafeToStop].
	Quorum bool

	// Traffic measures each partition's write and read rates, by sampling offsets
	// and log sizes for this long. Thirty seconds cover several commits of most
	// consumer groups. It is 0, or at least a second.
	Traffic time.Duration
	// TrafficSince measures write rates over this much of the past, by the
	// timestamps of records. It takes two seconds and gives no read rates. With
	// Traffic, those follow from each topic's ratio of reads to writes in the
	// sample. It is 0, or at least a second.
	TrafficSince time.Duration
	// OnTrafficProgress is called after each round of sampling, on the goroutine
	// that called Read. It may be nil.
	OnTrafficProgress func(elapsed, total time.Duration)

	// PartTimeout bounds each part but the metadata, and for min ISR each request.
	// 0 selects four seconds.
	PartTimeout time.Duration
}

// Read returns a fresh snapshot, sorted, that passes [partitions.Snapshot.Check].
// It sends at most eight requests, one to each broker for sizes, and one for the
// min ISR of every 500 topics; more only to get past a broker that does not answer,
// and in an outage to learn which brokers can end it.
//
// Traffic is measured first, so that the rest is fresh. Each round of sampling
// sends five requests to each broker, one for metadata, and at most one for each
// consumer group. Looking back sends each broker up to two more.
// A rate that cannot be told is nil, and a gap says why.
//
// It fails if ctx ends or the metadata cannot be read. If no broker answers, it
// fails within ten seconds and names the address.
func Read(ctx context.Context, cl *kgo.Client, opts Options) (partitions.Snapshot, error) {
	measured, err := measureTraffic(ctx, cl, opts)
	if err != nil {
		return partitions.Snapshot{}, err
	}
	route, err := wire.Find(ctx, cl)
	if err != nil {
		return partitions.Snapshot{}, err
	}
	r := reader{cl, route, opts}

	// The controller lists reassignments and a broker gives the metadata, each at
	// its own moment. Listing before and after catches the moves that start or
	// end in between, whose old and new replicas would else pass for one list.
	running := moves{}
	movesErr := errSkipped
	if !opts.SkipReassignments {
		movesErr = r.listMoves(ctx, running)
	}
	s, err := r.metadata(ctx)
	if err != nil {
		return partitions.Snapshot{}, err
	}

	var (
		parts             sync.WaitGroup
		minISR            map[string]int32
		constrained       map[string]bool
		eligible          map[partitions.ID][]int32
		disks             []disk
		fenced            []partitions.Broker
		isrErr, quorumErr = errSkipped, error(nil)
	)
	if movesErr == nil {
		parts.Go(func() { movesErr = r.listMoves(ctx, running) })
	}
	if !opts.SkipMinISR {
		parts.Go(func() { minISR, constrained, isrErr = r.minISR(ctx, s.Topics()) })
	}
	if !opts.SkipSizes {
		parts.Go(func() { disks = r.disks(ctx, s) })
	}
	if len(opts.Topics) == 0 {
		parts.Go(func() { fenced = r.fenced(ctx, s.Live()) })
	}
	parts.Go(func() { eligible = r.eligible(ctx, s) })
	parts.Wait()

	s.Fenced = fenced
	addGap(&s, partitions.PartReassignments, cmp.Or(movesErr, running.mergeInto(&s)))
	for i := range s.Partitions {
		p := &s.Partitions[i]
		p.MinISR, p.Constrained = minISR[p.Topic], constrained[p.Topic]
		if leaderless(*p) {
			p.Eligible = eligible[p.ID()]
		}
	}
	if !opts.SkipMinISR && !errors.Is(isrErr, errSilent) {
		isrErr = cmp.Or(isrErr, r.markMinISRCap(ctx, s.Partitions))
	}
	// Last, since it shares a connection with the others, and with no controller
	// would hold them up.
	if opts.Quorum {
		s.Quorum, quorumErr = r.quorum(ctx)
	}
	if err := ctx.Err(); err != nil {
		return partitions.Snapshot{}, fmt.Errorf("reading the cluster at %s: %w", wire.Address(cl), err)
	}

	addGap(&s, partitions.PartMinISR, isrErr)
	if opts.SkipSizes {
		addGap(&s, partitions.PartSizes, errSkipped)
	}
	mergeDisks(&s, disks)
	addGap(&s, partitions.PartQuorum, quorumErr)
	if noController(movesErr) {
		addGap(&s, partitions.PartController, movesErr)
	}
	if measured != nil {
		measured.mergeInto(&s)
	}

	escape.Snapshot(&s)
	if err := s.Check(); err != nil {
		// Not wrapped: the fault is the cluster's, and must not match ErrInvalid.
		return partitions.Snapshot{}, fmt.Errorf("the cluster at %s contradicts itself: %s", wire.Address(cl), err.Error())
	}
	return s, nil
}

var (
	errSkipped = errors.New("not asked for")
	errSilent  = errors.New("did not answer")
)

func addGap(s *partitions.Snapshot, part partitions.Part, err error) {
	if err != nil {
		s.Gaps = append(s.Gaps, partitions.Gap{Part: part, Reason: err.Error(), Skipped: errors.Is(err, errSkipped)})
	}
}

type reader struct {
	client *kgo.Client
	route  wire.Route
	opts   Options
}

func (r reader) timeout() time.Duration {
	if r.opts.PartTimeout > 0 {
		return r.opts.PartTimeout
	}
	return defaultPartTimeout
}

// within runs one part under its deadline. who is the one that may fail to answer.
func (r reader) within(ctx context.Context, who string, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	err := read(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s %w within %s", who, errSilent, r.timeout())
	}
	return err
}

// find returns a partition of a sorted snapshot, or nil.
func find(s *partitions.Snapshot, id partitions.ID) *partitions.Partition {
	at, found := slices.BinarySearchFunc(s.Partitions, id, func(p partitions.Partition, id partitions.ID) int {
		return p.ID().Compare(id)
	})
	if !found {
		return nil
	}
	return &s.Partitions[at]
}
