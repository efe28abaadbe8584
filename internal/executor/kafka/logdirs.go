package kafka

import (
	"context"
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func byTopic(ids []partitions.ID) map[string][]int32 {
	topics := map[string][]int32{}
	for _, id := range ids {
		topics[id.Topic] = append(topics[id.Topic], id.Partition)
	}
	return topics
}

// LogDirs asks all brokers at once.
func (b Brokers) LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]cluster.LogDir {
	timeout := brokerTimeout
	if len(ids) == 0 {
		timeout = requestTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var topics []kmsg.DescribeLogDirsRequestTopic // nil means all
	for topic, numbers := range byTopic(ids) {
		topics = append(topics, kmsg.DescribeLogDirsRequestTopic{Topic: topic, Partitions: numbers})
	}
	var (
		wg  sync.WaitGroup
		mu  sync.Mutex
		all = map[int32][]cluster.LogDir{}
	)
	for _, broker := range brokers {
		wg.Go(func() {
			req := kmsg.NewPtrDescribeLogDirsRequest()
			req.Topics = topics
			resp, err := req.RequestWith(ctx, wire.To(b.client, broker))
			if err != nil || resp.ErrorCode != 0 {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			for _, dir := range resp.Dirs {
				all[broker] = append(all[broker], logDirOf(dir))
			}
		})
	}
	wg.Wait()
	return all
}

func logDirOf(from kmsg.DescribeLogDirsResponseDir) cluster.LogDir {
	dir := cluster.LogDir{
		Path: from.Dir, Offline: from.ErrorCode != 0, Cordoned: from.IsCordoned, TotalBytes: from.TotalBytes, UsableBytes: from.UsableBytes,
		Replicas: map[partitions.ID]int64{}, Arriving: map[partitions.ID]int64{},
	}
	for _, t := range from.Topics {
		for _, p := range t.Partitions {
			into := dir.Replicas
			if p.IsFuture {
				into = dir.Arriving
			}
			into[partitions.ID{Topic: t.Topic, Partition: p.Partition}] = max(0, p.Size)
		}
	}
	return dir
}

// MoveDirs asks one broker.
func (b Brokers) MoveDirs(ctx context.Context, broker int32, dirs map[partitions.ID]string) (map[partitions.ID]error, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	byDir := map[string][]partitions.ID{}
	for id, dir := range dirs {
		byDir[dir] = append(byDir[dir], id)
	}
	req := kmsg.NewPtrAlterReplicaLogDirsRequest()
	for path, ids := range byDir {
		dir := kmsg.AlterReplicaLogDirsRequestDir{Dir: path}
		for topic, numbers := range byTopic(ids) {
			dir.Topics = append(dir.Topics, kmsg.AlterReplicaLogDirsRequestDirTopic{Topic: topic, Partitions: numbers})
		}
		req.Dirs = append(req.Dirs, dir)
	}
	resp, err := req.RequestWith(ctx, wire.To(b.client, broker))
	if err != nil {
		return nil, refusal(err)
	}
	refused := map[partitions.ID]error{}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			switch err := codeError(p.ErrorCode, nil, alterCluster); {
			case err == nil, errors.Is(err, kerr.ReplicaNotAvailable):
			case errors.Is(err, cluster.ErrDenied):
				return nil, err
			default:
				refused[partitions.ID{Topic: t.Topic, Partition: p.Partition}] = err
			}
		}
	}
	return refused, nil
}
