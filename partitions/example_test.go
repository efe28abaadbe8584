package partitions_test

import (
	"fmt"
	"log"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Broker 1 has just come back: it is live, but not yet in sync.
func ExampleClassify() {
	p := partitions.Partition{Topic: "orders", Replicas: []int32{1, 2}, Leader: 2, ISR: []int32{2}}
	health := partitions.Classify(p, partitions.BrokerSet{1: true, 2: true})
	fmt.Println(health.Status, health.LeaderState, health.Electable)
	// Output: under-replicated wrong-leader false
}

func ExampleSelect() {
	snapshot := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Partition: 0, Replicas: []int32{1}, Leader: 1, ISR: []int32{1}},
			{Topic: "orders", Partition: 1, Replicas: []int32{2}, Leader: partitions.NoLeader, ISR: []int32{2}},
		},
	}
	offline, err := partitions.Select(snapshot, partitions.Selector{Status: partitions.Offline})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range offline.Partitions {
		fmt.Println(p.ID(), "needs", p.Needs(snapshot.Live()))
	}
	// Output: orders-1 needs [2]
}

func ExampleValidate() {
	snapshot := partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{{Topic: "orders", Replicas: []int32{1}, Leader: 1, ISR: []int32{1}}},
	}
	plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "orders", Replicas: []int32{9}}}}
	fmt.Println(partitions.Validate(snapshot, plan).Err())
	// Output: orders-0: there is no broker 9; the live brokers are 1,2
}

func ExampleProblem_WithRemedy() {
	problem := partitions.Problem{ID: partitions.ID{Topic: "orders"}, Message: "a cancel would leave 1 in sync"}
	problem = problem.WithRemedy(", which needs consent")
	fmt.Println(problem)
	fmt.Println(problem.Fact())
	// Output:
	// orders-0: a cancel would leave 1 in sync, which needs consent
	// a cancel would leave 1 in sync
}
