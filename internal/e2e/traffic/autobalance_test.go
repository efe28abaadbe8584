package traffic_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func TestAutobalance(t *testing.T) {
	kafkatest.NeedPrograms(t, "autobalance")
	r := e2e.NewRig(t, config())
	r.Run(0, "journal init")
	// Every broker has as many replicas and leaders as the next, and broker 0 leads all of hot.
	r.CreateTopic(t, "hot", slices.Repeat([][]int32{{0, 1}, {0, 2}}, 6))
	r.CreateTopic(t, "quiet", slices.Repeat([][]int32{{1, 0}, {1, 2}, {2, 0}, {2, 1}}, 6))
	r.CreateTopic(t, "ripple", [][]int32{{1}})
	before, err := r.Settings()
	if err != nil {
		t.Fatal(err)
	}
	start := func(more ...string) *e2e.Job {
		return r.StartProgram("autobalance", append(more, "-brokers", r.Addr(), "-listen", "127.0.0.1:0", "-sample", "4s", "-samples", "2", "-state-dir", t.TempDir())...)
	}
	reporter := start()
	writes := r.StartProducerAt(t, 40_000, "hot")
	reporter.Says("outcome=planned")
	r.Run(0, "history", "no run")
	reporter.Kill()

	first, second := start("-act"), start("-act")
	passesOf := func(outcome string) int { return strings.Count(first.Output()+second.Output(), "outcome="+outcome) }
	awaitPasses := func(outcome string, count int) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			if passesOf(outcome) < count {
				return fmt.Errorf("fewer than %d passes were %s:\n%s\n%s", count, outcome, first.Output(), second.Output())
			}
			return nil
		})
	}
	awaitPasses("applied", 1)
	awaitPasses("even", passesOf("even")+2)
	// One replica of hot more or less is 12.5% of a share, and one leader 25%.
	holds, leads := map[int32]int{}, map[int32]int{}
	for _, p := range r.Partitions(t, "hot") {
		leads[p.Leader]++
		for _, b := range p.Replicas {
			holds[b]++
		}
	}
	if !maps.Equal(holds, map[int32]int{0: 8, 1: 8, 2: 8}) || !maps.Equal(leads, map[int32]int{0: 4, 1: 4, 2: 4}) {
		t.Errorf("of the hot topic, the brokers hold %v and lead %v", holds, leads)
	}

	// The ripple is 4% of what a broker receives, and comes and goes.
	ripple := r.StartProducerAt(t, 13_000, "ripple")
	awaitPasses("even", passesOf("even")+5)
	ripple.Stop()
	awaitPasses("even", passesOf("even")+2)
	if passesOf("applied") != 1 || passesOf("failed") > 0 {
		t.Errorf("want one plan applied and no failure:\n%s\n%s", first.Output(), second.Output())
	}

	resp, err := http.Get(regexp.MustCompile(`http://\S+/metrics`).FindString(first.Output()))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if metrics, _ := io.ReadAll(resp.Body); !strings.Contains(string(metrics), `evenkeel_autobalance_passes_total{outcome="even"}`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	r.WantSettings(before)
	writes.Verify(t)

	r.Stop(t, 2)
	awaitPasses("unhealthy", 1)
	r.Run(0, "history", "autobalance")
	first.Signal(syscall.SIGTERM)
	first.Ends(0)
	second.Kill()
}
