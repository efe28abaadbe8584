package election

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// UncleanOptions adjust an unclean election. The zero value holds none.
type UncleanOptions struct {
	// AllowDataLoss consents to losing every record that the new leader lacks, also
	// those that were acknowledged with acks=all.
	AllowDataLoss bool
	// Timeout bounds the wait for new leaders to show. 0 selects 15 seconds.
	Timeout time.Duration
}

// PreviewUnclean returns what [ElectUnclean] would find in s, without acting. The
// partitions that it would hold an election for are Pending, and have [Result.Likely].
//
// Kafka takes the first live replica in the list, not the one with the most records.
// It passes over one whose disk has failed, which a snapshot may not show.
func PreviewUnclean(s partitions.Snapshot, ids []partitions.ID) Results {
	return preview(s, ids, view.judgeUnclean)
}

// ElectUnclean lets a replica that is not in sync lead each of the given partitions
// that is offline. The records that this replica lacks are lost for good: a broker
// that comes back with them deletes them. A partition that has a leader is left
// alone, and with no partitions nothing is done.
//
// Without consent in opts it sends nothing, and the error matches
// [partitions.ErrInvalid]. Otherwise results, errors and ACLs are as for [Elect] on
// [Brokers]. It takes a client, since ZooKeeper offers no such election.
func ElectUnclean(ctx context.Context, cl *kgo.Client, ids []partitions.ID, opts UncleanOptions) (Results, error) {
	if !opts.AllowDataLoss {
		return nil, invalid.Errorf("an unclean election loses records, so it needs consent: set AllowDataLoss")
	}
	b := brokers{cl}
	send := func(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
		return b.elect(ctx, uncleanElection, ids)
	}
	return procedure{b.ReadTopics, view.judgeUnclean, send}.hold(ctx, ids, Options{Timeout: opts.Timeout})
}

func (v view) judgeUnclean(id partitions.ID) Result {
	r := v.judge(id, nil)
	if r.Preferred == partitions.NoLeader { // there is no such partition
		return r
	}
	if r.Leader != partitions.NoLeader {
		r.Outcome, r.Reason = NotNeeded, ""
		return r
	}
	// A live broker that is in the ISR and does not lead has lost its disk.
	p := v.byID[id]
	at := slices.IndexFunc(p.Replicas, func(b int32) bool { return v.live[b] && !slices.Contains(p.ISR, b) })
	if at < 0 {
		r.Reason += ", since no other replica is live"
		return r
	}
	r.Outcome, r.Reason, r.Likely = Pending, "", new(p.Replicas[at])
	return r
}
