package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Demoted returns the brokers that the journal has as demoted in snap's cluster, for a
// command that changes nothing. If the cluster's journal cannot be read, it warns.
func (s *Session) Demoted(ctx context.Context, snap partitions.Snapshot) ([]int32, error) {
	demoted, err := s.DemotedToChange(ctx, snap)
	if s.goOnWithout("demoted brokers", err) {
		return nil, nil
	}
	if !s.IsLive() && slices.Contains(snap.Topics(), reassign.JournalTopic) {
		s.warnOnce("demoted brokers are unknown, since they are in the cluster's journal; apply keeps them from leading all the same")
	}
	return demoted, err
}

// DemotedToChange is [Session.Demoted] for a command that must not go on without them.
func (s *Session) DemotedToChange(ctx context.Context, snap partitions.Snapshot) ([]int32, error) {
	journal, err := s.journal(ctx)
	// With no place for a journal, or a file that does not name its cluster, none is known.
	if errors.Is(err, errNoStateDir) || snap.ClusterID == "" && !s.IsLive() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return reassign.Demoted(ctx, journal, snap.ClusterID)
}
