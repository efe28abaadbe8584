package files_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

// longRows is enough partitions for a list to be read in two halves.
const longRows = 4000

// longSnapshot has row i on line i+2, as edit leaves it, and tail after the list.
func longSnapshot(edit func(i int, row string) string, tail string) string {
	rows := make([]string, longRows)
	for i := range rows {
		rows[i] = edit(i, fmt.Sprintf(`{"topic":"t%d","partition":%d,"replicas":[1,%d],"leader":1,"isr":[1],"size_bytes":%d}`, i/7, i%7, 2+i%3, i))
	}
	return `{"version":1,"brokers":[{"id":1}],"partitions":[` + "\n" + strings.Join(rows, ",\n") + "]" + tail + "}\n"
}

func TestALongSnapshotIsReadWholeWhereverItsMiddleFalls(t *testing.T) {
	unchanged := func(_ int, row string) string { return row }
	with := func(member string) func(int, string) string {
		return func(_ int, row string) string { return "{" + member + "," + row[1:] }
	}
	for name, text := range map[string]string{
		"plain":                 longSnapshot(unchanged, ""),
		"a key after the list":  longSnapshot(unchanged, `,"cluster_id":"last"`),
		"the middle is past it": longSnapshot(unchanged, `,"other":[{}`+strings.Repeat(`,{"topic":"x","partition":0,"replicas":[1],"leader":1,"isr":[1]}`, 3*longRows)+"]"),
		"braces in strings":     longSnapshot(with(`"note":"`+strings.Repeat("},{", 50)+`"`), ""),
		"nested partitions":     longSnapshot(with(`"was":[{}`+strings.Repeat(`,{"topic":"x","partition":0,"replicas":[1],"leader":1,"isr":[1]}`, 2)+"]"), ""),
		"one nested object": longSnapshot(func(i int, row string) string {
			if i == longRows/4 {
				return with(`"note":{}`)(i, row)
			}
			return row
		}, ""),
	} {
		t.Run(name, func(t *testing.T) {
			var want partitions.Snapshot
			if err := json.Unmarshal([]byte(text), &want); err != nil {
				t.Fatal(err)
			}
			got, _, err := files.ReadSnapshot(strings.NewReader(text))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("read %d partitions of cluster %q, with error %v; want what encoding/json reads", len(got.Partitions), got.ClusterID, err)
			}
		})
	}
}

func TestFaultsInEitherHalfOfALongSnapshotHaveTheirLines(t *testing.T) {
	const early, late = longRows / 4, longRows * 3 / 4
	faults := map[string]func(row string) string{
		"a wrong type":     func(row string) string { return strings.Replace(row, `"leader":1`, `"leader":"1"`, 1) },
		"a missing key":    func(row string) string { return strings.Replace(row, `"leader":1,`, "", 1) },
		"no object":        func(string) string { return `"}"` },
		"a foreign leader": func(row string) string { return strings.Replace(row, `"leader":1`, `"leader":9`, 1) },
		"bad JSON":         func(row string) string { return strings.Replace(row, `"leader":1,`, `"leader":1 `, 1) },
	}
	for name, spoil := range faults {
		for _, rows := range [][]int{{early}, {late}, {early, late}, {longRows - 1}} {
			text := longSnapshot(func(i int, row string) string {
				if slices.Contains(rows, i) {
					return spoil(row)
				}
				return row
			}, "")
			if name == "bad JSON" { // nothing is read beyond it
				rows = rows[:1]
			}
			_, _, err := files.ReadSnapshot(strings.NewReader(text))
			var got []int
			if bad, ok := errors.AsType[*files.Error](err); ok {
				for _, p := range bad.Problems {
					got = append(got, p.Line-2)
				}
			}
			if !slices.Equal(got, rows) {
				t.Errorf("%s in rows %v is reported in rows %v: %v", name, rows, got, err)
			}
		}
	}
}

func TestBadJSONAfterALongListHasItsLine(t *testing.T) {
	_, _, err := files.ReadSnapshot(strings.NewReader(longSnapshot(func(_ int, row string) string { return row }, ",\n\"cluster_id\":'x'")))
	if want := fmt.Sprintf("line %d: bad JSON at column 14", longRows+2); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

// Repeats are looked for at 16,384 rows, when there are none yet.
func TestLateRepeatsDoNotHideThatALongSnapshotIsCutShort(t *testing.T) {
	var text strings.Builder
	text.WriteString(`{"version":1,"brokers":[{"id":1}],"partitions":[`)
	for i := range 30_000 {
		fmt.Fprintf(&text, `{"topic":"t","partition":%d,"replicas":[1],"leader":1,"isr":[1]},`, i%18_000)
	}
	_, _, err := files.ReadSnapshot(strings.NewReader(text.String()))
	if bad, ok := errors.AsType[*files.Error](err); !ok || len(bad.Problems) != 1 || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %.200v, want only that the file was cut short", err)
	}
}
