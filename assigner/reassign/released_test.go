package reassign_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/simcluster"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// releasedDir has the journals of the first release. Its README describes them.
const releasedDir = "testdata/released"

// A resumed is a recorded cluster and its journal, in a new process. Its methods
// return errors, so that a test can also expect them to fail.
type resumed struct {
	*bench
	ctx      context.Context
	executor *reassign.Executor
	plan     partitions.Plan // as the operator has it, with no From
}

// resume loads a phase a minute after it was recorded. Brokers that were down are back.
func resume(b *bench, phase string, withJournal bool) *resumed {
	var recorded struct {
		Time       time.Time
		Down       []int32
		OldData    bool `json:"old_data"`
		Plan       partitions.Plan
		Partitions []simcluster.Partition
		Settings   []reassign.Setting
	}
	data, err := os.ReadFile(filepath.Join(releasedDir, phase, "cluster.json"))
	b.wantErr(err, nil)
	b.wantErr(json.Unmarshal(data, &recorded), nil)
	b.Parts, b.OldData = recorded.Partitions, recorded.OldData
	for _, s := range recorded.Settings {
		b.Configs[reassign.Setting{Resource: s.Resource, Key: s.Key}] = s.Value
	}
	for _, broker := range recorded.Down {
		b.Revive(broker)
	}
	time.Sleep(time.Until(recorded.Time) + time.Minute)

	dir := b.t.TempDir()
	if withJournal {
		b.wantErr(os.CopyFS(dir, os.DirFS(filepath.Join(releasedDir, phase, "journal"))), nil)
	}
	return &resumed{b, b.within(time.Hour), reassign.New(b.sim, fileJournal(b.t, dir)), recorded.Plan}
}

func differs[T comparable](what string, got, want T) error {
	if got == want {
		return nil
	}
	return fmt.Errorf("%s: got %v, want %v", what, got, want)
}

func wantOutcome(results reassign.Results, err error, wantResults string, wantErr error) error {
	if !errors.Is(err, wantErr) {
		return fmt.Errorf("got error %v, want %v", err, wantErr)
	}
	var states []string
	for _, result := range results {
		states = append(states, fmt.Sprint(result.ID(), " ", result.State))
	}
	return differs("results", strings.Join(states, ", "), wantResults)
}

// An action is what an operator does next, with a check of what it returns.
type action func(*resumed) error

// applies gives the plan again with no rate, so that the journal's must be kept.
func applies(rate int64, results string, wantErr error) action {
	return func(r *resumed) error {
		p, err := r.executor.Apply(r.ctx, r.plan, r.opts)
		return errors.Join(wantOutcome(p.Results, err, results, wantErr), differs("rate", p.ThrottleBytesPerSec, rate))
	}
}

// appliesFromStatus resumes with the plan that the journal has.
func appliesFromStatus(results string) action {
	return func(r *resumed) error {
		status, err := r.executor.Status(r.ctx)
		if err != nil || status.Run == nil {
			return fmt.Errorf("the journal has no run (%v)", err)
		}
		p, err := r.executor.Apply(r.ctx, status.Run.Plan, r.opts)
		return wantOutcome(p.Results, err, results, nil)
	}
}

// steps is applies for a controller, which goes on with a retention cut that Apply ends.
func steps(results string) action {
	return func(r *resumed) error {
		for {
			p, err := r.executor.Step(r.ctx, r.plan, r.opts)
			if err != nil || p.Finished || r.ctx.Err() != nil {
				return errors.Join(wantOutcome(p.Results, err, results, nil), differs("rate", p.ThrottleBytesPerSec, recordedRate))
			}
			time.Sleep(p.RetryAfter)
		}
	}
}

func cancels(results string) action {
	return func(r *resumed) error {
		p, err := r.executor.Cancel(r.ctx, reassign.Which{}, r.opts)
		return wantOutcome(p.Results, err, results, nil)
	}
}

