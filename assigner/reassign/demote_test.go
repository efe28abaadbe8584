package reassign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A demoteRig is a cluster and its journal. It fails every call from the
// dieAt'th on, before or after the call has had its effect, as a kill would.
type demoteRig struct {
	MemoryJournal
	s            partitions.Snapshot
	calls, dieAt int
	refuse       map[partitions.ID]error
	onRead       func()
	busy         error
}

var errDemoteKilled = errors.New("killed")

func newDemoteRig() *demoteRig {
	rig := &demoteRig{s: partitions.Snapshot{ClusterID: "c", Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}}}
	for i, list := range [][]int32{{3, 2, 1}, {1, 3, 2}, {2, 3, 1}} {
		rig.s.Partitions = append(rig.s.Partitions, partitions.Partition{Topic: "t", Partition: int32(i), Replicas: list, Leader: list[0], ISR: list})
	}
	return rig
}

func (r *demoteRig) call(effect func()) error {
	for _, do := range []func(){effect, func() {}} {
		if r.calls++; r.dieAt > 0 && r.calls >= r.dieAt {
			return errDemoteKilled
		}
		do()
	}
	return nil
}

func (r *demoteRig) Save(ctx context.Context, key string, data []byte, version string) (next string, err error) {
	killed := r.call(func() { next, err = r.MemoryJournal.Save(ctx, key, data, version) })
	return next, errors.Join(killed, err)
}

func (r *demoteRig) Read(context.Context, Scope) (partitions.Snapshot, error) {
	s := r.s
	s.Partitions = slices.Clone(s.Partitions)
	if r.onRead != nil {
		r.onRead()
	}
	return s, nil
}

func (r *demoteRig) Submit(_ context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	if r.busy != nil {
		return nil, r.busy
	}
	for _, c := range changes {
		if r.refuse[c.ID()] != nil {
			continue
		}
		if err := r.call(func() { r.s.Partitions[c.Partition].Replicas = c.Replicas }); err != nil {
			return nil, err
		}
	}
	return r.refuse, nil
}

