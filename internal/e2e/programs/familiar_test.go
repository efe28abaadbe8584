package programs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

const reassignTool = "kafka-reassign-partitions"

// usePrograms builds them all at once, so that the cluster waits for none later.
func usePrograms(t *testing.T) *kafkatest.Cluster {
	t.Helper()
	kafkatest.NeedPrograms(t, "kafka-assigner", "migrator", reassignTool, electionTool, "evenkeel", "healthservice", "drain")
	return kafkatest.Use(t, kafkatest.Config{})
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// listsIn returns the replica lists of a plan in Kafka's JSON, in its order.
func listsIn(t *testing.T, text string) (lists [][]int32) {
	t.Helper()
	var plan struct{ Partitions []struct{ Replicas []int32 } }
	if err := json.Unmarshal([]byte(text), &plan); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for _, p := range plan.Partitions {
		lists = append(lists, p.Replicas)
	}
	return lists
}

// awaitThrottles waits until the brokers and the topics have exactly these throttles.
func awaitThrottles(t *testing.T, c *kafkatest.Cluster, topics []string, want ...string) {
	t.Helper()
	admin := c.Admin(t)
	kafkatest.Eventually(t, func() error {
		ofBrokers, err1 := admin.DescribeBrokerConfigs(t.Context(), 0, 1, 2)
		ofTopics, err2 := admin.DescribeTopicConfigs(t.Context(), topics...)
		var got []string
		errs := []error{err1, err2}
		for _, resource := range append(ofBrokers, ofTopics...) {
			errs = append(errs, resource.Err)
			for _, config := range resource.Configs {
				dynamic := config.Source == kmsg.ConfigSourceDynamicBrokerConfig || config.Source == kmsg.ConfigSourceDynamicTopicConfig
				if dynamic && (strings.Contains(config.Key, "throttled") || strings.HasPrefix(config.Key, "replica.alter")) {
					got = append(got, fmt.Sprintf("%s %s=%s", resource.Name, config.Key, config.MaybeValue()))
				}
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			errs = append(errs, fmt.Errorf("the throttles are %q, want %q", got, want))
		}
		return errors.Join(errs...)
	})
}

// awaitVerified runs a verify command until nothing is in progress, and returns its last output.
func awaitVerified(t *testing.T, name string, args ...string) (out string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if out = kafkatest.Run(t, name, args...).Want(t, 0); strings.Contains(out, "in progress") {
			return errors.New(out)
		}
		return nil
	})
	return out
}

func TestKafkaAssignerRetiresABroker(t *testing.T) {
	c := usePrograms(t)
	before := [][]int32{{0, 2}, {2, 1}, {1, 0}, {0, 1}}
	c.CreateTopic(t, "assigned", before)
	writes := c.Fill(t, "assigned", 400, 100)
	run := func(args ...string) []string {
		return strings.Split(kafkatest.Run(t, "kafka-assigner", append(args, "--bootstrap-server", c.Addr())...).Want(t, 0), "\n")
	}

	var brokers []string
	for id, rack := range []string{"az-a", "az-b", "az-c"} {
		host, port, _ := strings.Cut(c.BrokerAddr(int32(id)), ":")
		brokers = append(brokers, fmt.Sprintf(`{"id":%d,"host":%q,"port":%s,"rack":%q}`, id, host, port, rack))
	}
	wantEqual(t, "brokers", run("--mode", "PRINT_CURRENT_BROKERS"), []string{"CURRENT BROKERS:", "[" + strings.Join(brokers, ",") + "]", ""})
	current := run("--mode", "PRINT_CURRENT_ASSIGNMENT")
	wantEqual(t, "current lists", listsIn(t, current[1]), before)

	lines := run("--mode", "PRINT_REASSIGNMENT", "--broker_hosts_to_remove", c.BrokerAddr(2))
	wantEqual(t, "headings", lines[:3], []string{"CURRENT ASSIGNMENT:", current[1], "NEW ASSIGNMENT:"})
	after := [][]int32{{0, 1}, {1, 0}, {1, 0}, {0, 1}}
	wantEqual(t, "new lists", listsIn(t, lines[3]), after)

	plan := tempFile(t, lines[3])
	c.Tool(t, reassignTool, "--bootstrap-server", c.Addr(), "--execute", "--reassignment-json-file", plan).Want(t, 0)
	awaitVerified(t, reassignTool, "--bootstrap-server", c.Addr(), "--verify", "--reassignment-json-file", plan)
	wantEqual(t, "lists after Kafka's tool ran the plan", c.Replicas(t, "assigned"), after)
	writes.Verify(t)
}

