package cli

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// SnapshotToPlan reads every part of the source, since cordons come with the log
// directories, and warns of brokers that did not tell theirs. Gaps in the parts in
// quiet are not warned of.
func (s *Session) SnapshotToPlan(ctx context.Context, quiet ...partitions.Part) (partitions.Snapshot, error) {
	snap, err := s.QuietSnapshot(ctx)
	if err != nil {
		return snap, err
	}
	s.WarnGaps(snap, quiet...)
	var unread []int32
	for _, b := range snap.Brokers {
		if !slices.ContainsFunc(snap.LogDirs, func(dir partitions.LogDir) bool { return dir.Broker == b.ID }) {
			unread = append(unread, b.ID)
		}
	}
	if len(unread) > 0 && s.Source.BrokerAddr != "" {
		s.Warnf("the log directories of broker %s could not be read, so the plan cannot heed a cordon there", spell.IDs(unread))
	}
	return snap, nil
}
