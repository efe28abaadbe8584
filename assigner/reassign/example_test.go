package reassign_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// With a journal in a file, running this again after a crash resumes the run.
func Example() {
	journal, err := reassign.NewFileJournal("")
	if err != nil {
		log.Fatal(err)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers("localhost:9092"))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "orders", Partition: 0, Replicas: []int32{2, 1}}}}
	ex := reassign.New(reassign.Brokers(client), journal)
	if _, err := ex.Apply(context.Background(), plan, reassign.Options{ThrottleBytesPerSec: 100 << 20}); err != nil {
		log.Print(err)
	}
}

// A controller takes one step in each pass, perhaps in a new process each time.
func ExampleExecutor_Step() {
	// In a real program, the cluster is reassign.Brokers(client).
	cluster := reassigntest.NewCluster(partitions.Snapshot{
		Brokers:    []partitions.Broker{{ID: 0}, {ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{{Topic: "orders", Partition: 0, Replicas: []int32{0, 1}, SizeBytes: new(int64(2000))}},
	})
	cluster.SetBytesPerTick(1000)
	journal := new(reassign.MemoryJournal)
	plan := partitions.Plan{Partitions: []partitions.Change{{Topic: "orders", Partition: 0, Replicas: []int32{0, 2}}}}

	for {
		progress, err := reassign.New(cluster, journal).Step(context.Background(), plan, reassign.Options{})
		if err != nil {
			log.Fatal(err)
		}
		if progress.Finished {
			fmt.Println(progress.Results[0].ID(), "is", progress.Results[0].State)
			break
		}
		if progress.Moving > 0 {
			fmt.Println(progress.BytesCopied, "of", progress.Bytes, "bytes")
		}
		cluster.Tick() // in a real program, come back after progress.RetryAfter
	}
	// Output:
	// 0 of 2000 bytes
	// 1000 of 2000 bytes
	// orders-0 is done
}

// With the journal in the cluster, any machine can show, resume or cancel the drain.
func ExampleExecutor_Drain() {
	client, err := kgo.NewClient(kgo.SeedBrokers("localhost:9092"))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	ex := reassign.New(reassign.Brokers(client), reassign.NewTopicJournal(client))
	if _, err := ex.Drain(context.Background(), 3, reassign.Options{}); err != nil {
		log.Print(err)
	}
}
