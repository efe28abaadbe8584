package reassign

import (
	"log/slog"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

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

	// For an event of one move, these are its lists and the size of all its new copies.
	From  []int32 `json:",omitempty"`
	To    []int32 `json:",omitempty"`
	Bytes int64   `json:",omitempty"`
	Cause Cause   `json:",omitempty"` // for EventEnded
}

func eventsOf(events ...run.Event) (all []Event) {
	for _, e := range events {
		event := Event{Kind: e.Kind, Message: e.Message, State: e.State, Cause: e.Cause}
		if e.Move != nil {
			event.ID, event.From, event.To, event.Bytes = e.Move.ID, slices.Clone(e.Move.From), slices.Clone(e.Move.To), e.Move.TotalBytes()
		}
		all = append(all, event)
	}
	return all
}

// LogValue implements [slog.LogValuer]. It leaves out the message, which is for the
// record itself, and what does not apply:
//
//	logger.Info(event.Message, "", event)
//
// The keys are event, topic, partition, from, to, bytes, state and cause. Progress has
// those of its own JSON less the results, and seconds_left.
func (e Event) LogValue() slog.Value {
	attrs := []slog.Attr{slog.String("event", string(e.Kind))}
	add := func(applies bool, more ...slog.Attr) {
		if applies {
			attrs = append(attrs, more...)
		}
	}
	add(e.ID.Topic != "", slog.String("topic", e.ID.Topic), slog.Int("partition", int(e.ID.Partition)))
	add(e.To != nil, slog.Any("from", e.From), slog.Any("to", e.To), slog.Int64("bytes", e.Bytes))
	add(e.State != "", slog.String("state", string(e.State)))
	add(e.Cause != "", slog.String("cause", string(e.Cause)))

	p := e.Progress
	add(e.Kind == EventProgress,
		slog.Bool("finished", p.Finished), slog.Int("partitions", p.Partitions), slog.Int("waiting", p.Waiting), slog.Int("moving", p.Moving),
		slog.Int("done", p.Done), slog.Int("undone", p.Undone), slog.Int64("bytes", p.Bytes), slog.Int64("bytes_copied", p.BytesCopied),
		slog.Int64("throttle_bytes_per_sec", p.ThrottleBytesPerSec))
	add(p.BytesPerSec > 0, slog.Int64("bytes_per_sec", p.BytesPerSec), slog.Int64("seconds_left", int64(p.TimeLeft.Seconds())))
	add(len(p.Brokers) > 0, slog.Any("brokers", p.Brokers))
	add(p.Blocked != "", slog.String("blocked", p.Blocked))
	return slog.GroupValue(attrs...)
}
