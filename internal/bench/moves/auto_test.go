package moves_test

import (
	"context"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The scene of [BenchmarkAutoThrottle]. Broker 0 leads everything, and broker 1
// follows it. So what is copied to broker 1 competes with what it must keep up with.
const (
	link          = 4_000_000 // bytes a second, each way
	clientWrites  = 1_500_000 // to the partition outside the plan
	movingWrites  = 40_000    // to each partition of the plan
	movingCount   = 5
	movingRecords = 3200
	recordBytes   = 62_500
)

// BenchmarkAutoThrottle copies 200 MB over a slow link, at fixed rates and with the
// automatic throttle. It needs a network namespace of its own; see [kafkatest.Config].
func BenchmarkAutoThrottle(b *testing.B) {
	best := math.Inf(1) // of the fixed rates that did no harm
	for _, name := range []string{"2MB", "2.5MB", "3MB", "50MiB", "auto"} {
		b.Run(name, func(b *testing.B) {
			rate, err := partitions.ParseBytesPerSec(name)
			if err != nil {
				rate = reassign.AutoThrottle
			}
			for b.Loop() {
				took, below := copyAt(b, rate)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took, "s")
				b.ReportMetric(below, "s-below-min-ISR")
				switch {
				case rate != reassign.AutoThrottle && below == 0:
					best = min(best, took)
				case rate == reassign.AutoThrottle && (below > 0 || took > 1.5*best):
					b.Errorf("it took %.0f s, %.0f of them below min ISR; the best fixed rate took %.0f s", took, below, best)
				}
			}
		})
	}
}

// copyAt returns the seconds that the run took, and those for which the partition
// outside the plan was below min ISR, until it had caught up again.
func copyAt(b *testing.B, rate int64) (took, below float64) {
	c := kafkatest.Use(b, kafkatest.Config{
		Links: true, Brokers: kafkatest.Racked(0, 1),
		Properties: map[string]string{"replica.lag.time.max.ms": "30000", "replica.fetch.backoff.ms": "1000"}, // Kafka's defaults
	})
	c.LimitLinks(b, 0)
	var lists [][]int32
	var plan partitions.Plan
	for p := range int32(movingCount) {
		lists, plan.Partitions = append(lists, []int32{0}), append(plan.Partitions, e2e.To("moving", p, 0, 1))
	}
	c.CreateTopic(b, "moving", lists)
	c.CreateTopic(b, "clients", [][]int32{{0, 1}}, "min.insync.replicas=2")
	c.Fill(b, "moving", movingRecords, recordBytes)
	c.LimitLinks(b, link)
	defer c.LimitLinks(b, 0)

	ctx, stop := context.WithTimeout(b.Context(), 3*time.Minute)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	// With acks=all, a producer would slow down to its followers' pace, and hide their lag.
	producer := c.Client(b, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	background.Go(func() {
		every(ctx, time.Second/20, func() {
			producer.TryProduce(ctx, &kgo.Record{Topic: "clients", Value: make([]byte, clientWrites/20)}, nil)
		})
	})
	background.Go(func() {
		every(ctx, time.Second, func() {
			for p := range int32(movingCount) {
				producer.TryProduce(ctx, &kgo.Record{Topic: "moving", Partition: p, Value: make([]byte, movingWrites)}, nil)
			}
		})
	})
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	var watcher sync.WaitGroup
	cluster := reassign.Brokers(c.Client(b))
	watcher.Go(func() {
		every(watching, time.Second/2, func() {
			s, err := cluster.Read(watching, reassign.Scope{Topics: []string{"clients"}, SkipReassignments: true})
			if err == nil && len(s.Partitions[0].ISR) < 2 {
				below += 0.5
			}
		})
	})

	behind := func() float64 { return float64(c.LogSize(b, 0, "clients")-c.LogSize(b, 1, "clients")) / clientWrites }
	began := time.Now()
	told := began
	_, err := reassign.New(reassign.Brokers(c.Client(b)), nil).Apply(ctx, plan, reassign.Options{ThrottleBytesPerSec: rate, OnEvent: func(e reassign.Event) {
		if e.Kind == reassign.EventNote && strings.Contains(e.Message, "broker 1 ") || e.Kind == reassign.EventWarning {
			b.Logf("%3.0f s: %s", time.Since(began).Seconds(), e.Message)
		}
		if e.Kind == reassign.EventProgress && time.Since(told) > 10*time.Second {
			told = time.Now()
			b.Logf("%3.0f s: %d MB are copied, and the follower is %.1f s behind", time.Since(began).Seconds(), e.Progress.BytesCopied/1e6, behind())
		}
	}})
	took = time.Since(began).Seconds()
	for err == nil && ctx.Err() == nil && behind() > 1 {
		time.Sleep(time.Second)
	}
	stopWatching()
	watcher.Wait()
	if err != nil {
		b.Fatal(err)
	}
	b.Logf("the producer wrote %.2f MB/s", float64(c.LogSize(b, 0, "clients"))/1e6/time.Since(began).Seconds())
	return took, below
}

func every(ctx context.Context, interval time.Duration, do func()) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for ctx.Err() == nil {
		do()
		<-tick.C
	}
}
