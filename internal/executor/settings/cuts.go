package settings

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
)

// ErrCutRemains is documented in package reassign.
var ErrCutRemains = errors.New("retention may still be cut, and deleting records")

// CutRemains words the failure to put back the retention of some topics.
func CutRemains(failed Failures) error {
	return fmt.Errorf("%w; once the cause is mended, an apply or a cancel puts it back: %w", ErrCutRemains, failed.Err())
}

// A Cut is a lowered retention.ms that a run waits on. It is dropped from the run
// when the wait is over, so it is never made twice.
type Cut struct {
	Topic    string    `json:"topic"`
	TopicID  string    `json:"topic_id,omitempty"`
	Ms       int64     `json:"ms"`
	Before   time.Time `json:"before"` // records older than this are to go
	Deadline time.Time `json:"deadline"`
	// Starts has the first offset of each partition with such records.
	Starts map[int32]int64 `json:"starts"`
}

// Worked reports that each partition has lost a segment, or has no old record left.
// old has the partitions that still have old records.
func (c Cut) Worked(old map[int32]cluster.Offsets) bool {
	for partition, now := range old {
		if start, had := c.Starts[partition]; had && now.Start <= start {
			return false
		}
	}
	return true
}

// IsCut reports a retention that has yet to be put back.
func (o Override) IsCut() bool { return o.Key == Retention && o.Outstanding() }

// InForce returns the cuts that a read does not show to have ended.
func InForce(cuts []Override, read map[cluster.Resource]cluster.Settings) (found []cluster.Setting) {
	for _, o := range cuts {
		if s := read[o.Resource]; s.Err != nil || slices.Contains(o.Ours, s.Own[Retention]) {
			found = append(found, o.Setting())
		}
	}
	return found
}

// WithCutsRestored returns the records once retention is back, but for the topics that failed.
func WithCutsRestored(overrides []Override, failed Failures) []Override {
	overrides = slices.Clone(overrides)
	for i, o := range overrides {
		if o.IsCut() && failed[o.Resource] == nil {
			overrides[i].Phase = Restored
		}
	}
	return overrides
}
