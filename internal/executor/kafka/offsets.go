package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// Expiring returns the partitions of the topic that have records older than the given time.
func (b Brokers) Expiring(ctx context.Context, topic string, before time.Time) (map[int32]cluster.Offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	adm := kadm.NewClient(b.client)
	starts, errStarts := adm.ListStartOffsets(ctx, topic)
	kept, errKept := adm.ListOffsetsAfterMilli(ctx, before.UnixMilli(), topic) // the end, if all are older
	ends, errEnds := adm.ListEndOffsets(ctx, topic)
	if err := errors.Join(errStarts, errKept, errEnds, starts.Error(), kept.Error(), ends.Error()); err != nil {
		return nil, denial(err)
	}
	old := map[int32]cluster.Offsets{}
	for partition, start := range starts[topic] {
		if o := (cluster.Offsets{Start: start.Offset, FirstKept: kept[topic][partition].Offset, End: ends[topic][partition].Offset}); o.FirstKept > o.Start {
			old[partition] = o
		}
	}
	return old, nil
}

// Committed returns how far each consumer group and share group has read the topic, by partition.
func (b Brokers) Committed(ctx context.Context, topic string) (map[string]map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	if err := wire.CheckCoordinators(ctx, b.client); err != nil {
		return nil, err
	}
	listed, err := kadm.NewClient(b.client).ListGroups(ctx)
	if err != nil {
		return nil, denial(fmt.Errorf("list consumer groups: %w", err))
	}
	var groups []wire.Group
	for _, g := range listed.Sorted() {
		groups = append(groups, wire.Group{Name: g.Group, ProtocolType: g.ProtocolType})
	}
	all, err := wire.GroupOffsets(ctx, b.client, groups)
	if err != nil {
		return nil, denial(err)
	}
	committed := map[string]map[int32]int64{}
	for group, offsets := range all {
		for _, o := range offsets {
			if o.Topic != topic {
				continue
			}
			if committed[group] == nil {
				committed[group] = map[int32]int64{}
			}
			committed[group][o.Partition] = o.Offset // -1 where it is unknown, which counts as unread
		}
	}
	return committed, nil
}
