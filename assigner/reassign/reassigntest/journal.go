package reassigntest

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// TestJournal checks the contract of [reassign.Journal], and that of [reassign.Locker]
// if the journal is one. Each subtest calls open, which must return an empty journal:
//
//	func TestJournal(t *testing.T) {
//		reassigntest.TestJournal(t, func(t *testing.T) reassign.Journal {
//			return newJournal(t)
//		})
//	}
//
// The documents are JSON, must come back byte for byte, and reach 4 MiB. Equal content
// may have an equal version. Whether a write survives a crash, and whether a lock ends
// with its process, is not tested.
func TestJournal(t *testing.T, open func(*testing.T) reassign.Journal) {
	t.Helper()
	for _, check := range []struct {
		name string
		run  func(journalTest)
	}{
		{"Missing", journalTest.missing},
		{"Versions", journalTest.versions},
		{"CompareAndSwap", journalTest.compareAndSwap},
		{"Deletion", journalTest.deletion},
		{"IndependentKeys", journalTest.independentKeys},
		{"LargeDocument", journalTest.largeDocument},
		{"UnsharedSlices", journalTest.unsharedSlices},
		{"RacingWriters", journalTest.racingWriters},
		{"Locker", journalTest.locker},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(journalTest{t, open(t)}) })
	}
}

// key has every kind of character that the executor's keys do.
const key = "state.Mk3_U-9z"

// document returns different content for each n, of one length up to 9999.
func document(n int) []byte { return fmt.Appendf(nil, `{"version":1,"data":"%04d"}`, n) }

// A journalTest is one subtest and its journal.
type journalTest struct {
	*testing.T
	journal reassign.Journal
}

// save makes a write that must succeed, and returns the new version.
func (t journalTest) save(key string, data []byte, version string) string {
	t.Helper()
	next, err := t.journal.Save(t.Context(), key, data, version)
	if err != nil {
		t.Fatalf("Save(%q) at its present version %q: %v", key, version, err)
	}
	if (next == "") != (data == nil) {
		t.Fatalf("Save(%q) of %d bytes returned version %q; it must be empty after a deletion, and only then", key, len(data), next)
	}
	return next
}

func (t journalTest) wantConflict(data []byte, version string) {
	t.Helper()
	_, err := t.journal.Save(t.Context(), key, data, version)
	if !errors.Is(err, reassign.ErrConflict) {
		t.Fatalf("Save(%q) of %d bytes at the wrong version %q returned %v, want ErrConflict", key, len(data), version, err)
	}
}

// wantStored returns the slice that it has loaded.
func (t journalTest) wantStored(key string, want []byte, wantVersion string) []byte {
	t.Helper()
	got, version, err := t.journal.Load(t.Context(), key)
	if err != nil || !bytes.Equal(got, want) || (got == nil) != (want == nil) || version != wantVersion {
		t.Fatalf("Load(%q) = %.60q (%d bytes, nil: %t), %q, %v; want %.60q (%d bytes), %q and no error",
			key, got, len(got), got == nil, version, err, want, len(want), wantVersion)
	}
	return got
}

func (t journalTest) missing() {
	t.wantStored(key, nil, "")
	t.save(key, nil, "")
	t.wantStored(key, nil, "")
}

func (t journalTest) versions() {
	version, seen := "", map[string]bool{}
	for n := range 5 {
		version = t.save(key, document(n), version)
		if seen[version] {
			t.Fatalf("two different documents have version %q", version)
		}
		seen[version] = true
		t.wantStored(key, document(n), version)
	}
	version = t.save(key, document(4), version)
	t.wantStored(key, document(4), version)
}

func (t journalTest) compareAndSwap() {
	first := t.save(key, document(1), "")
	t.wantConflict(document(2), "")
	t.wantStored(key, document(1), first)
	second := t.save(key, document(2), first)
	t.wantConflict(document(3), first)
	t.wantStored(key, document(2), second)
}

func (t journalTest) deletion() {
	first := t.save(key, document(1), "")
	second := t.save(key, document(2), first)
	t.wantConflict(nil, first)
	t.wantConflict(nil, "")
	t.wantStored(key, document(2), second)

	t.save(key, nil, second)
	t.wantStored(key, nil, "")
	t.wantConflict(document(3), second)
	t.wantStored(key, nil, "")

	// A writer from before the deletion must not take the new document for its own.
	third := t.save(key, document(3), "")
	t.wantConflict(document(4), first)
	t.wantConflict(document(4), second)
	t.wantStored(key, document(3), third)
}

