// Package assigner plans which brokers should hold each partition.
//
// [Assign] takes a snapshot and a request, such as brokers to remove or a new
// replication factor, and returns a plan that package reassign, or Kafka's own
// tool, can carry out. If enough brokers exist, a plan exists and is found.
//
// Every plan spreads each partition over racks as evenly as the racks allow.
// It gives a cordoned broker no new replica. Within those rules it is the best
// possible by three aims, in the order that the [Balance] gives:
//
//   - even brokers: the least sum of squares of the brokers' replica counts;
//   - even topics: the same, for each topic's count on each broker;
//   - few moves: the fewest replicas placed on a broker that did not have them.
//
// Preferred leaders are then chosen among each partition's replicas, by the same
// aims in the same order. Ties that remain favour keeping the leader's replica, the
// broker with less load from other topics, and moving only one replica of a partition.
// A new replica takes the old one's place in the list.
//
// [BalanceLoad] and [BalanceDisk] even out bytes and traffic instead, by a search,
// and give a floor on what any such plan must copy. [BalanceLeaders] only reorders
// lists. [Result.Report] and [Review] sum a plan up for a pipeline.
//
// [PlaceTopic] and [PlacePartitions] place partitions that do not exist yet, for
// package topics to create.
//
// The package has no clock, no I/O and no global state, and never changes its
// input. Equal input gives an equal plan, in whatever order it is listed.
package assigner
