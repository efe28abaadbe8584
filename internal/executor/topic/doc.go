// Package topic keeps a journal in one partition of a compacted Kafka topic.
//
// # Compare-and-swap
//
// Kafka has no conditional append. So each record names the offset that it is meant
// for, and counts only if it has landed there. A writer reads to the end of the log,
// compares the document's version, and appends a record that names the end offset. If
// any other record gets there first, its own is void, and it starts again. A document
// that is too large for one record takes several, which must all land where they say.
//
// Whether a record counts thus depends on that record alone. Every reader comes to the
// same result, wherever it begins and whatever compaction has removed. A writer that
// got no answer reads the offset to learn the outcome.
//
// # Compaction
//
// Compaction keeps the last record of a key, which could be a void one. So no two
// records share a key, not even two tries of one write. A write is followed by
// tombstones for the records that its writer has seen to be void or replaced.
//
// # Leases
//
// A lease is a document that its holder writes anew every few seconds. Another process
// takes it over once it has itself watched it stay unchanged for long enough, and the
// holder stops acting sooner than that. So no two machines' clocks are compared.
package topic
