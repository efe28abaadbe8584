package reassign

import (
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/partitions"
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
	// ThrottleBytesPerSec is the run's rate, or [Unthrottled].
	ThrottleBytesPerSec int64 `json:"throttle_bytes_per_sec,omitempty"`

	// Results has every partition once the run is Finished.
	Results Results `json:"results,omitempty"`
	// Unrestored lists the settings that are still ours, on brokers that are down
	// or where the cluster refuses the edit. The first step that can puts them back.
	Unrestored []Setting `json:"unrestored,omitempty"`
	// ThrottlesLeft lists, once the run is Finished, the throttles that are still
	// set on its topics and live brokers, whoever set them. They are no failure.
	// [Executor.ClearThrottles] removes them.
	ThrottlesLeft []Setting `json:"throttles_left,omitempty"`
}

// progressOf counts a run's moves, as its last step saw them.
func progressOf(r *run.Run, now time.Time) Progress {
	c := r.Counts()
	return Progress{
		Partitions: len(r.Schedule.Moves), Waiting: c.Waiting, Moving: c.Moving, Done: c.Done, Undone: c.Undone,
		Bytes: c.Bytes, BytesCopied: c.BytesCopied, ThrottleBytesPerSec: r.Rate, Idle: now.Sub(r.Advanced),
	}
}

// An EventKind says what an [Event] tells.
type EventKind = run.EventKind

// The kinds of event. More may be added.
const (
	EventStarted  EventKind = run.EventStarted // "started": the cluster has accepted a change
	EventEnded    EventKind = run.EventEnded   // "ended": a partition has reached its final State
	EventStalled  EventKind = run.EventStalled // "stalled": a move makes no progress; Message has the likely cause
	EventNote     EventKind = run.EventNote    // "note": such as a new rate
	EventWarning  EventKind = run.EventWarning // "warning": such as a setting that someone else changed
	EventProgress EventKind = "progress"       // a step has ended
)

// An Event is something that happened in a step.
type Event struct {
	Kind     EventKind
	ID       partitions.ID // zero if it concerns no single partition
	Message  string
	State    State    // for EventEnded
	Progress Progress // for EventProgress
}

func eventsOf(events ...run.Event) (all []Event) {
	for _, e := range events {
		event := Event{Kind: e.Kind, Message: e.Message, State: e.State}
		if e.Move != nil {
			event.ID = e.Move.ID
		}
		all = append(all, event)
	}
	return all
}