func TestMigratorThroughItsPrompts(t *testing.T) {
	c := usePrograms(t)
	c.CreateTopic(t, "migrated", [][]int32{{0, 1}, {1, 0}})
	writes := c.Fill(t, "migrated", 400, 100)
	run := func(editor, answers string, args ...string) kafkatest.Output {
		cmd := kafkatest.Command(t, "migrator", args...)
		cmd.Stdin, cmd.Env = strings.NewReader(answers), append(cmd.Env, "VISUAL=", "EDITOR="+editor)
		out := kafkatest.Exec(t, cmd)
		out.Want(t, 0)
		return out
	}

	out := run("cat", c.Addr()+"\n1,2\nmigrated\n")
	wantIn(t, out.Stderr, "Zookeeper : ", "Brokers (separated by comma) : ", "Topics to move (separated by comma) : ", "Replicas")
	planned := [][]int32{{2, 1}, {1, 2}}
	wantEqual(t, "the kept plan", listsIn(t, run("", "", "-j").Stdout), planned)
	wantIn(t, run("", c.Addr()+"\n", "-v").Stdout, "There is no active reassignment of partition migrated-0, but replica set is 0,1 rather than 2,1.")

	wantIn(t, run("", c.Addr()+"\n", "-d").Stdout, "| migrated |         0 | 2,1      | any,any  |", "Plan executed successfully!")
	wantIn(t, awaitVerified(t, "migrator", "-v", "--bootstrap-server", c.Addr()), "migrated-0 is completed.", "migrated-1 is completed.")
	wantEqual(t, "lists", c.Replicas(t, "migrated"), planned)

	// An edit that lowers a factor is a warning, and a plan that nobody verifies is not in the next one's way.
	run("sh "+tempFile(t, `printf 'Topic Partition Replicas\nmigrated 0 1\n' >"$1"`), "", "-e")
	wantIn(t, run("", "", "-d", "--bootstrap-server", c.Addr()).Stderr, "warning: migrated-0: lowers the replication factor")
	run("sh "+tempFile(t, `printf 'Topic Partition Replicas\nmigrated 1 1,0\n' >"$1"`), "", "-e")
	run("", "", "-d", "--bootstrap-server", c.Addr())
	awaitVerified(t, "migrator", "-v", "--bootstrap-server", c.Addr())
	wantEqual(t, "lists after the edits", c.Replicas(t, "migrated"), [][]int32{{1}, {1, 0}})
	writes.Verify(t)
}

func TestOneScriptWithKafkasToolAndOurs(t *testing.T) {
	c := usePrograms(t)
	script, err := filepath.Abs("testdata/move-topic.sh")
	if err != nil {
		t.Fatal(err)
	}
	lists := regexp.MustCompile(`"replicas":\[[\d,]*\]`) // Kafka's proposal is random
	printed := map[string]string{}
	for topic, tool := range map[string]string{"theirs": c.ToolPath(t, reassignTool), "ours": kafkatest.Binary(t, reassignTool)} {
		before := [][]int32{{0, 1}, {1, 0}, {0, 2}}
		c.CreateTopic(t, topic, before)
		writes := c.Fill(t, topic, 300, 100)
		cmd := exec.CommandContext(t.Context(), "sh", script, tool, c.Addr(), topic, "1,2")
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "XDG_STATE_HOME="+kafkatest.StateHome(t), "EVENKEEL_BROKER_ADDR=", "EVENKEEL_COMMAND_CONFIG=")
		kafkatest.Exec(t, cmd).Want(t, 0)
		read := func(name string) string {
			text, err := os.ReadFile(filepath.Join(cmd.Dir, name))
			if err != nil {
				t.Fatal(err)
			}
			return string(text)
		}
		wantEqual(t, topic+": lists", c.Replicas(t, topic), listsIn(t, read("plan.json")))
		wantEqual(t, topic+": rollback file", listsIn(t, read("rollback.json")), before)
		awaitThrottles(t, c, []string{topic})
		writes.Verify(t)
		all := read("generate.out") + read("execute.out") + read("verify.out")
		printed[topic] = anyDirs(lists.ReplaceAllString(strings.ReplaceAll(all, topic, "T"), "R"))
	}
	wantEqual(t, "what ours printed, against Kafka's", printed["ours"], printed["theirs"])
}

// anyDirs hides the directories that some releases name in the current assignment.
func anyDirs(text string) string {
	return regexp.MustCompile(`"/[^"]*"`).ReplaceAllString(text, `"any"`)
}

