package assigner

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const (
	maxNameLength = 249
	// maxNewPartitions is the most records that a KRaft controller writes for one
	// request. A new topic and its configs are records too, so it refuses a little sooner.
	maxNewPartitions = 10_000
)

var illegalInName = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// A Topic is one as it is asked for.
type Topic struct {
	Name              string `json:"topic"`
	Partitions        int    `json:"partitions"`
	ReplicationFactor int    `json:"replication_factor"`
	// Configs override the brokers' defaults. They are left out of JSON, since a
	// value may be secret.
	Configs map[string]string `json:"-"`
}

// Check reports what makes t a topic that no cluster should create. The error
// matches [partitions.ErrInvalid].
func (t Topic) Check() error {
	var errs []error
	if t.Partitions < 1 {
		errs = append(errs, invalid.Errorf("the partition count is %d; it must be at least 1", t.Partitions))
	}
	if t.ReplicationFactor < 1 {
		errs = append(errs, invalid.Errorf("the replication factor is %d; it must be at least 1", t.ReplicationFactor))
	}
	return errors.Join(checkName(t.Name), errors.Join(errs...), t.checkConfigs())
}

func (t Topic) checkConfigs() error {
	if _, nameless := t.Configs[""]; nameless {
		return invalid.Errorf("a config has no name; give each as a key and a value")
	}
	if t.Configs["confluent.placement.constraints"] != "" {
		return invalid.Errorf("with confluent.placement.constraints the cluster places the replicas; create the topic with the vendor's own tool")
	}
	text, given := t.Configs["min.insync.replicas"]
	minISR, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case !given:
	case err != nil || minISR < 1:
		return invalid.Errorf("min.insync.replicas is %q; it must be a whole number, at least 1", text)
	case minISR > t.ReplicationFactor:
		return invalid.Errorf("min.insync.replicas is %d, and with a replication factor of %d that many replicas can never be in sync; lower min.insync.replicas, or raise the factor", minISR, t.ReplicationFactor)
	}
	return nil
}

// checkName applies Kafka's rules for the name of a topic.
func checkName(name string) error {
	switch {
	case name == "" || name == "." || name == "..":
		return invalid.Errorf("%q cannot be the name of a topic; choose another", name)
	case illegalInName.MatchString(name):
		return invalid.Errorf("the topic name %q has %q; use only ASCII letters, digits, '.', '_' and '-'", name, illegalInName.FindString(name))
	case len(name) > maxNameLength:
		return invalid.Errorf("the topic name has %d characters; use at most %d", len(name), maxNameLength)
	case partitions.IsInternal(name) || name == "__cluster_metadata":
		return invalid.Errorf("topic %s is internal, and Kafka creates it when it is needed; choose another name", name)
	}
	return nil
}

// checkNameIsFree is for a name that no topic of s has.
func checkNameIsFree(s partitions.Snapshot, name string) error {
	if slices.Contains(s.Deleting, name) {
		return invalid.Errorf("topic %s is being deleted; create it when that has ended", name)
	}
	inMetrics := func(name string) string { return strings.ReplaceAll(name, ".", "_") }
	for _, other := range slices.Concat(s.Topics(), s.Deleting) {
		if inMetrics(other) == inMetrics(name) {
			return invalid.Errorf("the name %s collides with topic %s, since Kafka's metrics do not tell '.' from '_'; choose another name", name, other)
		}
	}
	return nil
}

func checkNewPartitions(count int) error {
	if count > maxNewPartitions {
		return invalid.Errorf("%d new partitions are more than the %d that one request can have; if so many are meant, start with fewer and grow the topic in steps", count, maxNewPartitions)
	}
	return nil
}
