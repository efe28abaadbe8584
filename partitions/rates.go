package partitions

import (
	"errors"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// WholeTopic is the partition number of a [Rate] that is its topic's total.
const WholeTopic int32 = -1

// A Rate is the traffic of a partition or of a topic, as monitoring tells it. The
// fields are those of [Partition]: bytes a second, and nil if unknown.
type Rate struct {
	Topic     string
	Partition int32 // or WholeTopic
	WriteRate *int64
	ReadRate  *int64
	Line      int // where a file has it, for messages; 0 if none does
}

// WithRates returns s with the given rates in place of those that it had. What they
// leave out stays as it was, and the result has a gap if any rate is then unknown.
//
// A topic's total is split evenly, after taking off its partitions that have a rate
// of their own. A negative rate, a partition that s does not have or that is given
// twice, and a total that leaves less than nothing to split, are errors that match
// [ErrInvalid].
func WithRates(s Snapshot, rates []Rate) (Snapshot, error) {
	s.Partitions = slices.Clone(s.Partitions)
	given, err := indexRates(s, rates)
	if err != nil {
		return Snapshot{}, err
	}
	byTopic := map[string][]*Partition{}
	for _, at := range newIndex(s.Partitions).order {
		p := &s.Partitions[at]
		byTopic[p.Topic] = append(byTopic[p.Topic], p)
	}
	for _, kind := range rateKinds {
		for _, topic := range s.Topics() {
			if err := kind.set(byTopic[topic], given); err != nil {
				return Snapshot{}, err
			}
		}
		s.Gaps = kind.gaps(s)
	}
	return s, nil
}

// indexRates returns the rates by partition, once they are known to fit s.
func indexRates(s Snapshot, rates []Rate) (map[ID]Rate, error) {
	topics, listed := newTopicNames(s), newIndex(s.Partitions)
	given, unknown := make(map[ID]Rate, len(rates)), map[string]bool{}
	var errs []error
	for _, r := range rates {
		id := ID{r.Topic, r.Partition}
		_, twice := given[id]
		given[id] = r
		switch {
		case unknown[r.Topic]:
		case !topics.has(r.Topic):
			unknown[r.Topic] = true
			errs = append(errs, Problem{Kind: ProblemUnknownPartition, Line: r.Line, Message: topics.unknown(r.Topic)})
		case r.Partition != WholeTopic && listed.find(id) < 0:
			errs = append(errs, r.problem(ProblemUnknownPartition, "is not among the cluster's partitions"))
		case twice:
			errs = append(errs, r.problem(ProblemMalformed, "is given twice"))
		case orZero(r.WriteRate) < 0 || orZero(r.ReadRate) < 0:
			errs = append(errs, r.problem(ProblemMalformed, "has a negative rate"))
		}
	}
	if len(errs) > maxFaults {
		errs = append(errs[:maxFaults], invalid.Errorf("%s faults", spell.More(len(errs)-maxFaults)))
	}
	return given, errors.Join(errs...)
}

func (r Rate) problem(kind ProblemKind, message string) Problem {
	if r.Partition == WholeTopic {
		return Problem{Kind: kind, Line: r.Line, Message: "the total of " + r.Topic + " " + message}
	}
	return Problem{Kind: kind, ID: ID{r.Topic, r.Partition}, Line: r.Line, Message: message}
}

// A rateKind is the write rate or the read rate.
type rateKind struct {
	part  Part
	of    func(Rate) *int64
	field func(*Partition) **int64
}

var rateKinds = []rateKind{
	{PartWriteRates, func(r Rate) *int64 { return r.WriteRate }, func(p *Partition) **int64 { return &p.WriteRate }},
	{PartReadRates, func(r Rate) *int64 { return r.ReadRate }, func(p *Partition) **int64 { return &p.ReadRate }},
}

// set gives one topic's partitions their rates.
func (k rateKind) set(topic []*Partition, given map[ID]Rate) error {
	whole := given[ID{topic[0].Topic, WholeTopic}]
	left := orZero(k.of(whole))
	var others []*Partition
	for _, p := range topic {
		own := k.of(given[p.ID()])
		if own == nil {
			others = append(others, p)
			continue
		}
		*k.field(p) = new(*own)
		left = max(left-*own, -1) // so that it cannot wrap around
	}
	if k.of(whole) == nil || len(others) == 0 {
		return nil
	}
	if left < 0 {
		return whole.problem(ProblemMalformed, "is less than the rates of its partitions, and leaves nothing for "+others[0].ID().String())
	}
	for i, p := range others {
		share := left / int64(len(others)-i)
		*k.field(p) = &share
		left -= share
	}
	return nil
}

// gaps returns the gaps of s, with one for this kind exactly if some partition lacks
// it. An earlier gap's reason may no longer be the whole truth, so it is replaced.
func (k rateKind) gaps(s Snapshot) []Gap {
	gaps := slices.DeleteFunc(slices.Clone(s.Gaps), func(g Gap) bool { return g.Part == k.part })
	var lacking []ID
	for i := range s.Partitions {
		if p := &s.Partitions[i]; *k.field(p) == nil {
			lacking = append(lacking, p.ID())
		}
	}
	if len(lacking) == 0 {
		return gaps
	}
	reason := "none is given for " + spell.AndMore(slices.MinFunc(lacking, ID.Compare).String(), len(lacking)-1)
	return append(gaps, Gap{Part: k.part, Reason: reason})
}
