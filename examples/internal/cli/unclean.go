package cli

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ErrNeedsDataLossConsent ends a command that was asked for an unclean election without consent.
var ErrNeedsDataLossConsent = Invalidf("an unclean election loses records, so nothing was changed; to accept that, pass --allow-data-loss")

// PreviewUnclean returns what an unclean election would do, and tells the user
// which replica is likely to lead each partition, and what is lost.
func (s *Session) PreviewUnclean(snap partitions.Snapshot, ids []partitions.ID) election.Results {
	results, likely := election.PreviewUnclean(snap, ids), map[partitions.ID]int32{}
	for _, r := range results {
		if r.Likely != nil {
			likely[r.ID()] = *r.Likely
		}
	}
	live := snap.Live()
	for _, p := range snap.Partitions {
		leader, pending := likely[p.ID()]
		if !pending {
			continue
		}
		s.Infof("%s is offline. Broker %d is likely to lead it: the first live replica of %s that is not in sync. A whole copy may be on broker %s.",
			p.ID(), leader, spell.IDs(p.Replicas), spell.JoinIDs(p.Needs(live), " or "))
		if slices.Contains(p.Adding, leader) {
			s.Warnf("a move was still copying %s to broker %d, which may have few of its records or none", p.ID(), leader)
		}
	}
	if len(likely) > 0 {
		s.Warnf("records that the new leader lacks are lost for good, even those written with acks=all; a broker that comes back with them deletes them")
	}
	return results
}

// ElectUnclean holds the election on the session's brokers.
func (s *Session) ElectUnclean(ctx context.Context, ids []partitions.ID, allowDataLoss bool) (election.Results, error) {
	client, err := s.Client()
	if err != nil {
		return nil, err
	}
	return election.ElectUnclean(ctx, client, ids, election.UncleanOptions{AllowDataLoss: allowDataLoss})
}
