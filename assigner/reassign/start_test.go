package reassign_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A startCluster has partitions of one replica on broker 1, whose moves end when the test says.
type startCluster struct {
	partitions []partitions.Partition
	submit     func(partitions.Change) error // may refuse
	lost       int                           // how many requests fail without arriving
}

func newStartCluster(n int32) (*startCluster, partitions.Plan) {
	c := &startCluster{submit: func(partitions.Change) error { return nil }}
	var plan partitions.Plan
	for i := range n {
		c.partitions = append(c.partitions, partitions.Partition{Topic: "t", Partition: i, Replicas: []int32{1}, Leader: 1, ISR: []int32{1}})
		plan.Partitions = append(plan.Partitions, partitions.Change{Topic: "t", Partition: i, Replicas: []int32{2}})
	}
	return c, plan
}

func (c *startCluster) Read(context.Context, reassign.Scope) (partitions.Snapshot, error) {
	return partitions.Snapshot{ClusterID: "c", Brokers: []partitions.Broker{{ID: 1}, {ID: 2}}, Partitions: slices.Clone(c.partitions)}, nil
}

func (c *startCluster) Submit(_ context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	if c.lost--; c.lost >= 0 {
		return nil, errors.New("no answer")
	}
	refused := map[partitions.ID]error{}
	for _, change := range changes {
		if err := c.submit(change); err != nil {
			refused[change.ID()] = err
			continue
		}
		p := &c.partitions[change.Partition]
		p.Replicas, p.Adding, p.Removing = []int32{2, 1}, []int32{2}, []int32{1}
	}
	return refused, nil
}

func (*startCluster) Elect(context.Context, []partitions.ID) (map[partitions.ID]error, error) {
	return nil, nil
}

func (c *startCluster) put(partition, broker int32) {
	c.partitions[partition] = partitions.Partition{Topic: "t", Partition: partition, Replicas: []int32{broker}, Leader: broker, ISR: []int32{broker}}
}

func wantSettled(t *testing.T, ex *reassign.Executor, plan partitions.Plan, unfinished bool, want ...reassign.State) {
	t.Helper()
	results, err := ex.Settle(t.Context(), plan, reassign.Options{})
	var got []reassign.State
	for _, r := range results {
		got = append(got, r.State)
	}
	status, statusErr := ex.Status(t.Context())
	if err = errors.Join(err, statusErr); err != nil || !slices.Equal(got, want) || (status.Run != nil) != unfinished {
		t.Errorf("got %v, run %v, error %v; want %v, unfinished %t", got, status.Run, err, want, unfinished)
	}
}

func TestStartOutwaitsABusyClusterAndSettleEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, plan := newStartCluster(2)
		busy := 3
		c.submit = func(partitions.Change) error {
			if busy--; busy >= 0 {
				return reassign.ErrBusy
			}
			return nil
		}
		ex := reassign.New(c, nil)
		if known, err := ex.Knows(t.Context(), plan); known || err != nil {
			t.Errorf("before the start, Knows gives %t, %v", known, err)
		}
		if p, err := ex.Start(t.Context(), plan, reassign.Options{}); err != nil || p.Finished || p.Moving != 2 {
			t.Fatalf("Start gives %+v, %v", p, err)
		}
		c.put(0, 2)
		wantSettled(t, ex, plan, true, reassign.Done, reassign.Moving)
		c.put(1, 1) // someone cancels it, which one read does not prove
		wantSettled(t, ex, plan, false, reassign.Done, reassign.NotStarted)
		if known, err := ex.Knows(t.Context(), plan); !known || err != nil {
			t.Errorf("after the end, Knows gives %t, %v", known, err)
		}
	})
}

func TestStartReportsWhatDidNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, plan := newStartCluster(2)
		c.lost = 1
		c.submit = func(change partitions.Change) error { return []error{nil, errors.New("policy")}[change.Partition] }
		ex := reassign.New(c, nil)
		if _, err := ex.Start(t.Context(), plan, reassign.Options{}); err == nil {
			t.Error("a request was lost, and Start gives no error")
		}
		_, err := ex.Start(t.Context(), plan, reassign.Options{})
		if !errors.Is(err, reassign.ErrIncomplete) || !strings.Contains(err.Error(), "t-1: failed") || !c.partitions[0].Reassigning() {
			t.Errorf("got %v, with %+v", err, c.partitions)
		}
	})
}

func TestSettleStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, plan := newStartCluster(2)
		ex := reassign.New(c, nil)
		if _, err := ex.Step(t.Context(), plan, reassign.Options{MaxMoves: 1}); err != nil {
			t.Fatal(err)
		}
		c.put(0, 2)
		wantSettled(t, ex, plan, true, reassign.Done, reassign.NotStarted)
	})
}

func TestAPlanWithNothingToDoIsKnownOnceStarted(t *testing.T) {
	c, plan := newStartCluster(1)
	c.put(0, 2)
	journal := new(reassign.MemoryJournal)
	if p, err := reassign.New(c, journal).Start(t.Context(), plan, reassign.Options{}); err != nil || !p.Finished {
		t.Fatalf("Start gives %+v, %v", p, err)
	}
	if known, err := reassign.New(c, journal).Knows(t.Context(), plan); !known || err != nil {
		t.Errorf("Knows gives %t, %v", known, err)
	}
	stored, _, err := journal.Load(t.Context(), "started.c")
	golden, goldenErr := os.ReadFile("testdata/started.json")
	if err = errors.Join(err, goldenErr); err != nil || !bytes.Equal(reassign.WithoutChecksum(stored), bytes.TrimSpace(golden)) {
		t.Errorf("the journal holds %s, want %s (%v)", stored, golden, err)
	}
}
