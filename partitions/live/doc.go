// Package live reads a [partitions.Snapshot] from running brokers.
//
// [Read] works through the caller's franz-go client, so TLS, SASL and logging are
// the caller's. It changes nothing, and never creates a topic. [FromMetadata]
// converts metadata that the caller already holds. [Await] waits for a gate, such
// as [partitions.SafeToStop], to say yes and keep saying it.
//
// Only metadata is required. Every other part has its own deadline, so a cluster
// with a frozen broker or no controller still gives a snapshot, whose Gaps say
// what it lacks. The parts need these ACLs:
//
//	metadata              Describe on each topic; others are left out silently
//	min ISR               DescribeConfigs on each topic
//	reassignments, sizes  Describe on the cluster
//	quorum                Describe on the cluster
//	write rates           Describe on the cluster
//	read rates            Describe on the cluster, and on every consumer group
//
// Rates are measured only when [Options] ask for them, from offsets and log sizes:
// no record is read. TrafficSince, and a group that reads old records, also need
// DescribeConfigs on the topic, which tells whether it is compacted. Offsets do
// not show a consumer that never commits, nor which replica serves a fetch.
//
// A rack, host, path or other name that holds a control character is given as a
// quoted Go string, such as "az-a\t". Different names stay different.
//
// A broker answers from its own copy of the metadata, which trails the
// controller's, usually by milliseconds. So a change that was just made may not
// show in the next snapshot: poll for it. A broker that was killed looks live
// until its session ends.
//
// # How rates are measured
//
// A sample has about 16 rounds, between half a second and five seconds apart. The write
// rate is the growth of the leader's log, with transaction markers and aborted records.
// The read rate is the advance of each group's committed offset, times the bytes per
// offset. Share groups count by their start offset.
//
//   - If a segment is deleted, compacted or tiered, or the leader changes, that interval
//     counts by its offsets. Compaction that frees less than is written looks like slower
//     writing.
//   - A partition with no leader for over half of the sample has no rates.
//   - A group that keeps up reads what is written, even if it commits only once a minute.
//   - A group that lags is timed from its first commit in the sample to its last. With
//     fewer than two commits, or in a compacted topic, its rate is unknown. With no
//     commit, it counts as idle if it has no members or the sample takes five minutes.
//   - A reset of offsets is left out. That is a step back, or a step over four times the
//     group's others that new records do not explain. Where a reset cannot be told from
//     reading, the rate is unknown.
//
// A look back gives the mean rate, since the log's first record if that is more recent.
//
//   - The size of a compacted log, or of one that Kafka Streams trims, says nothing of a
//     record's size. That comes from the sample, and with too few writes the rate is unknown.
//   - A compacted log with no record in the first tenth of the time may have been quiet, or
//     may have lost its records. Its rate is unknown, unless it can be shown to be idle.
//   - If the sample shows the timestamps to be false, its own rate is taken. Without
//     [Options.Traffic], the rate is then unknown.
//   - Records that were deleted by hand stay on disk until their whole segment can go.
//     Until then the others seem larger than they are.
package live
