package journal_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A failing journal refuses its nth write and all later ones.
type failing struct {
	reassign.Journal
	writesLeft *int
}

func (j failing) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	*j.writesLeft--
	if *j.writesLeft < 0 {
		return "", errors.New("killed")
	}
	return j.Journal.Save(ctx, key, data, version)
}

func storeOf(j reassign.Journal) *journal.Store {
	return journal.NewStore(j, "c", func(key string) string { return key })
}

// midRun returns a journal with an unfinished run and a demoted broker, and its cluster.
func midRun(t *testing.T, target int32) (*reassign.MemoryJournal, *reassigntest.Cluster, partitions.Plan) {
	t.Helper()
	c := reassigntest.NewCluster(partitions.Snapshot{
		ClusterID: "c", Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}},
		Partitions: []partitions.Partition{{Topic: "t", Replicas: []int32{1}, ISR: []int32{1}, Leader: 1, SizeBytes: new(int64(1 << 20))}},
	})
	j, plan := new(reassign.MemoryJournal), partitions.Plan{Partitions: []partitions.Change{{Topic: "t", Replicas: []int32{target}}}}
	_, errDemote := reassign.New(c, j).DemoteStep(t.Context(), []int32{4}, reassign.DemoteOptions{})
	_, errStep := reassign.New(c, j).Step(t.Context(), plan, reassign.Options{})
	if err := errors.Join(errDemote, errStep); err != nil {
		t.Fatal(err)
	}
	return j, c, plan
}

func TestACarryCanBeRepeatedAfterAKill(t *testing.T) {
	for writes, killed := 0, true; killed; writes++ {
		local, c, _ := midRun(t, 2)
		other, left := new(reassign.MemoryJournal), writes
		_, err := storeOf(failing{local, &left}).CarryTo(t.Context(), storeOf(failing{other, &left}))
		killed = err != nil
		_, errAgain := storeOf(local).CarryTo(t.Context(), storeOf(other))
		kept, errKept := storeOf(local).Unfinished(t.Context())
		status, errStatus := reassign.New(c, other).Status(t.Context())
		if err := errors.Join(errAgain, errKept, errStatus); err != nil || len(kept) > 0 || status.Run == nil || len(status.Held) == 0 || len(status.Demoted) != 1 {
			t.Fatalf("killed after %d writes, %q stays, and the other journal has %+v: %v", writes, kept, status, err)
		}
	}
}

func TestACarryReplacesNothing(t *testing.T) {
	local, _, _ := midRun(t, 2)
	other, c, plan := midRun(t, 3)
	_, errCarry := storeOf(local).CarryTo(t.Context(), storeOf(other))
	kept, errKept := storeOf(local).Unfinished(t.Context())
	known, errKnown := reassign.New(c, other).Knows(t.Context(), plan)
	if err := errors.Join(errCarry, errKept, errKnown); err != nil || !slices.Equal(kept, []string{"an unfinished run"}) || !known {
		t.Errorf("%q stays, and the other journal knows its run: %t (%v)", kept, known, err)
	}
}