func (t journalTest) independentKeys() {
	keys := []string{"state.a", "state.a-b", "state.a_b", "state.a.b", "state.ab", "orders.a", "plan-0861ee17a892c10f92f2.a"}
	versions := make([]string, len(keys))
	for i, key := range keys {
		versions[i] = t.save(key, document(i), "")
	}
	t.save(keys[0], nil, versions[0])
	for i := 1; i < len(keys); i++ {
		t.wantStored(keys[i], document(i), versions[i])
		t.save(keys[i], document(100+i), versions[i])
	}
}

// largeDocument stands for the plan of a large cluster, which is one document.
func (t journalTest) largeDocument() {
	large := []byte("[0")
	for n := 1; len(large) < 4<<20-16; n++ {
		large = fmt.Appendf(large, ",%d", n)
	}
	large = append(large, ']')
	version := t.save(key, large, "")
	t.wantStored(key, large, version)
	version = t.save(key, document(1), version)
	t.wantStored(key, document(1), version)
}

func (t journalTest) unsharedSlices() {
	saved := document(1)
	version := t.save(key, saved, "")
	if !bytes.Equal(saved, document(1)) {
		t.Fatalf("Save changed its argument to %q", saved)
	}
	clear(saved)
	loaded := t.wantStored(key, document(1), version)
	clear(loaded)
	loaded = t.wantStored(key, document(1), version)
	t.save(key, document(2), version)
	if !bytes.Equal(loaded, document(1)) {
		t.Fatalf("Save changed what an earlier Load returned to %q", loaded)
	}
}

const racers = 8

// race calls try from several goroutines at once, and returns the one that succeeded.
// All others must fail with lost.
func (t journalTest) race(lost error, try func(racer int) error) (winner int) {
	t.Helper()
	var wg sync.WaitGroup
	start, errs := make(chan struct{}), make([]error, racers)
	for racer := range racers {
		wg.Go(func() {
			<-start
			errs[racer] = try(racer)
		})
	}
	close(start)
	wg.Wait()
	var winners []int
	for racer, err := range errs {
		if err == nil {
			winners = append(winners, racer)
		} else if !errors.Is(err, lost) {
			t.Fatalf("a loser of the race got %v, want %v", err, lost)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("%d of %d won the race, want exactly one", len(winners), racers)
	}
	return winners[0]
}

// racingWriters races to create the document, and then to replace it.
func (t journalTest) racingWriters() {
	version := ""
	for round := range 10 {
		var versions [racers]string
		winner := t.race(reassign.ErrConflict, func(racer int) (err error) {
			versions[racer], err = t.journal.Save(t.Context(), key, document(round*racers+racer), version)
			return err
		})
		version = versions[winner]
		t.wantStored(key, document(round*racers+winner), version)
	}
}

func (t journalTest) locker() {
	locker, is := t.journal.(reassign.Locker)
	if !is {
		t.Skip("the journal is no Locker")
	}
	lock := func(name string) (unlock func()) {
		t.Helper()
		unlock, err := locker.Lock(t.Context(), name)
		if err != nil {
			t.Fatalf("Lock(%q), which is free: %v", name, err)
		}
		unlock = sync.OnceFunc(unlock)
		t.Cleanup(unlock)
		return unlock
	}
	unlock := lock(key)
	t.wantStored(key, nil, "")
	version := t.save(key, document(1), "")
	t.wantStored(key, document(1), version)
	t.save(key, nil, version)
	lock(key + "2")()
	_, err := locker.Lock(t.Context(), key)
	if !errors.Is(err, reassign.ErrLocked) {
		t.Fatalf("Lock(%q), which is held, returned %v, want ErrLocked", key, err)
	}
	unlock()

	var unlocks [racers]func()
	winner := t.race(reassign.ErrLocked, func(racer int) (err error) {
		unlocks[racer], err = locker.Lock(t.Context(), key)
		return err
	})
	unlocks[winner]()
	lock(key)()
}
