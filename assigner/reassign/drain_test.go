package reassign_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign/reassigntest"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func clusterToDrain() *reassigntest.Cluster {
	s := partitions.Snapshot{ClusterID: "c", Brokers: []partitions.Broker{{ID: 1}, {ID: 2}, {ID: 3}}}
	for i, list := range [][]int32{{1, 3}, {3, 2}, {3}} {
		s.Partitions = append(s.Partitions, partitions.Partition{Topic: "t", Partition: int32(i), Replicas: list, ISR: list, Leader: list[0], SizeBytes: new(int64(2000))})
	}
	return reassigntest.NewCluster(s)
}

func TestDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, c := bench{t: t}, clusterToDrain()
		ex, opts := reassign.New(c, nil), reassign.Options{OnEvent: func(reassign.Event) { c.Tick() }}
		c.StopBroker(3)
		p, err := ex.Drain(t.Context(), 3, opts)
		if b.wantErr(err, reassign.ErrStalled, "t-2"); p.Finished {
			t.Error("it is finished with an offline partition on the broker")
		}

		c.StartBroker(3)
		p, err = ex.Drain(t.Context(), 3, opts)
		b.wantErr(err, nil)
		left := slices.ContainsFunc(c.Snapshot().Partitions, func(p partitions.Partition) bool { return slices.Contains(p.Replicas, 3) })
		if !p.Finished || left || len(c.AllSettings()) > 0 || len(c.Faults()) > 0 {
			t.Errorf("got %+v, with %+v and the settings %v", p, c.Snapshot().Partitions, c.AllSettings())
		}
		_, err = ex.Drain(t.Context(), 9, opts)
		b.wantErr(err, partitions.ErrInvalid, "9")
	})
}
