package simcluster

import (
	"context"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// Kafka's names for the settings that the simulation heeds.
const (
	LeaderList   = "leader.replication.throttled.replicas"
	FollowerList = "follower.replication.throttled.replicas"
	LeaderRate   = "leader.replication.throttled.rate"
	FollowerRate = "follower.replication.throttled.rate"
	DirRate      = "replica.alter.log.dirs.io.max.bytes.per.second"
	Retention    = "retention.ms"
)

// OnTopic returns the key of a topic's setting in [Cluster.Configs].
func OnTopic(topic, key string) reassign.Setting {
	return reassign.Setting{Resource: reassign.Resource{Topic: topic}, Key: key}
}

// OnBroker returns the key of a broker's setting in [Cluster.Configs].
func OnBroker(broker int32, key string) reassign.Setting {
	return reassign.Setting{Resource: reassign.Resource{Broker: broker}, Key: key}
}

// Settings implements [reassign.Configurer].
func (s *Cluster) Settings(_ context.Context, resources []reassign.Resource) map[reassign.Resource]reassign.Settings {
	shown := s.Configs
	if s.LagConfigs != nil {
		shown, s.LagConfigs = s.LagConfigs, nil
	}
	err := s.Call("Settings", func() { s.Requests += len(resources) })
	all := map[reassign.Resource]reassign.Settings{}
	for _, r := range resources {
		answer := reassign.Settings{Own: map[string]string{}, Missing: r.Topic != "" && !s.hasTopic(r.Topic), Err: err}
		for at, value := range shown {
			if at.Resource == r {
				answer.Own[at.Key] = value
			}
		}
		all[r] = answer
	}
	return all
}

// Configure implements [reassign.Configurer]. A kill may fall between two resources.
func (s *Cluster) Configure(_ context.Context, edits []reassign.Edit) map[reassign.Resource]error {
	failed := map[reassign.Resource]error{}
	for len(edits) > 0 { // one request for each resource
		r, n := edits[0].Resource, 1
		for n < len(edits) && edits[n].Resource == r {
			n++
		}
		err := s.Call("Configure", func() { s.configure(edits[:n]) })
		if err != nil {
			failed[r] = err
		}
		edits = edits[n:]
	}
	s.Audit()
	return failed
}

func (s *Cluster) configure(edits []reassign.Edit) {
	for _, e := range edits {
		at := reassign.Setting{Resource: e.Resource, Key: e.Key}
		list := strings.FieldsFunc(s.Configs[at], func(r rune) bool { return r == ',' })
		given := strings.Split(e.Value, ",")
		switch e.Op {
		case reassign.OpSet:
			s.Configs[at] = e.Value
		case reassign.OpDelete:
			delete(s.Configs, at)
		case reassign.OpAppend:
			if slices.Contains(list, "*") {
				s.Faultf("appended to *")
			}
			s.Configs[at] = strings.Join(append(list, slices.DeleteFunc(given, func(x string) bool { return slices.Contains(list, x) })...), ",")
		case reassign.OpSubtract:
			s.Configs[at] = strings.Join(slices.DeleteFunc(list, func(x string) bool { return slices.Contains(given, x) }), ",")
		}
		if len(s.Configs[at]) > 32767 || e.Resource.Topic == "" && s.Down[e.Resource.Broker] {
			s.Faultf("%s of %s cannot be written", e.Key, e.Resource)
		}
	}
}
