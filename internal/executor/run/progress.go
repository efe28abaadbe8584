package run

import (
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// sampleEvery spans several of the bursts in which throttled copies come.
const sampleEvery = 30 * time.Second

// Copied is what a run knows of its bytes.
type Copied struct {
	Samples map[int]Sample `json:"watches,omitempty"` // of the moves that are copying
	// The sizes of the moves that are done, and of those that ended otherwise, by the
	// broker that they copy to. They are sums, so that no step has to add up the plan.
	DoneBytes   map[int32]int64 `json:"done_bytes,omitempty"`
	UndoneBytes map[int32]int64 `json:"undone_bytes,omitempty"`
	// CopiedInVain is what the latter had copied by then.
	CopiedInVain int64 `json:"copied_in_vain,omitempty"`
	// Marks are two earlier counts, the older first, from which the rate is measured.
	Marks [2]Mark `json:"marks,omitzero"`
}

// A Mark is how much a run had copied at some time.
type Mark struct {
	At    time.Time `json:"at"`
	Bytes int64     `json:"bytes"`
}

// mark keeps the older mark between one and two samples' time ago.
func (s *step) mark() {
	now := Mark{s.now, s.Counts().BytesCopied}
	switch age := s.now.Sub(s.Marks[1].At); {
	case age < 0 || age > 10*sampleEvery || len(s.Cuts) > 0: // there is no rate across a pause
		s.Marks = [2]Mark{now, now}
	case age >= sampleEvery:
		s.Marks = [2]Mark{s.Marks[1], now}
	}
}

// BytesPerSec returns the rate at which the run has lately copied, or 0 if that is not known.
func (r *Run) BytesPerSec(now time.Time) int64 {
	span := now.Sub(r.Marks[0].At)
	if span < 3*time.Second || span > 10*sampleEvery {
		return 0
	}
	return int64(float64(r.Counts().BytesCopied-r.Marks[0].Bytes) / span.Seconds())
}

// A Sample is a measurement of a move that is copying.
type Sample struct {
	At     time.Time `json:"at"`
	Left   int64     `json:"left"`
	Copied int64     `json:"copied"`
	Size   int64     `json:"size,omitempty"`   // of the partition
	Writes int64     `json:"writes,omitempty"` // its growth in bytes a second, since the sample before
	Stall  string    `json:"stall,omitempty"`  // the likely cause, if it had not advanced
	Needs  int64     `json:"needs,omitempty"`  // the rate that the cause names
	// Done is how many of the move's bytes count as copied. Unlike the rest it is
	// renewed in every step, and it never falls.
	Done int64 `json:"done,omitempty"`
}

// SumBytes works the sums out for a run that has ended moves and has none.
func (r *Run) SumBytes() {
	for i := range r.Moves.ended.All() {
		r.countEnded(i, r.Outcomes.Of(i).State)
	}
}

func (r *Run) countEnded(i int, state Standing) {
	sums := &r.DoneBytes
	if state != Done {
		sums, r.CopiedInVain = &r.UndoneBytes, r.CopiedInVain+r.Samples[i].Done
	}
	for _, b := range r.move(i).Into {
		*sums = withEntry(*sums, b, (*sums)[b]+r.move(i).Bytes)
	}
}

// sample measures a move. It advances when less is left to copy, so one that
// copies more slowly than producers write does not.
func (s *step) sample(i int, p partitions.Partition) {
	m := s.move(i)
	last, sampled := s.Samples[i]
	size, known := s.view.Size(p)
	if !known { // no broker with a whole copy has answered
		size = max(last.Size, m.Bytes)
	}
	now := Sample{At: s.now, Size: size}
	for _, b := range m.Into {
		r := s.view.Replica(m.ID, b)
		copied := r.Size
		if m.Dirs[b] != "" && r.Dir != m.Dirs[b] {
			copied = r.FutureSize
		}
		now.Left, now.Copied = now.Left+max(0, size-copied), now.Copied+copied
	}
	done := max(last.Done, min(now.Copied, m.TotalBytes()-now.Left))

	elapsed := s.now.Sub(last.At)
	if sampled && last.Size > 0 && elapsed > 0 {
		now.Writes = int64(float64(max(0, size-last.Size)) / elapsed.Seconds())
	}
	switch {
	case !sampled, elapsed < 0: // the last sample may be by another machine's clock
	case elapsed < min(sampleEvery, s.opts.StallTimeout/3):
		now = last
	case known && now.Left < last.Left:
		s.Advanced = s.now
	default:
		now.Stall, now.Needs = last.Stall, last.Needs
		s.unadvanced = withEntry(s.unadvanced, i, now.Copied > last.Copied)
	}
	now.Done = done
	s.countGain(i, done-last.Done)
	s.Samples = withEntry(s.Samples, i, now)
}

// Counts are a run's moves and bytes, as its last step saw them.
type Counts struct {
	Waiting, Moving, Done, Undone int
	Bytes, BytesCopied            int64
}

// Counts sums the run up.
func (r *Run) Counts() Counts {
	c := Counts{Moving: len(r.Moves.active), Bytes: r.Schedule.TotalBytes + r.CopiedInVain, BytesCopied: r.CopiedInVain}
	for b := range r.Schedule.BytesInto {
		c.Bytes, c.BytesCopied = c.Bytes-r.UndoneBytes[b], c.BytesCopied+r.DoneBytes[b]
	}
	for _, o := range r.Outcomes {
		if o.State != Done {
			c.Undone += o.Moves.Count()
		}
	}
	c.Done = r.Moves.ended.Count() - c.Undone
	c.Waiting = len(r.Schedule.Moves) - c.Done - c.Undone - c.Moving
	for _, sample := range r.Samples {
		c.BytesCopied += sample.Done
	}
	return c
}

// BrokerCounts are the bytes that a run copies to one broker, less those of the moves that were given up.
type BrokerCounts struct {
	Broker             int32
	Bytes, BytesCopied int64
}

// ByBroker returns those of each broker that is copied to, sorted. A running move's
// bytes are divided evenly among its targets.
func (r *Run) ByBroker() (all []BrokerCounts) {
	running := map[int32]int64{}
	for i, sample := range r.Samples {
		for _, b := range r.move(i).Into {
			running[b] += sample.Done / int64(len(r.move(i).Into))
		}
	}
	for _, b := range slices.Sorted(maps.Keys(r.Schedule.BytesInto)) {
		all = append(all, BrokerCounts{b, r.Schedule.BytesInto[b] - r.UndoneBytes[b], r.DoneBytes[b] + running[b]})
	}
	return all
}
