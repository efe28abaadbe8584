// Package simcluster simulates a KRaft cluster and a journal, for the executor's
// tests and for package reassigntest.
//
// It shares no logic with the executor, so that the two cannot agree on a mistake,
// and it notes each broken promise in [Cluster.Faults]. The tests in
// internal/e2e/moves show real brokers doing the same things.
package simcluster
