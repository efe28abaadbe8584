package run

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the wanted parts of the data files")

// TestDataFiles plays each file of testdata, whose format is in README.md there.
func TestDataFiles(t *testing.T) {
	for name, want := range dataFiles(t) {
		t.Run(name, func(t *testing.T) {
			got, err := play(t, want)
			if err != nil {
				t.Fatal(err)
			}
			if *update {
				if err := os.WriteFile(filepath.Join("testdata", name), []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("-want +got; if the change is right, run the test with -update:\n%s", diff)
			}
		})
	}
}

// TestEveryTransitionIsTaken forbids each row of the table in turn, and expects some
// file to run into that. Comparing phases would miss two changes within one call.
func TestEveryTransitionIsTaken(t *testing.T) {
	files, table := dataFiles(t), transitions
	defer func() { transitions = table }()
	for row, when := range table {
		transitions = maps.Clone(table)
		delete(transitions, row)
		takesIt := func(text string) bool {
			_, err := play(t, text)
			return err != nil && strings.HasSuffix(err.Error(), fmt.Sprintf("from %s to %s", row[0], row[1]))
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(files)), takesIt) {
			t.Errorf("no data file takes a move from %s to %s (%s)", row[0], row[1], when)
		}
	}
}

func dataFiles(t *testing.T) map[string]string {
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no data files: %v", err)
	}
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}

// play returns a file with what really happened in place of its wanted parts. The
// error is a change of phase that the table forbids.
func play(t *testing.T, text string) (string, error) {
	s := newScript(t)
	var got strings.Builder
	for k, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		fmt.Fprintln(&got, line)
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		s.line, s.out = k+1, nil
		s.do(words[0], words[1:])
		if s.fault != nil {
			return "", fmt.Errorf("line %d: %w", s.line, s.fault)
		}
		for _, result := range s.out {
			fmt.Fprintln(&got, "  "+strings.ReplaceAll(result, "\n", "; "))
		}
	}
	return got.String(), nil
}

// unchanged makes a call, and fails if that changes anything that its input leads to.
func (s *script) unchanged(name string, call func(), input ...any) {
	before := dump(reflect.ValueOf(input))
	call()
	if diff := cmp.Diff(before, dump(reflect.ValueOf(input))); diff != "" {
		s.t.Errorf("line %d: %s changed its input:\n%s", s.line, name, diff)
	}
}

// dump spells a value out, through its pointers and unexported fields.
func dump(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Type().Field(i).Name+":"+dump(v.Field(i)))
		}
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			parts = append(parts, dump(key)+":"+dump(v.MapIndex(key)))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
