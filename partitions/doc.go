// Package partitions is the model that the rest of evenkeel shares, and the
// questions that can be answered from it alone.
//
// A [Snapshot] is a cluster at one moment. [Classify] tells the health of one
// partition, [Summarize] of all of them, and [Select] narrows a snapshot down.
// [Snapshot.BrokerLoads] tells what each broker holds and serves.
// A [Plan] is a set of new replica lists: [Validate] says whether a cluster can
// take it, and [Measure] what it would cost.
//
// The package has no clock, no I/O and no global state, and never changes its
// input. Results may share replica lists with it, so treat both as read-only.
package partitions
