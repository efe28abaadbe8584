package matrix_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/journaltest"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func oldestOrNewest(c kafkatest.Config) bool {
	all := kafkatest.Matrix()
	return c.Version == all[0].Version || c.Version == all[len(all)-1].Version
}

// journalTopic races writers while the topic is compacted and its leader is killed.
func journalTopic(t *testing.T, r e2e.Rig) {
	ctx := t.Context()
	// A caller's client may be set up to produce in any way.
	open := func() reassign.Journal {
		return reassign.NewTopicJournal(r.Client(t, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite()))
	}
	if _, _, err := open().Load(ctx, "k"); !errors.Is(err, reassign.ErrNoJournalTopic) {
		t.Fatalf("with no topic, got %v", err)
	}
	r.Run(0, "journal init", "Created topic")
	r.WaitInSync(t, reassign.JournalTopic)
	r.WantSetting(reassign.JournalTopic+" unclean.leader.election.enable", "false")

	if r.Config().ZooKeeper {
		r.Want(kafkatest.Run(t, "evenkeel", "demote", "0", "--yes", "--zk-addr", r.ZooKeeperAddr()), 1, "which only brokers serve")
		r.Want(kafkatest.Run(t, "evenkeel", "check", "healthy", "--zk-addr", r.ZooKeeperAddr()), 0)
	}

	// A plan of 200,000 partitions takes about as much.
	var large []byte
	for i := range 200_000 {
		large = fmt.Appendf(large, `{"topic":"topic-%d","partition":%d,"to":[%d,%d],"from":[%d],"bytes":%d},`, i/100, i%100, i*7%120, i*13%120, i*31%120, i*i)
	}
	if _, err := open().Save(ctx, "large", large, ""); err != nil {
		t.Fatal(err)
	}

	counts := journaltest.Race(t, []reassign.Journal{open(), open(), open()}, 150*time.Millisecond, 8, func() {
		time.Sleep(2 * time.Second)
		leader := r.Partitions(t, reassign.JournalTopic)[0].Leader
		r.Kill(t, leader)
		r.WaitDown(t, leader)
		if _, err := open().Save(ctx, "with-a-broker-down", []byte("x"), ""); err != nil {
			t.Error(err)
		}
		r.Start(t, leader)
		kafkatest.Eventually(t, func() error { return wantCompacted(t, r) })
	})
	t.Logf("%+v", counts)
	if counts.Saved < 20 || counts.Conflicts == 0 {
		t.Errorf("the race was too tame: %+v", counts)
	}
	if got, _, err := open().Load(ctx, "large"); err != nil || !bytes.Equal(got, large) {
		t.Errorf("after compaction, read %d bytes of %d: %v", len(got), len(large), err)
	}
}

// wantCompacted fails until a consumer finds a gap in the topic's offsets.
func wantCompacted(t *testing.T, r e2e.Rig) error {
	consumer := r.Client(t, kgo.ConsumeTopics(reassign.JournalTopic))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	for next := int64(0); ctx.Err() == nil; {
		for _, record := range consumer.PollFetches(ctx).Records() {
			if record.Offset != next {
				return nil
			}
			next++
		}
	}
	return errors.New("nothing has been compacted yet")
}
