package files_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

type failer interface {
	Helper()
	Fatal(args ...any)
}

func written[T any](t failer, write func(io.Writer, T) error, v T) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text, v); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// fill sets every field below v, so that one added later is covered unasked.
func fill(t *testing.T, v reflect.Value) {
	t.Helper()
	switch k := v.Kind(); {
	case k == reflect.String:
		v.SetString("x")
	case k == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case k == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case k == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case k == reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("x"), value)
	case k == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i))
		}
	default:
		t.Fatalf("teach this test to fill a %s", v.Type())
	}
}

func TestEveryFieldIsCarried(t *testing.T) {
	var s partitions.Snapshot
	fill(t, reflect.ValueOf(&s).Elem())
	s.Partitions[0].Replicas = []int32{2, 1}
	s.Fenced[0].ID = 2
	got, _ := snapshotOf(t, written(t, files.WriteSnapshot, s))
	same(t, s, got)

	var plan partitions.Plan
	fill(t, reflect.ValueOf(&plan).Elem())
	plan.Partitions[0].LogDirs = []string{"/x"}
	same(t, plan, planOf(t, written(t, files.WritePlan, plan)), anyLine)
	same(t, plan, planOf(t, written(t, files.WriteTable, plan)), anyLine)
}

// The files of format version 1 must always read as these values, and these
// values must be written as those files.
func TestGoldenFiles(t *testing.T) {
	golden := func(name, text string) string {
		t.Helper()
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		same(t, string(data), text)
		return string(data)
	}
	s := partitions.Snapshot{
		ClusterID: "harbor", Deleting: []string{"old"}, MayHideTopics: true,
		Brokers: []partitions.Broker{{ID: 0, Host: "a.example", Port: 9092, Rack: "az-a"}, {ID: 1, Host: "b.example", Port: 9092}},
		Partitions: []partitions.Partition{
			{Topic: "__consumer_offsets", Replicas: []int32{2}, Leader: -1, ISR: []int32{}, Internal: true},
			{
				Topic: "orders", Partition: 1, Replicas: []int32{1, 3, 0}, ISR: []int32{0}, MinISR: 1, SizeBytes: new(int64(0)),
				Adding: []int32{1}, Removing: []int32{0}, Observers: []int32{3},
			},
		},
		LogDirs: []partitions.LogDir{{Path: "/d1", TotalBytes: 9, UsableBytes: 4, Unlisted: []partitions.Log{{Topic: "hidden", SizeBytes: 5}}}},
		Quorum:  []partitions.Voter{{ID: 100, CaughtUp: true}},
		Gaps:    []partitions.Gap{{Part: partitions.PartSizes, Reason: "no answer", Brokers: []int32{1}}},
	}
	got, _ := snapshotOf(t, golden("snapshot-v1.json", written(t, files.WriteSnapshot, s)))
	same(t, s, got)

	plan := partitions.Plan{ClusterID: "harbor", Partitions: []partitions.Change{
		{Topic: "orders", Partition: 2, Replicas: []int32{0, 1}, LogDirs: []string{"any", "/my disk"}, From: []int32{2, 1}},
		{Topic: "orders", Partition: 10, Replicas: []int32{1}},
	}}
	unsorted := partitions.Plan{ClusterID: "harbor", Partitions: []partitions.Change{plan.Partitions[1], plan.Partitions[0]}}
	same(t, plan, planOf(t, golden("plan-v1.json", written(t, files.WritePlan, unsorted))), anyLine)
	same(t, plan, planOf(t, golden("plan-v1.txt", written(t, files.WriteTable, unsorted))), anyLine)
	same(t, int32(10), unsorted.Partitions[0].Partition)
}

var (
	// Some names are words of the formats, or of the noise around them.
	genTopic = rapid.OneOf(rapid.StringMatching(`[a-zA-Z0-9_-][a-zA-Z0-9._-]{0,8}`), rapid.SampledFrom([]string{
		"Topic", "Partition", "Replicas", "Adding", "Leader", "none", "ERROR", "INFO", "at", "PS", "-", "--x", "2024-01-01", "kafka-topics", "java.io.IOException",
	}))
	genText    = rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune(` ,;|#"\[]-/│é`)), rapid.Rune().Filter(unicode.IsPrint)), 0, 8, -1)
	genBrokers = rapid.SliceOfNDistinct(rapid.Int32Min(0), 1, 4, rapid.ID)
	genIDs     = rapid.Custom(func(t *rapid.T) []partitions.ID {
		var ids []partitions.ID
		for _, topic := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(genTopic, 1, 4, rapid.ID).Draw(t, "topics"))) {
			for n := range rapid.Int32Range(1, 3).Draw(t, "count") {
				ids = append(ids, partitions.ID{Topic: topic, Partition: n})
			}
		}
		return ids
	})
)

func TestPlansRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		plan := partitions.Plan{ClusterID: genText.Draw(rt, "cluster")}
		for _, id := range genIDs.Draw(rt, "ids") {
			c := partitions.Change{Topic: id.Topic, Partition: id.Partition, Replicas: genBrokers.Draw(rt, "replicas")}
			if rapid.Bool().Draw(rt, "has from") {
				c.From = genBrokers.Draw(rt, "from")
			}
			for i := 0; i < len(c.Replicas) && id.Partition != 1; i++ {
				c.LogDirs = append(c.LogDirs, rapid.SampledFrom([]string{"any", `C:\d`, "/" + genText.Draw(rt, "path")}).Draw(rt, "dir"))
			}
			plan.Partitions = append(plan.Partitions, c)
		}
		for _, text := range []string{written(rt, files.WritePlan, plan), written(rt, files.WriteTable, plan)} {
			got, _, err := files.ReadPlan(strings.NewReader(text))
			for i := range got.Partitions {
				got.Partitions[i].Line = 0
			}
			if err != nil || !reflect.DeepEqual(plan, got) {
				rt.Fatalf("read %+v, %v from:\n%s", got, err, text)
			}
		}
	})
}

func genPartitions(t *rapid.T) []partitions.Partition {
	var ps []partitions.Partition
	for _, id := range genIDs.Draw(t, "ids") {
		p := partitions.Partition{Topic: id.Topic, Partition: id.Partition, Replicas: genBrokers.Draw(t, "replicas"), Leader: -1}
		if p.ISR = p.Replicas[:rapid.IntRange(0, len(p.Replicas)).Draw(t, "in sync")]; len(p.ISR) > 0 {
			p.Leader = p.ISR[0]
		}
		if len(p.Replicas) > 1 && rapid.Bool().Draw(t, "moving") {
			p.Adding, p.Removing = p.Replicas[:1], p.Replicas[1:2]
		}
		ps = append(ps, p)
	}
	return ps
}

func TestSnapshotsRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := partitions.Snapshot{ClusterID: genText.Draw(rt, "cluster"), Partitions: genPartitions(rt)}
		for _, id := range genBrokers.Draw(rt, "brokers") {
			s.Brokers = append(s.Brokers, partitions.Broker{ID: id, Rack: genText.Draw(rt, "rack")})
		}
		s.Partitions[0].SizeBytes = new(rapid.Int64Min(0).Draw(rt, "size"))
		indented, err := json.MarshalIndent(s, "", "\t")
		if err != nil {
			rt.Fatal(err)
		}
		for _, text := range []string{written(rt, files.WriteSnapshot, s), string(indented)} {
			if got, _, err := files.ReadSnapshot(strings.NewReader(text)); err != nil || !reflect.DeepEqual(s, got) {
				rt.Fatalf("read %+v, %v from:\n%s", got, err, text)
			}
		}
	})
}

func TestDescribeRoundTrips(t *testing.T) {
	list := func(ids []int32) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",") }
	rapid.Check(t, func(rt *rapid.T) {
		ps := genPartitions(rt)
		var b strings.Builder
		for _, p := range ps {
			fmt.Fprintf(&b, "\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s", p.Topic, p.Partition,
				strings.Replace(fmt.Sprint(p.Leader), "-1", "none", 1), list(p.Replicas), list(p.ISR))
			if p.Reassigning() {
				fmt.Fprintf(&b, "\tAdding Replicas: %s\tRemoving Replicas: %s", list(p.Adding), list(p.Removing))
			}
			b.WriteString(rapid.SampledFrom([]string{"", "\tElr: N/A\tLastKnownElr: N/A", "\tOffline Replicas: 7", "\tTier: Hot\tLast Leader: 9"}).Draw(rt, "more") + "\n")
		}
		text := b.String()
		if rapid.Bool().Draw(rt, "squeezed") {
			text = strings.NewReplacer(" \t", " ", "\t", " ").Replace(text)
		}
		if got, _, err := files.ReadSnapshot(strings.NewReader(text)); err != nil || !reflect.DeepEqual(ps, got.Partitions) {
			rt.Fatalf("read %+v, %v from:\n%s", got.Partitions, err, text)
		}
	})
}

func TestTopicListsRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		names := rapid.SliceOfNDistinct(genTopic, 1, 6, rapid.ID).Draw(rt, "names")
		for _, text := range []string{strings.Join(names, "\n"), `{"topics":[{"topic":"` + strings.Join(names, `"},{"topic":"`) + `"}]}`} {
			if got, _, err := files.ReadTopics(strings.NewReader(text)); err != nil || !slices.Equal(names, got) {
				rt.Fatalf("read %q, %v from:\n%s", got, err, text)
			}
		}
	})
}

func TestListsDoNotOverlap(t *testing.T) {
	s, _ := snapshotOf(t, input(t, "cluster-healthy.json"))
	want, _ := snapshotOf(t, input(t, "cluster-healthy.json"))
	for _, p := range s.Partitions {
		_, _ = append(p.Replicas, 99), append(p.ISR, 99)
	}
	same(t, want, s, cmpopts.EquateEmpty())
}

func TestSkippedGapsAreReadWithOrWithoutTheirKey(t *testing.T) {
	for gap, want := range map[string]bool{
		`"reason":"not asked for"`:           true,
		`"reason":"left out","skipped":true`: true,
		`"reason":"denied"`:                  false,
	} {
		text := `{"version":1,"brokers":[{"id":1}],"partitions":[],"gaps":[{"part":"sizes",` + gap + `}]}`
		s, _, err := files.ReadSnapshot(strings.NewReader(text))
		if err != nil || len(s.Gaps) != 1 || s.Gaps[0].Skipped != want {
			t.Errorf("%s gives %+v (%v), want Skipped to be %t", gap, s.Gaps, err, want)
		}
	}
}
