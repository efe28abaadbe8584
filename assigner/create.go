package assigner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ErrTopicDiffers means that a topic exists, and is not as asked. The error says
// how, and also matches [partitions.ErrInvalid].
var ErrTopicDiffers = errors.New("the topic exists, and is not as asked")

// The kinds of warning that only a [Placement] has.
const (
	// WarningBrokerDown names brokers that got no new replica, since they are down.
	WarningBrokerDown WarningKind = "broker-down"
	// WarningDemotedLeads names demoted brokers that lead, since no other broker is allowed.
	WarningDemotedLeads WarningKind = "demoted-leads"
)

// PlaceOptions say where new partitions may go. The zero value allows every live
// broker that is not cordoned.
type PlaceOptions struct {
	// Rules give the topic its brokers, racks and leader racks. A pinned topic
	// may gain partitions, on any broker, since none of its replicas changes.
	Rules partitions.Rules
	// Demoted brokers hold replicas, but lead none unless no other broker is allowed.
	Demoted []int32
	// MaxDiskPercent is how full a disk may be before it is avoided. 0 selects
	// [partitions.DefaultDiskPercent], and 100 turns the check off.
	MaxDiskPercent int
	IgnoreRacks    bool
}

// A Placement is a topic as it is asked for, and where its new partitions go.
// Package topics carries it out.
type Placement struct {
	ClusterID string `json:"cluster_id,omitempty"` // if set, no other cluster takes it
	Topic
	// Grows is set if the partitions are added to a topic that exists. TopicID is
	// then Kafka's id of that topic, if it is known.
	Grows   bool   `json:"grows,omitempty"`
	TopicID string `json:"topic_id,omitempty"`
	// Added has the new partitions, in order. It is empty if the topic has them already.
	Added    []partitions.Change `json:"added"`
	Warnings []Warning           `json:"warnings,omitempty"`
}

// PlaceTopic places a new topic on the cluster s, by the rack rule and opts.
//
// No placement that obeys those spreads the topic's replicas more evenly, and none
// that does as well spreads its leaders more evenly. What does not divide evenly
// goes to the brokers with the least load, and to a full disk last. Second replicas
// are scattered, so that a leader's partitions fail over to many brokers.
//
// If the topic exists with these partitions and this factor, nothing is added. With
// others, the error matches [ErrTopicDiffers]. A snapshot has no configs to compare;
// package topics does that. Bad input, and a partial view, give an error that matches
// [partitions.ErrInvalid]. If ctx ends first, the error is its error.
func PlaceTopic(ctx context.Context, s partitions.Snapshot, topic Topic, opts PlaceOptions) (Placement, error) {
	if err := topic.Check(); err != nil {
		return Placement{}, err
	}
	if err := checkWholeCluster(s); err != nil {
		return Placement{}, err
	}
	topic.Configs = maps.Clone(topic.Configs)
	return place(ctx, s, Placement{ClusterID: s.ClusterID, Topic: topic}, opts)
}

// PlacePartitions places the partitions that bring a topic to the given total. It
// is [PlaceTopic] with the topic's present replicas and leaders counted in, so the
// new ones even it out. If the topic has that total, nothing is added.
//
// Producers choose a partition by the hash of a key and the number of partitions.
// After the topic has grown, most keys go elsewhere, and their new records may be
// read before their old ones.
//
// It refuses a lower total, an internal topic, one that is being reassigned, one
// with observers or placement constraints, and one whose partitions differ in factor.
func PlacePartitions(ctx context.Context, s partitions.Snapshot, topic string, total int, opts PlaceOptions) (Placement, error) {
	if err := checkWholeCluster(s); err != nil {
		return Placement{}, err
	}
	selected, err := partitions.Select(s, partitions.Selector{Topics: []string{topic}})
	if err != nil {
		return Placement{}, err
	}
	asked := Topic{Name: topic, Partitions: total, ReplicationFactor: factorsOf(selected.Partitions)[0]}
	return place(ctx, s, Placement{ClusterID: s.ClusterID, Topic: asked, Grows: true, TopicID: s.TopicIDs[topic]}, opts)
}

// checkWholeCluster refuses a snapshot that may hide the topic, or the brokers' load.
func checkWholeCluster(s partitions.Snapshot) error {
	if err := s.Check(); err != nil {
		return err
	}
	if gap, lacks := s.Lacks(partitions.PartPartitions); lacks {
		return invalid.Errorf("cannot place partitions from a partial view (%s), which hides what the brokers hold; use a full snapshot", gap.Reason)
	}
	return nil
}

// place fills in the partitions that p lacks on s, and the warnings.
func place(ctx context.Context, s partitions.Snapshot, p Placement, opts PlaceOptions) (Placement, error) {
	unused, err := opts.Rules.Check(s)
	if err != nil {
		return Placement{}, err
	}
	// A mistyped pattern would let a tenant's first topic go anywhere.
	unused = slices.DeleteFunc(unused, func(at int) bool { return at == opts.Rules.Index(p.Name) })
	existing := partitionsOf(s, p.Name)
	done, err := p.compare(s, existing)
	if err != nil {
		return Placement{}, err
	}
	p.Added, p.Warnings = []partitions.Change{}, leaderlessWarning(s, existing)
	if done {
		return p, nil
	}
	if err := checkNewPartitions(p.Partitions - len(existing)); err != nil {
		return Placement{}, err
	}
	c, err := newCandidates(s, p.Topic, opts)
	if err != nil {
		return Placement{}, err
	}
	p.Added, err = c.place(ctx, len(existing))
	if err != nil {
		return Placement{}, err
	}
	s.Partitions = nil
	for _, added := range p.Added {
		s.Partitions = append(s.Partitions, partitions.Partition{Topic: p.Name, Partition: added.Partition, Replicas: added.Replicas})
	}
	p.Warnings = slices.Concat(p.Warnings, c.warnings(p.Added), unusedWarnings(opts.Rules, unused), breachWarning(opts.Rules, s, opts.Demoted))
	return p, nil
}
