// Package evenkeel is the root of a library for Kafka partition operations: see
// which partitions are unhealthy, plan the fewest rack-aware moves, carry a plan
// out safely, elect and demote leaders, and size topics. It has no code of its own.
//
// Data flows one way:
//
//	live | zk | files --> Snapshot --> assigner | election --> Plan --> reassign
//
// The whole job is three calls, on the caller's franz-go client:
//
//	snapshot, err := live.Read(ctx, client, live.Options{})
//	result, err := assigner.Assign(ctx, snapshot, assigner.Options{Remove: []int32{3}})
//	progress, err := reassign.New(reassign.Brokers(client), journal).Apply(ctx, result.Plan, reassign.Options{})
//
// The packages:
//
//   - [github.com/evenkeel-kafka/evenkeel/partitions] has the model, health,
//     validation, and gates such as SafeToStop.
//   - [github.com/evenkeel-kafka/evenkeel/partitions/live] reads a snapshot from brokers.
//   - [github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig] turns Kafka's
//     client.properties into options for franz-go.
//   - [github.com/evenkeel-kafka/evenkeel/partitions/files] reads and writes
//     snapshots, plans and topic lists.
//   - [github.com/evenkeel-kafka/evenkeel/partitions/sizing] counts the
//     partitions that a topic needs.
//   - [github.com/evenkeel-kafka/evenkeel/assigner] plans.
//   - [github.com/evenkeel-kafka/evenkeel/assigner/report] writes a plan up for a reviewer.
//   - [github.com/evenkeel-kafka/evenkeel/assigner/reassign] carries plans out,
//     throttled and journalled.
//   - [github.com/evenkeel-kafka/evenkeel/assigner/topics] creates topics and adds
//     partitions, where assigner has placed them.
//   - [github.com/evenkeel-kafka/evenkeel/election] elects leaders and plans demotions.
//   - [github.com/evenkeel-kafka/evenkeel/zk] stands in for brokers on a
//     ZooKeeper cluster.
//
// The library never prints, prompts or exits. Options are structs with a safe
// zero value. Bad input gives an error that matches partitions.ErrInvalid, and
// changes nothing. The programs under examples, the CLI among them, are thin
// layers over these packages.
package evenkeel
