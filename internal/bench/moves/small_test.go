package moves_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// BenchmarkSmallMoves moves one of the two replicas of empty partitions, with
// evenkeel apply and no flags, and with Kafka's tool. The tool's clock stops when no
// reassignment is left. After a turn to warm the brokers up, the two take turns.
func BenchmarkSmallMoves(b *testing.B) {
	const each = 100
	kafkatest.NeedPrograms(b, "evenkeel")
	for _, count := range []int{1500, 3000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			c := kafkatest.Use(b, kafkatest.Config{})
			// Each turn takes the follower to the broker that has no replica.
			lists := func(turn int32) (all [][]int32) {
				for p := range int32(each) {
					all = append(all, []int32{p % 3, (p + 1 + turn%2) % 3})
				}
				return all
			}
			for t := range count / each {
				c.CreateTopic(b, fmt.Sprint("empty-", t), lists(0))
			}
			cluster, turn := reassign.Brokers(c.Client(b)), int32(0)
			timed := func(move func(planFile string)) float64 {
				turn++
				var changes []partitions.Change
				for t := range count / each {
					for p, list := range lists(turn) {
						changes = append(changes, e2e.To(fmt.Sprint("empty-", t), int32(p), list...))
					}
				}
				planFile := writePlan(b, changes)
				time.Sleep(5 * time.Second) // for the brokers to delete the last turn's replicas
				began := time.Now()
				move(planFile)
				took := time.Since(began).Seconds()
				b.Logf("turn %d took %.1f s", turn, took)
				for t := range count / each {
					c.WaitReplicas(b, fmt.Sprint("empty-", t), lists(turn)...)
				}
				return took
			}
			withTool := func(planFile string) {
				c.Tool(b, "kafka-reassign-partitions", "--bootstrap-server", c.Addr(), "--execute", "--reassignment-json-file", planFile).Want(b, 0)
				for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
					s, err := cluster.Read(b.Context(), reassign.Scope{})
					if err == nil && !slices.ContainsFunc(s.Partitions, partitions.Partition.Reassigning) {
						return
					}
				}
				b.Fatal("the tool's moves do not end")
			}
			withApply := func(planFile string) {
				kafkatest.Run(b, "evenkeel", "apply", planFile, "--yes", "--broker-addr", c.Addr()).Want(b, 0)
			}

			timed(withTool)
			var ours, kafkas []float64
			for b.Loop() {
				ours, kafkas = append(ours, timed(withApply)), append(kafkas, timed(withTool))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "apply-s")
			b.ReportMetric(median(kafkas), "tool-s")
			if ratio := median(ours) / median(kafkas); ratio > 2.5 {
				b.Errorf("apply takes %.1f times as long as Kafka's tool; want at most 2.5", ratio)
			}
		})
	}
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

func writePlan(b *testing.B, changes []partitions.Change) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "plan.json")
	data, err := json.Marshal(map[string]any{"version": 1, "partitions": changes})
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
	return path
}
