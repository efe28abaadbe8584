package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Kafka's names of the throttles.
const (
	LeaderList   = "leader.replication.throttled.replicas"
	FollowerList = "follower.replication.throttled.replicas"
	LeaderRate   = "leader.replication.throttled.rate"
	FollowerRate = "follower.replication.throttled.rate"
	DirRate      = "replica.alter.log.dirs.io.max.bytes.per.second"

	// Crawl lets a partition from Rig.Topic take over a minute, so that a test acts
	// in the middle of its copy.
	Crawl      = "16KiB"
	CrawlBytes = "16384"
)

// A Rig is a cluster that is watched with none of the code under test.
type Rig struct {
	*kafkatest.Cluster
	t   *testing.T
	Adm *kadm.Client
}

// NewRig takes a cluster for the rest of the test.
func NewRig(t *testing.T, cfg kafkatest.Config) Rig {
	t.Helper()
	kafkatest.NeedPrograms(t, "evenkeel")
	c := kafkatest.Use(t, cfg)
	return Rig{c, t, c.Admin(t)}
}

// For returns the rig for a subtest, with which its clients then end.
func (r Rig) For(t *testing.T) Rig {
	r.t = t
	return r
}

// Topic creates a topic with 8 MiB in each partition.
func (r Rig) Topic(name string, replicas [][]int32, configs ...string) *kafkatest.Writes {
	r.t.Helper()
	r.CreateTopic(r.t, name, replicas, configs...)
	return r.Fill(r.t, name, 128*len(replicas), 64<<10)
}

// Plan writes a plan with no "from", as Kafka's tool would.
func (r Rig) Plan(changes ...partitions.Change) string {
	r.t.Helper()
	data, err := json.Marshal(partitions.Plan{Partitions: changes})
	path := filepath.Join(r.t.TempDir(), "plan.json")
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return path
}

// To is a change with no "from".
func To(topic string, partition int32, replicas ...int32) partitions.Change {
	return partitions.Change{Topic: topic, Partition: partition, Replicas: replicas}
}

// Run runs the CLI, and wants an exit code and phrases in what it prints.
func (r Rig) Run(code int, line string, phrases ...string) kafkatest.Output {
	r.t.Helper()
	out := kafkatest.Run(r.t, "evenkeel", append(strings.Fields(line), "--broker-addr", r.Addr())...)
	r.Want(out, code, phrases...)
	return out
}

func (r Rig) Want(out kafkatest.Output, code int, phrases ...string) {
	r.t.Helper()
	out.Want(r.t, code)
	r.t.Log(out)
	for _, phrase := range phrases {
		if !strings.Contains(out.Stdout+out.Stderr, phrase) {
			r.t.Fatalf("the output lacks %q", phrase)
		}
	}
}

// A Job is the CLI in the background.
type Job struct {
	Rig
	cmd *exec.Cmd
	mu  sync.Mutex
	out bytes.Buffer
}

// Background starts the CLI, and does not wait for it.
func (r Rig) Background(line string) *Job {
	r.t.Helper()
	return r.StartProgram("evenkeel", append(strings.Fields(line), "--broker-addr", r.Addr())...)
}

// StartProgram is Background for any of the example programs.
func (r Rig) StartProgram(name string, args ...string) *Job {
	r.t.Helper()
	j := &Job{Rig: r, cmd: kafkatest.Command(r.t, name, args...)}
	j.cmd.Stdout, j.cmd.Stderr = j, j
	if err := j.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	return j
}

func (j *Job) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.Write(p)
}

func (j *Job) Output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.String()
}

// Says waits for a phrase.
func (j *Job) Says(phrase string) {
	j.t.Helper()
	kafkatest.Eventually(j.t, func() error {
		if text := j.Output(); !strings.Contains(text, phrase) {
			return fmt.Errorf("no %q in:\n%s", phrase, text)
		}
		return nil
	})
}

// Kill ends the job as kill -9 does.
func (j *Job) Kill() {
	j.t.Helper()
	j.Signal(os.Kill)
	j.Ends(-1)
}

func (j *Job) Signal(sig os.Signal) {
	j.t.Helper()
	if err := j.cmd.Process.Signal(sig); err != nil {
		j.t.Fatal(err)
	}
}

// Ends waits for the exit, and wants its code and phrases in what was printed.
func (j *Job) Ends(code int, phrases ...string) {
	j.t.Helper()
	_ = j.cmd.Wait() // the code is checked below
	j.Want(kafkatest.Output{Stderr: j.Output(), Code: j.cmd.ProcessState.ExitCode()}, code, phrases...)
}

