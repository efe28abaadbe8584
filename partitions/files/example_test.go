package files_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func ExampleReadSnapshot() {
	pasted := `$ kafka-topics --bootstrap-server kafka-1:9092 --describe
Topic: orders  PartitionCount: 2  ReplicationFactor: 2  Configs: min.insync.replicas=1
    Topic: orders  Partition: 0  Leader: 1  Replicas: 1,2  Isr: 1,2
    Topic: orders  Partition: 1  Leader: 2  Replicas: 3,2  Isr: 2
`
	s, _, err := files.ReadSnapshot(strings.NewReader(pasted))
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range s.Partitions {
		fmt.Println(p.ID(), partitions.Classify(p, s.Live()).Status)
	}
	// Output:
	// orders-0 ok
	// orders-1 under-replicated
}

func ExampleWithSizes() {
	s, _, err := files.ReadSnapshot(strings.NewReader("Topic: orders  Partition: 0  Leader: 1  Replicas: 1  Isr: 1\n"))
	if err != nil {
		log.Fatal(err)
	}
	sizes, _, err := files.ReadLogDirs(strings.NewReader(
		`{"brokers":[{"broker":1,"logDirs":[{"logDir":"/data","partitions":[{"partition":"orders-0","size":4096}]}]}]}`))
	if err != nil {
		log.Fatal(err)
	}
	s, err = files.WithSizes(s, sizes)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*s.Partitions[0].SizeBytes)
	// Output: 4096
}

func ExampleReadPlan() {
	plan, _, err := files.ReadPlan(strings.NewReader("Topic;Partition;Replicas\norders;1;4,2\n"))
	if err != nil {
		log.Fatal(err)
	}
	if err := files.WritePlan(os.Stdout, plan); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"version":1,"partitions":[
	// {"topic":"orders","partition":1,"replicas":[4,2]}]}
}

func ExampleError() {
	_, _, err := files.ReadPlan(strings.NewReader(`{"partitions":[
{"topic":"orders","partition":0,"replicas":[1,1]},
{"topic":"orders","replicas":[1,2]}]}`))
	fmt.Println(err)
	// Output:
	// line 2: orders-0: broker 1 is listed twice in replicas
	// line 3: the entry for topic "orders" has no "partition"
}
