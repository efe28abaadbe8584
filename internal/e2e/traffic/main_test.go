package traffic_test

import (
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// The parts share one cluster, since it is slow to start. They take turns, because
// the first needs its own traffic to be all that there is.
func TestTraffic(t *testing.T) {
	r := e2e.NewRig(t, config())
	t.Run("a hot broker is evened out", func(t *testing.T) { testHotBroker(t, r.For(t)) })
	t.Run("rates are right or unknown", func(t *testing.T) { testRates(t, r.For(t)) })
}

func config() kafkatest.Config {
	cfg := e2e.Tiered(0, 1, 2)
	cfg.Properties["log.cleaner.backoff.ms"] = "500"
	cfg.Properties["transaction.state.log.num.partitions"] = "1"
	cfg.Properties["transaction.state.log.replication.factor"] = "1"
	cfg.Properties["transaction.state.log.min.isr"] = "1"
	return cfg
}
