package reassigntest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Apply waits for the moves, so the cluster ticks after each of its steps.
func Example() {
	cluster := reassigntest.NewCluster(partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 101, Rack: "a"}, {ID: 102, Rack: "b"}, {ID: 103, Rack: "a"}},
		Partitions: []partitions.Partition{{Topic: "orders", Replicas: []int32{101, 102}}},
	})
	plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "orders", Replicas: []int32{103, 102}}}}
	_, err := reassign.New(cluster, nil).Apply(context.Background(), plan, reassign.Options{
		PollInterval: time.Millisecond,
		OnEvent: func(e reassign.Event) {
			if e.Kind == reassign.EventProgress {
				cluster.Tick()
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	p := cluster.Snapshot().Partitions[0]
	fmt.Println(p.Replicas, "led by", p.Leader, "with", len(cluster.AllSettings()), "settings left")
	// Output: [103 102] led by 103 with 0 settings left
}

// A move waits for a target that is down.
func ExampleCluster_StopBroker() {
	cluster := reassigntest.NewCluster(partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{{Topic: "orders", Replicas: []int32{1}}},
	})
	plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "orders", Replicas: []int32{2}}}}
	if _, err := reassign.New(cluster, nil).Step(context.Background(), plan, reassign.Options{}); err != nil {
		log.Fatal(err)
	}
	cluster.StopBroker(2)
	cluster.Tick()
	fmt.Println("moving:", cluster.Snapshot().Partitions[0].Reassigning())
	cluster.StartBroker(2)
	cluster.Tick()
	fmt.Println("moving:", cluster.Snapshot().Partitions[0].Reassigning())
	// Output:
	// moving: true
	// moving: false
}
