package reassigntest_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// complete returns a snapshot that leaves NewCluster nothing to fill in.
func complete() partitions.Snapshot {
	return partitions.Snapshot{
		ClusterID: "c", TopicIDs: map[string]string{"t": "id"},
		Brokers: []partitions.Broker{{ID: 7, Rack: "a"}, {ID: 1001, Rack: "b"}},
		Fenced:  []partitions.Broker{{ID: 9, Rack: "c"}},
		Partitions: []partitions.Partition{
			{Topic: "t", Partition: 1, Replicas: []int32{7}, ISR: []int32{7}, Leader: 7, MinISR: 1, SizeBytes: new(int64(300))},
			{Topic: "t", Partition: 2, Replicas: []int32{9, 7}, ISR: []int32{7}, Leader: 7, MinISR: 2, SizeBytes: new(int64(100))},
		},
		LogDirs: []partitions.LogDir{
			{Broker: 7, Path: "/x", TotalBytes: 9000, UsableBytes: 8000, Replicas: map[string][]int32{}, Arriving: []partitions.Log{{Topic: "t", Partition: 2, SizeBytes: 5, Future: true}}},
			{Broker: 7, Path: "/y", TotalBytes: 9000, UsableBytes: 7000, Replicas: map[string][]int32{"t": {1, 2}}},
			{Broker: 1001, Path: "/x", Cordoned: true, Replicas: map[string][]int32{}},
			{Broker: 1001, Path: "/y", TotalBytes: 9000, UsableBytes: 6000, Replicas: map[string][]int32{}},
		},
	}
}

func TestSnapshotComesBackAndSharesNothing(t *testing.T) {
	given := complete()
	slices.Reverse(given.Partitions)
	cluster := reassigntest.NewCluster(given)
	read, _ := cluster.Read(t.Context(), reassign.Scope{AllTopics: true})
	for _, s := range []partitions.Snapshot{given, read, cluster.Snapshot()} {
		clear(s.Brokers)
		clear(s.TopicIDs)
		clear(s.Partitions[0].Replicas)
		clear(s.Partitions[0].ISR)
	}
	if diff := cmp.Diff(complete(), cluster.Snapshot()); diff != "" {
		t.Error(diff)
	}
	if err := cluster.Snapshot().Check(); err != nil {
		t.Error(err)
	}
}

func TestPartitionsOnBrokersThatAreDown(t *testing.T) {
	cluster := reassigntest.NewCluster(partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 1}},
		Partitions: []partitions.Partition{{Topic: "a", Replicas: []int32{2, 1}}, {Topic: "b", Replicas: []int32{2}}},
	})
	if got := cluster.Snapshot().Partitions; got[0].Leader != 1 || len(got[0].ISR) != 1 || got[1].Leader != partitions.NoLeader {
		t.Errorf("before broker 2 starts: %+v", got)
	}
	cluster.StartBroker(2)
	cluster.Tick()
	if got := cluster.Snapshot().Partitions; len(got[0].ISR) != 2 || got[1].Leader != 2 {
		t.Errorf("after broker 2 starts: %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	cluster, ctx := reassigntest.NewCluster(complete()), t.Context()
	unknown, down := partitions.ID{Topic: "u"}, reassign.Resource{Broker: 9}
	refused := func(what string, want int) func(map[partitions.ID]error, error) {
		return func(got map[partitions.ID]error, err error) {
			if len(got) != want || err != nil {
				t.Errorf("%s refused %v, %v; want %d partitions", what, got, err, want)
			}
		}
	}
	refused("Submit", 3)(cluster.Submit(ctx, []partitions.Change{
		{Topic: "u", Replicas: []int32{7}}, {Topic: "t", Partition: 1, Replicas: []int32{8}}, {Topic: "t", Partition: 2, Replicas: []int32{7, 7}},
	}))
	refused("Cancel", 1)(cluster.Cancel(ctx, []partitions.ID{unknown}))
	refused("Elect", 1)(cluster.Elect(ctx, []partitions.ID{unknown}))
	refused("MoveDirs", 2)(cluster.MoveDirs(ctx, 7, map[partitions.ID]string{unknown: "/x", {Topic: "t", Partition: 1}: "/z"}))

	_, err := cluster.MoveDirs(ctx, 9, nil)
	failed := cluster.Configure(ctx, []reassign.Edit{{Setting: reassign.Setting{Resource: down, Key: "k", Value: "v"}, Op: reassign.OpSet}})
	if err == nil || failed[down] == nil || cluster.Settings(ctx, []reassign.Resource{down})[down].Err == nil || len(cluster.LogDirs(ctx, []int32{9}, nil)) > 0 {
		t.Error("a broker that is down answers")
	}
	if diff := cmp.Diff(complete(), cluster.Snapshot()); diff != "" || len(cluster.AllSettings()) > 0 {
		t.Errorf("settings are %v\n%s", cluster.AllSettings(), diff)
	}
}

func TestANewTargetInMidMoveIsAFault(t *testing.T) {
	cluster := reassigntest.NewCluster(complete())
	for _, target := range []int32{1001, 9} {
		_, _ = cluster.Submit(t.Context(), []partitions.Change{{Topic: "t", Partition: 1, Replicas: []int32{target}}})
	}
	if faults := cluster.Faults(); len(faults) != 1 {
		t.Errorf("got the faults %q, want one", faults)
	}
}

func TestApplyWhileAnotherGoroutineTicks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := reassigntest.NewCluster(complete())
		cluster.SetBytesPerTick(10)
		theirs := reassign.Setting{Resource: reassign.Resource{Broker: 7}, Key: "leader.replication.throttled.rate", Value: "5"}
		cluster.Configure(t.Context(), []reassign.Edit{{Setting: theirs, Op: reassign.OpSet}})
		var wg sync.WaitGroup
		mostSettings := 0
		wg.Go(func() {
			for range 60 {
				time.Sleep(time.Second)
				cluster.Tick()
				mostSettings = max(mostSettings, len(cluster.AllSettings()))
			}
		})
		plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "t", Partition: 1, Replicas: []int32{1001}}}}
		_, err := reassign.New(cluster, nil).Apply(t.Context(), plan, reassign.Options{})
		wg.Wait()
		if err != nil || len(cluster.Faults()) > 0 {
			t.Fatal(err, cluster.Faults())
		}
		if got := cluster.AllSettings(); mostSettings < 2 || !slices.Equal(got, []reassign.Setting{theirs}) {
			t.Errorf("there were %d settings at most, and %v are left", mostSettings, got)
		}
		if dir := cluster.Snapshot().LogDirs[3]; dir.UsableBytes != 5700 || !slices.Equal(dir.Replicas["t"], []int32{1}) {
			t.Errorf("the directory that takes new replicas is %+v", dir)
		}
	})
}
