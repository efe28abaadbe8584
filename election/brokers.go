package election

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

const (
	requestTimeout = 10 * time.Second
	alterCluster   = "Alter on the cluster"

	// Kafka's types of election.
	preferredElection int8 = 0
	uncleanElection   int8 = 1
)

// Brokers returns the cluster behind the caller's client. Electing needs the ACL
// Alter on the cluster, and Describe on the topics.
func Brokers(cl *kgo.Client) Cluster { return brokers{cl} }

type brokers struct{ client *kgo.Client }

func (b brokers) ReadTopics(ctx context.Context, topics []string) (partitions.Snapshot, error) {
	return live.Read(ctx, b.client, live.Options{Topics: topics, SkipReassignments: true, SkipMinISR: true, SkipSizes: true})
}

func (b brokers) ElectPreferred(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	return b.elect(ctx, preferredElection, ids)
}

// elect sends one request, and returns the partitions that were refused.
func (b brokers) elect(ctx context.Context, electionType int8, ids []partitions.ID) (map[partitions.ID]error, error) {
	refused := map[partitions.ID]error{}
	if len(ids) == 0 { // to Kafka, that would mean all
		return refused, nil
	}
	req := kmsg.NewPtrElectLeadersRequest()
	req.ElectionType, req.TimeoutMillis = electionType, int32(requestTimeout.Milliseconds())
	position := map[string]int{}
	for _, id := range ids {
		at, seen := position[id.Topic]
		if !seen {
			at = len(req.Topics)
			position[id.Topic] = at
			req.Topics = append(req.Topics, kmsg.ElectLeadersRequestTopic{Topic: id.Topic})
		}
		req.Topics[at].Partitions = append(req.Topics[at].Partitions, id.Partition)
	}

	route, err := wire.Find(ctx, b.client)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, requestTimeout+time.Second)
	defer cancel()
	resp, err := req.RequestWith(bounded, route)
	if err != nil {
		if ctx.Err() == nil && bounded.Err() != nil {
			return nil, fmt.Errorf("the controller did not answer within %s; the election may still take place", requestTimeout)
		}
		return nil, err
	}
	if err := wire.Err(resp.ErrorCode, alterCluster); err != nil {
		return nil, err
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			id := partitions.ID{Topic: t.Topic, Partition: p.Partition}
			switch err := wire.Err(p.ErrorCode, alterCluster); {
			case err == nil, errors.Is(err, kerr.ElectionNotNeeded):
			case errors.Is(err, kerr.RequestTimedOut): // it may yet happen, which a later read tells
			case errors.Is(err, kerr.ClusterAuthorizationFailed):
				return nil, err
			case errors.Is(err, kerr.PreferredLeaderNotAvailable):
				refused[id] = fmt.Errorf("its preferred leader is down, stopping or not in sync (%w)", err)
			case errors.Is(err, kerr.EligibleLeadersNotAvailable):
				refused[id] = fmt.Errorf("none of its replicas is on a live broker with a working disk (%w)", err)
			default:
				refused[id] = err
			}
		}
	}
	return refused, nil
}
