package topic

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

// A Log is the topic's partition.
type Log interface {
	// End returns the offset after the last record that was acknowledged.
	End(ctx context.Context) (int64, error)
	// Fetch returns some of the records from an offset on, and where to go on.
	Fetch(ctx context.Context, offset int64) (records []Record, next int64, err error)
	// Append adds the records as one batch, and returns the offset of the first. It
	// never sends them twice. After an error, they may land at any later time.
	Append(ctx context.Context, records []Record) (int64, error)
}

// errStartOver is how a [Log] says that it is not the one that was being read.
var errStartOver = errors.New("its log is not the one that was being read")

const (
	// patience is how long a call outwaits failures. It outlasts the election that follows a broker's death.
	patience = 15 * time.Second
	// maxIdle is how long a replay may be out of use. It is well under the time for
	// which Kafka keeps tombstones, so that none is missed.
	maxIdle = 10 * time.Minute
)

// A Store is a journal in a [Log]. It is safe for concurrent use.
type Store struct {
	log Log
	// turn is held by the one call that uses the fields below.
	turn   chan struct{}
	replay *replay
	readAt time.Time
}

// NewStore returns the journal in the log.
func NewStore(log Log) *Store { return &Store{log: log, turn: make(chan struct{}, 1)} }

// elapsed also counts the time for which the machine was asleep, which Go's monotonic clock may not.
func elapsed(since time.Time) time.Duration {
	return max(time.Since(since), time.Since(since.Round(0)))
}

// catchUp reads the log to its end. If compaction has removed a record on the way,
// the one that replaced it may lie beyond that end, so it asks for the end again.
func (s *Store) catchUp(ctx context.Context) (err error) {
	if s.replay == nil || elapsed(s.readAt) > maxIdle {
		s.replay, s.readAt = newReplay(), time.Now()
	}
	began := time.Now()
	for skipped := -1; err == nil && skipped != s.replay.skipped; {
		skipped = s.replay.skipped
		err = s.readToEnd(ctx)
	}
	switch {
	case errors.Is(err, errStartOver):
		s.replay = nil
	case err == nil:
		s.readAt = began
	}
	return err
}

func (s *Store) readToEnd(ctx context.Context) error {
	end, err := s.log.End(ctx)
	if err == nil && end < s.replay.next {
		return errStartOver
	}
	for err == nil && s.replay.next < end {
		err = s.fetch(ctx)
	}
	return err
}

func (s *Store) fetch(ctx context.Context) error {
	from := s.replay.next
	records, next, err := s.log.Fetch(ctx, from)
	if err == nil && next <= from {
		err = fmt.Errorf("its leader has nothing at offset %d yet", from)
	}
	if err != nil {
		return err
	}
	for _, record := range records {
		if err := s.replay.apply(record); err != nil {
			return err
		}
	}
	s.replay.skipTo(next)
	return nil
}

// errVoid says that another record took the offset that a write was meant for.
var errVoid = errors.New("other writers keep getting in first")

// patienceFor is how long a call goes on trying after such an outcome.
func patienceFor(err error) time.Duration {
	switch {
	case err == nil, errors.Is(err, journal.ErrConflict), errors.Is(err, journal.ErrDamaged), errors.Is(err, errUnknown), cluster.Rejected(err):
		return 0
	case errors.Is(err, errOffline): // no election is coming
		return patience / 10
	}
	return patience
}

// retry has the store to itself, and calls try on a replay that has caught up, until
// it succeeds or fails for good.
func (s *Store) retry(ctx context.Context, try func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	began, longest := time.Now(), 10*time.Millisecond
	for {
		err := s.catchUp(ctx)
		if err == nil {
			err = try()
		}
		if time.Since(began) >= patienceFor(err) {
			return err
		}
		select { // by chance, so that two writers stop voiding each other's records
		case <-time.After(rand.N(longest)):
			longest = min(2*longest, time.Second)
		case <-ctx.Done():
			return cluster.Also(err, context.Cause(ctx))
		}
	}
}

// Load returns a document as of the log's end.
func (s *Store) Load(ctx context.Context, key string) (data []byte, version string, err error) {
	var d document
	err = s.retry(ctx, func() error {
		d = s.replay.documents[key]
		return nil
	})
	if err != nil {
		return nil, "", named(err)
	}
	data, err = d.data()
	if err != nil {
		return nil, "", fmt.Errorf("%w: the record at offset %d of %s: %v", journal.ErrDamaged, d.offset, Name, err)
	}
	return data, d.version(), nil
}

var errUnknown = errors.New("it is unknown whether the write was stored")

// Save is a compare-and-swap. After an error other than a conflict, the write may or may not count.
func (s *Store) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	w, err := newWrite(key, data)
	if err != nil {
		return "", err
	}
	// After a try with no answer, unsure is the replay that must show its outcome.
	var unsure *replay
	var skipped int
	var saved document
	err = s.retry(ctx, func() error {
		r := s.replay
		switch {
		case r.awaited == w.id && r.landed >= 0:
			saved = document{write: w.id, offset: r.landed}
			return nil
		case unsure != nil && (r != unsure || r.skipped != skipped):
			return errUnknown
		case r.documents[key].version() != version:
			return journal.ErrConflict
		}
		r.awaited, r.landed = w.id, -1
		last, err := s.append(ctx, w)
		if err == nil {
			saved = document{write: w.id, offset: last}
		} else if !errors.Is(err, errVoid) {
			unsure, skipped = r, r.skipped
		}
		return err
	})
	if err != nil || w.deletes {
		return "", named(err)
	}
	return saved.version(), nil
}

// append makes one try of a write, and returns the offset of its last record.
func (s *Store) append(ctx context.Context, w write) (int64, error) {
	records, err := w.records(s.replay.next)
	if err != nil {
		return 0, err
	}
	for i, record := range records {
		batch := []Record{record}
		if i == len(records)-1 {
			batch = append(batch, s.replay.tombstones()...)
		}
		offset, err := s.log.Append(ctx, batch)
		if err == nil && offset != record.Offset {
			err = errVoid
		}
		if err != nil {
			return 0, err
		}
	}
	return records[len(records)-1].Offset, nil
}

func named(err error) error {
	if err == nil || errors.Is(err, journal.ErrConflict) || errors.Is(err, journal.ErrDamaged) {
		return err
	}
	return fmt.Errorf("topic %s: %w", Name, err)
}
