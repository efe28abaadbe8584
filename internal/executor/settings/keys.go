package settings

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The settings that a run touches or reads.
const (
	LeaderList   = "leader.replication.throttled.replicas"
	FollowerList = "follower.replication.throttled.replicas"
	LeaderRate   = "leader.replication.throttled.rate"
	FollowerRate = "follower.replication.throttled.rate"
	DirRate      = "replica.alter.log.dirs.io.max.bytes.per.second"
	Retention    = "retention.ms"
	Cleanup      = "cleanup.policy"
	Tiered       = "remote.storage.enable"
)

// The keys of throttles.
var (
	TopicThrottles  = []string{LeaderList, FollowerList}
	BrokerThrottles = []string{LeaderRate, FollowerRate, DirRate}
	Throttles       = slices.Concat(TopicThrottles, BrokerThrottles)
)

// A Name is one setting of one resource.
type Name struct {
	Resource cluster.Resource `json:"resource"`
	Key      string           `json:"key"`
}

// OnBroker names a setting of a broker.
func OnBroker(id int32, key string) Name { return Name{cluster.Resource{Broker: id}, key} }

// OnTopic names a setting of a topic.
func OnTopic(topic, key string) Name { return Name{cluster.Resource{Topic: topic}, key} }

func (n Name) isList() bool { return slices.Contains(TopicThrottles, n.Key) }

func (n Name) with(value string) cluster.Setting {
	return cluster.Setting{Resource: n.Resource, Key: n.Key, Value: value}
}

// Edit returns an edit of the setting.
func (n Name) Edit(op cluster.Op, value string) cluster.Edit {
	return cluster.Edit{Setting: n.with(value), Op: op}
}

func compare(a, b cluster.Resource) int {
	return cmp.Or(strings.Compare(a.Topic, b.Topic), cmp.Compare(a.Broker, b.Broker))
}

// Sorted returns the resources in order, brokers first, each once.
func Sorted(resources iter.Seq[cluster.Resource]) []cluster.Resource {
	return slices.Compact(slices.SortedFunc(resources, compare))
}

// Reachable leaves out the brokers that are down, since only a broker itself
// answers for its settings.
func Reachable(resources []cluster.Resource, live partitions.BrokerSet) []cluster.Resource {
	return lists.Filter(resources, func(r cluster.Resource) bool { return r.Topic != "" || live[r.Broker] })
}

// Effective returns the value that is in force.
func Effective(s cluster.Settings, key string) string {
	if value, own := s.Own[key]; own {
		return value
	}
	return s.Inherited[key]
}

// Number returns -1, which to Kafka is "no limit", for what is no number.
func Number(text string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// Failures are the resources whose settings could not be read or written.
type Failures map[cluster.Resource]error

// Of words the failure of one resource.
func (f Failures) Of(r cluster.Resource) error { return fmt.Errorf("the settings of %s: %w", r, f[r]) }

// Err joins the failures in order. It is nil if there are none.
func (f Failures) Err() error {
	var errs []error
	for _, r := range Sorted(maps.Keys(f)) {
		errs = append(errs, f.Of(r))
	}
	return spell.FirstErrors(errs, spell.MaxListed)
}

// ThrottlesOf returns the throttles that a read shows on the resources, and the
// resources that it does not show.
func ThrottlesOf(resources []cluster.Resource, read map[cluster.Resource]cluster.Settings) ([]cluster.Setting, Failures) {
	found, failed := []cluster.Setting{}, Failures{}
	for _, r := range resources {
		if err := read[r].Err; err != nil {
			failed[r] = err
		}
		for _, key := range Throttles {
			if value, set := read[r].Own[key]; set {
				found = append(found, Name{r, key}.with(value))
			}
		}
	}
	return found, failed
}
