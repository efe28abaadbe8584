package live

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func one(leader int32, replicas, isr []int32) partitions.Snapshot {
	return partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}},
		Partitions: []partitions.Partition{{Topic: "t", Leader: leader, Replicas: replicas, ISR: isr}},
	}
}

// The controller lists [1,2] -> [3,2], and the broker's metadata is from any other moment.
func TestMovesMeetMetadataOfAnotherMoment(t *testing.T) {
	listed := moves{
		{Topic: "t"}:      {Replicas: []int32{3, 2, 1}, AddingReplicas: []int32{3}, RemovingReplicas: []int32{1}},
		{Topic: "hidden"}: {Replicas: []int32{1, 2}, AddingReplicas: []int32{2}},
	}
	for name, s := range map[string]partitions.Snapshot{
		"before the move": one(1, []int32{1, 2}, []int32{1, 2}),
		"during it":       one(1, []int32{3, 2, 1}, []int32{1, 2}),
		"after it":        one(3, []int32{3, 2}, []int32{3, 2}),
		"an earlier move": one(1, []int32{1, 2, 4}, []int32{1, 2, 4}),
	} {
		if err := errors.Join(listed.mergeInto(&s), s.Check()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		p := s.Partitions[0]
		if !cmp.Equal(p.Target(), []int32{3, 2}) || len(p.ISR) != 2 || partitions.Classify(p, s.Live()).Status != partitions.OK {
			t.Errorf("%s: got %+v, want a healthy partition on its way to 3,2", name, p)
		}
	}

	s := one(4, []int32{4, 2}, []int32{4, 2})
	if err := listed.mergeInto(&s); err == nil || s.Check() != nil {
		t.Errorf("with a leader that the listing lacks: got %v and %v, want a gap in a valid snapshot", err, s.Check())
	}
}

func TestMergeDisks(t *testing.T) {
	type log = kmsg.DescribeLogDirsResponseDirTopicPartition
	dir := func(path, topic string, l log) kmsg.DescribeLogDirsResponseDir {
		return kmsg.DescribeLogDirsResponseDir{Dir: path, TotalBytes: -1, UsableBytes: -1,
			Topics: []kmsg.DescribeLogDirsResponseDirTopic{{Topic: topic, Partitions: []log{l}}}}
	}
	s := one(1, []int32{1, 2}, []int32{1})
	mergeDisks(&s, []disk{
		{broker: 1, dirs: []kmsg.DescribeLogDirsResponseDir{dir("/b", "t", log{Size: 900, IsFuture: true}), dir("/a", "t", log{Size: 100})}},
		{broker: 2, dirs: []kmsg.DescribeLogDirsResponseDir{dir("/a", "t", log{Size: 500}), {Dir: "/b", ErrorCode: kerr.KafkaStorageError.Code}}},
		{broker: 3, dirs: []kmsg.DescribeLogDirsResponseDir{dir("/a", "t", log{Size: 700}), dir("/b", "secret", log{Size: 7})}},
		{broker: 4, err: errors.New("silent")},
	})

	want := one(1, []int32{1, 2}, []int32{1})
	want.Partitions[0].SizeBytes = new(int64(100))
	holds, none := map[string][]int32{"t": {0}}, map[string][]int32{}
	want.LogDirs = []partitions.LogDir{
		{Broker: 1, Path: "/a", Replicas: holds},
		{Broker: 1, Path: "/b", Replicas: none, Arriving: []partitions.Log{{Topic: "t", SizeBytes: 900, Future: true}}},
		{Broker: 2, Path: "/a", Replicas: holds}, {Broker: 2, Path: "/b", Offline: true},
		{Broker: 3, Path: "/a", Replicas: none, Unlisted: []partitions.Log{{Topic: "t", SizeBytes: 700}}},
		{Broker: 3, Path: "/b", Replicas: none, Unlisted: []partitions.Log{{Topic: "secret", SizeBytes: 7}}},
	}
	want.Gaps = []partitions.Gap{
		{Part: partitions.PartSizes, Reason: "a log directory is offline", Brokers: []int32{2}},
		{Part: partitions.PartSizes, Reason: "silent", Brokers: []int32{4}},
	}
	if diff := cmp.Diff(want, s); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAPartThatWasNotAskedForIsSkipped(t *testing.T) {
	var s partitions.Snapshot
	addGap(&s, partitions.PartSizes, errSkipped)
	addGap(&s, partitions.PartMinISR, errSilent)
	if !s.Gaps[0].Skipped || s.Gaps[1].Skipped {
		t.Errorf("the gaps are %+v", s.Gaps)
	}
}

func TestDenialsNameTheACL(t *testing.T) {
	denied := kerr.TopicAuthorizationFailed.Code
	values, configErr := minISROf([]kmsg.DescribeConfigsResponseResource{
		{ResourceName: "a", Configs: []kmsg.DescribeConfigsResponseResourceConfig{{Name: minISRKey, Value: new("2")}}},
		{ResourceName: "b", ErrorCode: denied},
	}, []string{"a", "b"})
	if !cmp.Equal(values, map[string]int32{"a": 2}) {
		t.Errorf("min ISR = %v, want only a's", values)
	}
	_, topicErr := fromResponse(&kmsg.MetadataResponse{
		Brokers: []kmsg.MetadataResponseBroker{{}},
		Topics:  []kmsg.MetadataResponseTopic{{Topic: new("b"), ErrorCode: denied}},
	}, []string{"b"})
	_, quorumErr := votersOf(&kmsg.DescribeQuorumResponse{ErrorCode: kerr.ClusterAuthorizationFailed.Code})
	for want, err := range map[string]error{"ACL DescribeConfigs on the topic": configErr, "ACL Describe on topic b": topicErr, "ACL Describe on the cluster": quorumErr} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to name the %s", err, want)
		}
	}
}

func TestVotersWithoutTimestamps(t *testing.T) {
	got, err := votersOf(&kmsg.DescribeQuorumResponse{Version: 1, Topics: []kmsg.DescribeQuorumResponseTopic{{
		Partitions: []kmsg.DescribeQuorumResponseTopicPartition{{LeaderID: 1, HighWatermark: 50, CurrentVoters: []kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
			{ReplicaID: 1, LogEndOffset: 50, LastCaughtUpTimestamp: -1},
			{ReplicaID: 2, LogEndOffset: 50, LastCaughtUpTimestamp: -1},
			{ReplicaID: 3, LogEndOffset: 7, LastCaughtUpTimestamp: -1},
		}}},
	}}})
	want := []partitions.Voter{{ID: 1, CaughtUp: true}, {ID: 2, CaughtUp: true}, {ID: 3}}
	if err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestVoters(t *testing.T) {
	got, err := votersOf(&kmsg.DescribeQuorumResponse{Version: 1, Topics: []kmsg.DescribeQuorumResponseTopic{{
		Partitions: []kmsg.DescribeQuorumResponseTopicPartition{{LeaderID: 3, CurrentVoters: []kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
			{ReplicaID: 3, LastCaughtUpTimestamp: 100_000},
			{ReplicaID: 1, LastCaughtUpTimestamp: 99_500},
			{ReplicaID: 2, LastCaughtUpTimestamp: 90_000},
			{ReplicaID: 4, LastCaughtUpTimestamp: -1},
		}}},
	}}})
	want := []partitions.Voter{{ID: 1, CaughtUp: true}, {ID: 2}, {ID: 3, CaughtUp: true}, {ID: 4}}
	if err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
