package files_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

func utf16LE(text string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

var noiseLines = []string{
	"ops@kafka-1:~$ kafka-topics.sh --describe \\",
	"  --bootstrap-server localhost:9092",
	"[kafka@kb0 bin]$ cat plan.json",
	"$ cat plan",
	`PS C:\kafka> type plan.txt`,
	"(venv) bash-5.1$",
	"I have no name!@kafka-0:/$ cat plan",
	"ab12cd:/opt/kafka/bin$",
	"Laptop:kafka ops$ cat plan",
	"kafka-1:~ # cat plan",
	"> bin/kafka-topics.sh --list",
	"At line:1 char:1",
	"    + CategoryInfo          : NotSpecified: (:) [], RemoteException",
	"If you don't see a command prompt, try pressing enter.",
	`pod "kafka-client" deleted`,
	"Picked up JAVA_TOOL_OPTIONS: -Xmx1g",
	"OpenJDK 64-Bit Server VM warning: Options -Xverify:none were deprecated",
	`SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".`,
	"log4j:WARN No appenders could be found for logger (kafka.utils.Log4jControllerRegistration$).",
	"[2024-05-01 10:00:00,123] WARN [AdminClient clientId=adminclient-1] Connection to node 3 failed, topic: x partition: 0 (org.apache.kafka.clients.NetworkClient)",
	"24/05/01 10:00:00 INFO admin.AdminClientConfig: AdminClientConfig values:",
	"[2024-05-01 10:00:00,123] INFO no topic has a partition with offline replicas",
	"\tbootstrap.servers = [localhost:9092]",
	"2024-05-01T10:00:00.123456Z main ERROR Reconfiguration failed",
	"[main] INFO org.apache.kafka.common.utils.AppInfoParser - Kafka version: 3.6.1",
	"WARNING: An illegal reflective access operation has occurred",
	"java.net.ConnectException: Connection refused",
	"\tat java.base/sun.nio.ch.Net.pollConnect(Native Method)",
	`Defaulted container "kafka" out of: kafka, init`,
	"\t... 12 more",
	"```",
	"{code}",
}

func withNoise(text string) string {
	noise := strings.Join(noiseLines, "\n") + "\n"
	return noise + strings.ReplaceAll(text, "\n", "\n"+noise)
}

// readers give what each reader found, less line numbers.
var readers = map[string]func(text string) (string, error){
	"snapshot": func(text string) (string, error) {
		s, _, err := files.ReadSnapshot(strings.NewReader(text))
		var out strings.Builder
		return readResult(&out, err, files.WriteSnapshot(&out, s))
	},
	"plan": func(text string) (string, error) {
		plan, _, err := files.ReadPlan(strings.NewReader(text))
		var out strings.Builder
		return readResult(&out, err, files.WritePlan(&out, plan))
	},
	"sizes": func(text string) (string, error) {
		sizes, _, err := files.ReadLogDirs(strings.NewReader(text))
		return fmt.Sprint(sizes), err
	},
	"topics": func(text string) (string, error) {
		topics, _, err := files.ReadTopics(strings.NewReader(text))
		return strings.Join(topics, " "), err
	},
}

func readResult(out *strings.Builder, errs ...error) (string, error) {
	return out.String(), errors.Join(errs...)
}

var samples = map[string][]string{
	"snapshot": {"cluster-healthy.json", "describe-0.10-broker3-down.txt", "describe-2.1-marked-for-deletion.txt", "describe-3.6-reassigning.txt", "describe-4.x-broker3-down.txt", "describe-partial.txt", "reported/kcat-listing.txt", "reported/kcat-listing.json"},
	"sizes":    {"reported/log-dirs-output.txt"},
	"plan":     {"plan-typed.json", "migrator-plan.txt", "generate-output.txt", "kafka-assigner-output.txt"},
	"topics":   {"topics-to-move.json", "topic-list.txt"},
}

func TestWhateverHappenedOnTheWay(t *testing.T) {
	swap := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for name, change := range map[string]func(string) string{
		"byte-order mark":    func(s string) string { return "\ufeff" + s },
		"PowerShell":         func(s string) string { return utf16LE(swap("\n", "\r\n")(s)) },
		"UTF-16, no mark":    func(s string) string { return utf16LE(s)[2:] },
		"UTF-16, big-endian": func(s string) string { return "\xfe\xff\x00" + strings.TrimSuffix(utf16LE(s)[2:], "\x00") },
		"CR":                 swap("\n", "\r"),
		"one space":          swap("\t", " "),
		"eight spaces":       swap("\t", "        "),
		"hard spaces":        swap("\t", "\u00a0\u00a0", "  ", "\u00a0 "),
		"blank lines":        swap("\n", " \n\n\t\n    "),
		"no last line end":   strings.TrimSpace,
		"colour":             swap("harbor", "\x1b[01;31m\x1b[Kharbor\x1b[m\x1b[K"),
		"noise":              withNoise,
		"JSON log line": func(s string) string {
			return `{"@timestamp":"2024","message":"hello","cluster_id":"logged"}` + "\n" + s
		},
	} {
		for reader, names := range samples {
			for _, sample := range names {
				want, _ := readers[reader](input(t, sample))
				if got, err := readers[reader](change(input(t, sample))); err != nil || got != want {
					t.Errorf("%s, %s: read %s, %v", sample, name, got, err)
				}
			}
		}
	}
}

// Cut anywhere, a JSON file is refused: it never reads as less than it was.
func TestTruncatedJSON(t *testing.T) {
	for name, reader := range map[string]string{"cluster-healthy.json": "snapshot", "plan-typed.json": "plan", "generate-output.txt": "plan", "topics-to-move.json": "topics",
		"reported/kcat-listing.json": "snapshot", "reported/log-dirs-output.txt": "sizes"} {
		text := strings.TrimSpace(input(t, name))
		for end := range len(text) {
			if got, err := readers[reader](text[:end]); !errors.Is(err, partitions.ErrInvalid) {
				t.Errorf("%s cut to %d bytes: read %s, %v", name, end, got, err)
			}
		}
	}
}

// tables all hold the same plan.
var tables = []string{
	"Wave 2, for Friday\n\nTOPIC\tPARTITION\tREPLICAS\tLOG\nERROR\t0\t1,2\tany,/d\n# comment\nb\t1\t3 # why\n",
	"topic partition replicas log_dirs\n----- ----\nERROR 0 [1, 2] any, /d\nb 1 3 -\n",
	"+-------+\n| Topic | Partition | Replicas | Log Dirs |\n+=======+\n| ERROR | 0 | 1,2 | any,/d |\n+---+\n| b | 1 | 3 | |\n+-------+\n",
	"╒═══╤══╕\n│ Topic │ Partition │ Replicas │ Log Dirs │\n├──┼──┤\n│ ERROR │ 0 │ [1, 2] │ [\"any\", \"/d\"] │\nb 1 3\n╘═══╧══╛\n",
	"Topic | Partition | Replicas | Log Dirs\n:--|--:|---|---\nERROR | 0 | 1,2 | any,/d\nb | 1 | 3 |\n(2 rows)\n",
	"Plan,,,\nTopic,Partition,Replicas,Log Dirs\nERROR,0,\"1,2\",\"any,/d\"\n,,,\n\"# one, two\",,,\nb,1,3,",
	"sep=;\n;Partition;Topic;Log Dirs;Replicas;Owner\n;0;ERROR;any,/d;1,2;\"a;b\"\n;1;b;;3;\n",
	"\"Topic\",\"Partition\",\"Replicas\",\"Log Dirs\"\n\"ERROR\",\"0.0\",\"1,2\",\"any,/d\"\n\"b\",\"1\",\"3\",\"\"\n",
	"Topic\tPartition\tReplicas\tLog Dirs\nERROR\t0\t\"1,2\"\t\"any,/d\"\nb\t1\t3\t\n",
}

func TestTableForms(t *testing.T) {
	want := []partitions.Change{
		{Topic: "ERROR", Replicas: []int32{1, 2}, LogDirs: []string{"any", "/d"}},
		{Topic: "b", Partition: 1, Replicas: []int32{3}},
	}
	for i, text := range tables {
		t.Run(fmt.Sprint(i), func(t *testing.T) { same(t, want, planOf(t, text).Partitions, anyLine) })
	}
}

const confluent = `Topic: t	PartitionCount: 1	ReplicationFactor: 4	Configs: min.insync.replicas=2,confluent.placement.constraints={"version":1, "replicas": [{"count":2}], "observers": [{"count":2}]}
	Topic: t	Partition: 0	Leader: 1	Replicas: 1,2,3,4	Isr: 2,1	Offline: 4	Observers: 3,4	Tier State: Hot
`

func TestVendorsDescribe(t *testing.T) {
	s, _ := snapshotOf(t, confluent)
	same(t, []partitions.Partition{{Topic: "t", Replicas: []int32{1, 2, 3, 4}, Leader: 1, ISR: []int32{2, 1}, Observers: []int32{3, 4}, Constrained: true, MinISR: 2}}, s.Partitions)
	same(t, partitions.BrokerSet{1: true, 2: true, 3: true}, s.Live())
	same(t, [5]int{1}, counts(s))

	for _, text := range []string{
		"topic: t\tpartition: 0\tleader: 1\treplicas: 1,2\tisr: 1\n",
		"> 2024-05-01T10:00:00Z Topic: t Partition: 0 Leader: 1 Replicas: 1, 2 Isr: 1\n",
		"Topic: t\tPartition: 0\tLeader: 1\tLeader_Epoch: 4\tReplicas: 1,2\tSize(MB): 7\tIsr: 1\tchecked\n",
		`,Topic: t,Partition: 0,Leader: 1,"Replicas: 1,2",Isr: 1,,` + "\n",
	} {
		s, _ := snapshotOf(t, text)
		same(t, []partitions.Partition{{Topic: "t", Replicas: []int32{1, 2}, Leader: 1, ISR: []int32{1}}}, s.Partitions)
	}
	s, _ = snapshotOf(t, confluent+"Error while executing topic command : timed out\n")
	if _, partial := s.Lacks(partitions.PartPartitions); !partial {
		t.Error("the output of a run that failed is not marked as partial")
	}
}

func TestRefusals(t *testing.T) {
	const (
		row  = `{"topic":"t","partition":0,"replicas":[1]}`
		plan = `{"partitions":[` + row + `]}` + "\n"
		head = "Topic Partition Replicas Log Dirs\n"
		line = "Topic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1,2\n"
		live = `{"brokers":[{"id":1}],"partitions":[`
	)
	for _, tc := range []struct{ reader, text, says string }{
		{"plan", "", "empty"},
		{"plan", "PK\x03\x04\x00\x00", "not text"},
		{"plan", plan + plan, "line 2: a second plan"},
		{"plan", plan + head, "line 1: the file holds a plan as JSON"},
		{"plan", head + "t 0 1\n" + head, "line 3: a second table"},
		{"plan", "NEW ASSIGNMENT:\n" + plan + "NEW ASSIGNMENT:\n" + plan, "line 4: a second plan"},
		{"plan", "CURRENT ASSIGNMENT:\n" + plan, "no proposal follows"},
		{"plan", plan + "," + row + "]}", "line 2: \",{"},
		{"plan", plan + row, "line 2: this entry is outside"},
		{"plan", `{"partitions":[` + row + `],"partitions":[]}`, `"partitions" is given twice`},
		{"plan", `{"partitions":[{"topic":"t","partition":0,"replicas":[1],"replicas":[2]}]}`, `"replicas" is given twice`},
		{"plan", `{"partitions":[{"shape":"new"}],"version":2}`, "format version 2"},
		{"plan", `{"version":0,"partitions":[]}`, "no format version 0"},
		{"plan", `{"partitions":[{"topic":"t","partition":"0","replicas":[1]}]}`, "without quotes"},
		{"plan", `{"partitions":[{"topic":"t","partition":null,"replicas":[1]}]}`, `"partition" must be`},
		{"plan", `{"partitions":[{"topic":"t","partition":0,"replicas":[4294967297]}]}`, "32 bits"},
		{"plan", `{"partitions":[{"topic":"t","partition":0,"replicas":[1.5]}]}`, "whole numbers"},
		{"plan", `{"partitions":[{"topic":"\u001b[2J","partition":0,"replicas":[1]}]}`, `"\x1b[2J" is not a topic name`},
		{"plan", `{"cluster_id":"\u0007","partitions":[]}`, "control character"},
		{"plan", `{"partitions":[` + row + `,]}`, "expected a value"},
		{"plan", `{“partitions”:[]}`, "straight double quotes"},
		{"plan", `{"x":` + strings.Repeat("[", 100), "nested deeper"},
		{"plan", `{"partitions":[{"replicas":[` + strings.Repeat("1,", 2000), "limit of 1000"},
		{"plan", line, "kafka-topics --describe, not a plan"},
		{"plan", "t 0 1,2\n", "found no plan"},
		{"plan", head + "t 0 1\nsee you\nt x 1\nt 1\n", "line 3: \"see you\" is not a row|line 4: \"x\" is not a partition|line 5: t-1: has no replicas"},
		{"plan", head + "ERROR 0 1,x\nWARN x 1,2\n> t 0 1\n--t 0\n", "line 2|line 3|line 4|line 5"},
		{"plan", head + "t 0 1 2 3\n", "more cells"},
		{"plan", head + "t 0 1,002\n", "not a list of replicas"},
		{"plan", head + "t 0 1,2", "cut short"},
		{"plan", "Topic,Partition,Replicas\nt,0,1,2\n", "put a list in quotes"},
		{"plan", "Topic;Partition;Replicas;New Replicas\nt;0;1;2\n", `"New Replicas" is not known`},
		{"snapshot", plan, "this is a plan"},
		{"snapshot", `{"partitions":[{"topic":"t","partition":0,"replicas":[1],"leader":1,"isr":[1]}]}`, `no "brokers"`},
		{"snapshot", `{"version":2,"nodes":[]}`, "format version 2"},
		{"snapshot", `{"brokers":[{"host":"h"},` + "\n" + `{"id":"1"}],"partitions":[]}`, `line 1: a broker has no "id"|line 2: "id" cannot be`},
		{"snapshot", live + "\n" + row + ",\n" + `{"topic":"u","partition":0,"replicas":[1],"leader":2,"isr":[]}]}`, `line 2: the entry for topic "t" has no "leader"|line 3: u-0 has leader 2`},
		{"snapshot", live + `],"deleting_topics":["\u001b"]}`, "control character"},
		{"snapshot", line + line, "line 2: t-0 is listed twice, first on line 1"},
		{"snapshot", strings.TrimSpace(line) + " " + line, "two lines joined"},
		{"snapshot", line + "Topic: t Partition: 1 Leader: 1 Replicas: 1,2\nIsr: 1,2\n", "line 2: a partition of t has no Isr|line 3"},
		{"snapshot", line + ",3\n", "line 2: \",3\" is only part"},
		{"snapshot", strings.TrimSuffix(line, "2\n"), "not a list of brokers"},
		{"snapshot", strings.TrimSuffix(line, "1,2\n"), "cut short"},
		{"snapshot", "Error while executing topic command : no\n", "kafka-topics failed"},
		{"topics", "# nothing\n", "names no topic"},
		{"topics", `{"topics":[]}`, "names no topic"},
		{"topics", `{"topics":[{"name":"t"}]}`, `no "topic"`},
		{"topics", "a,b\nlogs.*\n", "line 1|line 2"},
		{"topics", "ops@kb0:~$ cat list\na\nbops@kb0:~$ ", "line 3: a name and a shell prompt"},
		{"topics", plan, "this is a plan"},
	} {
		t.Run(tc.says, func(t *testing.T) {
			_, err := readers[tc.reader](tc.text)
			wantFault(t, err, strings.Split(tc.says, "|")...)
		})
	}
}

func TestSizeLimit(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := f.Truncate(files.MaxSize + 1); err != nil {
		t.Fatal(err)
	}
	_, _, err = files.ReadSnapshot(f)
	wantFault(t, err, "limit of 1024 MiB")
	_, err = files.ReadUpTo(iotest.HalfReader(strings.NewReader(strings.Repeat("a\n", 1<<20))), 1<<20)
	wantFault(t, err, "limit of 1 MiB")
}

func TestAPipeReadsAsAFileDoes(t *testing.T) {
	text := withNoise(input(t, "describe-2.8.txt"))
	want, _ := snapshotOf(t, text)
	got, _, err := files.ReadSnapshot(iotest.OneByteReader(strings.NewReader(text)))
	same(t, nil, err)
	same(t, want, got)
}

func TestAFailedReadIsNotBadInput(t *testing.T) {
	if _, _, err := files.ReadPlan(iotest.ErrReader(os.ErrClosed)); !errors.Is(err, os.ErrClosed) || errors.Is(err, partitions.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestWithBrokers(t *testing.T) {
	s, _ := snapshotOf(t, input(t, "describe-4.x-broker3-down.txt"))
	before := written(t, files.WriteSnapshot, s)
	given := []partitions.Broker{{ID: 4, Rack: "a"}, {ID: 3, Rack: "a"}, {ID: 0, Rack: "a"}, {ID: 1, Rack: "b"}, {ID: 2, Rack: "c"}}
	got, err := files.WithBrokers(s, given)
	same(t, nil, err)
	same(t, []partitions.Broker{given[2], given[3], given[4], given[0]}, got.Brokers)
	_, lacksRacks := got.Lacks(partitions.PartRacks)
	_, lacksBrokers := got.Lacks(partitions.PartBrokers)
	same(t, [2]bool{false, true}, [2]bool{lacksRacks, lacksBrokers})
	same(t, before, written(t, files.WriteSnapshot, s))

	got, _ = files.WithBrokers(s, given[:3])
	_, lacksRacks = got.Lacks(partitions.PartRacks)
	same(t, true, lacksRacks)
}

func TestOneTicketWithASnapshotAndAPlan(t *testing.T) {
	describe, generate := input(t, "describe-2.8.txt"), input(t, "generate-output.txt")
	ticket := "Hello,\nplease empty broker 3. It looks like this:\n{quote}\n" + describe + "{quote}\nAnd my plan:\n" + generate + "Thanks!"
	want, _ := snapshotOf(t, describe)
	got, notes := snapshotOf(t, ticket)
	same(t, want, got)
	same(t, 1, len(notes))
	same(t, planOf(t, generate), planOf(t, ticket), anyLine)
}
