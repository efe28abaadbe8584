// Package spread places the new partitions of one topic, and moves nothing.
//
// New partitions are empty and alike, so only the counts matter:
//
//   - counts.go finds how many replicas and leaders each broker gets, exactly, as
//     a minimum-cost flow that network.go solves.
//   - lists.go turns those counts into replica lists.
//
// The aims are in strict order, and count the topic's present partitions. A test
// compares the first five with exhaustive search.
//
//  1. The fewest leaders on demoted brokers.
//  2. Even replicas: the least sum of squares of the brokers' counts.
//  3. The most leaders in the rule's leader racks.
//  4. Even leaders, by the same sum.
//  5. The fewest replicas on disks past the limit.
//  6. Replicas, and then leaders, on the brokers with the least load.
//
// Lists with such counts always exist. Deal the replicas out to the partitions in
// turn, rack by rack, and each partition is within the rack rule. If one then has two
// of the leaderships and another none, they can trade a replica so that each has one.
// The lists are made one at a time, such that the counts that are left still fit.
package spread
