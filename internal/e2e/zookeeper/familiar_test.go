package zookeeper_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func TestFamiliarCommandsThroughZooKeeper(t *testing.T) {
	const tool = "kafka-reassign-partitions"
	kafkatest.NeedPrograms(t, "kafka-assigner", "migrator", "kafka-leader-election", tool)
	c := useCluster(t)
	addr := c.ZooKeeperAddr()
	c.CreateTopic(t, "familiar", [][]int32{{0, 1}, {1, 0}})
	writes := c.Fill(t, "familiar", 200, 100)
	awaitLists := func(want [][]int32, name string, verify ...string) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			if out := kafkatest.Run(t, name, verify...).Want(t, 0); strings.Count(out, "is completed") != len(want) {
				return errors.New(out)
			}
			if diff := cmp.Diff(want, c.Replicas(t, "familiar")); diff != "" {
				return errors.New(diff)
			}
			return nil
		})
	}

	cmd := kafkatest.Command(t, "migrator")
	cmd.Stdin, cmd.Env = strings.NewReader(addr+"\n1,2\nfamiliar\n"), append(cmd.Env, "VISUAL=", "EDITOR=")
	kafkatest.Exec(t, cmd).Want(t, 0)
	kafkatest.Run(t, "migrator", "-z", addr, "-d").Want(t, 0)
	awaitLists([][]int32{{2, 1}, {1, 2}}, "migrator", "-z", addr, "-v")

	plan := filepath.Join(t.TempDir(), "plan.txt")
	out := kafkatest.Run(t, "kafka-assigner", "--zk_string", addr, "--mode", "PRINT_REASSIGNMENT", "--integer_broker_ids", "0,2").Want(t, 0)
	if err := os.WriteFile(plan, []byte(out), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"--zookeeper", addr, "--reassignment-json-file", plan}
	wantSaid(t, kafkatest.Run(t, tool, append(args, "--execute", "--throttle", "1000000")...), 2, "through brokers")
	kafkatest.Run(t, tool, append(args, "--execute")...).Want(t, 0)
	awaitLists([][]int32{{2, 0}, {0, 2}}, tool, append(args, "--verify")...)

	c.Reorder(t, "familiar", [][]int32{{0, 2}, {0, 2}})
	kafkatest.Run(t, "kafka-leader-election", "--zookeeper", addr, "--election-type", "preferred", "--all-topic-partitions").Want(t, 0)
	kafkatest.Eventually(t, func() error {
		if ps := c.Partitions(t, "familiar"); ps[0].Leader != 0 || ps[1].Leader != 0 {
			return fmt.Errorf("broker 0 does not lead both: %v", ps)
		}
		return nil
	})
	writes.Verify(t)
}
