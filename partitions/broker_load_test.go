package partitions_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestBrokerLoads(t *testing.T) {
	s := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 2}, {ID: 1}},
		Fenced:  []partitions.Broker{{ID: 4}},
		Partitions: []partitions.Partition{
			{Topic: "moving", Replicas: []int32{1, 2}, Adding: []int32{1}, Removing: []int32{2}, Leader: 2, SizeBytes: new(int64(7))},
			{Topic: "stale", Replicas: []int32{3, 1}, Leader: 3, WriteRate: new(int64(10)), ReadRate: new(int64(5))},
		},
	}
	want := []partitions.BrokerLoad{
		{ID: 1, Load: partitions.Load{Replicas: 2, PreferredLeaders: 1, Bytes: 7, Unsized: 1, BytesIn: 10}, UnratedIn: 1},
		{ID: 2, Load: partitions.Load{Replicas: 1, Bytes: 7}, Leaders: 1, UnratedIn: 1, UnratedOut: 1},
		{ID: 3, Down: true, Load: partitions.Load{Replicas: 1, PreferredLeaders: 1, Unsized: 1}},
		{ID: 4, Down: true},
	}
	if diff := cmp.Diff(want, s.BrokerLoads()); diff != "" {
		t.Error(diff)
	}
}

// Broker 2 leads in place of broker 1, so it serves the consumers and the follower.
func ExampleSnapshot_BrokerLoads() {
	snapshot := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Replicas: []int32{1, 2}, Leader: 2, ISR: []int32{1, 2}, WriteRate: new(int64(100)), ReadRate: new(int64(300))},
		},
	}
	for _, b := range snapshot.BrokerLoads() {
		fmt.Printf("broker %d leads %d, takes in %d B/s and sends %d B/s\n", b.ID, b.Leaders, b.BytesIn, b.BytesOut)
	}
	// Output:
	// broker 1 leads 0, takes in 100 B/s and sends 0 B/s
	// broker 2 leads 1, takes in 100 B/s and sends 400 B/s
}
