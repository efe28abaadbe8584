package matrix_test

import (
	_ "embed"
	"os"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// A check runs once on each release, on brokers 0, 1 and 2.
type check struct {
	name string
	run  func(*testing.T, e2e.Rig)
	// applies, if set, picks the releases that have what it checks.
	applies func(kafkatest.Config) bool
}

var checks = []check{
	{name: "Outage", run: outage},
	{name: "MinISRAboveTheFactor", run: minISRAboveTheFactor},
	{name: "MinISRThroughZooKeeper", run: minISRThroughZooKeeper, applies: onZooKeeper},
	{name: "EmptyBrokerWithAnOddRack", run: anEmptyBrokerWithAnOddRack},
	{name: "CordonsAreShown", run: cordonsAreShown, applies: since(4, 3)},
	{name: "Traffic", run: traffic},
	{name: "CreateAndGrow", run: createAndGrow},
	{name: "ReadingWithAFrozenBroker", run: readingWithAFrozenBroker},
	{name: "StatusWithAFrozenController", run: statusWithAFrozenController, applies: onZooKeeper},
	{name: "Throttle", run: throttle},
	{name: "BrokenList", run: brokenList, applies: onZooKeeper},
	{name: "CancelAndRollback", run: cancelAndRollback},
	{name: "Demote", run: demote},
	{name: "JournalTopic", run: journalTopic, applies: oldestOrNewest},
	{name: "DeadBroker", run: deadBroker},
	{name: "RefusedSettings", run: refusedSettings},
	{name: "RecreatedTopic", run: recreatedTopic},
	{name: "Cordons", run: cordons, applies: since(4, 3)},
	{name: "ShareGroups", run: shareGroups, applies: since(4, 2)},
}

func onZooKeeper(c kafkatest.Config) bool { return c.ZooKeeper }

func since(major, minor int) func(kafkatest.Config) bool {
	return func(c kafkatest.Config) bool { return c.AtLeast(major, minor) }
}

//go:embed testdata/Plugins.java
var plugins string

// releases reads EVENKEEL_MATRIX: "all", or releases with commas, such as
// "3.9.2,2.4.1-zk". Without it, only the newest runs.
func releases() []kafkatest.Config {
	all := kafkatest.Matrix()
	switch asked := os.Getenv("EVENKEEL_MATRIX"); asked {
	case "":
		return all[len(all)-1:]
	case "all":
		return all
	default:
		var some []kafkatest.Config
		for name := range strings.SplitSeq(asked, ",") {
			version, zooKeeper := strings.CutSuffix(name, "-zk")
			some = append(some, kafkatest.Config{Version: version, ZooKeeper: zooKeeper})
		}
		return some
	}
}

func TestMatrix(t *testing.T) {
	for _, cfg := range releases() {
		cfg.Plugins = plugins
		cfg.Properties = map[string]string{
			"alter.config.policy.class.name": "Plugins$Policy", "test.policy.dir": "${dir}",
			"share.coordinator.state.topic.num.partitions": "1", "log.cleaner.backoff.ms": "1000",
		}
		t.Run(cfg.Version, func(t *testing.T) {
			for _, c := range checks {
				if c.applies == nil || c.applies(cfg) {
					t.Run(c.name, func(t *testing.T) { c.run(t, e2e.NewRig(t, cfg)) })
				}
			}
		})
	}
}
