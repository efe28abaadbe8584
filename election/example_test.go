package election_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

func ExampleElect() {
	cl, err := kgo.NewClient(kgo.SeedBrokers("localhost:9092"))
	if err != nil {
		log.Fatal(err)
	}
	defer cl.Close()

	ctx := context.Background()
	s, err := live.Read(ctx, cl, live.Options{Topics: []string{"orders"}})
	if err != nil {
		log.Print(err)
		return
	}
	results, err := election.Elect(ctx, election.Brokers(cl), s.PartitionIDs(), election.Options{})
	if err != nil {
		log.Print(err)
	}
	for _, r := range results {
		fmt.Println(r.ID(), r.Outcome, r.Reason)
	}
}

func ExampleDemote() {
	s := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Partition: 0, Replicas: []int32{3, 1, 2}, Leader: 3, ISR: []int32{1, 2, 3}},
			{Topic: "orders", Partition: 1, Replicas: []int32{1, 3, 2}, Leader: 1, ISR: []int32{1, 2, 3}},
			{Topic: "scratch", Partition: 0, Replicas: []int32{3}, Leader: 3, ISR: []int32{3}},
		},
	}
	work, err := election.Demote(s, []int32{3}, election.Demotion{}, election.DemoteOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range work.Plan.Partitions {
		fmt.Println(c.ID(), c.From, "to", c.Replicas)
	}
	fmt.Println("elect:", work.Elect)
	fmt.Println("left:", work.Left)
	// Output:
	// orders-0 [3 1 2] to [2 1 3]
	// orders-1 [1 3 2] to [1 2 3]
	// elect: [orders-0]
	// left: [scratch-0: broker 3 has its only replica]
}

func ExamplePreview() {
	s := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Partition: 0, Replicas: []int32{1, 2}, Leader: 2, ISR: []int32{1, 2}},
			{Topic: "orders", Partition: 1, Replicas: []int32{2, 1}, Leader: 2, ISR: []int32{1, 2}},
			{Topic: "orders", Partition: 2, Replicas: []int32{1, 2}, Leader: 2, ISR: []int32{2}},
		},
	}
	for _, r := range election.Preview(s, s.PartitionIDs(), election.Options{}) {
		fmt.Println(r.ID(), r.Outcome)
	}
	// Output:
	// orders-0 pending
	// orders-1 not-needed
	// orders-2 not-possible
}

func ExamplePreviewUnclean() {
	// Broker 1 had the only replica that was in sync, and is down.
	cluster := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 2}, {ID: 3}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Replicas: []int32{1, 3, 2}, Leader: partitions.NoLeader, ISR: []int32{1}},
		},
	}
	for _, r := range election.PreviewUnclean(cluster, []partitions.ID{{Topic: "orders"}}) {
		if r.Outcome == election.Pending {
			fmt.Printf("%s: broker %d is likely to lead\n", r.ID(), *r.Likely)
		}
	}
	// Output: orders-0: broker 3 is likely to lead
}
