// Package election decides which replica leads a partition.
//
// [Elect] hands partitions to their preferred leaders, the first in each replica
// list, and [Preview] says what it would do. It loses no record that was
// acknowledged with acks=all.
//
// [ElectUnclean] is the last resort for an offline partition whose in-sync replicas
// are gone for good. It loses records, so it needs consent and named partitions, and
// [PreviewUnclean] says which replica is likely to lead. Nothing else in this module
// holds an unclean election.
//
// [Demote] and [Restore] are pure. They plan the reordering of replica lists that
// takes all leaderships off a broker for maintenance, and that gives them back.
// Package reassign carries those plans out and remembers the earlier order.
//
// Producers that do not use acks=all can lose records at any change of leader.
package election
