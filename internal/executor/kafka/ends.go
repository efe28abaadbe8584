package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const (
	// anyReplica is Kafka's DEBUGGING_REPLICA_ID. With it followers answer too, and each
	// replica gives the end of its own log, and not the high watermark.
	anyReplica      = -2
	latestTimestamp = -1
)

// EndOffsets asks all brokers at once for the ends of their own replicas.
func (b Brokers) EndOffsets(ctx context.Context, replicas map[int32][]partitions.ID) cluster.EndOffsets {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	var (
		wg  sync.WaitGroup
		mu  sync.Mutex
		all = cluster.EndOffsets{}
	)
	for broker, ids := range replicas {
		wg.Go(func() {
			ends := endOffsets(ctx, wire.To(b.client, broker), ids)
			mu.Lock()
			defer mu.Unlock()
			all[broker] = ends
		})
	}
	wg.Wait()
	return all
}

// endOffsets returns nil if the broker answers for none of them.
func endOffsets(ctx context.Context, broker kmsg.Requestor, ids []partitions.ID) map[partitions.ID]int64 {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = anyReplica
	for topic, numbers := range byTopic(ids) {
		t := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range numbers {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = number, latestTimestamp
			t.Partitions = append(t.Partitions, p)
		}
		req.Topics = append(req.Topics, t)
	}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return nil
	}
	ends := make(map[partitions.ID]int64, len(ids))
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				ends[partitions.ID{Topic: t.Topic, Partition: p.Partition}] = p.Offset
			}
		}
	}
	if len(ends) == 0 && len(ids) > 0 {
		return nil
	}
	return ends
}
