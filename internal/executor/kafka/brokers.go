package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/escape"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

const (
	// perRequest keeps a request well under the 10,000 records that a controller writes for one.
	perRequest     = 2000
	requestTimeout = 10 * time.Second
	brokerTimeout  = 5 * time.Second // for what one broker answers by itself
	alterCluster   = "Alter on the cluster"
)

// Brokers is the cluster behind a client.
type Brokers struct{ client *kgo.Client }

// New returns the cluster behind the client, which stays the caller's.
func New(client *kgo.Client) Brokers { return Brokers{client} }

// Read returns a fresh snapshot of the scope.
func (b Brokers) Read(ctx context.Context, scope cluster.Scope) (partitions.Snapshot, error) {
	cluster.Announce(ctx, b)
	opts := live.Options{SkipReassignments: scope.SkipReassignments, SkipMinISR: !scope.MinISR, SkipSizes: !scope.Sizes}
	if !scope.AllTopics {
		route, err := wire.Find(ctx, b.client)
		if err != nil {
			return partitions.Snapshot{}, err
		}
		var moving []string
		if !scope.SkipReassignments {
			moving, err = movingTopics(ctx, route)
			if err != nil {
				return partitions.Snapshot{}, err
			}
		}
		opts.Topics = slices.Concat(scope.Topics, moving)
		if len(opts.Topics) == 0 {
			return brokersOnly(route.Metadata)
		}
	}
	s, err := live.Read(ctx, b.client, opts)
	if err != nil {
		return s, denial(err)
	}
	// A topic that came with an error must not pass for a deleted one. A read of
	// some topics has one such gap anyway.
	gaps := slices.DeleteFunc(slices.Clone(s.Gaps), func(g partitions.Gap) bool { return g.Part != partitions.PartPartitions })
	if len(gaps) > min(1, len(opts.Topics)) {
		return s, fmt.Errorf("the metadata is incomplete: %s", gaps[len(gaps)-1].Reason)
	}
	return s, nil
}

func movingTopics(ctx context.Context, route wire.Route) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	req := kmsg.NewPtrListPartitionReassignmentsRequest() // nil Topics means all
	req.TimeoutMillis = int32(brokerTimeout.Milliseconds())
	resp, err := req.RequestWith(ctx, route)
	if err == nil {
		err = codeError(resp.ErrorCode, resp.ErrorMessage, "Describe on the cluster")
	}
	if err != nil {
		return nil, fmt.Errorf("ask the controller for running reassignments: %w", err)
	}
	var topics []string
	for _, t := range resp.Topics {
		topics = append(topics, t.Topic)
	}
	return topics, nil
}

func brokersOnly(m *kmsg.MetadataResponse) (partitions.Snapshot, error) {
	var s partitions.Snapshot
	if len(m.Brokers) == 0 {
		return s, errors.New("the cluster lists no live broker; it may still be starting")
	}
	if m.ClusterID != nil {
		s.ClusterID = *m.ClusterID
	}
	for _, b := range m.Brokers {
		broker := partitions.Broker{ID: b.NodeID, Host: b.Host, Port: b.Port}
		if b.Rack != nil {
			broker.Rack = *b.Rack
		}
		s.Brokers = append(s.Brokers, broker)
	}
	escape.Snapshot(&s)
	return s, nil
}

// Submit starts reassignments.
func (b Brokers) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	if i := slices.IndexFunc(changes, func(c partitions.Change) bool { return len(c.Replicas) == 0 }); i >= 0 {
		return nil, invalid.Errorf("%s has no replicas", changes[i].ID()) // to Kafka, that would be a cancel
	}
	return b.alter(ctx, changes)
}

// Cancel stops reassignments.
func (b Brokers) Cancel(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	changes := make([]partitions.Change, len(ids))
	for i, id := range ids {
		changes[i] = partitions.Change{Topic: id.Topic, Partition: id.Partition}
	}
	return b.alter(ctx, changes)
}

func (b Brokers) alter(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	refused := map[partitions.ID]error{}
	for chunk := range slices.Chunk(changes, perRequest) {
		route, err := wire.Find(ctx, b.client)
		if err == nil {
			err = cluster.CheckLease(ctx)
		}
		if err != nil {
			return nil, err
		}
		err = refusal(alterOnce(ctx, route, chunk, refused))
		if errors.Is(err, cluster.ErrRefused) { // the chunks before it were taken
			for _, c := range chunk {
				refused[c.ID()] = err
			}
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

func alterOnce(ctx context.Context, route wire.Route, changes []partitions.Change, refused map[partitions.ID]error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.TimeoutMillis = int32(requestTimeout.Milliseconds())
	position := map[string]int{}
	for _, c := range changes {
		at, seen := position[c.Topic]
		if !seen {
			at, position[c.Topic] = len(req.Topics), len(req.Topics)
			req.Topics = append(req.Topics, kmsg.AlterPartitionAssignmentsRequestTopic{Topic: c.Topic})
		}
		t := &req.Topics[at]
		t.Partitions = append(t.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: c.Partition, Replicas: c.Replicas})
	}
	resp, err := req.RequestWith(ctx, route)
	if err != nil {
		return err
	}
	if err := codeError(resp.ErrorCode, resp.ErrorMessage, alterCluster); err != nil {
		return err
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			id := partitions.ID{Topic: t.Topic, Partition: p.Partition}
			switch err := codeError(p.ErrorCode, p.ErrorMessage, alterCluster); {
			case err == nil:
			case errors.Is(err, kerr.NoReassignmentInProgress):
				refused[id] = fmt.Errorf("%w: %w", cluster.ErrBusy, err)
			case errors.Is(err, cluster.ErrDenied), kerr.IsRetriable(err) && !errors.Is(err, kerr.UnknownTopicOrPartition):
				return err
			default:
				refused[id] = err
			}
		}
	}
	return nil
}

// Elect holds preferred elections.
func (b Brokers) Elect(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	refused := map[partitions.ID]error{}
	for chunk := range slices.Chunk(ids, perRequest) {
		if err := cluster.CheckLease(ctx); err != nil {
			return nil, err
		}
		failed, err := election.Brokers(b.client).ElectPreferred(ctx, chunk)
		if err != nil {
			return nil, refusal(denial(err))
		}
		maps.Copy(refused, failed)
	}
	return refused, nil
}
