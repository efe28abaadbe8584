package live

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A disk is one broker's account of its log directories.
type disk struct {
	broker int32
	dirs   []kmsg.DescribeLogDirsResponseDir
	err    error
}

// disks asks every live broker at once.
func (r reader) disks(ctx context.Context, s partitions.Snapshot) []disk {
	var topics []kmsg.DescribeLogDirsRequestTopic // nil means all, hidden ones too
	if len(r.opts.Topics) > 0 {
		ids := make([]partitions.ID, len(s.Partitions))
		for i := range s.Partitions {
			ids[i] = s.Partitions[i].ID()
		}
		topics = logDirTopics(ids)
	}
	disks := make([]disk, len(s.Brokers))
	var all sync.WaitGroup
	for i, b := range s.Brokers {
		all.Go(func() { disks[i] = r.disk(ctx, b.ID, topics) })
	}
	all.Wait()
	return disks
}

// logDirTopics groups sorted partitions by topic. The result is never nil.
func logDirTopics(ids []partitions.ID) []kmsg.DescribeLogDirsRequestTopic {
	topics := []kmsg.DescribeLogDirsRequestTopic{}
	for _, id := range ids {
		if len(topics) == 0 || topics[len(topics)-1].Topic != id.Topic {
			topics = append(topics, kmsg.DescribeLogDirsRequestTopic{Topic: id.Topic})
		}
		t := &topics[len(topics)-1]
		t.Partitions = append(t.Partitions, id.Partition)
	}
	return topics
}

func (r reader) disk(ctx context.Context, broker int32, topics []kmsg.DescribeLogDirsRequestTopic) disk {
	d := disk{broker: broker}
	d.err = r.within(ctx, "the broker", func(ctx context.Context) error {
		req := kmsg.NewPtrDescribeLogDirsRequest()
		req.Topics = topics
		resp, err := req.RequestWith(ctx, wire.To(r.client, broker))
		if err != nil {
			return err
		}
		if resp.ErrorCode == 0 && len(resp.Dirs) == 0 { // how Kafka denies it before 3.2
			resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
		}
		d.dirs = resp.Dirs
		return wire.Err(resp.ErrorCode, describeCluster)
	})
	return d
}

// mergeDisks fills in log directories and sizes. Brokers that failed for the
// same reason share a gap.
func mergeDisks(s *partitions.Snapshot, disks []disk) {
	lack := func(broker int32, reason string) {
		at := slices.IndexFunc(s.Gaps, func(g partitions.Gap) bool { return g.Part == partitions.PartSizes && g.Reason == reason })
		if at < 0 {
			at = len(s.Gaps)
			s.Gaps = append(s.Gaps, partitions.Gap{Part: partitions.PartSizes, Reason: reason})
		}
		s.Gaps[at].Brokers = slices.Compact(append(s.Gaps[at].Brokers, broker))
	}
	for _, d := range disks {
		if d.err != nil {
			lack(d.broker, d.err.Error())
			continue
		}
		slices.SortFunc(d.dirs, func(a, b kmsg.DescribeLogDirsResponseDir) int { return cmp.Compare(a.Dir, b.Dir) })
		for _, dir := range d.dirs {
			if dir.ErrorCode != 0 {
				lack(d.broker, "a log directory is offline")
			}
			s.LogDirs = append(s.LogDirs, mergeDir(s, d.broker, dir, len(d.dirs) > 1))
		}
	}
}

// mergeDir also gives each partition the size of its largest replica in the ISR.
// Only a directory that is one of several lists its replicas.
func mergeDir(s *partitions.Snapshot, broker int32, from kmsg.DescribeLogDirsResponseDir, oneOfSeveral bool) partitions.LogDir {
	dir := partitions.LogDir{Broker: broker, Path: from.Dir, Offline: from.ErrorCode != 0, Cordoned: from.IsCordoned}
	if from.TotalBytes > 0 && from.UsableBytes >= 0 {
		dir.TotalBytes, dir.UsableBytes = from.TotalBytes, from.UsableBytes
	}
	if oneOfSeveral && !dir.Offline {
		dir.Replicas = map[string][]int32{}
	}
	answered := partitions.BrokerSet{broker: true} // it is live, since it described the directory
	for _, t := range from.Topics {
		for _, l := range t.Partitions {
			log := partitions.Log{Topic: t.Topic, Partition: l.Partition, SizeBytes: max(l.Size, 0), Future: l.IsFuture}
			p := find(s, log.ID())
			if p == nil || !slices.Contains(p.Replicas, broker) {
				dir.Unlisted = append(dir.Unlisted, log)
				continue
			}
			if log.Future {
				dir.Arriving = append(dir.Arriving, log)
			} else if dir.Replicas != nil {
				dir.Replicas[p.Topic] = append(dir.Replicas[p.Topic], p.Partition)
			}
			// A replica that is catching up is smaller than what a move would copy.
			if whole := !log.Future && p.InSync(broker, answered); whole && (p.SizeBytes == nil || *p.SizeBytes < log.SizeBytes) {
				p.SizeBytes = new(log.SizeBytes)
			}
		}
	}
	for _, numbers := range dir.Replicas {
		slices.Sort(numbers)
	}
	for _, logs := range [][]partitions.Log{dir.Arriving, dir.Unlisted} {
		slices.SortFunc(logs, func(a, b partitions.Log) int { return a.ID().Compare(b.ID()) })
	}
	return dir
}