func rollsBack(results string) action {
	return func(r *resumed) error {
		p, err := r.executor.Rollback(r.ctx, r.plan, r.opts)
		return wantOutcome(p.Results, err, results, nil)
	}
}

func settles(r *resumed) error {
	for range 30 {
		r.Tick()
	}
	results, err := r.executor.Settle(r.ctx, r.plan, r.opts)
	return wantOutcome(results, err, allDone, nil)
}

func cleansUp(r *resumed) error {
	_, err := r.executor.Apply(r.ctx, partitions.Plan{}, r.opts)
	return err
}

func undoesCut(r *resumed) error {
	undone, err := r.executor.UndoCuts(r.ctx)
	return errors.Join(err, differs("cuts undone", len(undone), 1), differs("retention", r.Configs[onTopic("a", retention)], "86400000"))
}

// demotes finishes the demotion of whichever brokers the journal names.
func demotes(r *resumed) error {
	status, err := r.executor.Status(r.ctx)
	if err == nil {
		_, err = r.executor.Demote(r.ctx, status.Demoted, reassign.DemoteOptions{})
	}
	return err
}

func restores(r *resumed) error {
	_, err := r.executor.Restore(r.ctx, []int32{0}, reassign.DemoteOptions{})
	return err
}

// finds checks the replicas in their order, that nothing moves, and that the preferred
// replicas lead. A star marks a replica in the directory /b.
func finds(want string) action {
	return func(r *resumed) error {
		var lists []string
		for _, p := range r.Parts {
			var list []string
			for _, b := range p.Replicas {
				if p.Reassigning() || p.Copy(b).Future != "" {
					return fmt.Errorf("%s is still moving", p.ID())
				}
				list = append(list, fmt.Sprint(b)+map[string]string{"/b": "*"}[p.Copy(b).Dir])
			}
			text := strings.Join(list, ",")
			if p.Leader != p.Replicas[0] {
				text += fmt.Sprint(" led by ", p.Leader)
			}
			lists = append(lists, text)
		}
		return differs("replicas", strings.Join(lists, "; "), want)
	}
}

// carry takes the actions, and checks that they leave nothing of ours behind.
func (r *resumed) carry(actions []action) error {
	for _, act := range actions {
		if err := act(r); err != nil {
			return err
		}
	}
	began := map[reassign.Setting]string{onBroker(0, leaderRate): "5", onTopic("a", leaderList): "9:9", onTopic("a", retention): "86400000"}
	if !maps.Equal(r.Configs, began) {
		return fmt.Errorf("settings are %v, and began as %v", r.Configs, began)
	}
	status, err := r.executor.Status(r.ctx)
	if err != nil || status.Run != nil || len(status.Held)+len(status.Demoted) > 0 {
		return fmt.Errorf("the journal still holds %+v (%v)", status, err)
	}
	return nil
}

const (
	recordedRate = 1234

	allDone       = "a-0 done, a-1 done, b-0 done"
	bothCancelled = "a-0 cancelled, a-1 cancelled, b-0 not-started"

	// The replicas of a-0, a-1 and b-0.
	atOrigin  = "0,1; 1,0; 0,1"
	atTarget  = "2,1; 2,1; 3,1"
	atDemoted = "1,0; 1,0; 1,0"
)

// An ending is one way to carry each of some phases to its end.
type ending struct {
	name    string
	phases  string
	actions []action
}

