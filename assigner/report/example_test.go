package report_test

import (
	"context"
	"log"
	"os"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/report"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func ExampleWriteMarkdown() {
	cluster := partitions.Snapshot{
		Brokers: []partitions.Broker{{ID: 1}, {ID: 2}},
		Partitions: []partitions.Partition{
			{Topic: "orders", Replicas: []int32{1}, Leader: 1, ISR: []int32{1}, SizeBytes: new(int64(90 << 30))},
			{Topic: "users", Replicas: []int32{1}, Leader: 1, ISR: []int32{1}, SizeBytes: new(int64(88 << 30))},
		},
	}
	request := assigner.Options{Balance: assigner.BalanceDisk}
	result, err := assigner.Assign(context.Background(), cluster, request)
	if err != nil {
		log.Fatal(err)
	}
	in := report.Input{Snapshot: cluster, Plan: result.Plan, Report: result.Report(), Request: request, ThrottleBytesPerSec: 50 << 20}
	if err := report.WriteMarkdown(os.Stdout, in); err != nil { // or WriteHTML
		log.Fatal(err)
	}
	// Output:
	// ### Reassignment plan
	//
	// 2 brokers, 2 partitions, 1 to change. No warnings.
	//
	// - **To copy: 88.0 GiB.** 1 move between brokers.
	// - **Takes at least: 30 min.** Broker 2 receives 88.0 GiB, throttled to 50 MiB/s.
	// - **Above the least possible: ≤ 4.1%.** Every plan that reaches the bands copies 84.5 GiB or more.
	// - **Leader changes: 1.** Producers without acks=all can lose records at each.
	//
	// | Measure | Brokers before | Brokers after | Outside the band |
	// |---|---|---|---|
	// | Disk | 0 B to 178.0 GiB | 88.0 GiB to 90.0 GiB | 2 → 0 (±5%) |
	// | Replicas | 0 to 2 | 1 | 2 → 0 (±10%) |
	// | Leaders | 0 to 2 | 1 | 2 → 0 (±10%) |
	//
	// Not measured, and so not shown: bytes in, bytes out.
	//
	// #### Moves
	//
	// | Partition | From | To | To copy |
	// |---|---|---|--:|
	// | users-0 | **1** | **2** | 88.0 GiB |
}
