package assigner

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spread"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// candidates are the brokers that may hold a topic's new partitions.
type candidates struct {
	// request is for the brokers that the rule allows, and for no partition. It has
	// settled their racks and cordons, so its targets are the candidates.
	request  *request
	snapshot partitions.Snapshot
	topic    Topic
	rule     partitions.Rule
}

func newCandidates(s partitions.Snapshot, topic Topic, opts PlaceOptions) (*candidates, error) {
	rule := opts.Rules.For(topic.Name)
	allowed := slices.DeleteFunc(slices.Clone(s.Brokers), func(b partitions.Broker) bool { return !rule.Allows(b) })
	tooFew := func(usable int, cure string) error {
		which := "the cluster has"
		if len(allowed) < len(s.Brokers) {
			which = opts.Rules.Name(opts.Rules.Index(topic.Name)) + " allows"
		}
		return invalid.Errorf("topic %s needs a broker for each of %d replicas, and %s only %d that can take one; %s", topic.Name, topic.ReplicationFactor, which, usable, cure)
	}
	if len(allowed) < topic.ReplicationFactor {
		return nil, tooFew(len(allowed), "start, add or allow more brokers, or lower the factor")
	}
	r, err := newRequest(partitions.Snapshot{Brokers: allowed, LogDirs: s.LogDirs},
		Options{Demoted: opts.Demoted, MaxDiskPercent: opts.MaxDiskPercent, IgnoreRacks: opts.IgnoreRacks})
	if err != nil {
		return nil, err
	}
	lift := "lift the cordon on " + named("broker", r.cordonedIDs())
	if len(r.targets) < topic.ReplicationFactor {
		return nil, tooFew(len(r.targets), lift+", add brokers, or lower the factor")
	}
	if open, closesRack := r.openRacks(rule); closesRack && topic.ReplicationFactor > open {
		return nil, invalid.Errorf("too few uncordoned brokers to spread topic %s over the racks; %s, or ignore racks", topic.Name, lift)
	}
	return &candidates{request: r, snapshot: s, topic: topic, rule: rule}, nil
}

// place returns the partitions from the given number up to the topic's total.
func (c *candidates) place(ctx context.Context, first int) ([]partitions.Change, error) {
	lists, err := spread.Place(ctx, spread.Problem{Partitions: c.topic.Partitions - first, Factor: c.topic.ReplicationFactor, Brokers: c.describe()})
	if err != nil {
		return nil, fmt.Errorf("placing topic %s: %w", c.topic.Name, err)
	}
	added := make([]partitions.Change, len(lists))
	for i, list := range lists {
		added[i] = partitions.Change{Topic: c.topic.Name, Partition: int32(first + i)}
		for _, b := range list {
			added[i].Replicas = append(added[i].Replicas, c.request.targets[b].ID)
		}
	}
	return added, nil
}

// describe returns the candidates as the placer takes them.
func (c *candidates) describe() []spread.Broker {
	r := c.request
	brokers := make([]spread.Broker, len(r.targets))
	racks, full := r.targetRacks(), c.fullDisks()
	replicaRanks, leaderRanks := c.ranksByLoad()
	for b, broker := range r.targets {
		brokers[b] = spread.Broker{
			Rack: racks[b], ReplicaRank: replicaRanks[b], LeaderRank: leaderRanks[b],
			Demoted: slices.Contains(r.Demoted, broker.ID), OutsideLeaderRacks: !c.rule.Leads(r.brokers[broker.ID]), DiskFull: full[broker.ID],
			Seconds: make([]spread.Seconds, len(brokers)),
		}
	}
	for i := range c.snapshot.Partitions {
		c.count(&c.snapshot.Partitions[i], brokers)
	}
	return brokers
}

// count adds an existing partition to the brokers' counts.
func (c *candidates) count(p *partitions.Partition, brokers []spread.Broker) {
	list, ours := p.Target(), p.Topic == c.topic.Name
	leader, leaderIsTarget := c.request.index.Of(list[0])
	if ours && leaderIsTarget {
		brokers[leader].Leaders++
	}
	for place, id := range list {
		b, target := c.request.index.Of(id)
		if ours && target {
			brokers[b].Replicas++
		}
		if place == 1 && target && leaderIsTarget {
			seconds := &brokers[leader].Seconds[b]
			seconds.Cluster++
			if ours {
				seconds.Topic++
			}
		}
	}
}

// fullDisks returns the brokers that could put a new replica on a disk that is past the limit.
func (c *candidates) fullDisks() partitions.BrokerSet {
	full, ledger := partitions.BrokerSet{}, c.request.newLedger()
	for _, target := range c.request.targets {
		full[target.ID] = slices.ContainsFunc(ledger.Options(target.ID, ""), func(dir int) bool { return ledger.Room(dir) < 0 })
	}
	return full
}
