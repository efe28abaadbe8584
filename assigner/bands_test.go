package assigner_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestBands(t *testing.T) {
	type bands = map[int32][2]int64
	const gib = 1 << 30
	s := cluster("---", sized(topic("t", "1", "2", "3"), 10, 20, 30))
	change := func(partition int32, replicas ...int32) partitions.Plan {
		return partitions.Plan{Partitions: []partitions.Change{{Topic: "t", Partition: partition, Replicas: replicas}}}
	}
	same := func(low, high int64) bands {
		return bands{1: {low * gib, high * gib}, 2: {low * gib, high * gib}, 3: {low * gib, high * gib}}
	}
	for name, c := range map[string]struct {
		plan    partitions.Plan
		request assigner.Options
		want    bands
	}{
		"a third each":          {want: same(18, 22)},
		"the given tolerance":   {request: assigner.Options{Balance: assigner.BalanceLoad, TolerancePercent: 25}, want: same(15, 25)},
		"the disk balance's":    {request: assigner.Options{Balance: assigner.BalanceDisk}, want: same(19, 21)},
		"a higher factor":       {plan: change(2, 3, 1), want: same(27, 33)},
		"a broker that empties": {plan: change(0, 2), want: bands{2: {27 * gib, 33 * gib}, 3: {27 * gib, 33 * gib}}},
	} {
		all, err := assigner.Bands(s, c.plan, c.request)
		got := bands{}
		for _, b := range all {
			if b.Measure == assigner.MeasureDisk {
				got[b.Broker] = [2]int64{b.Low, b.High}
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestBandsWithABrokerDown(t *testing.T) {
	s := cluster("---", topic("t", "13"))
	s.Brokers = s.Brokers[:2]
	if _, err := assigner.Bands(s, partitions.Plan{}, assigner.Options{}); !errors.Is(err, assigner.ErrBrokerDown) {
		t.Errorf("got %v while it keeps a replica, want ErrBrokerDown", err)
	}
	emptying := partitions.Plan{Partitions: []partitions.Change{{Topic: "t", Replicas: []int32{1, 2}}}}
	bands, err := assigner.Bands(s, emptying, assigner.Options{Remove: []int32{3}})
	if err != nil || len(bands) != 4 || bands[0].Measure != assigner.MeasureReplicas {
		t.Errorf("got %+v (%v), want bands of replicas and leaders for the two live brokers", bands, err)
	}
}
