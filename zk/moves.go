package zk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

var _ reassign.Cluster = (*Cluster)(nil)

const (
	pollInterval = 100 * time.Millisecond
	// reorderWait is how long a read gives the controller to take up a reorder.
	reorderWait = 5 * time.Second
)

// Read implements [reassign.Cluster]. Most callers want [Cluster.Snapshot].
func (c *Cluster) Read(ctx context.Context, scope reassign.Scope) (partitions.Snapshot, error) {
	cluster.Announce(ctx, c)
	// A reorder that is asked for and not yet made cannot be shown as running, and
	// would pass for one that was cancelled.
	for deadline := time.Now().Add(reorderWait); ; {
		v, err := c.read(ctx, scope, true)
		if err != nil {
			return partitions.Snapshot{}, err
		}
		if gap, lacks := v.Lacks(partitions.PartReassignments); lacks {
			return partitions.Snapshot{}, errors.New(gap.Reason)
		}
		waiting := slices.IndexFunc(v.Partitions, func(p partitions.Partition) bool {
			target := v.targets[p.ID()]
			return !p.Reassigning() && validReplicas(target) && !slices.Equal(target, p.Replicas)
		})
		if waiting < 0 {
			return v.Snapshot, nil
		}
		if time.Now().After(deadline) {
			return partitions.Snapshot{}, fmt.Errorf("the controller has not yet taken up the new order of %s in %s",
				v.Partitions[waiting].ID(), c.chroot+reassignPath)
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return partitions.Snapshot{}, err
		}
	}
}

// Submit implements [reassign.Cluster]. Kafka takes one batch at a time: while
// an earlier one runs, whoever made it, the call fails with [reassign.ErrBusy],
// and so do the changes that one znode cannot hold. Nobody checks that the
// brokers exist, so use a [reassign.Executor] rather than this call.
func (c *Cluster) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	failed := map[partitions.ID]error{}
	var entries []adminEntry
	for _, change := range changes {
		switch {
		case !validReplicas(change.Replicas):
			failed[change.ID()] = failf(errInvalid, "%v is not a list of distinct brokers", change.Replicas)
		case slices.ContainsFunc(change.LogDirs, func(dir string) bool { return dir != partitions.AnyLogDir }):
			failed[change.ID()] = failf(errInvalid, "a log directory cannot be chosen through ZooKeeper; go through the brokers instead")
		default:
			entries = append(entries, adminEntry{change.ID(), change.Replicas})
		}
	}
	return failed, c.offer(ctx, reassignPath, entries, failed)
}

// Elect implements [reassign.Cluster], in batches as [Cluster.Submit] does. To
// hold elections and learn their outcome, give the Cluster to [election.Elect].
func (c *Cluster) Elect(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	failed := map[partitions.ID]error{}
	return failed, c.offer(ctx, electionPath, entriesOf(ids), failed)
}

// offer posts one batch, and marks what did not fit in failed.
func (c *Cluster) offer(ctx context.Context, path string, entries []adminEntry, failed map[partitions.ID]error) error {
	if len(entries) == 0 {
		return nil
	}
	n, err := c.post(ctx, path, entries)
	if err != nil {
		return err
	}
	full := failf(reassign.ErrBusy, "it waits for the next batch")
	for _, e := range entries[n:] {
		failed[e.ID] = full
	}
	return nil
}

// Authorize is called by a [reassign.Executor] before a run. It changes nothing, and fails
// if the cluster has moved to KRaft or this client may not create znodes under /admin.
func (c *Cluster) Authorize(ctx context.Context, _ []reassign.Resource) error {
	if _, err := c.writable(ctx); err != nil {
		return err
	}
	// The server judges the creation, and then drops it, since no new znode has version 1.
	const probe = "/admin/evenkeel_probe"
	err := c.transact(ctx, c.creation(probe, nil), &zookeeper.CheckVersionRequest{Path: c.chroot + probe, Version: 1})
	if errors.Is(err, zookeeper.ErrBadVersion) {
		return nil
	}
	return c.explain(ctx, "creating znodes under", "/admin", err)
}

// OnZooKeeper returns true. From it an executor knows that the controller ends a
// reassignment only once every replica of its target list is in sync.
func (c *Cluster) OnZooKeeper() bool { return true }
