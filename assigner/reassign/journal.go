package reassign

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

// A Journal stores the few documents from which a run is resumed, cleaned up and
// rolled back. Keys consist of letters, digits, '.', '_' and '-' and hold the
// cluster's id, so one journal serves any number of clusters. The document that
// changes during a run takes some hundred bytes for each busy broker and running
// move, and at most a few bits a partition. The plan is another, written once.
//
// A journal that is no [Locker] leaves it to its owner to step a cluster's run
// from one place at a time. A writer that was deposed stops at its next Save.
//
// An error that matches neither [ErrConflict], [ErrDenied] nor [ErrRefused] is tried
// again, and a Save that returns one may or may not have been made. Package
// reassigntest has a test for implementations.
type Journal interface {
	// Load returns a document and its version, which is never empty. If there is
	// no such document it returns nil, "" and no error.
	Load(ctx context.Context, key string) (data []byte, version string, err error)
	// Save durably replaces the document, provided that it still has the given
	// version, where "" means that it does not exist. Otherwise the error matches
	// [ErrConflict]. Nil data deletes it. Save returns the new version.
	Save(ctx context.Context, key string, data []byte, version string) (string, error)
}

// A Locker is a [Journal] that keeps two processes from stepping one run.
type Locker interface {
	// Lock takes the lock of that name, or fails with [ErrLocked] if a process that
	// is alive has it. The lock ends with its holder's process.
	// It does not hinder Load or Save.
	Lock(ctx context.Context, name string) (unlock func(), err error)
}

// A Leaser is a [Locker] whose locks are leases: they can lapse, and pass to another
// process, while their holder is frozen or cut off.
type Leaser interface {
	// CheckLease returns nil if this process still holds the lock. If it has lost it,
	// the error matches [ErrLocked]. An executor calls it before each request.
	CheckLease(ctx context.Context, name string) error
	// Holder returns who has the lock, or nil. That process may have just died.
	Holder(ctx context.Context, name string) (*Holder, error)
}

// A MemoryJournal is a [Journal] and [Locker] that ends with the process: after
// a crash, throttles stay behind. The zero value is ready for use.
type MemoryJournal struct {
	mu     sync.Mutex
	docs   map[string]memoryDoc
	locked map[string]bool
	writes int
}

type memoryDoc struct {
	data    []byte
	version string
}

// Load implements [Journal].
func (j *MemoryJournal) Load(_ context.Context, key string) (data []byte, version string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	doc := j.docs[key]
	return slices.Clone(doc.data), doc.version, nil
}

// Save implements [Journal].
func (j *MemoryJournal) Save(_ context.Context, key string, data []byte, version string) (string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.docs[key].version != version {
		return "", ErrConflict
	}
	if data == nil {
		delete(j.docs, key)
		return "", nil
	}
	if j.docs == nil {
		j.docs = map[string]memoryDoc{}
	}
	j.writes++
	j.docs[key] = memoryDoc{slices.Clone(data), strconv.Itoa(j.writes)}
	return j.docs[key].version, nil
}

// Lock implements [Locker].
func (j *MemoryJournal) Lock(_ context.Context, name string) (unlock func(), err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.locked[name] {
		return nil, ErrLocked
	}
	if j.locked == nil {
		j.locked = map[string]bool{}
	}
	j.locked[name] = true
	return sync.OnceFunc(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.locked, name)
	}), nil
}

func newStore(j Journal, clusterID string) *journal.Store {
	locate := func(key string) string { return key }
	if files, ok := j.(*FileJournal); ok {
		locate = files.path
	}
	return journal.NewStore(j, clusterID, locate)
}
