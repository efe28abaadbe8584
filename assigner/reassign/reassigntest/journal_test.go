package reassigntest_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
)

// A flawed journal is a MemoryJournal with the named flaw.
type flawed struct {
	reassign.MemoryJournal
	flaw  string
	mu    sync.Mutex
	saved sync.Map // the callers' own slices, by key
}

func (j *flawed) key(key string) string {
	if j.flaw == "confuses keys" {
		return strings.ReplaceAll(key, "_", "-")
	}
	return key
}

func (j *flawed) Load(ctx context.Context, key string) ([]byte, string, error) {
	data, version, err := j.MemoryJournal.Load(ctx, j.key(key))
	if j.flaw == "fails on a missing document" && version == "" {
		err = os.ErrNotExist
	}
	if j.flaw == "loads another version" && version != "" {
		version += "0"
	}
	if saved, has := j.saved.Load(key); has && j.flaw == "keeps the caller's slice" {
		data = saved.([]byte)
	}
	return data, version, err
}

func (j *flawed) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	j.saved.Store(key, data)
	_, present, _ := j.MemoryJournal.Load(ctx, key)
	switch {
	case j.flaw == "ignores versions", j.flaw == "deletes any version" && data == nil:
		version = present
	case j.flaw == "truncates":
		data = data[:min(len(data), 1<<20)]
	case j.flaw == "has its own error" && version != present:
		return "", errors.New("conflict")
	case j.flaw == "compares before it locks" && version == present:
		time.Sleep(20 * time.Millisecond)
		j.mu.Lock()
		defer j.mu.Unlock()
		_, version, _ = j.MemoryJournal.Load(ctx, key)
	}
	return j.MemoryJournal.Save(ctx, j.key(key), data, version)
}

func (j *flawed) Lock(ctx context.Context, name string) (func(), error) {
	switch j.flaw {
	case "never locks":
		return func() {}, nil
	case "never unlocks":
		_, err := j.MemoryJournal.Lock(ctx, name)
		return func() {}, err
	}
	return j.MemoryJournal.Lock(ctx, name)
}

func TestJournalNeedNotLock(t *testing.T) {
	reassigntest.TestJournal(t, func(*testing.T) reassign.Journal { return struct{ reassign.Journal }{new(flawed)} })
}

// A failure cannot be taken back, so each flawed journal is tested in a child process.
func TestFlawedJournalsFail(t *testing.T) {
	const variable = "REASSIGNTEST_FLAW"
	if flaw := os.Getenv(variable); flaw != "" {
		reassigntest.TestJournal(t, func(*testing.T) reassign.Journal { return &flawed{flaw: flaw} })
		return
	}
	for flaw, subtest := range map[string]string{
		"fails on a missing document": "Missing",
		"loads another version":       "Versions",
		"ignores versions":            "CompareAndSwap",
		"has its own error":           "CompareAndSwap",
		"deletes any version":         "Deletion",
		"confuses keys":               "IndependentKeys",
		"truncates":                   "LargeDocument",
		"keeps the caller's slice":    "UnsharedSlices",
		"compares before it locks":    "RacingWriters",
		"never locks":                 "Locker",
		"never unlocks":               "Locker",
	} {
		name := t.Name() + "/" + subtest
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+name)
		child.Env = append(os.Environ(), variable+"="+flaw)
		out, err := child.CombinedOutput()
		if err == nil || !strings.Contains(string(out), "--- FAIL: "+name) {
			t.Errorf("a journal that %s does not fail %s (%v):\n%s", flaw, subtest, err, out)
		}
	}
}
