package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func TestReadIDs(t *testing.T) {
	for text, want := range map[string]string{
		`{"partitions":[{"topic":"b","partition":1},{"partition":0,"topic":"a"},{"topic":"b","partition":1}]}`: "[b-1 a-0]",
		"\ufeff{\"partitions\":\r\n\t[{\"topic\": \"a\", \"partition\": 2}]\r\n}\r\n":                          "[a-2]",
		`{"version":1,"cluster_id":"c","partitions":[{"topic":"a","partition":0,"replicas":[1],"from":[2]}]}`:  "[a-0]",
		`{"partitions":[]}`:                      "[]",
		`{"partitions":[{"topic":"a"}]}`:         `no "partition"`,
		`{"partitions":[{"topic":"a","partition`: "line 1",
		`{"partitions":[]} {"partitions":[]}`:    "a second JSON document",
		`{"brokers":[],"partitions":[]}`:         "this is a snapshot",
		"orders-3\n":                             "found no list of partitions",
	} {
		ids, _, err := files.ReadIDs(strings.NewReader(text))
		got := fmt.Sprint(ids)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (want[0] == '[') {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
