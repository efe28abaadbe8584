package reassign_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/fakebroker"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A server is brokers 0 and 1 of something that is not quite Kafka. It holds no
// election and keeps no setting of a broker. A move of its one topic ends at once.
type server struct {
	rebalancesItself bool // and takes no moves

	mu       sync.Mutex
	brokers  []kmsg.MetadataResponseBroker
	replicas [20][]int32
	moved    int
}

func (s *server) answer(req kmsg.Request, _ int32) kmsg.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	resp := req.ResponseKind()
	switch resp := resp.(type) {
	case *kmsg.ApiVersionsResponse:
		for key, newest := range map[kmsg.Key]int16{
			kmsg.ApiVersions: 3, kmsg.Produce: 7, kmsg.Metadata: 8, kmsg.DescribeConfigs: 4, kmsg.IncrementalAlterConfigs: 1,
			kmsg.DescribeLogDirs: 2, kmsg.ListPartitionReassignments: 0, kmsg.AlterPartitionAssignments: 0,
		} {
			resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MaxVersion: newest})
		}
	case *kmsg.MetadataResponse:
		topic := kmsg.NewMetadataResponseTopic()
		topic.Topic = new("orders")
		for i, list := range s.replicas {
			topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{Partition: int32(i), Replicas: list, ISR: list})
		}
		resp.ControllerID, resp.Brokers, resp.Topics = 0, s.brokers, []kmsg.MetadataResponseTopic{topic}
	case *kmsg.DescribeLogDirsResponse:
		resp.Dirs = []kmsg.DescribeLogDirsResponseDir{{Dir: "/data"}}
	case *kmsg.DescribeConfigsResponse:
		for _, r := range req.(*kmsg.DescribeConfigsRequest).Resources {
			resp.Resources = append(resp.Resources, kmsg.DescribeConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName})
		}
	case *kmsg.IncrementalAlterConfigsResponse:
		for _, r := range req.(*kmsg.IncrementalAlterConfigsRequest).Resources {
			answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}
			if r.ResourceType == kmsg.ConfigResourceTypeBroker {
				answer.ErrorCode, answer.ErrorMessage = kerr.InvalidConfig.Code, new("no settings for single brokers")
			}
			resp.Resources = append(resp.Resources, answer)
		}
	case *kmsg.AlterPartitionAssignmentsResponse:
		if s.rebalancesItself {
			resp.ErrorCode, resp.ErrorMessage = kerr.PolicyViolation.Code, new("this cluster rebalances itself")
			break
		}
		for _, p := range req.(*kmsg.AlterPartitionAssignmentsRequest).Topics[0].Partitions {
			s.replicas[p.Partition] = p.Replicas
			s.moved++
		}
	}
	return resp
}

func TestWhatAServerDoesNotSupportEndsTheRun(t *testing.T) {
	off := reassign.Options{ThrottleBytesPerSec: reassign.Unthrottled, MaxMoves: 2}
	noElect := off
	noElect.NoElect = true
	for name, c := range map[string]struct {
		rebalancesItself bool
		opts             reassign.Options
		want             error
		reason           string
		moved            int
	}{
		"throttles": {want: partitions.ErrInvalid, reason: "no settings for single brokers"},
		"elections": {opts: off, want: reassign.ErrIncomplete, reason: "does not support the request ElectLeaders", moved: 4},
		"moves":     {rebalancesItself: true, opts: off, want: reassign.ErrIncomplete, reason: "this cluster rebalances itself"},
		"the rest":  {opts: noElect, moved: 20},
	} {
		t.Run(name, func(t *testing.T) {
			s := &server{rebalancesItself: c.rebalancesItself}
			var plan partitions.Plan
			for i := range s.replicas {
				s.replicas[i] = []int32{0}
				plan.Partitions = append(plan.Partitions, change(partitions.ID{Topic: "orders", Partition: int32(i)}, 1, 0))
			}
			brokers, client := fakebroker.Start(t, 2, s.answer)
			s.brokers = slices.Clone(brokers)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			c.opts.PollInterval = time.Millisecond
			c.opts.OnEvent = func(e reassign.Event) {
				if strings.Contains(e.Message, "trying again") {
					t.Error(e.Message)
					cancel()
				}
			}
			c.opts.StallTimeout = 10 * time.Second

			ex := reassign.New(reassign.Brokers(client), nil)
			_, err := ex.Apply(ctx, plan, c.opts)
			if !errors.Is(err, c.want) || err != nil && !strings.Contains(err.Error(), c.reason) {
				t.Errorf("got error %v, want %v with %q", err, c.want, c.reason)
			}
			status, err := ex.Status(t.Context())
			if err != nil || status.Run != nil || len(status.Held) > 0 {
				t.Errorf("the journal holds %+v: %v", status, err)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.moved != c.moved {
				t.Errorf("%d partitions were moved, want %d", s.moved, c.moved)
			}
		})
	}
}

// A metered cluster wraps another, as one does for metrics.
type metered struct {
	reassign.Cluster
	submits int
}

func (m *metered) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	m.submits++
	return m.Cluster.Submit(ctx, changes)
}

// This server takes no throttle, so a move starts on it only if none is tried.
func TestWrappedBrokersAreThrottled(t *testing.T) {
	s := &server{}
	for i := range s.replicas {
		s.replicas[i] = []int32{0}
	}
	brokers, client := fakebroker.Start(t, 2, s.answer)
	s.brokers = slices.Clone(brokers)
	wrapped, plan := &metered{Cluster: reassign.Brokers(client)}, planOf(change(partitions.ID{Topic: "orders"}, 0, 1))
	ex := reassign.New(wrapped, nil)
	_, err := ex.Apply(t.Context(), plan, reassign.Options{})
	if err == nil || !strings.Contains(err.Error(), "no settings for single brokers") || wrapped.submits > 0 {
		t.Errorf("got %v after %d submissions", err, wrapped.submits)
	}
	_, err = ex.Apply(t.Context(), plan, reassign.Options{ThrottleBytesPerSec: reassign.Unthrottled})
	if err != nil || wrapped.submits != 1 {
		t.Errorf("without a throttle, got %v after %d submissions", err, wrapped.submits)
	}
}
