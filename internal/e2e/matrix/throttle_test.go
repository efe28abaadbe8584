package matrix_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/kafka"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The copy is slow, by the bytes on the target's disk, also after the target has
// restarted. Afterwards each setting is exactly as it was.
func throttle(t *testing.T, r e2e.Rig) {
	const rate, size = 512 << 10, 96 << 20
	r.CreateTopic(t, "bulk", [][]int32{{0, 1}})
	filled := r.Fill(t, "bulk", size/(64<<10), 64<<10)
	r.CreateTopic(t, "listed", [][]int32{{1}, {1}}, e2e.LeaderList+"=1:1", e2e.FollowerList+"=")
	r.SetBroker(e2e.FollowerRate, "99000000", 0)
	before := map[string]string{"listed " + e2e.LeaderList: "1:1", "listed " + e2e.FollowerList: "", "0 " + e2e.FollowerRate: "99000000"}
	r.WantSettings(before)

	// Kafka lets a new quota spend its window of eleven seconds at once, and a fetch
	// overshoots by 1 MiB. Unthrottled, all would be copied within a second or two.
	copiesSlowly := func(had, want int64) {
		t.Helper()
		since := time.Now()
		kafkatest.Eventually(t, func() error {
			copied := r.LogSize(t, 2, "bulk")
			elapsed := time.Since(since)
			if limit := had + int64(rate*(elapsed.Seconds()+11)) + 2<<20; copied > limit {
				t.Fatalf("broker 2 has %d bytes after %s, and the throttle allows %d", copied, elapsed, limit)
			}
			if copied < had+want {
				return fmt.Errorf("broker 2 has %d bytes after %s", copied, elapsed)
			}
			return nil
		})
		t.Logf("%d bytes took %s", want, time.Since(since))
	}
	apply := r.Background(fmt.Sprint("apply --yes --throttle ", rate, " ", r.Plan(e2e.To("bulk", 0, 2, 1), e2e.To("listed", 0, 0))))
	apply.Says("bulk-0: started")
	copiesSlowly(0, 18*rate) // more than the first burst can hold

	r.Stop(t, 2)
	r.Start(t, 2)
	had := r.LogSize(t, 2, "bulk")
	if had > size/2 {
		t.Fatalf("broker 2 has %d bytes after its restart", had)
	}
	copiesSlowly(had, 8*rate)

	// The automatic throttle tells lag by the ends of followers' own logs.
	bulk := partitions.ID{Topic: "bulk"}
	ends := kafka.New(r.Client(t)).EndOffsets(t.Context(), map[int32][]partitions.ID{0: {bulk}, 1: {bulk}, 2: {bulk}})
	if all := int64(filled.Acked()); ends[0][bulk] != all || ends[1][bulk] != all || ends[2][bulk] <= 0 || ends[2][bulk] >= all {
		t.Errorf("of %d records, the brokers have %v", all, ends)
	}
	r.Run(0, "throttle --yes auto --max-throttle 800KiB")
	apply.Says("the throttle of broker 2 starts at 800.0 KiB/s")
	r.Run(0, "status", "auto, up to 800")

	r.Run(0, "throttle --yes 100MiB")
	apply.Ends(0, "2 of 2 partitions done")
	r.WantReplicas("bulk", []int32{2, 1})
	r.WantPreferredLeaders("bulk")
	r.WantSettings(before)
	filled.Verify(t)
}

// A broker's own append, before 3.3, leaves a list with an empty item. A run that
// needs the list repairs it, and does not put the fault back.
func brokenList(t *testing.T, r e2e.Rig) {
	r.Topic("orders", [][]int32{{0}, {0}})
	r.SetTopic("orders", e2e.LeaderList, ",1:0")
	r.Run(0, "status", "begins with an empty item")

	apply := r.Background("apply --yes --throttle " + e2e.Crawl + " " + r.Plan(e2e.To("orders", 0, 1)))
	apply.Says("it is repaired")
	apply.Says("orders-0: started")
	kafkatest.Eventually(t, func() error {
		if r.LogSize(t, 1, "orders") == 0 {
			return errors.New("nothing is copied yet")
		}
		return nil
	})
	time.Sleep(2 * time.Second) // unthrottled, the rest would take a fraction of this
	if copied := r.LogSize(t, 1, "orders"); copied > 3<<20 {
		t.Errorf("%d bytes are copied already", copied)
	}
	r.Run(0, "throttle --yes off")
	apply.Ends(0)
	r.WantSettings(map[string]string{"orders " + e2e.LeaderList: "1:0"})
}
