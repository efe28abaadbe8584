package programs_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

const electionTool = "kafka-leader-election"

// electionLines returns what an election tool printed, less what may differ between
// two: the topic, the order of partitions and lines, and the words after an exception.
func electionLines(out kafkatest.Output, topic string) []string {
	text := regexp.MustCompile(`(?m)Exception: .*$`).ReplaceAllString(strings.ReplaceAll(out.Stdout, topic, "T"), "Exception")
	lines := []string{fmt.Sprint("exit ", out.Code)}
	for line := range strings.Lines(text) {
		start, list, _ := strings.Cut(strings.TrimSpace(line), " for partitions ")
		lines = append(lines, fmt.Sprint(start, slices.Sorted(strings.SplitSeq(list, ", "))))
	}
	slices.Sort(lines)
	return lines
}

// awaitLeaders waits until a topic's partitions have these leaders.
func awaitLeaders(t *testing.T, c *kafkatest.Cluster, topic string, want ...int32) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		var got []int32
		for _, p := range c.Partitions(t, topic) {
			got = append(got, p.Leader)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the leaders of %s are %v, want %v", topic, got, want)
		}
		return nil
	})
}

func endOffset(t *testing.T, c *kafkatest.Cluster, topic string) (end int64) {
	t.Helper()
	admin := c.Admin(t)
	kafkatest.Eventually(t, func() error {
		offsets, err := admin.ListEndOffsets(t.Context(), topic)
		if err != nil {
			return err
		}
		end = offsets[topic][0].Offset
		return offsets.Error()
	})
	return end
}

// bothElect runs Kafka's tool for the topic "theirs" and ours for "ours", and returns what ours printed.
func bothElect(t *testing.T, c *kafkatest.Cluster, electionType string, scope func(topic string) []string, ourFlags ...string) string {
	t.Helper()
	args := func(topic string) []string {
		return append(scope(topic), "--bootstrap-server", c.Addr(), "--election-type", electionType)
	}
	theirs := c.Tool(t, electionTool, args("theirs")...)
	ours := kafkatest.Run(t, electionTool, append(args("ours"), ourFlags...)...)
	wantEqual(t, "what ours printed, against Kafka's", electionLines(ours, "ours"), electionLines(theirs, "theirs"))
	return ours.Stdout
}

// inFile gives the flags that name a file, in which T stands for the topic.
func inFile(t *testing.T, entries string) func(topic string) []string {
	return func(topic string) []string {
		return []string{"--path-to-json-file", tempFile(t, `{"partitions":[`+strings.ReplaceAll(entries, "T", topic)+`]}`)}
	}
}

func TestPreferredElectionWithKafkasToolAndOurs(t *testing.T) {
	c := usePrograms(t)
	for _, topic := range []string{"theirs", "ours"} {
		c.CreateTopic(t, topic, [][]int32{{0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}})
		c.WaitInSync(t, topic)
		c.Reorder(t, topic, [][]int32{{1, 0}, {0, 1}, {1, 0}, {1, 0}, {1, 0}})
	}
	out := bothElect(t, c, "preferred", inFile(t, `{"topic":"T","partition":0},{"topic":"T","partition":1},{"topic":"T","partition":2}`))
	wantEqual(t, "lines", out, "Successfully completed leader election (PREFERRED) for partitions ours-0, ours-2\nValid replica already elected for partitions ours-1\n")
	awaitLeaders(t, c, "ours", 1, 0, 1, 0, 0)

	kafkatest.Run(t, "evenkeel", "elect", "--partition", "ours:3", "--yes", "--broker-addr", c.Addr()).Want(t, 0)
	awaitLeaders(t, c, "ours", 1, 0, 1, 1, 0)

	// For all partitions, neither tool lists those that need no election.
	all := []string{"--bootstrap-server", c.Addr(), "--election-type", "PREFERRED", "--all-topic-partitions"}
	c.Reorder(t, "theirs", [][]int32{{1, 0}, {0, 1}, {1, 0}, {0, 1}, {0, 1}})
	awaitLeaders(t, c, "theirs", 1, 0, 1, 0, 0)
	ours := kafkatest.Run(t, electionTool, all...).Want(t, 0)
	awaitLeaders(t, c, "ours", 1, 0, 1, 1, 1)
	c.Reorder(t, "ours", [][]int32{{1, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}})
	wantEqual(t, "--all-topic-partitions", ours, c.Tool(t, electionTool, all...).Want(t, 0))
}

func TestUncleanElection(t *testing.T) {
	c := usePrograms(t)
	for _, topic := range []string{"theirs", "ours"} {
		c.CreateTopic(t, topic, [][]int32{{2, 1}, {0, 1}})
		c.CreateTopic(t, topic+".lone", [][]int32{{2}})
	}
	c.CreateTopic(t, "lossy", [][]int32{{2, 1}})
	c.CreateTopic(t, "unnamed", [][]int32{{2, 1}})

	// Broker 1 misses ten records, and then broker 2 goes with the only whole copy.
	c.Fill(t, "lossy", 30, 100)
	c.Stop(t, 1)
	c.Fill(t, "lossy", 10, 100)
	wantEqual(t, "records before", endOffset(t, c, "lossy"), 40)
	c.Stop(t, 2)
	c.Start(t, 1)
	awaitLeaders(t, c, "lossy", -1)

	// Nothing short of consent holds the election.
	evenkeel := func(args ...string) kafkatest.Output {
		return kafkatest.Run(t, "evenkeel", append(args, "--broker-addr", c.Addr())...)
	}
	evenkeel("elect", "--yes").Want(t, 1)
	evenkeel("elect", "--partition", "lossy:0", "--unclean", "--allow-data-loss", "--yes", "--dry-run").Want(t, 0)
	evenkeel("elect", "--partition", "lossy:0", "--unclean", "--allow-data-loss").Want(t, 2) // there is no terminal to ask on
	for _, refused := range []kafkatest.Output{
		evenkeel("elect", "--partition", "lossy:0", "--unclean", "--yes"),
		kafkatest.Run(t, electionTool, "--bootstrap-server", c.Addr(), "--election-type", "unclean", "--topic", "lossy", "--partition", "0"),
	} {
		refused.Want(t, 2)
		wantIn(t, refused.Stderr, "Broker 1 is likely to lead", "--allow-data-loss")
	}
	one := func(topic string) []string { return []string{"--topic", topic, "--partition", "0"} }
	wantIn(t, bothElect(t, c, "preferred", one), "Error completing leader election (PREFERRED) for partition: ours-0")
	wantEqual(t, "the leader without consent", c.Partitions(t, "lossy")[0].Leader, -1)

	out := evenkeel("elect", "--partition", "lossy:0", "--unclean", "--allow-data-loss", "--yes", "--output", "json")
	wantIn(t, out.Want(t, 0), `"outcome": "elected"`, `"leader": 1`, `"likely_leader": 1`)
	wantEqual(t, "records after", endOffset(t, c, "lossy"), 30)

	three := inFile(t, `{"topic":"T","partition":0},{"topic":"T","partition":1},{"topic":"T.lone","partition":0}`)
	wantIn(t, bothElect(t, c, "unclean", three, "--allow-data-loss"), "(UNCLEAN) for partitions ours-0\n", "already elected for partitions ours-1\n", "for partition: ours.lone-0: ")
	awaitLeaders(t, c, "ours", 1, 0)
	wantEqual(t, "the leader of a partition that nobody named", c.Partitions(t, "unnamed")[0].Leader, -1)
}
