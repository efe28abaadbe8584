package report_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/report"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// lopsided returns a cluster whose partitions have one replica of 1 GiB each, all on broker 0,
// and the plan that deals them out.
func lopsided(brokers, parts int) (s partitions.Snapshot, plan partitions.Plan) {
	for id := range int32(brokers) {
		s.Brokers = append(s.Brokers, partitions.Broker{ID: id, Rack: fmt.Sprint("rack-", id%3)})
	}
	on, size, rate := []int32{0}, new(int64(1<<30)), new(int64(1<<20))
	for n := range int32(parts) {
		s.Partitions = append(s.Partitions, partitions.Partition{Topic: "t", Partition: n, Replicas: on, ISR: on, SizeBytes: size, WriteRate: rate, ReadRate: rate})
		plan.Partitions = append(plan.Partitions, partitions.Change{Topic: "t", Partition: n, Replicas: []int32{n % int32(brokers)}})
	}
	return s, plan
}

func written(t *testing.T, write func(io.Writer, report.Input) error, s partitions.Snapshot, plan partitions.Plan, warnings ...assigner.Warning) string {
	t.Helper()
	review, err := assigner.Review(s, plan, assigner.ReviewOptions{})
	if err != nil {
		t.Fatal(err)
	}
	review.Warnings = append(review.Warnings, warnings...)
	var out strings.Builder
	if err := write(&out, report.Input{Snapshot: s, Plan: plan, Report: review, ThrottleBytesPerSec: 1 << 20}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.20000s", part, text)
		}
	}
}

func TestThePageOfALargeClusterIsSmallAndStandsAlone(t *testing.T) {
	s, plan := lopsided(120, 200_000)
	page := written(t, report.WriteHTML, s, plan)
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	if loads := regexp.MustCompile(`(?i)<script|src=|href="[^d]|url\(|@import|//|NaN|ZgotmplZ`).FindString(page); loads != "" {
		t.Errorf("the page has %q", loads)
	}
	// In each of five measures, every broker is outside its band before, and none after.
	for _, class := range []string{"outside", "within"} {
		if got := strings.Count(page, `<rect class="`+class); got != 5*120 {
			t.Errorf("%d bars are %s, want 600", got, class)
		}
	}
}

func TestBarsAndBandsShareAScale(t *testing.T) {
	s, plan := lopsided(2, 20)
	page := written(t, report.WriteHTML, s, plan)
	// The plot is 142 high and ends at 150. Broker 0 has 20 GiB before, 10 after, and a band from 9 to 11.
	wantIn(t, page, `y="8.00" width="40.00" height="142.00"><title>Broker 0: 20.0 GiB; its band is 9.0 GiB to 11.0 GiB`,
		`y="79.00" width="40.00" height="71.00"><title>Broker 0: 10.0 GiB`, `d="M62.00 71.90H283.00V86.10H62.00Z`)
}

func TestTheTimeIsThatOfTheBusiestBroker(t *testing.T) {
	s, plan := lopsided(3, 6)
	wantIn(t, written(t, report.WriteMarkdown, s, plan), "Takes at least: 1 h 8 min.** Broker 0 sends 4.0 GiB, throttled to 1 MiB/s")

	s.LogDirs = []partitions.LogDir{
		{Path: "/a", Replicas: map[string][]int32{"t": {0, 1, 2, 3, 4, 5}}},
		{Path: "/b", Replicas: map[string][]int32{}},
	}
	plan.Partitions = []partitions.Change{
		{Topic: "t", Replicas: []int32{0}, LogDirs: []string{"/b"}},
		{Topic: "t", Partition: 1, Replicas: []int32{0}, LogDirs: []string{"/a"}},
	}
	wantIn(t, written(t, report.WriteHTML, s, plan), "17 min", "Broker 0 copies between its disks 1.0 GiB", "into <ins>0:/b</ins>", "Log directories")
}

func TestWhatIsUnknownIsNotZero(t *testing.T) {
	s, plan := lopsided(2, 4)
	for i := range s.Partitions {
		s.Partitions[i].SizeBytes, s.Partitions[i].ReadRate = nil, nil
	}
	s.Partitions[0].WriteRate = nil
	s.Gaps = []partitions.Gap{{Part: partitions.PartPartitions, Reason: "only t was read"}}
	wantIn(t, written(t, report.WriteMarkdown, s, plan), "To copy: Unknown", "Takes at least: Unknown", "not shown: disk, bytes out.",
		"write rate of 1 partition is unknown", "the snapshot lacks partitions: only t was read", "There are no bands", "| no band |")
}

func TestAnEmptyPlanOrCluster(t *testing.T) {
	for brokers := range 2 {
		s, plan := lopsided(brokers, 0)
		wantIn(t, written(t, report.WriteHTML, s, plan), "No replica moves", "</html>")
	}
}

func TestNamesStayText(t *testing.T) {
	s, plan := lopsided(2, 2)
	s.ClusterID, s.Brokers[0].Rack = "<b>blue</b>", `"><i>east`
	s.Partitions[1].Topic, plan.Partitions[1].Topic = "__a__", "__a__"
	warning := assigner.Warning{Message: "ask @ops about `x`\n# now"}

	page := written(t, report.WriteHTML, s, plan, warning)
	wantIn(t, page, "&lt;b&gt;blue", "&#34;&gt;&lt;i&gt;east")
	if strings.Contains(page, "<b>blue") || strings.Contains(page, "<i>east") {
		t.Errorf("a name became markup:\n%s", page)
	}
	wantIn(t, written(t, report.WriteMarkdown, s, plan, warning), "Cluster ` <b>blue</b> `", `| \_\_a\_\_-1 |`, "- ``` ask @ops about `x` # now ```\n")
}
