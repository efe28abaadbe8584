// Package settings decides which throttles and retention a run wants, and what to
// write so that the cluster has those and no others of ours. It does no I/O.
//
// [Wants] says what should be set now. An [Override] is the journal's record of a
// setting that we may have written. [Reconcile] compares both with what was read,
// and returns the edits and the new records.
//
// Two invariants hold. A record is in the journal before the first write of its
// setting, and it stays until a read that follows the last write shows nothing of
// ours. And a read may trail a write, so one read never proves that a write is
// needless: writes that put a setting back are made even if it looks as before.
package settings