func releasedEndings() []ending {
	const (
		unstarted = "run-journalled run-throttles-journalled run-throttles-half-written run-unsent "
		running   = "run-unconfirmed run-copying run-target-down run-deferred run-started "
		arrived   = "run-not-elected run-election-unconfirmed run-releasing run-half-released "
		cut       = "cut-journalled cut-unconfirmed cut-in-force cut-releasing cut-release-unconfirmed "
		cancel    = "cancel-ordered cancel-unsent cancel-unconfirmed cancel-order-unrestored cancel-order-unconfirmed "
	)
	return []ending{
		{"apply", unstarted + running + arrived + cut, []action{applies(recordedRate, allDone, nil), finds(atTarget)}},
		{"apply from status", unstarted + running + arrived + cut, []action{appliesFromStatus(allDone), finds(atTarget)}},
		{"step", running + cut, []action{steps(allDone), finds(atTarget)}},
		{"settle", "run-started", []action{settles, finds(atTarget)}},
		{"undo the cut", "cut-unconfirmed cut-in-force cut-releasing", []action{undoesCut, applies(recordedRate, allDone, nil), finds(atTarget)}},
		{"apply", "throttle-ordered throttle-half-written", []action{applies(4321, allDone, nil), finds(atTarget)}},
		{"clean up", "run-dead-broker", []action{cleansUp, finds(atTarget)}},
		{"apply", "run-topic-deleted", []action{applies(recordedRate, "a-0 done, a-1 done, b-0 failed", reassign.CauseTopicDeleted), finds("2,1; 2,1")}},
		// Someone else's cancel leaves Kafka's order, which is not ours to put back.
		{"apply", "run-cancelled-by-another", []action{
			applies(recordedRate, "a-0 cancelled, a-1 done, b-0 done", reassign.CauseCancelledByOther), finds("1,0 led by 0; 2,1; 3,1"),
		}},

		{"cancel", cancel + "run-unconfirmed run-copying", []action{cancels(bothCancelled), finds(atOrigin)}},
		{"apply", cancel, []action{applies(recordedRate, bothCancelled, reassign.ErrCancelled), finds(atOrigin)}},
		{"roll back", "run-finished run-releasing rollback-half-done", []action{rollsBack(allDone), finds(atOrigin)}},
		{"roll back", "rollback-cancelling", []action{rollsBack(allDone), finds(atOrigin)}},

		{"apply", "dirs-unsent dirs-copying", []action{applies(recordedRate, "a-1 done", nil), finds("0,1; 1*,0; 0,1")}},
		{"cancel", "dirs-copying", []action{cancels("a-1 cancelled"), finds(atOrigin)}},

		{"demote and restore", "demotion-unsent demotion-not-elected demotion-complete", []action{demotes, finds(atDemoted), restores, finds(atOrigin)}},
		{"apply and restore", "demotion-with-run", []action{
			applies(recordedRate, "a-1 done", nil), finds("1,0; 2,0; 1,0"), restores, finds("0,1; 0,2; 0,1"),
		}},
		{"restore", "demotion-complete restore-unsent restore-half-done", []action{restores, finds(atOrigin)}},
	}
}

func TestReleasedJournalsAreCarriedToTheirEnd(t *testing.T) {
	var covered []string
	for _, e := range releasedEndings() {
		for phase := range strings.FieldsSeq(e.phases) {
			covered = append(covered, phase)
			simulate(t, phase+"/"+e.name, func(b *bench) {
				b.wantErr(resume(b, phase, true).carry(e.actions), nil)
			})
		}
	}
	recorded, _ := filepath.Glob(filepath.Join(releasedDir, "*", "cluster.json"))
	for _, file := range recorded {
		if phase := filepath.Base(filepath.Dir(file)); !slices.Contains(covered, phase) {
			t.Errorf("nothing carries %s to its end", phase)
		}
	}
}

// An ending that passed with an empty journal would not show that the files are understood.
func TestReleasedJournalsAreNeeded(t *testing.T) {
	for _, e := range releasedEndings() {
		for phase := range strings.FieldsSeq(e.phases) {
			simulate(t, phase+"/"+e.name, func(b *bench) {
				if resume(b, phase, false).carry(e.actions) == nil {
					b.t.Error("it ends well without its journal")
				}
				b.Faults = nil // they are to be expected
			})
		}
	}
}
