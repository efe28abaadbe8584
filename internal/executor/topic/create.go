package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// Create creates the topic unless it exists, and waits until every live broker knows
// of it. It returns the topic's replicas.
func Create(ctx context.Context, client *kgo.Client) (replicas []int32, created bool, err error) {
	route, err := wire.Find(ctx, client)
	if err != nil {
		return nil, false, err
	}
	_, err = Describe(ctx, route)
	if errors.Is(err, ErrNoTopic) {
		err = create(ctx, route)
		created = err == nil
	} else if err == nil {
		err = checkSettings(ctx, client)
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return nil, false, err
	}

	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for _, broker := range route.Metadata.Brokers {
		t, err := Describe(ctx, wire.To(client, broker.NodeID))
		for err != nil || len(t.Partitions) == 0 {
			select {
			case <-ctx.Done():
				return nil, created, fmt.Errorf("broker %d has not heard of topic %s; try again: %w", broker.NodeID, Name, cmp.Or(err, ctx.Err()))
			case <-time.After(50 * time.Millisecond):
				t, err = Describe(ctx, wire.To(client, broker.NodeID))
			}
		}
		replicas = t.Partitions[0].Replicas
	}
	return replicas, created, nil
}

// checkSettings refuses a topic that someone else has made, and that would lose records.
// A user who may not read its settings is trusted to know them.
func checkSettings(ctx context.Context, client *kgo.Client) error {
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, Name)
	if err != nil && !errors.Is(err, kerr.TopicAuthorizationFailed) {
		return err
	}
	for _, resource := range described {
		for _, c := range resource.Configs {
			want, matters := map[string]string{"cleanup.policy": "compact", "unclean.leader.election.enable": "false"}[c.Key]
			if matters && c.MaybeValue() != want {
				return invalid.Errorf("topic %s has %s=%s, and would lose the journal; set that to %s, or delete the topic", Name, c.Key, c.MaybeValue(), want)
			}
		}
	}
	return nil
}

func create(ctx context.Context, route wire.Route) error {
	t := kmsg.NewCreateTopicsRequestTopic()
	t.Topic, t.NumPartitions, t.ReplicationFactor = Name, 1, int16(min(3, len(route.Metadata.Brokers)))
	for _, config := range [][2]string{
		{"min.insync.replicas", strconv.Itoa(max(1, int(t.ReplicationFactor)-1))},
		{"unclean.leader.election.enable", "false"},
		{"cleanup.policy", "compact"},
		{"compression.type", "producer"},
		{"max.message.bytes", "1048576"},
		// A broker would otherwise refuse records from a machine whose clock is off.
		{"message.timestamp.type", "LogAppendTime"},
		// Every command reads the whole topic, and the newest segment is never compacted.
		{"segment.bytes", "2097152"},
		{"min.cleanable.dirty.ratio", "0.1"},
		{"min.compaction.lag.ms", "0"},
		{"delete.retention.ms", strconv.FormatInt(6*maxIdle.Milliseconds(), 10)},
	} {
		t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: config[0], Value: &config[1]})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics, req.TimeoutMillis = []kmsg.CreateTopicsRequestTopic{t}, int32(patience.Milliseconds())
	resp, err := req.RequestWith(ctx, route)
	if err != nil || len(resp.Topics) == 0 {
		return cmp.Or(err, errNoAnswer)
	}
	err = codeError(resp.Topics[0].ErrorCode, "Create")
	if message := resp.Topics[0].ErrorMessage; err != nil && message != nil && !errors.Is(err, cluster.ErrDenied) {
		return fmt.Errorf("create topic %s: %s: %w", Name, *message, err)
	}
	return err
}
