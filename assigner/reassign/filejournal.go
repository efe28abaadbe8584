package reassign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

// A FileJournal is a [Journal] and [Locker] in a directory, with a file for each
// document. Writes are atomic, and readers take no lock.
type FileJournal struct{ dir string }

// NewFileJournal returns the journal in dir, which is made when it is first
// needed. An empty dir selects $XDG_STATE_HOME/evenkeel, or else
// ~/.local/state/evenkeel.
func NewFileJournal(dir string) (*FileJournal, error) {
	if dir != "" {
		return &FileJournal{dir}, nil
	}
	dir = os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("find a directory for the journal: %w", err)
		}
		dir = filepath.Join(home, ".local", "state")
	}
	return &FileJournal{filepath.Join(dir, "evenkeel")}, nil
}

// Dir returns the journal's directory.
func (j *FileJournal) Dir() string { return j.dir }

func (j *FileJournal) path(key string) string { return filepath.Join(j.dir, key+".json") }

// Load implements [Journal].
func (j *FileJournal) Load(_ context.Context, key string) (data []byte, version string, err error) {
	data, err = os.ReadFile(j.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	return data, journal.Checksum(data), nil
}

// Save implements [Journal].
func (j *FileJournal) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(j.dir, "write.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }() // closing the file ends the lock in any case

	switch _, present, err := j.Load(ctx, key); {
	case err != nil:
		return "", err
	case present != version:
		return "", ErrConflict
	case data == nil && present == "":
		return "", nil
	case data == nil:
		return "", os.Remove(j.path(key))
	}
	if err := atomic.WriteFile(j.path(key), bytes.NewReader(data)); err != nil {
		return "", err
	}
	// The new name survives a power cut only once the directory is synced, which
	// not every system can do.
	if dir, err := os.Open(j.dir); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return journal.Checksum(data), nil
}

// Lock implements [Locker].
func (j *FileJournal) Lock(_ context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(j.dir, name+".lock"))
	switch held, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	case !held:
		return nil, fmt.Errorf("%w (it holds %s)", ErrLocked, lock.Path())
	}
	return func() { _ = lock.Unlock() }, nil
}