func (r *demoteRig) Elect(_ context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	for _, id := range ids {
		p := &r.s.Partitions[id.Partition]
		if err := r.call(func() { p.Leader = p.Replicas[0] }); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// storedDemotions returns the record less its checksum, which is all that the
// first release's format lacks.
func (r *demoteRig) storedDemotions(t *testing.T) []byte {
	stored, _, _ := r.Load(t.Context(), "demotions.c")
	return WithoutChecksum(stored)
}

// deferOrders is what a run does before it sends lists with demoted brokers last.
func (r *demoteRig) deferOrders(t *testing.T, wanted []partitions.Change) error {
	return journal.Update(t.Context(), newStore(r, "c"), journal.Demotions, func(d *demotions.Record) { d.Defer(wanted) })
}

// must steps with a new executor each time, and after a kill goes on.
func (r *demoteRig) must(t *testing.T, step func(*Executor, context.Context, []int32, DemoteOptions) (DemoteProgress, error), id int32) {
	t.Helper()
	for range 10 {
		p, err := step(New(r, r), t.Context(), []int32{id}, DemoteOptions{})
		switch {
		case errors.Is(err, errDemoteKilled):
			r.dieAt = 0
		case err != nil:
			t.Fatal(err)
		case p.Finished:
			return
		}
	}
	t.Fatal("it does not finish")
}

func TestDemotionSurvivesAKillAtAnyMoment(t *testing.T) {
	for _, restored := range [][]int32{{3, 2}, {2, 3}} {
		for dieAt, killed := 1, true; killed; dieAt++ {
			rig := newDemoteRig()
			rig.dieAt = dieAt
			for _, id := range []int32{3, 3, 2} {
				rig.must(t, (*Executor).DemoteStep, id)
			}
			demoted, err := Demoted(t.Context(), rig, "c")
			if err != nil || !slices.Equal(demoted, []int32{2, 3}) || slices.ContainsFunc(rig.s.Partitions, func(p partitions.Partition) bool { return p.Leader != 1 }) {
				t.Fatalf("kill %d: demoted %v, %v, in %+v", dieAt, demoted, err, rig.s.Partitions)
			}
			for _, id := range restored {
				rig.must(t, (*Executor).RestoreStep, id)
			}
			stored := rig.storedDemotions(t)
			if diff := cmp.Diff(newDemoteRig().s, rig.s); diff != "" || string(stored) != `{"version":1,"data":{}}` {
				t.Fatalf("kill %d: journal %s\n%s", dieAt, stored, diff)
			}
			killed = rig.dieAt == 0
		}
	}
}

func TestStoredDemotionsStayReadable(t *testing.T) {
	golden, err := os.ReadFile("testdata/demotions.json")
	if err != nil {
		t.Fatal(err)
	}
	rig := newDemoteRig()
	rig.must(t, (*Executor).DemoteStep, 3)
	rig.must(t, (*Executor).DemoteStep, 2)
	if stored := rig.storedDemotions(t); string(stored) != strings.TrimSpace(string(golden)) {
		t.Errorf("the format has changed to\n%s", stored)
	}
}

func TestDemoteDoesNotReplaceAMoveThatHasJustBegun(t *testing.T) {
	rig := newDemoteRig()
	moving := []int32{3, 2, 4, 1}
	rig.onRead = func() {
		p := &rig.s.Partitions[0]
		p.Replicas, p.Adding, p.Removing, rig.onRead = moving, []int32{4}, []int32{1}, nil
	}
	rig.refuse = map[partitions.ID]error{rig.s.Partitions[1].ID(): errors.New("policy")}
	synctest.Test(t, func(t *testing.T) {
		p, err := New(rig, rig).Demote(t.Context(), []int32{3}, DemoteOptions{})
		if !errors.Is(err, ErrIncomplete) || len(p.Left) != 2 || len(p.Plan.Partitions) != 1 || len(p.Elect) > 0 {
			t.Errorf("got %+v, %v; want one list reordered, one moving and one refused", p, err)
		}
		if got := rig.s.Partitions; !slices.Equal(got[0].Replicas, moving) || got[2].Replicas[2] != 3 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRestoreGivesUpAndKeepsTheRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newDemoteRig()
		rig.must(t, (*Executor).DemoteStep, 3)
		all := rig.s.Brokers
		rig.s.Brokers = all[:2]
		start := time.Now()
		_, err := New(rig, rig).Restore(t.Context(), []int32{3}, DemoteOptions{})
		if !errors.Is(err, ErrStalled) || !strings.Contains(err.Error(), "broker 3 is down") || time.Since(start) != 10*time.Minute {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
		rig.s.Brokers = all
		rig.must(t, (*Executor).RestoreStep, 3)
		if diff := cmp.Diff(newDemoteRig().s, rig.s); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRestoreAfterARunDuringTheDemotion(t *testing.T) {
	rig := newDemoteRig()
	rig.must(t, (*Executor).DemoteStep, 3)
	wanted := []partitions.Change{{Topic: "t", Replicas: []int32{3, 4, 1}}, {Topic: "t", Partition: 1, Replicas: []int32{3, 4, 2}}}
	if err := rig.deferOrders(t, wanted); err != nil {
		t.Fatal(err)
	}
	// The first move ends, and the second is cancelled.
	p := &rig.s.Partitions[0]
	p.Replicas, p.ISR, p.Leader = []int32{4, 1, 3}, []int32{4, 1, 3}, 4
	rig.must(t, (*Executor).RestoreStep, 3)
	if got := rig.s.Partitions; !slices.Equal(got[0].Replicas, []int32{3, 4, 1}) || got[0].Leader != 3 || !slices.Equal(got[1].Replicas, []int32{1, 3, 2}) {
		t.Errorf("got %+v, want the plan's order, then the original", got)
	}
}

// run gives partition 0 each list in turn, as plans and rollbacks would.
func (r *demoteRig) run(t *testing.T, lists ...[]int32) {
	t.Helper()
	for _, list := range lists {
		if err := r.deferOrders(t, []partitions.Change{{Topic: "t", Replicas: list}}); err != nil {
			t.Fatal(err)
		}
		p := &r.s.Partitions[0]
		p.Replicas, p.ISR, p.Leader = list, list, list[0]
	}
}

func TestRestoreAfterPlansMadeDuringTheDemotion(t *testing.T) {
	first, second := []int32{4, 1, 3}, []int32{4, 2, 3}
	for _, rolledBack := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			rig := newDemoteRig()
			rig.must(t, (*Executor).DemoteStep, 3)
			demoted := rig.s.Partitions[0].Replicas
			rig.run(t, first, second)
			want, wantSaid := second, "[t-0: a run has set its replicas to 4,2,3, so 3,2,1 is not put back]"
			if rolledBack {
				rig.run(t, first, demoted)
				want, wantSaid = []int32{3, 2, 1}, "[]"
			}
			p, err := New(rig, rig).Restore(t.Context(), []int32{3}, DemoteOptions{})
			if got := rig.s.Partitions[0].Replicas; err != nil || !slices.Equal(got, want) || fmt.Sprint(p.PassedOver) != wantSaid {
				t.Errorf("got %v, passing over %v (%v); want %v, passing over %s", got, p.PassedOver, err, want, wantSaid)
			}
		})
	}
}

func TestDemoteSaysWhatItQueuesBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newDemoteRig()
		rig.busy = fmt.Errorf("%w: another batch", ErrBusy)
		_, err := New(rig, rig).Demote(t.Context(), []int32{3}, DemoteOptions{OnEvent: func(e Event) {
			if strings.Contains(e.Message, "another batch") {
				rig.busy = nil
			}
		}})
		if err != nil {
			t.Error(err)
		}
	})
}

// An operator whose command was killed need not run the same one next.
func TestAbandonedDemotionsAndRestoresEndAtTheOriginal(t *testing.T) {
	for seed := range uint64(400) {
		rng, rig := rand.New(rand.NewPCG(seed, 0)), newDemoteRig()
		for range 6 {
			step := (*Executor).DemoteStep
			if rng.IntN(3) == 0 {
				step = (*Executor).RestoreStep
			}
			rig.calls, rig.dieAt = 0, 1+rng.IntN(14)
			id := 1 + rng.Int32N(3)
			for range 4 {
				if p, err := step(New(rig, rig), t.Context(), []int32{id}, DemoteOptions{}); err != nil || p.Finished {
					break
				}
			}
		}
		rig.dieAt = 0
		for _, id := range rng.Perm(3) {
			rig.must(t, (*Executor).RestoreStep, int32(id)+1)
		}
		if diff := cmp.Diff(newDemoteRig().s, rig.s); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}
