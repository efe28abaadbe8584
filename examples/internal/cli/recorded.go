package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ReadingExecutor is [Session.Executor] for a command that changes nothing, so
// the source may also be a snapshot file or the sample.
func (s *Session) ReadingExecutor(ctx context.Context) (*reassign.Executor, error) {
	if s.IsLive() {
		ex, err := s.Executor(ctx)
		if s.goOnWithout("runs and demoted brokers", err) {
			return s.ExecutorWithoutJournal(ctx)
		}
		return ex, err
	}
	snap, err := s.Snapshot(ctx, partitions.PartBrokers, partitions.PartRacks, partitions.PartMinISR, partitions.PartSizes)
	if err != nil {
		return nil, err
	}
	return recordedExecutor(recordedCluster{snap}, snap)
}

// CheckingExecutor returns an executor whose Check judges a plan by a snapshot, with
// its log directories and as if throttles could be set. It can change nothing.
func CheckingExecutor(snap partitions.Snapshot) (*reassign.Executor, error) {
	return recordedExecutor(recordedBrokers{recordedCluster{snap}}, snap)
}

func recordedExecutor(cluster reassign.Cluster, snap partitions.Snapshot) (*reassign.Executor, error) {
	if gap, lacks := snap.Lacks(partitions.PartReassignments); lacks {
		return nil, fmt.Errorf("the running moves are unknown, so a moving partition's replica list could be misread: %s", gap.Reason)
	}
	// The journal on disk tells of the cluster now, and not of when it was recorded.
	return reassign.New(cluster, &reassign.MemoryJournal{}), nil
}

// A recordedCluster always reads as one snapshot.
type recordedCluster struct{ snapshot partitions.Snapshot }

var errRecorded = errors.New("a snapshot cannot be changed")

func (c recordedCluster) Read(context.Context, reassign.Scope) (partitions.Snapshot, error) {
	return c.snapshot, nil
}

func (recordedCluster) Submit(context.Context, []partitions.Change) (map[partitions.ID]error, error) {
	return nil, errRecorded
}

func (recordedCluster) Elect(context.Context, []partitions.ID) (map[partitions.ID]error, error) {
	return nil, errRecorded
}

// recordedBrokers adds the abilities that decide which checks an executor makes.
type recordedBrokers struct{ recordedCluster }

var (
	_ reassign.DirMover   = recordedBrokers{}
	_ reassign.Configurer = recordedBrokers{}
)

func (c recordedBrokers) LogDirs(_ context.Context, brokers []int32, _ []partitions.ID) map[int32][]reassign.LogDir {
	all, logs := map[int32][]reassign.LogDir{}, c.snapshot.Logs()
	for at, from := range c.snapshot.LogDirs {
		if !slices.Contains(brokers, from.Broker) {
			continue
		}
		dir := reassign.LogDir{
			Path: from.Path, Offline: from.Offline, Cordoned: from.Cordoned, TotalBytes: from.TotalBytes, UsableBytes: from.UsableBytes,
			Replicas: map[partitions.ID]int64{}, Arriving: map[partitions.ID]int64{},
		}
		for _, log := range logs[at] {
			if log.Future {
				dir.Arriving[log.ID()] = log.SizeBytes
			} else {
				dir.Replicas[log.ID()] = log.SizeBytes
			}
		}
		all[from.Broker] = append(all[from.Broker], dir)
	}
	return all
}

func (recordedBrokers) MoveDirs(context.Context, int32, map[partitions.ID]string) (map[partitions.ID]error, error) {
	return nil, errRecorded
}

// Settings answers that nothing is set, since a snapshot records no settings.
func (recordedBrokers) Settings(_ context.Context, resources []reassign.Resource) map[reassign.Resource]reassign.Settings {
	none := map[reassign.Resource]reassign.Settings{}
	for _, r := range resources {
		none[r] = reassign.Settings{}
	}
	return none
}

func (recordedBrokers) Configure(_ context.Context, edits []reassign.Edit) map[reassign.Resource]error {
	failed := map[reassign.Resource]error{}
	for _, edit := range edits {
		failed[edit.Resource] = errRecorded
	}
	return failed
}
