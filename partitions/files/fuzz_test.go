package files_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

// seed adds the samples whose names match, and the other texts.
func seed(f *testing.F, patterns string, texts ...string) {
	f.Helper()
	for pattern := range strings.FieldsSeq(patterns) {
		paths, _ := filepath.Glob("testdata/" + pattern)
		if len(paths) == 0 {
			f.Fatalf("no sample matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			texts = append(texts, string(data))
		}
	}
	for _, text := range texts {
		f.Add(text)
	}
	f.Add(utf16LE(texts[0]))
	f.Add(withNoise(texts[0]))
}

// orderly checks what holds for any input, and reports whether it was read.
func orderly(t *testing.T, notes []string, err error) bool {
	t.Helper()
	if err != nil {
		if !errors.Is(err, partitions.ErrInvalid) || err.Error() == "" {
			t.Fatalf("error %q does not match ErrInvalid", err)
		}
		notes = append(notes, strings.Split(err.Error(), "\n")...)
	}
	for _, text := range notes {
		if strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("%q holds a control character", text)
		}
	}
	return err == nil
}

func fuzzSnapshot(t *testing.T, text string) {
	s, notes, err := files.ReadSnapshot(strings.NewReader(text))
	if !orderly(t, notes, err) {
		return
	}
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	ours := written(t, files.WriteSnapshot, s)
	again, _ := snapshotOf(t, ours)
	same(t, s, again, cmpopts.EquateEmpty())
	var standard partitions.Snapshot
	if err := json.Unmarshal([]byte(ours), &standard); err != nil {
		t.Fatal(err)
	}
	same(t, standard, again, cmpopts.EquateEmpty())
}

func fuzzPlan(t *testing.T, text string) {
	plan, notes, err := files.ReadPlan(strings.NewReader(text))
	if !orderly(t, notes, err) {
		return
	}
	same(t, nil, plan.Check())
	slices.SortFunc(plan.Partitions, func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) })
	same(t, plan, planOf(t, written(t, files.WritePlan, plan)), anyLine)
	same(t, plan, planOf(t, written(t, files.WriteTable, plan)), anyLine)
}

func FuzzSnapshotJSON(f *testing.F) {
	seed(f, "snapshot-v1.json inputs/cluster-*")
	f.Fuzz(fuzzSnapshot)
}

func FuzzDescribe(f *testing.F) {
	seed(f, "inputs/describe-*", confluent)
	f.Fuzz(fuzzSnapshot)
}

func FuzzKcat(f *testing.F) {
	seed(f, "inputs/reported/kcat-* inputs/reported/rpk-*")
	f.Fuzz(fuzzSnapshot)
}

func FuzzLogDirs(f *testing.F) {
	seed(f, "inputs/reported/log-dirs-*", twoRunsOfLogDirs)
	s, _ := snapshotOf(f, input(f, "reported/kcat-listing.txt"))
	f.Fuzz(func(t *testing.T, text string) {
		sizes, notes, err := files.ReadLogDirs(strings.NewReader(text))
		if !orderly(t, notes, err) {
			return
		}
		sized, err := files.WithSizes(s, sizes)
		if orderly(t, nil, err) {
			again, _ := snapshotOf(t, written(t, files.WriteSnapshot, sized))
			same(t, sized, again)
		}
	})
}

func FuzzPlanJSON(f *testing.F) {
	seed(f, "plan-v1.json inputs/plan-* inputs/*-output.txt")
	f.Fuzz(fuzzPlan)
}

func FuzzTable(f *testing.F) {
	seed(f, "plan-v1.txt inputs/migrator-plan.txt", tables...)
	f.Fuzz(fuzzPlan)
}

func FuzzRates(f *testing.F) {
	seed(f, "rates.csv", "Topic;Read Rate\norders;1,5e3\n", "orders,0,1,2\n")
	f.Fuzz(func(t *testing.T, text string) {
		rates, notes, err := files.ReadRates(strings.NewReader(text))
		if !orderly(t, notes, err) {
			return
		}
		plain := strings.ReplaceAll(spell(rates), " ", "\n")
		again, _, err := files.ReadRates(strings.NewReader(ratesHeadings + plain))
		same(t, nil, err)
		same(t, spell(rates), spell(again))
	})
}

func FuzzIDs(f *testing.F) {
	seed(f, "plan-v1.json", `{"partitions":[{"topic":"orders","partition":3}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		ids, notes, err := files.ReadIDs(strings.NewReader(text))
		if !orderly(t, notes, err) {
			return
		}
		listed, err := json.Marshal(map[string][]partitions.ID{"partitions": ids})
		same(t, nil, err)
		again, _, err := files.ReadIDs(strings.NewReader(string(listed)))
		same(t, nil, err)
		same(t, ids, again)
	})
}

func FuzzTopics(f *testing.F) {
	seed(f, "inputs/topic*")
	f.Fuzz(func(t *testing.T, text string) {
		topics, notes, err := files.ReadTopics(strings.NewReader(text))
		if !orderly(t, slices.Concat(notes, topics), err) {
			return
		}
		again, _, err := files.ReadTopics(strings.NewReader(strings.Join(topics, "\n")))
		same(t, nil, err)
		same(t, topics, again)
	})
}
