package partitions

import (
	"errors"
	"regexp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// A Selector picks partitions. They must meet every condition that is set, so
// the zero value picks them all.
type Selector struct {
	Topics      []string       // literal names, each of which must exist
	Match       *regexp.Regexp // found anywhere in the topic's name, unless anchored
	Status      Status
	LeaderState LeaderState
	BelowMinISR bool
	Brokers     []int32 // has a replica on any of these, each of which must be known
	Leaders     []int32 // is led now by any of these, each of which must be known
}

// Select returns s with only the chosen partitions, sorted. If it leaves any
// out, the result is marked as a partial view, so that it cannot be mistaken for
// the whole cluster.
//
// An unknown topic is an error that suggests the nearest name. So are an unknown
// broker, status and leader state. All match [ErrInvalid]. Choosing nothing is
// no error.
func Select(s Snapshot, sel Selector) (Snapshot, error) {
	if err := sel.check(s); err != nil {
		return Snapshot{}, err
	}
	named := make(map[string]bool, len(sel.Topics))
	for _, t := range sel.Topics {
		named[t] = true
	}
	live := s.Live()
	chosen := []Partition{}
	topic, wanted := "", false
	for i, at := range newIndex(s.Partitions).order {
		p := s.Partitions[at]
		if i == 0 || p.Topic != topic {
			topic = p.Topic
			wanted = (len(named) == 0 || named[topic]) && (sel.Match == nil || sel.Match.MatchString(topic))
		}
		if wanted && sel.takes(p, live) {
			chosen = append(chosen, p)
		}
	}
	if _, partial := s.Lacks(PartPartitions); !partial && len(chosen) < len(s.Partitions) {
		s.Gaps = append(slices.Clip(s.Gaps), Gap{Part: PartPartitions, Reason: "only some partitions were selected"})
	}
	s.Partitions = chosen
	return s, nil
}

func (sel Selector) takes(p Partition, live BrokerSet) bool {
	h := Classify(p, live)
	return (sel.Status == "" || sel.Status == h.Status) &&
		(sel.LeaderState == "" || sel.LeaderState == h.LeaderState) &&
		(!sel.BelowMinISR || h.BelowMinISR) &&
		(len(sel.Leaders) == 0 || live[p.Leader] && slices.Contains(sel.Leaders, p.Leader)) &&
		(len(sel.Brokers) == 0 || slices.ContainsFunc(p.Replicas, func(id int32) bool { return slices.Contains(sel.Brokers, id) }))
}

func (sel Selector) check(s Snapshot) error {
	var errs []error
	if !slices.Contains([]Status{"", OK, UnderReplicated, Offline}, sel.Status) {
		errs = append(errs, invalid.Errorf("unknown status %q; use %s, %s or %s", sel.Status, OK, UnderReplicated, Offline))
	}
	if !slices.Contains([]LeaderState{"", LeaderOK, LeaderWrong, LeaderNone}, sel.LeaderState) {
		errs = append(errs, invalid.Errorf("unknown leader state %q; use %s, %s or %s", sel.LeaderState, LeaderOK, LeaderWrong, LeaderNone))
	}
	if len(sel.Topics) > 0 {
		topics := newTopicNames(s)
		for _, name := range sel.Topics {
			if !topics.has(name) {
				errs = append(errs, invalid.Errorf("%s", topics.unknown(name)))
			}
		}
	}
	if named := slices.Concat(sel.Brokers, sel.Leaders); len(named) > 0 {
		known := s.known()
		for _, id := range named {
			if !known[id] {
				errs = append(errs, invalid.Errorf("%s", s.unknownOrStopped(id)))
			}
		}
	}
	return errors.Join(errs...)
}