// Settings returns every dynamic setting of the topics, the live brokers and the
// cluster's default, by "resource key".
func (r Rig) Settings() (map[string]string, error) {
	ctx := r.t.Context()
	meta, err := r.Adm.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	all := map[string]string{}
	for source, read := range map[kmsg.ConfigSource]func() (kadm.ResourceConfigs, error){
		kmsg.ConfigSourceDynamicTopicConfig: func() (kadm.ResourceConfigs, error) {
			meta.Topics.FilterInternal()
			return r.Adm.DescribeTopicConfigs(ctx, meta.Topics.Names()...)
		},
		kmsg.ConfigSourceDynamicBrokerConfig: func() (kadm.ResourceConfigs, error) {
			return r.Adm.DescribeBrokerConfigs(ctx, meta.Brokers.NodeIDs()...)
		},
		kmsg.ConfigSourceDynamicDefaultBrokerConfig: func() (kadm.ResourceConfigs, error) { return r.Adm.DescribeBrokerConfigs(ctx) },
	} {
		resources, err := read()
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			if resource.Err != nil {
				return nil, resource.Err
			}
			for _, c := range resource.Configs {
				if c.Source == source && c.Key != "min.insync.replicas" {
					all[strings.TrimSpace(resource.Name+" "+c.Key)] = c.MaybeValue()
				}
			}
		}
	}
	return all, nil
}

// WantSettings waits until these are all the dynamic settings.
func (r Rig) WantSettings(want map[string]string) {
	r.t.Helper()
	if want == nil {
		want = map[string]string{}
	}
	kafkatest.Eventually(r.t, func() error {
		got, err := r.Settings()
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			return fmt.Errorf("settings (-want +got):\n%s", diff)
		}
		return err
	})
}

// WantSetting waits for one setting.
func (r Rig) WantSetting(name, want string) {
	r.t.Helper()
	kafkatest.Eventually(r.t, func() error {
		got, err := r.Settings()
		if err == nil && got[name] != want {
			return fmt.Errorf("%s is not %q among %v", name, want, got)
		}
		return err
	})
}

func (r Rig) SetBroker(key, value string, brokers ...int32) {
	r.t.Helper()
	answers, err := r.Adm.AlterBrokerConfigs(r.t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, brokers...)
	if err != nil || answers[0].Err != nil {
		r.t.Fatal(err, answers)
	}
}

// SetTopic sets one of a topic's settings, and waits until it shows.
func (r Rig) SetTopic(topic, key, value string) {
	r.t.Helper()
	answers, err := r.Adm.AlterTopicConfigs(r.t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, topic)
	if err != nil || answers[0].Err != nil {
		r.t.Fatal(err, answers)
	}
	r.WantSetting(topic+" "+key, value)
}

// HoldOldRecords gives partition 0 of a topic a record of an hour ago that no
// retention deletes, since a record from the future shares its segment. A run that
// cuts the topic's retention then waits.
func (r Rig) HoldOldRecords(topic string) {
	r.t.Helper()
	client := r.Client(r.t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, age := range []time.Duration{time.Hour, -30 * time.Minute} {
		if err := client.ProduceSync(r.t.Context(), &kgo.Record{Topic: topic, Timestamp: time.Now().Add(-age)}).FirstErr(); err != nil {
			r.t.Fatal(err)
		}
	}
}

// WantReplicas wants these lists, in order.
func (r Rig) WantReplicas(topic string, want ...[]int32) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.Replicas(r.t, topic)); diff != "" {
		r.t.Fatalf("replicas of %s (-want +got):\n%s", topic, diff)
	}
}

func (r Rig) WantPreferredLeaders(topic string) {
	r.t.Helper()
	for i, p := range r.Partitions(r.t, topic) {
		if p.Leader != p.Replicas[0] {
			r.t.Fatalf("%s-%d on %v is led by %d", topic, i, p.Replicas, p.Leader)
		}
	}
}

// Dirs returns where a broker keeps partition 0 of a topic, where it is copying
// it to, and the other of its two directories.
func (r Rig) Dirs(broker int32, topic string) (current, future, other string) {
	r.t.Helper()
	described, err := r.Adm.DescribeBrokerLogDirs(r.t.Context(), broker, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	for path, dir := range described {
		if p, has := dir.Topics[topic][0]; has && p.IsFuture {
			future = path
		} else if has {
			current = path
		}
	}
	other = r.LogDirs(broker)[0]
	if other == current {
		other = r.LogDirs(broker)[1]
	}
	return current, future, other
}
