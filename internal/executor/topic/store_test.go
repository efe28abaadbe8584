package topic_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/topic"
	"github.com/evenkeel-kafka/evenkeel/internal/journaltest"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// A fakeLog is a partition whose requests take time, and with faults get lost, land
// late, or land with no answer.
type fakeLog struct {
	mu      sync.Mutex
	rng     *rand.Rand
	records []topic.Record
	end     int64
	faults  bool
	down    bool
	late    sync.WaitGroup
}

func newFakeLog(seed uint64) *fakeLog { return &fakeLog{rng: rand.New(rand.NewPCG(seed, 0))} }

var errLost = errors.New("no answer")

// travel passes the time of a request, and returns 1 to 3 for a fault.
func (l *fakeLog) travel() (fault int) {
	l.mu.Lock()
	delay, fault := time.Duration(l.rng.Int64N(int64(5*time.Millisecond))), l.rng.IntN(20)
	if l.down {
		fault = 1
	} else if !l.faults || fault > 3 {
		fault = 0
	}
	l.mu.Unlock()
	time.Sleep(delay)
	return fault
}

func (l *fakeLog) End(context.Context) (int64, error) {
	if l.travel() == 1 {
		return 0, errLost
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.end, nil
}

func (l *fakeLog) Fetch(_ context.Context, offset int64) ([]topic.Record, int64, error) {
	if l.travel() == 1 {
		return nil, 0, errLost
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	from, _ := slices.BinarySearchFunc(l.records, offset, func(r topic.Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
	some := slices.Clone(l.records[from:min(from+5, len(l.records))])
	if len(some) == 0 {
		return nil, l.end, nil
	}
	return some, some[len(some)-1].Offset + 1, nil
}

func (l *fakeLog) Append(_ context.Context, records []topic.Record) (int64, error) {
	switch l.travel() {
	case 1:
		return 0, errLost
	case 2:
		l.add(records)
		return 0, errLost
	case 3:
		l.late.Go(func() {
			time.Sleep(15 * time.Millisecond)
			l.add(records)
		})
		return 0, errLost
	}
	return l.add(records), nil
}

func (l *fakeLog) add(records []topic.Record) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range records {
		r.Offset = l.end
		l.records, l.end = append(l.records, r), l.end+1
	}
	return l.end - int64(len(records))
}

// compact keeps the last record of each key, and returns how many of them are no tombstones.
func (l *fakeLog) compact() (values int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := map[string]int64{}
	for _, r := range l.records {
		last[r.Key] = r.Offset
	}
	l.records = slices.DeleteFunc(l.records, func(r topic.Record) bool { return last[r.Key] != r.Offset })
	return len(lists.Filter(l.records, func(r topic.Record) bool { return r.Value != nil }))
}

// A freshReader reads the log from its start in every call, as a new process does.
type freshReader struct{ log topic.Log }

func (j freshReader) Load(ctx context.Context, key string) ([]byte, string, error) {
	return topic.NewStore(j.log).Load(ctx, key)
}

func (j freshReader) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	return topic.NewStore(j.log).Save(ctx, key, data, version)
}

func TestRacingWritersUnderFaultsAndCompaction(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		synctest.Test(t, func(t *testing.T) {
			log := newFakeLog(seed)
			log.faults = true
			journals := []reassign.Journal{topic.NewStore(log), topic.NewStore(log), topic.NewStore(log), freshReader{log}}
			counts := journaltest.Race(t, journals, 60*time.Millisecond, 40, func() {
				for range 300 {
					time.Sleep(20 * time.Millisecond)
					log.compact()
				}
			})
			log.late.Wait()
			log.faults = false
			if _, err := topic.NewStore(log).Save(t.Context(), "last", []byte("x"), ""); err != nil {
				t.Fatal(err)
			}
			// Two documents of up to three records, the last one, and what that replaced.
			if left := log.compact(); counts.Saved < 30 || counts.Conflicts == 0 || left > 9 {
				t.Errorf("seed %d: %+v, and compaction leaves %d records", seed, counts, left)
			}
		})
	}
}

// The record that deletes a document is compacted away like any other.
func TestAReaderThatMissesADeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, ctx := newFakeLog(0), t.Context()
		writer, reader := topic.NewStore(log), topic.NewStore(log)
		version, errSave := writer.Save(ctx, "k", []byte("x"), "")
		_, _, errLoad := reader.Load(ctx, "k")
		_, errDelete := writer.Save(ctx, "k", nil, version)
		_, errOther := writer.Save(ctx, "other", []byte("y"), "")
		left := log.compact()
		data, _, err := reader.Load(ctx, "k")
		if err = errors.Join(errSave, errLoad, errDelete, errOther, err); err != nil || data != nil || left != 1 {
			t.Errorf("read %q with %d records left: %v", data, left, err)
		}
	})
}

func TestOtherPeoplesRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newFakeLog(0)
		log.add([]topic.Record{{Key: "typo", Value: []byte("hello")}, {Key: "json", Value: []byte("{}")}})
		if _, err := topic.NewStore(log).Save(t.Context(), "k", []byte("x"), ""); err != nil || log.compact() != 1 {
			t.Errorf("they are in the way, or stay: %v", err)
		}
		log.add([]topic.Record{{Key: "newer", Value: []byte(`{"version":2,"write":"w"}`)}})
		if _, _, err := topic.NewStore(log).Load(t.Context(), "k"); !errors.Is(err, reassign.ErrDamaged) {
			t.Errorf("with a record of a newer format, got %v", err)
		}
	})
}

// testdata/records-1.json is a log in version 1 of the format, and never changes.
func TestStoredRecordsStayReadable(t *testing.T) {
	log := newFakeLog(0)
	stored, err := os.ReadFile("testdata/records-1.json")
	if err == nil {
		err = json.Unmarshal(stored, &log.records)
	}
	if err != nil {
		t.Fatal(err)
	}
	log.end = log.records[len(log.records)-1].Offset + 1
	store := topic.NewStore(log)
	for key, want := range map[string]string{"kept": "second", "deleted": ""} {
		if data, _, err := store.Load(t.Context(), key); err != nil || string(data) != want {
			t.Errorf("%s is %q (%v), want %q", key, data, err, want)
		}
	}
	if holder, err := topic.NewLeases(store).Holder(t.Context(), "state.c"); err != nil || holder.String() != "ana@host-1, process 42, since 2026-01-02T15:04:05Z" {
		t.Errorf("the holder is %v (%v)", holder, err)
	}
}
