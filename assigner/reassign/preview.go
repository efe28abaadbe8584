package reassign

import (
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Problems that an executor finds, beside those of [partitions.Validate].
const (
	ProblemDiskFull    = checks.DiskFull
	ProblemLogDir      = checks.LogDir      // unknown, offline or cordoned
	ProblemRetention   = checks.Retention   // of this topic may not be cut
	ProblemUnsupported = checks.Unsupported // by this kind of Cluster
	// ProblemHiddenThrottle is a rate that is set and that an old broker does not show.
	ProblemHiddenThrottle = checks.HiddenThrottle
	// ProblemSettingRefused is an edit of a setting that the cluster would not take.
	ProblemSettingRefused = checks.SettingRefused
	// ProblemTooFewInSync is a lower factor that would leave fewer replicas in sync than min ISR.
	ProblemTooFewInSync = checks.TooFewInSync
	// ProblemCannotEnd is a move that Kafka would not end, since it keeps a broker that is down.
	ProblemCannotEnd = checks.CannotEnd
	// ProblemNoOriginal refuses a cancel, since no original replica is in sync.
	ProblemNoOriginal = checks.NoOriginal

	// These three are accepted by the [Consent] of the same meaning.
	ProblemOtherMoves        = checks.OtherMoves
	ProblemDeletesRecords    = checks.DeletesRecords
	ProblemCancelBelowMinISR = checks.CancelBelowMinISR
)

// A Preview is what a call would do.
type Preview struct {
	// Resumes reports that the call concerns the journal's unfinished run.
	Resumes bool `json:"resumes"`
	// Moves are what is left to do, in the order in which it would start.
	Moves []Move `json:"moves"`
	Bytes int64  `json:"bytes"` // to copy, where sizes are known
	// SmallMoves counts the moves that only [DefaultSmallMoves] limits.
	SmallMoves int `json:"small_moves,omitempty"`
	// LeaderChanges counts the partitions that get another leader. At each,
	// producers that do not use acks=all can lose records.
	LeaderChanges          int   `json:"leader_changes"`
	ThrottleBytesPerSec    int64 `json:"throttle_bytes_per_sec,omitempty"`     // or Unthrottled, or AutoThrottle
	MaxThrottleBytesPerSec int64 `json:"max_throttle_bytes_per_sec,omitempty"` // only with AutoThrottle
	// AtLeast is how long the busiest broker needs at that rate, or at that maximum.
	AtLeast time.Duration `json:"-"`

	Cuts []Cut `json:"cuts,omitempty"`
	// Others are someone else's reassignments, which are left alone.
	Others []partitions.Partition `json:"others,omitempty"`
	// Problems stand in the way. Accepted would, but for [Options.Allow].
	Problems partitions.Problems `json:"problems,omitempty"`
	Accepted partitions.Problems `json:"accepted,omitempty"`
	Warnings []string            `json:"warnings,omitempty"`
}

// A Move is one line of a [Preview]. Its From is the partition's present list,
// or the one that its running reassignment began with.
type Move struct {
	partitions.Change
	Bytes   int64 `json:"bytes"`   // of all its new copies
	Copies  bool  `json:"copies"`  // it needs a place in the window
	AtRisk  bool  `json:"at_risk"` // a replica is out of sync, so it goes early
	Running bool  `json:"running"`
	Queued  bool  `json:"queued"` // it would wait for another move to end
}

// A Cut is a shortening of a topic's retention, and what it deletes.
type Cut struct {
	Topic       string `json:"topic"`
	RetentionMs int64  `json:"retention_ms"`
	// Records is how many are older than that, and Bytes roughly what one copy of
	// them takes. Kafka deletes whole segments, so fewer may go.
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
	// Unread names the consumer groups and share groups that have not read them all.
	Unread []string `json:"unread,omitempty"`
}

// with returns the preview with what the checks have found.
func (p Preview) with(f checks.Findings) Preview {
	p.Problems, p.Accepted, p.Warnings = f.Problems, f.Accepted, f.Warnings
	return p
}

// previewOf lists what is left of a run.
func previewOf(r *run.Run, v *cluster.View, limits run.Limits, elect bool) Preview {
	p := Preview{ThrottleBytesPerSec: r.Rate, MaxThrottleBytesPerSec: r.AutoCeiling(), Moves: []Move{}}
	window := r.Window(limits, v, r.Moves.Active())
	in, out := map[int32]int64{}, map[int32]int64{}
	for i := range r.NotEnded().All() {
		m := &r.Schedule.Moves[i]
		now, exists := m.In(v)
		if !exists {
			continue
		}
		line := Move{Change: m.Change(), Bytes: m.TotalBytes(), Copies: m.Copies(), AtRisk: checks.Risk(v, now) > 0, Running: r.Moves.IsActive(i)}
		line.Replicas, line.From = v.DemotedLast(m.To), slices.Clone(m.From)
		line.LogDirs = schedule.DirList(line.Replicas, m.Dirs)
		claim := run.ClaimIn(v, m)
		if window.IsSmall(claim) {
			p.SmallMoves++
		}
		line.Queued = !line.Running && !window.Fits(claim)
		if !line.Queued && !line.Running {
			window.Take(claim)
		}
		p.Moves, p.Bytes = append(p.Moves, line), p.Bytes+line.Bytes
		if !slices.Contains(m.To, now.Leader) || elect && line.Replicas[0] != now.Leader {
			p.LeaderChanges++
		}
		for _, b := range m.Added {
			in[b] += m.Bytes
			out[now.Leader] += m.Bytes
			if r.Ceiling() > 0 {
				p.AtLeast = max(p.AtLeast, time.Duration(min(max(in[b], out[now.Leader])/r.Ceiling(), 1<<32))*time.Second)
			}
		}
	}
	return p
}
