package main

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitWords(t *testing.T) {
	for line, want := range map[string][]string{
		"  get\tpartitions a  b\r":      {"get", "partitions", "a", "b"},
		`plan --filter '^a b|c' --x=""`: {"plan", "--filter", "^a b|c", "--x="},
		`plan --filter ^a\.b|c "" # no`: {"plan", "--filter", `^a\.b|c`, ""},
		"# a comment":                   nil,
	} {
		if got, err := splitWords(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", line, got, err, want)
		}
	}
	for _, line := range []string{`show "plan`, "snapshot > file", "get brokers | head"} {
		if got, err := splitWords(line); err == nil {
			t.Errorf("%q: got %q, want an error", line, got)
		}
	}
}

func TestCompleteLine(t *testing.T) {
	a, _, _ := testApp()
	a.Source.SnapshotFile = "../../partitions/files/testdata/inputs/cluster-healthy.json"
	// | is the cursor.
	for typed, want := range map[string]string{
		"che|":                           "check ",
		"exi|":                           "exit ",
		"evenkeel check sa| 3":           "evenkeel check safe-to-stop  3",
		"get partitions --summ|":         "get partitions --summary ",
		"get partitions tide-log-7 har|": "get partitions tide-log-7 harbor.orders ",
		"get brokers --output=j|":        "get brokers --output=json ",
		"show repl_w|":                   "show repl_words.go",
	} {
		head, choices, tail := a.completeLine(t.Context(), strings.Replace(typed, "|", "", 1), strings.Index(typed, "|"))
		if len(choices) != 1 || head+choices[0]+tail != want {
			t.Errorf("%q: got %q + %q + %q, want %q", typed, head, choices, tail, want)
		}
	}
}
