package recovery_test

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/e2e"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

// Every command here has a state directory of its own, as each start of a Kubernetes Job has.
func TestARunOutlivesItsMachine(t *testing.T) {
	r := e2e.NewRig(t, kafkatest.Config{})
	origin := [][]int32{{0, 1}, {1, 0}}
	filled := r.Topic("orders", origin)
	writes := r.StartProducer(t, "orders")
	elsewhere := func(line string) string { return line + " --state-dir " + t.TempDir() }
	run := func(code int, line string, phrases ...string) kafkatest.Output {
		t.Helper()
		return r.Run(code, elsewhere(line), phrases...)
	}
	plan := r.Plan(e2e.To("orders", 0, 0, 2), e2e.To("orders", 1, 1, 2))
	slowly := "apply --yes --throttle " + e2e.Crawl + " "

	// A demotion from before the topic goes into it with this machine's journal.
	r.Run(0, "demote --yes 0")
	r.Run(0, "journal init", "Created topic", "Moved 1 document")
	run(0, "journal init", "exists already")
	r.SetBroker(e2e.LeaderRate, "5000000", 1)
	r.WantSetting("1 "+e2e.LeaderRate, "5000000")
	before, err := r.Settings()
	if err != nil {
		t.Fatal(err)
	}
	run(0, "status", "Demoted brokers:  0")
	run(0, "restore --yes 0")
	r.WantReplicas("orders", origin...)
	r.WantPreferredLeaders("orders")

	t.Log("of two applies, one runs; it is killed, and the run is shown, sped up and cancelled")
	jobs := []*e2e.Job{r.Background(elsewhere(slowly + plan)), r.Background(elsewhere(slowly + plan))}
	kafkatest.Eventually(t, func() error {
		if strings.Contains(jobs[0].Output(), "another apply is running") {
			slices.Reverse(jobs)
		}
		if !strings.Contains(jobs[1].Output(), "another apply is running") {
			return errors.New("neither was refused")
		}
		return nil
	})
	jobs[1].Ends(1, ", process ")
	jobs[0].Says("orders-1: started")
	run(0, "throttle --yes 20KiB")
	r.WantSetting("2 "+e2e.FollowerRate, "20480")
	jobs[0].Kill()
	run(0, "status", "2 moves running", "Its number:       1", "Held by: ")
	run(0, "throttle --yes 24KiB", "seems to have died")
	r.WantSetting("2 "+e2e.FollowerRate, "24576")
	run(0, "cancel --yes", "2 cancelled")
	r.WantReplicas("orders", origin...)
	r.WantSettings(before)

	t.Log("a run that also moves the journal is interrupted, killed, finished and rolled back")
	ofJournal := r.Replicas(t, reassign.JournalTopic)[0]
	plan = r.Plan(e2e.To("orders", 0, 0, 2), e2e.To("orders", 1, 1, 2), e2e.To(reassign.JournalTopic, 0, ofJournal[2], ofJournal[1]))
	job := r.Background(elsewhere(slowly + "--allow-lower-factor --output json --log-format json " + plan))
	job.Says(`"event":"ended","topic":"` + reassign.JournalTopic)
	job.Signal(syscall.SIGTERM)
	job.Ends(1, `"interrupted": true`, `"resumable": true`, `"state": "moving"`, `"level":"INFO","msg":"0,1 to 0,2","event":"started"`)
	job = r.Background(elsewhere("apply --yes --log-format json --run 2"))
	job.Says(`"event":"progress"`)
	job.Kill()
	if out := run(0, "apply --yes --run 2 --throttle 100MiB", "seems to have died", "3 of 3 partitions done"); strings.Contains(out.Stderr, "started") {
		t.Error("the resumed run announces moves as started")
	}
	r.WantReplicas("orders", []int32{0, 2}, []int32{1, 2})
	r.WantSettings(before)
	run(2, "apply --yes --run 2", "has ended")
	run(0, "rollback --yes --run 2")
	r.WantReplicas("orders", origin...)
	r.WantReplicas(reassign.JournalTopic, ofJournal)
	r.WantSettings(before)
	run(0, "history", "cancelled, 0 done", "rollback: 3 partitions of "+reassign.JournalTopic+", orders")

	t.Log("what a local journal holds is reported")
	r.Run(0, "demote --yes --local-journal 2")
	r.Run(0, "status", "the local journal holds the demotion of broker 2", "Demoted brokers:  none")
	r.Run(0, "restore --yes --local-journal 2")
	filled.Verify(t)
	writes.Verify(t)
}

func TestAnOfflineJournal(t *testing.T) {
	r := e2e.NewRig(t, kafkatest.Config{})
	r.CreateTopic(t, reassign.JournalTopic, [][]int32{{2}})
	r.CreateTopic(t, "orders", [][]int32{{0}})
	plan := r.Plan(e2e.To("orders", 0, 1))
	r.Run(2, "journal init", "would lose the journal")
	r.Stop(t, 2)
	const unreadable = "journal cannot be read"
	r.Run(1, "apply --yes "+plan, unreadable, "its replicas are on broker 2", "--local-journal")
	r.Run(1, "status", unreadable)
	r.WantReplicas("orders", []int32{0})
	r.Run(0, "get partitions", "offline")
	r.Run(3, "check healthy", reassign.JournalTopic)
	r.Run(3, "verify "+plan, unreadable)
	r.Run(0, "apply --yes --local-journal "+plan)
	r.WantReplicas("orders", []int32{1})
}
