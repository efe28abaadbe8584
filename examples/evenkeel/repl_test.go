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

type endlessLine struct{}

func (endlessLine) Read(p []byte) (int, error) { return copy(p, "x"), nil }

func TestAnEndlessLineEndsTheShell(t *testing.T) {
	a, _, _ := testApp()
	var said strings.Builder
	a.In, a.Err = endlessLine{}, &said
	code := run(t.Context(), a, []string{"repl", "--sample"})
	if code != 2 || !strings.Contains(said.String(), "limit of 1 MiB") {
		t.Errorf("exit %d: %s", code, &said)
	}
}

// Words that are quoted again split into the same words.
func FuzzSplitWords(f *testing.F) {
	f.Add(`plan --filter '^a b|c' --x="" # no`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := splitWords(line)
		if err != nil {
			return
		}
		var quoted strings.Builder
		for _, word := range words {
			quoted.WriteString(" '" + strings.ReplaceAll(word, "'", `'"'"'`) + "'")
		}
		again, err := splitWords(quoted.String())
		if err != nil || !slices.Equal(words, again) {
			t.Errorf("%q gives %q, and then %q, %v", line, words, again, err)
		}
	})
}
