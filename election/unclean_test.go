package election_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestPreviewUnclean(t *testing.T) {
	type ids = []int32
	const none = partitions.NoLeader
	for _, c := range []struct {
		p    partitions.Partition
		want string
	}{
		{partitions.Partition{Replicas: ids{3, 0, 1}, Leader: none, ISR: ids{3}}, "pending 0"},
		{partitions.Partition{Replicas: ids{3, 1, 0}, Leader: none, Eligible: ids{3}}, "pending 1"},
		{partitions.Partition{Replicas: ids{0, 1}, Leader: none, ISR: ids{0}}, "pending 1"}, // the disk of 0 has failed
		{partitions.Partition{Replicas: ids{3, 4}, Leader: none, ISR: ids{4}}, "not-possible it is offline; bring back broker 4, since no other replica is live"},
		{partitions.Partition{Replicas: ids{3, 1}, Leader: 1, ISR: ids{1}}, "not-needed "},
		{partitions.Partition{Replicas: ids{0, 1}, Leader: 1, ISR: ids{0, 1}}, "not-needed "},
		{partitions.Partition{Partition: 1, Replicas: ids{0}}, "not-possible there is no such partition"},
	} {
		c.p.Topic = "t"
		s := partitions.Snapshot{Brokers: []partitions.Broker{{ID: 0}, {ID: 1}}, Partitions: []partitions.Partition{c.p}}
		r := election.PreviewUnclean(s, []partitions.ID{{Topic: "t"}})[0]
		got := string(r.Outcome) + " " + r.Reason
		if r.Likely != nil {
			got += fmt.Sprint(*r.Likely)
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.p, got, c.want)
		}
	}
}

// There is no client, so any request would panic.
func TestElectUncleanSendsNothingWithoutConsentOrPartitions(t *testing.T) {
	_, err := election.ElectUnclean(t.Context(), nil, []partitions.ID{{Topic: "t"}}, election.UncleanOptions{})
	if !errors.Is(err, partitions.ErrInvalid) {
		t.Errorf("got %v without consent, want ErrInvalid", err)
	}
	results, err := election.ElectUnclean(t.Context(), nil, nil, election.UncleanOptions{AllowDataLoss: true})
	if len(results) > 0 || err != nil {
		t.Errorf("got %v, %v for no partitions", results, err)
	}
}
