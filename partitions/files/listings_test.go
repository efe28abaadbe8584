package files_test

import (
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func lacking(s partitions.Snapshot) (parts []partitions.Part) {
	for _, gap := range s.Gaps {
		parts = append(parts, gap.Part)
	}
	return parts
}

func TestKcatListing(t *testing.T) {
	s, notes := snapshotOf(t, input(t, "reported/kcat-listing.txt"))
	same(t, nil, notes)
	same(t, []partitions.Broker{{ID: 4, Host: "127.0.0.1", Port: 9092}, {ID: 5, Host: "127.0.0.1", Port: 9093}}, s.Brokers)
	same(t, []partitions.Partition{
		{Topic: "buoys", Partition: 0, Replicas: []int32{4, 5}, Leader: 4, ISR: []int32{4}},
		{Topic: "buoys", Partition: 1, Replicas: []int32{5, 4}, Leader: 5, ISR: []int32{5, 4}},
	}, s.Partitions)
	same(t, []partitions.Part{partitions.PartReassignments, partitions.PartRacks, partitions.PartMinISR, partitions.PartSizes}, lacking(s))
	fromJSON, _ := snapshotOf(t, input(t, "reported/kcat-listing.json"))
	same(t, s, fromJSON)
}

func TestKcatListingsThatLackPartitions(t *testing.T) {
	text, asJSON := input(t, "reported/kcat-listing.txt"), input(t, "reported/kcat-listing.json")
	_, untitled, _ := strings.Cut(text, "\n")
	for _, listing := range []string{
		untitled,
		strings.Replace(text, "all topics", "buoys", 1),
		strings.Replace(text, "1 topics:", "2 topics:\n  topic \"new\" with 0 partitions: Broker: Leader not available (try again)", 1),
		strings.Replace(text, "replicas: 4,5, isrs: 4", "replicas: 4, isrs: 4, Broker: Replica not available", 1),
		strings.Replace(text, "leader 4, replicas: 4,5, isrs: 4", "leader -1, replicas: , isrs: , Broker: Leader not available", 1),
		strings.Replace(asJSON, `"*"`, `"buoys"`, 1),
		strings.Replace(asJSON, `"query":{"topic":"*"},`, "", 1),
		strings.Replace(asJSON, `"topics":[`, `"topics":[{"topic":"new","error":"Broker: Leader not available","partitions":[]},`, 1),
	} {
		s, _ := snapshotOf(t, listing)
		if _, partial := s.Lacks(partitions.PartPartitions); !partial {
			t.Errorf("not a partial view:\n%s", listing)
		}
	}
}

func TestKcatListingWithAnOfflinePartition(t *testing.T) {
	s, _ := snapshotOf(t, "%3|1700000000.123|FAIL|rdkafka#producer-1| no answer\n"+strings.NewReplacer(
		"leader 4, replicas: 4,5, isrs: 4", "leader -1, replicas: 6, isrs: 6, Broker: Leader not available",
		"127.0.0.1:9093", "::1:9093").Replace(input(t, "reported/kcat-listing.txt")))
	same(t, partitions.Offline, states(s)["buoys-0"].Status)
	same(t, partitions.Broker{ID: 5, Host: "::1", Port: 9093}, s.Brokers[1])
}

// Cut anywhere, the text is refused, or has a note that its last ISR may be short.
func TestTruncatedKcatListing(t *testing.T) {
	text := strings.TrimSpace(input(t, "reported/kcat-listing.txt"))
	for end := range len(text) {
		_, notes, err := files.ReadSnapshot(strings.NewReader(text[:end]))
		if err == nil && len(notes) == 0 {
			t.Errorf("read in silence:\n%s", text[:end])
		}
	}
}

func TestRefusedListings(t *testing.T) {
	kcat, kcatJSON := input(t, "reported/kcat-listing.txt"), input(t, "reported/kcat-listing.json")
	dirs, rpk := input(t, "reported/log-dirs-output.txt"), input(t, "reported/rpk-describe.txt")
	for _, tc := range []struct{ reader, text, says string }{
		{"snapshot", rpk, "rpk's output, which has no ISR"},
		{"snapshot", dirs, "kafka-log-dirs output, which --log-dirs FILE takes"},
		{"snapshot", kcat + kcat, "line 9: a second listing"},
		{"snapshot", kcatJSON + kcatJSON, "line 2: a second JSON document"},
		{"snapshot", strings.Replace(kcat, "  broker 5 at 127.0.0.1:9093\n", "", 1), "line 2: kcat declares 2 brokers and lists 1"},
		{"snapshot", strings.Replace(kcat, "isrs: 5,4", "isrs: 5\n,4", 1), "line 9: \",4\" is not a whole line"},
		{"snapshot", strings.Replace(kcat, "leader 4", "leader 9", 1), "line 7: buoys-0 has leader 9"},
		{"snapshot", strings.Replace(kcatJSON, `"isrs"`, `"isr"`, 1), `has no "isrs"`},
		{"plan", kcat, "kcat -L, not a plan"},
		{"plan", kcatJSON, "kcat -L, not a plan"},
		{"plan", dirs, "kafka-log-dirs output, not a plan"},
		{"sizes", kcatJSON, "kcat -L, not the output of kafka-log-dirs"},
		{"sizes", "Querying brokers for log directories information\n", "found no JSON"},
		{"sizes", strings.Replace(dirs, "buoys-0", "buoys", 1), `line 3: "buoys" is not a topic and a partition`},
		{"sizes", strings.Replace(dirs, "4096", "-1", 1), "negative size"},
		{"sizes", strings.Replace(dirs, `"broker":4,`, "", 1), `has no "broker"`},
	} {
		t.Run(tc.says, func(t *testing.T) {
			_, err := readers[tc.reader](tc.text)
			wantFault(t, err, tc.says)
		})
	}
}

const twoRunsOfLogDirs = `{"version":1,"brokers":[{"logDirs":[
 {"logDir":"/a","error":null,"partitions":[{"partition":"buoys-0","size":10},{"partition":"buoys-1","size":20},{"partition":"other-9-3","size":1}]},
 {"logDir":"/b","error":null,"partitions":[{"partition":"buoys-0","size":99,"isFuture":true}]},
 {"logDir":"/c","error":"org.apache.kafka.common.errors.KafkaStorageException","partitions":[]}],"broker":4}]}
Querying brokers for log directories information
Received log directory information from brokers 5
{"version":1,"brokers":[{"broker":5,"logDirs":[{"logDir":"/a","partitions":[{"partition":"buoys-0","size":77},{"partition":"buoys-1","size":21}]}]}]}
`

func TestSizesAreThoseOfTheLargestReplicaInSync(t *testing.T) {
	s, _ := snapshotOf(t, input(t, "reported/kcat-listing.txt"))
	before := written(t, files.WriteSnapshot, s)
	sizes, notes, err := files.ReadLogDirs(strings.NewReader(twoRunsOfLogDirs))
	same(t, nil, err)
	same(t, []string{`the log directory "/c" of broker 4 is offline, and tells no sizes`}, notes)
	got, err := files.WithSizes(s, sizes)
	same(t, nil, err)
	same(t, [2]int64{10, 21}, [2]int64{*got.Partitions[0].SizeBytes, *got.Partitions[1].SizeBytes})
	same(t, []partitions.Part{partitions.PartReassignments, partitions.PartRacks, partitions.PartMinISR}, lacking(got))
	same(t, before, written(t, files.WriteSnapshot, s))

	got, err = files.WithSizes(s, sizes[:1])
	same(t, nil, err)
	gap, _ := got.Lacks(partitions.PartSizes)
	same(t, "the output of kafka-log-dirs has no in-sync replica of buoys-1", gap.Reason)

	_, err = files.WithSizes(s, sizes[2:4])
	wantFault(t, err, "the same cluster")
}