func TestReassignToolWhileMovesRun(t *testing.T) {
	c := usePrograms(t)
	topics, before := []string{"slow", "beside"}, [][]int32{{0, 1}}
	c.CreateTopic(t, "slow", before)
	c.CreateTopic(t, "beside", before)
	writes := c.Fill(t, "slow", 6000, 4096)
	rate := kadm.AlterConfig{Op: kadm.SetConfig, Name: "leader.replication.throttled.rate", Value: kadm.StringPtr("7777777")}
	if _, err := c.Admin(t).AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{rate}, 0); err != nil {
		t.Fatal(err)
	}
	const foreign = "0 leader.replication.throttled.rate=7777777"
	awaitThrottles(t, c, topics, foreign)

	const file = "--reassignment-json-file"
	plan := tempFile(t, `{"version":1,"partitions":[{"topic":"slow","partition":0,"replicas":[1,2]}]}`)
	second := tempFile(t, `{"version":1,"partitions":[{"topic":"beside","partition":0,"replicas":[1,0]}]}`)
	ours := func(args ...string) kafkatest.Output {
		return kafkatest.Run(t, reassignTool, append(args, "--bootstrap-server", c.Addr())...)
	}
	theirs := func(args ...string) string {
		return anyDirs(c.Tool(t, reassignTool, append(args, "--bootstrap-server", c.Addr())...).Want(t, 0))
	}
	throttledAt := func(rate string) []string {
		var all []string
		for id := range 3 {
			all = append(all, fmt.Sprintf("%d follower.replication.throttled.rate=%s", id, rate), fmt.Sprintf("%d leader.replication.throttled.rate=%s", id, rate))
		}
		return append(all, "slow follower.replication.throttled.replicas=0:2", "slow leader.replication.throttled.replicas=0:0,0:1")
	}

	executed := ours("--execute", file, plan, "--throttle", "1024").Want(t, 0)
	awaitThrottles(t, c, topics, throttledAt("1024")...)
	wantEqual(t, "--list", ours("--list").Want(t, 0), theirs("--list"))
	verified := ours("--verify", file, plan).Want(t, 0)
	wantIn(t, verified, "slow-0 is still in progress.")
	wantEqual(t, "--verify", verified, theirs("--verify", file, plan))

	// A second plan needs --additional, and leaves the first one's throttle on.
	refused := ours("--execute", file, second)
	refused.Want(t, 1)
	wantIn(t, refused.Stderr, "--additional")
	ours("--execute", file, second, "--additional").Want(t, 0)
	wantIn(t, awaitVerified(t, reassignTool, "--verify", file, second, "--bootstrap-server", c.Addr()), "beside-0 is completed.")
	awaitThrottles(t, c, topics, throttledAt("1024")...)
	again := ours("--execute", file, plan, "--additional", "--throttle", "2048").Want(t, 0)
	wantEqual(t, "--execute again", again, strings.Replace(executed, "1024", "2048", 1))
	awaitThrottles(t, c, topics, throttledAt("2048")...)

	// Ours puts back the order of the list, and the throttle that was there.
	wantIn(t, ours("--cancel", file, plan).Want(t, 0), "Successfully cancelled partition reassignment for: slow-0\n")
	wantEqual(t, "lists after --cancel", c.Replicas(t, "slow"), before)
	wantEqual(t, "--list", ours("--list").Want(t, 0), "No partition reassignments found.\n")
	wantIn(t, ours("--verify", file, plan).Want(t, 0), "There is no active reassignment of partition slow-0, but replica set is 0,1 rather than 1,2.")
	idle := tempFile(t, `{"partitions":[{"topic":"beside","partition":0,"replicas":[1,0]},{"topic":"slow","partition":0,"replicas":[0,1]}]}`)
	ours("--execute", file, idle, "--throttle", "1024").Want(t, 0)
	wantIn(t, ours("--verify", file, idle).Stderr, "broker 0 keeps leader.replication.throttled.rate=7777777")
	awaitThrottles(t, c, topics, foreign)

	// What Kafka's tool began is cancelled by its rollback file, and cleared with no journal.
	wantEqual(t, "--execute", executed, theirs("--execute", file, plan, "--throttle", "1024"))
	rollback := tempFile(t, strings.Split(executed, "\n")[2])
	wantIn(t, ours("--cancel", file, rollback, "--state-dir", t.TempDir()).Want(t, 0), "Successfully cancelled partition reassignment for: slow-0\n")
	c.WaitReplicas(t, "slow", before...)
	awaitThrottles(t, c, topics)
	writes.Verify(t)
}

func TestReassignToolMovesALogDirectory(t *testing.T) {
	c := usePrograms(t)
	c.CreateTopic(t, "shelved", [][]int32{{0}})
	writes := c.Fill(t, "shelved", 100, 100)
	// One of the two is a move, whichever directory the broker chose.
	for _, dir := range c.LogDirs(0) {
		args := []string{"--bootstrap-server", c.Addr(), "--reassignment-json-file",
			tempFile(t, fmt.Sprintf(`{"partitions":[{"topic":"shelved","partition":0,"replicas":[0],"log_dirs":[%q]}]}`, dir))}
		out := kafkatest.Run(t, reassignTool, append(args, "--execute", "--replica-alter-log-dirs-throttle", "9000000")...).Want(t, 0)
		wantIn(t, out, "The replica-alter-dir throttle limit was set to 9000000 B/s")
		wantIn(t, awaitVerified(t, reassignTool, append(args, "--verify")...), "Reassignment of replica shelved-0-0 completed successfully.")
		dirs, err := c.Admin(t).DescribeBrokerLogDirs(t.Context(), 0, nil)
		if _, there := dirs.Lookup(dir, "shelved", 0); err != nil || !there {
			t.Errorf("shelved-0 is not in %s: %v", dir, err)
		}
	}
	awaitThrottles(t, c, []string{"shelved"})
	writes.Verify(t)
}
