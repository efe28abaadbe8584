package reassign

import (
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
)

// Progress is what a step reports.
type Progress struct {
	// Finished reports that nothing is left to do or to wait for, whether or not
	// all went well; the step's error tells that.
	Finished bool `json:"finished"`
	// Blocked, if not empty, says why nothing can advance for now.
	Blocked string `json:"blocked,omitempty"`
	// RetryAfter is when to step again, unless Finished.
	RetryAfter time.Duration `json:"-"`
	// Idle is how long nothing has advanced.
	Idle time.Duration `json:"-"`

	Partitions int `json:"partitions"` // the sum of the next four
	Waiting    int `json:"waiting"`
	Moving     int `json:"moving"`
	Done       int `json:"done"`
	Undone     int `json:"undone"` // given up or cancelled

	// Bytes is what the run has to copy, by the sizes at its start. A move that was
	// given up counts with what it had copied.
	Bytes int64 `json:"bytes"`
	// BytesCopied never falls. A running move counts with no more than its targets
	// have shown, and one that is done with all of its Bytes.
	BytesCopied int64 `json:"bytes_copied"`
	// ThrottleBytesPerSec is the run's rate, [Unthrottled] or [AutoThrottle]. With the
	// last, it has a maximum, and [Status.Held] shows each broker's rate.
	ThrottleBytesPerSec    int64 `json:"throttle_bytes_per_sec,omitempty"`
	MaxThrottleBytesPerSec int64 `json:"max_throttle_bytes_per_sec,omitempty"`

	// BytesPerSec is the rate that was measured over the last minute or so, and TimeLeft
	// what the rest would take at it. Both are 0 while they are not known.
	BytesPerSec int64         `json:"bytes_per_sec,omitempty"`
	TimeLeft    time.Duration `json:"-"`
	// Brokers has each broker that the run copies to, sorted.
	Brokers []BrokerProgress `json:"brokers,omitempty"`

	// Results has every partition once the run is Finished, and when a call that waits
	// returns before that.
	Results Results `json:"results,omitempty"`
	// Unrestored lists the settings that are still ours, on brokers that are down
	// or where the cluster refuses the edit. The first step that can puts them back.
	Unrestored []Setting `json:"unrestored,omitempty"`
	// ThrottlesLeft lists, once the run is Finished, the throttles that are still
	// set on its topics and live brokers, whoever set them. They are no failure.
	// [Executor.ClearThrottles] removes them.
	ThrottlesLeft []Setting `json:"throttles_left,omitempty"`
}

// BrokerProgress is what a run copies to one broker, less the moves that were given up.
type BrokerProgress struct {
	Broker      int32 `json:"broker"`
	Bytes       int64 `json:"bytes"`
	BytesCopied int64 `json:"bytes_copied"`
}

// progressOf counts a run's moves, as its last step saw them.
func progressOf(r *run.Run, now time.Time) Progress {
	c := r.Counts()
	p := Progress{
		Partitions: len(r.Schedule.Moves), Waiting: c.Waiting, Moving: c.Moving, Done: c.Done, Undone: c.Undone,
		Bytes: c.Bytes, BytesCopied: c.BytesCopied, ThrottleBytesPerSec: r.Rate, MaxThrottleBytesPerSec: r.AutoCeiling(),
		Idle: now.Sub(r.Advanced), BytesPerSec: r.BytesPerSec(now),
	}
	if p.BytesPerSec > 0 {
		p.TimeLeft = time.Duration(min((p.Bytes-p.BytesCopied)/p.BytesPerSec, 1<<32)) * time.Second
	}
	for _, b := range r.ByBroker() {
		p.Brokers = append(p.Brokers, BrokerProgress(b))
	}
	return p
}
