package files_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

// Repeated rows count too, though only a check of all rows together finds them.
func TestReadingStopsAtTheLimitOnFaults(t *testing.T) {
	const (
		rows      = 17_000
		partition = `{"topic":"t","partition":0,"replicas":[1],"leader":1,"isr":[1]},`
	)
	for _, tc := range []struct{ reader, head, row string }{
		{"snapshot", `{"brokers":[],"partitions":[`, "{},"},
		{"snapshot", `{"brokers":[],"partitions":[`, partition},
		{"snapshot", `{"brokers":[`, `{"id":1},`},
		{"snapshot", "", "Topic: t Partition: 0 Leader: 1 Replicas: 1 Isr: 1\n"},
		{"snapshot", "1 brokers:\n", "partition 0, leader 1, replicas: 1, isrs: 1\n"},
		{"plan", `{"partitions":[`, "{},"},
		{"plan", `{"partitions":[`, partition},
		{"plan", "Topic Partition Replicas\n", "t 0 1\n"},
		{"topics", `{"topics":[`, "1,"},
		{"topics", "", "a b\n"},
		{"sizes", `{"brokers":[{"logDirs":[{"partitions":[`, "{},"},
	} {
		_, err := readers[tc.reader](tc.head + strings.Repeat(tc.row, rows))
		faults, ok := errors.AsType[*files.Error](err)
		if !ok || len(faults.Problems) != 10_001 || !strings.Contains(faults.Problems[10_000].Message, "reading stopped") {
			t.Errorf("%s of %s: %.200v", tc.reader, tc.row, err)
		}
	}
}

func TestAFileOfFaultsClaimsLittleMemory(t *testing.T) {
	text := `{"brokers":[],"partitions":[{"topic":"t","partition":0,"replicas":[1],"leader":1,"isr":[1]},` + strings.Repeat("{},", 10<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := files.ReadSnapshot(strings.NewReader(text))
	runtime.ReadMemStats(&after)
	wantFault(t, err, "reading stopped")
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(2*len(text)) {
		t.Errorf("allocated %d bytes for a file of %d", allocated, len(text))
	}
}

func TestLongListsOfASnapshotHaveALimit(t *testing.T) {
	_, err := readers["snapshot"](`{"brokers":[],"gaps":[` + strings.Repeat("1,", 1_000_001) + "1]}")
	wantFault(t, err, "limit of 1000000 entries")
}

// To the reader of snapshots, each row of a plan has two faults.
func TestALargePlanIsStillKnownAsOne(t *testing.T) {
	plan := `{"partitions":[` + strings.Repeat(`{"topic":"t","partition":0,"replicas":[1]},`, 6000) + "{}]}\n"
	_, err := readers["snapshot"](plan)
	wantFault(t, err, "this is a plan")
	s, _ := snapshotOf(t, plan+confluent)
	same(t, 1, len(s.Partitions))
}

func TestFaultsKeepTheirLinesAcrossNoise(t *testing.T) {
	const noise = "[2024-05-01 10:00:00,123] WARN slow\n$ cat plan\n"
	_, err := readers["plan"](noise + `{"partitions":[` + "\n" + noise + `{"topic":"t","partition":0},` + "\n" + noise + "{x")
	wantFault(t, err, `line 6: the entry for topic "t" has no "replicas"`, "line 9: bad JSON at column 2")
}
