package reassign_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

var rewriteJournal = flag.Bool("rewrite-journal", false, "write testdata/journal-latest anew")

func fileJournal(t *testing.T, dir string) *reassign.FileJournal {
	t.Helper()
	j, err := reassign.NewFileJournal(dir)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestJournalsConform(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		reassigntest.TestJournal(t, func(*testing.T) reassign.Journal { return new(reassign.MemoryJournal) })
	})
	t.Run("file", func(t *testing.T) {
		reassigntest.TestJournal(t, func(t *testing.T) reassign.Journal { return fileJournal(t, filepath.Join(t.TempDir(), "new")) })
	})
}

func TestJournals(t *testing.T) {
	for name, j := range map[string]interface {
		reassign.Journal
		reassign.Locker
	}{"memory": new(reassign.MemoryJournal), "file": fileJournal(t, filepath.Join(t.TempDir(), "new"))} {
		t.Run(name, func(t *testing.T) {
			b, ctx := bench{t: t}, t.Context()
			first, err := j.Save(ctx, "k", []byte("one"), "")
			b.wantErr(err, nil)
			_, err = j.Save(ctx, "k", []byte("two"), "")
			b.wantErr(err, reassign.ErrConflict)
			second, err := j.Save(ctx, "k", []byte("two"), first)
			b.wantErr(err, nil)
			_, err = j.Save(ctx, "k", nil, first)
			b.wantErr(err, reassign.ErrConflict)

			unlock, err := j.Lock(ctx, "k")
			b.wantErr(err, nil)
			_, err = j.Lock(ctx, "k")
			b.wantErr(err, reassign.ErrLocked)
			if data, version, err := j.Load(ctx, "k"); string(data) != "two" || version != second {
				t.Errorf("loaded %q, %q, %v", data, version, err)
			}
			_, err = j.Save(ctx, "k", nil, second)
			if data, version, _ := j.Load(ctx, "k"); err != nil || data != nil || version != "" {
				t.Errorf("after deleting, loaded %q, %q, %v", data, version, err)
			}
			unlock()
			unlock, err = j.Lock(ctx, "k")
			b.wantErr(err, nil)
			unlock()
		})
	}
}

// midRun takes a cluster to the middle of a run.
func midRun(b *bench, j reassign.Journal) partitions.Plan {
	plan := planOf(change(b.Add("a", 1000, 0, 1), 2, 1), change(b.Add("a", 9000, 1, 0), 1, 2), change(b.Add("b", 1000, 0), 2))
	plan.Partitions[1].LogDirs = []string{"any", "/b"}
	b.Configs[onBroker(0, leaderRate)], b.opts.MaxMoves = "5", 1
	b.opts.By = "ana@host"
	for range 4 {
		_, err := reassign.New(b.sim, j).Step(b.t.Context(), plan, b.opts)
		b.wantErr(err, nil)
		time.Sleep(time.Second)
	}
	b.wantErr(reassign.New(b.sim, j).SetThrottle(b.t.Context(), 1000), nil)
	return plan
}

// testdata/journal-latest is what is written today. A run resumes from it, and
// from testdata/journal, which the first release wrote and which never changes.
func TestStoredJournal(t *testing.T) {
	simulate(t, "golden", func(b *bench) {
		written := b.t.TempDir()
		midRun(b, fileJournal(b.t, written))
		files, _ := filepath.Glob(filepath.Join(written, "*.json"))
		for _, file := range files {
			got, _ := os.ReadFile(file)
			golden := filepath.Join("testdata", "journal-latest", filepath.Base(file))
			if *rewriteJournal {
				b.wantErr(errors.Join(os.MkdirAll(filepath.Dir(golden), 0o750), os.WriteFile(golden, got, 0o600)), nil)
			}
			if want, err := os.ReadFile(golden); !bytes.Equal(got, want) {
				b.t.Errorf("%s is not as stored (%v):\n%s", golden, err, got)
			}
		}
	})
	for dir, copied := range map[string]int64{"journal": 2000, "journal-latest": 3000} {
		simulate(t, dir, func(b *bench) {
			plan, stored := midRun(b, new(reassign.MemoryJournal)), b.t.TempDir()
			b.wantErr(os.CopyFS(stored, os.DirFS(filepath.Join("testdata", dir))), nil)
			ex := reassign.New(b.sim, fileJournal(b.t, stored))
			status, err := ex.Status(b.t.Context())
			if b.wantErr(err, nil); status.Run.Progress.BytesCopied != copied {
				b.t.Errorf("%d bytes are copied, want %d", status.Run.Progress.BytesCopied, copied)
			}
			_, err = ex.Apply(b.t.Context(), plan, b.opts)
			b.wantErr(err, nil)
			b.wantSettings(map[reassign.Setting]string{onBroker(0, leaderRate): "5"})
		})
	}
}

func TestDamagedJournal(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, with, 1) }
	}
	for name, c := range map[string]struct {
		key    string
		damage func(string) string
	}{
		"empty":        {"state", func(string) string { return "" }},
		"cut short":    {"state", func(text string) string { return text[:len(text)/2] }},
		"other JSON":   {"state", func(string) string { return "{}" }},
		"newer":        {"state", replace(`"version":1`, `"version":2`)},
		"unknown move": {"state", replace(`"sent":"1"`, `"sent":"7"`)},
		"bad range":    {"state", replace(`"sent":"1"`, `"sent":"1-99999999999"`)},
		"bad sample":   {"state", replace(`"watches":{"1"`, `"watches":{"-1"`)},
		"two phases":   {"state", replace(`"settled":"0"`, `"settled":"0-1"`)},
		"bad setting":  {"state", replace(`"phase":"writing"`, `"phase":""`)},
		"edited plan":  {"plan", replace(`"to":[2]`, `"to":[3]`)},
		"orders":       {"orders", func(string) string { return "?" }},
	} {
		simulate(t, name, func(b *bench) {
			plan := midRun(b, b.sim)
			for key, doc := range b.Docs {
				if strings.HasPrefix(key, c.key) {
					text := string(reassign.WithoutChecksum(doc.Data)) // which would find all of it
					b.Docs[key] = simDoc{Data: []byte(c.damage(text)), Version: doc.Version}
				}
			}
			before := b.Changes
			_, err := b.ex().Step(b.t.Context(), plan, b.opts)
			b.wantErr(err, reassign.ErrDamaged)
			_, err = b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
			if b.wantErr(err, reassign.ErrDamaged); b.Changes != before {
				b.t.Error("something was written")
			}
		})
	}
}

func TestDeposedWriterStops(t *testing.T) {
	simulate(t, "without a lock", func(b *bench) {
		plan := planOf(change(b.Add("a", 1000, 0), 1), change(b.Add("a", 9000, 0), 1))
		b.after = func(n int) {
			if n == 1 {
				b.step(plan)
			}
		}
		_, err := b.apply(plan)
		b.wantErr(err, reassign.ErrConflict)
		b.mustApply(plan)
	})
}

func TestJournalStaysSmall(t *testing.T) {
	simulate(t, "over many runs", func(b *bench) {
		id := b.Add("a", 1, 0)
		for i := range int32(50) {
			b.Find(id).Size++
			b.mustApply(planOf(change(id, (i+1)%4)))
		}
		if len(b.Docs) > 22 {
			b.t.Errorf("the journal has %d documents", len(b.Docs))
		}
	})
}
