package live

import (
	"errors"
	"time"
)

// Why a write rate can be unknown. Each is said of a partition.
var (
	errTooFewReadings = errors.New("it had no leader that answered for half of the sample")
	errCompacted      = errors.New("it is compacted, and too little was written during the sample to tell the size of a record")
	errCompactedAway  = errors.New("it is compacted, and no record was found from the start of the look back: either nothing was written then, or compaction removed it; look back less far, or take a sample alone")
	errTrimmed        = errors.New("its records are deleted by request, and too little was written during the sample to tell the size of a record")
	errNoLocalRecords = errors.New("its leader's disk holds no record, so the size of a record is unknown")
	errTimestamps     = errors.New("the timestamps of its records are not the times at which they were written")
)

// A logReading is a partition's log as its leader had it at one moment.
type logReading struct {
	at     time.Time
	broker int32
	start  int64 // the first offset that can be read
	local  int64 // the first offset on the broker's disk: after start if the log is tiered
	end    int64 // the offset of the next record
	size   int64 // bytes on the broker's disk
}

// A logHistory sums up the readings of one log, in constant space.
//
// An interval between two readings is clean if the same broker answered, the first
// offset on its disk stayed and the log did not shrink. Its growth is taken for what
// was written, after compression and with batch headers and transaction markers. That
// is too little only if compaction freed less in the interval than was written, which
// sizes cannot show. Of any other interval, only the offsets are known.
type logHistory struct {
	first, last logReading
	previousEnd int64 // in the reading before the last

	cleanBytes, cleanOffsets int64
	growths                  int // clean intervals in which something was written
}

// with returns the history after one more reading. An end offset that goes back,
// as when a topic is created again or an unclean election truncates a log, starts
// it anew.
func (h logHistory) with(r logReading) logHistory {
	if h.first.at.IsZero() || r.end < h.last.end {
		return logHistory{first: r, last: r, previousEnd: r.end}
	}
	if r.broker == h.last.broker && r.local == h.last.local && r.size >= h.last.size {
		h.cleanBytes += r.size - h.last.size
		h.cleanOffsets += r.end - h.last.end
		if r.size > h.last.size {
			h.growths++
		}
	}
	h.previousEnd, h.last = h.last.end, r
	return h
}

func (h logHistory) span() time.Duration { return h.last.at.Sub(h.first.at) }

// written is the number of offsets that the log gained.
func (h logHistory) written() int64 { return h.last.end - h.first.end }

func (h logHistory) offsetsPerSec() float64 { return float64(h.written()) / h.span().Seconds() }

// A sampledLog is a history, with what the topic's configuration says of it.
type sampledLog struct {
	logHistory
	cleanup cleanup
}

// A cleanup is how a topic loses records, as far as that hides their size.
type cleanup struct {
	// compacted logs have gaps between their offsets.
	compacted bool
	// keptForever is set if retention deletes nothing. Only a DeleteRecords request,
	// as Kafka Streams sends for repartition topics, then moves the log's start.
	// That leaves the deleted records on disk until their whole segment can go.
	keptForever bool
	// err is set if the configuration could not be read.
	err error
}

// meanSize is the bytes per offset of all that the leader's disk holds.
func (l sampledLog) meanSize() (float64, error) {
	switch {
	case l.cleanup.err != nil:
		return 0, l.cleanup.err
	case l.cleanup.compacted:
		return 0, errCompacted
	case l.cleanup.keptForever && l.last.start > 0:
		return 0, errTrimmed
	case l.last.end <= l.last.local || l.last.size == 0:
		return 0, errNoLocalRecords
	}
	return float64(l.last.size) / float64(l.last.end-l.last.local), nil
}

// newSize is the bytes per offset of what is being written now.
func (l sampledLog) newSize() (float64, error) {
	if l.cleanBytes > 0 && l.cleanOffsets > 0 {
		return float64(l.cleanBytes) / float64(l.cleanOffsets), nil
	}
	return l.meanSize()
}

// pastSize is the bytes per offset of what was written before the sample. Where the
// log cannot tell, steady growth during the sample stands in.
func (l sampledLog) pastSize() (float64, error) {
	const steadyGrowths = 3
	size, err := l.meanSize()
	if err != nil && l.growths >= steadyGrowths {
		return l.newSize()
	}
	return size, err
}

// writeRate is the bytes a second that were written during the sample.
func (l sampledLog) writeRate() (float64, error) {
	if l.written() == l.cleanOffsets {
		return float64(l.cleanBytes) / l.span().Seconds(), nil
	}
	size, err := l.newSize()
	return l.offsetsPerSec() * size, err
}

// A lookup is a leader's answer to the question which record is the first with a
// timestamp at or after from.
type lookup struct {
	from      time.Time
	offset    int64 // -1 if there is none
	timestamp time.Time
	newest    time.Time // the log's greatest timestamp, if there is no such record and the leader tells it
	err       error
}

// clockSkew is how far a producer's clock may be ahead of ours.
const clockSkew = time.Minute

// contradicts reports whether a lookup shows timestamps to be false: it passed over
// records that the sample saw being written, or found one from the future.
func (h logHistory) contradicts(found lookup) bool {
	passedOver := h.written() > 0 && found.from.Before(h.first.at) && (found.offset < 0 || found.offset >= h.last.end)
	return passedOver || found.timestamp.After(h.last.at.Add(clockSkew))
}

// mayHaveLostRecords reports whether the lookup would be misleading in a compacted
// log. There, time without a record may have been quiet, or its records may be gone.
func (h logHistory) mayHaveLostRecords(found lookup) bool {
	if found.offset < 0 {
		seenIdle := !found.newest.IsZero() && found.newest.Before(found.from)
		return !seenIdle && h.last.end > h.last.start
	}
	// Within a tenth of the time, either answer gives much the same rate.
	return found.offset > h.last.start && found.timestamp.Sub(found.from) > h.last.at.Sub(found.from)/10
}

// pastWriteRate is the bytes a second that were written between found.from and the
// end of the sample. If the log does not reach back that far, it is the rate since
// its first record.
func (l sampledLog) pastWriteRate(found lookup) (float64, error) {
	switch {
	case found.err != nil:
		return 0, found.err
	case l.cleanup.compacted && l.mayHaveLostRecords(found):
		return 0, errCompactedAway
	case l.contradicts(found):
		return 0, errTimestamps
	case l.cleanup.err != nil && l.mayHaveLostRecords(found):
		return 0, l.cleanup.err
	case found.offset < 0 || found.offset >= l.last.end:
		return 0, nil
	}
	from := found.from
	// Retention or compaction may have taken the records before the one that was found.
	if found.offset <= l.last.start || l.cleanup.compacted {
		from = found.timestamp
	}
	span := max(l.last.at.Sub(from), l.span())
	size, err := l.pastSize()
	return float64(l.last.end-found.offset) / span.Seconds() * size, err
}
