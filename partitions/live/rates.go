package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

var (
	errNotSampled   = errors.New("looking back gives write rates only; read rates take a sample")
	errIdleInSample = errors.New("nothing was written to its topic during the sample, so the ratio of reads to writes is not known")
)

// A sample is all that was seen of the traffic.
type sample struct {
	length     time.Duration
	watch      watch
	lookedBack bool
	partitions map[partitions.ID]*partitionSample
	cleanups   map[string]cleanup // by topic; only those that were needed

	logsErr   error // set if no log can be read
	groupsErr error // set if some group's offsets are missing
}

// A partitionSample is what was seen of one partition.
type partitionSample struct {
	log     logHistory
	lastErr error // why its log last could not be read
	groups  map[string]groupHistory
	past    lookup
}

// A rate is bytes a second, or the reason why they are unknown.
type rate struct {
	perSec float64
	err    error
}

func newRate(perSec float64, err error) rate {
	if err != nil {
		return rate{err: err}
	}
	return rate{perSec: perSec}
}

// A groupError is why one group's read rate is unknown. Its text leaves out the name,
// so that many groups share a gap.
type groupError struct {
	error
	group string
}

func (e groupError) Unwrap() error { return e.error }

// rates are those of one partition.
type rates struct{ write, read rate }

// traffic is the result of a sample.
type traffic struct {
	partitions map[partitions.ID]rates
	// all has an error for a rate that is unknown throughout, for one reason.
	all rates
}

// traffic works out each partition's rates.
func (s sample) traffic() traffic {
	t := traffic{partitions: make(map[partitions.ID]rates, len(s.partitions))}
	t.all.write.err, t.all.read.err = s.logsErr, cmp.Or(s.logsErr, s.groupsErr)
	for id := range s.partitions {
		t.partitions[id] = s.sampledRates(id)
	}
	if !s.lookedBack {
		return t
	}
	topics := s.readsByTopic(t.partitions)
	for id, sampled := range t.partitions {
		write := s.pastWriteRate(id, sampled.write)
		t.partitions[id] = rates{write, topics[id.Topic].scale(write)}
	}
	return t
}

func (s sample) logOf(id partitions.ID) (sampledLog, error) {
	p := s.partitions[id]
	if span := p.log.span(); span <= 0 || span < s.length/2 {
		return sampledLog{}, cmp.Or(p.lastErr, errTooFewReadings)
	}
	c, read := s.cleanups[id.Topic]
	if !read {
		c.err = errNeedsCleanup
	}
	return sampledLog{p.log, c}, nil
}

// errNeedsCleanup marks a rate that waits for its topic's configuration.
var errNeedsCleanup = errors.New("its topic's configuration was not read")

// topicsToDescribe names the topics whose rates depend on their configuration, sorted.
func (s sample) topicsToDescribe() []string {
	topics := map[string]bool{}
	for id, p := range s.partitions {
		r := s.sampledRates(id)
		looksBack := s.lookedBack && (p.past.offset >= 0 || p.log.mayHaveLostRecords(p.past))
		if looksBack || errors.Is(r.write.err, errNeedsCleanup) || errors.Is(r.read.err, errNeedsCleanup) {
			topics[id.Topic] = true
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

// sampledRates are a partition's rates during the sample.
func (s sample) sampledRates(id partitions.ID) rates {
	log, err := s.logOf(id)
	if err != nil {
		return rates{rate{err: err}, rate{err: err}}
	}
	r := rates{write: newRate(log.writeRate())}
	groups := s.partitions[id].groups
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		perSec, err := groups[name].readRate(log, s.watch)
		if err != nil {
			err = groupError{err, name}
		}
		r.read = newRate(r.read.perSec+perSec, cmp.Or(r.read.err, err))
	}
	return r
}

// pastWriteRate falls back on the sampled rate where timestamps are of no use, if
// the sample was one of full length.
func (s sample) pastWriteRate(id partitions.ID, sampled rate) rate {
	log, err := s.logOf(id)
	if err != nil {
		return rate{err: err}
	}
	past := newRate(log.pastWriteRate(s.partitions[id].past))
	if errors.Is(past.err, errTimestamps) && !errors.Is(s.groupsErr, errNotSampled) {
		return sampled
	}
	return past
}

// topicReads are a topic's reads and writes during the sample, over the partitions
// where both are known.
type topicReads struct {
	reads, writes float64
	groups        int   // the most that have an offset in one partition
	err           error // of the first partition that was left out
}

func (s sample) readsByTopic(sampled map[partitions.ID]rates) map[string]topicReads {
	topics := map[string]topicReads{}
	for _, id := range slices.SortedFunc(maps.Keys(sampled), partitions.ID.Compare) {
		r, t := sampled[id], topics[id.Topic]
		t.groups = max(t.groups, len(s.partitions[id].groups))
		if err := cmp.Or(r.write.err, r.read.err); err != nil {
			t.err = cmp.Or(t.err, err)
		} else {
			t.reads, t.writes = t.reads+r.read.perSec, t.writes+r.write.perSec
		}
		topics[id.Topic] = t
	}
	return topics
}

// scale returns the read rate that goes with a partition's write rate. Over a long
// time a group reads no more than is written, so a replay during the sample does
// not raise the ratio above the number of groups.
func (t topicReads) scale(write rate) rate {
	switch {
	case write.err != nil:
		return write
	case write.perSec == 0 || t.groups == 0:
		return rate{}
	case t.writes == 0:
		return rate{err: cmp.Or(t.err, errIdleInSample)}
	}
	return rate{perSec: write.perSec * min(t.reads/t.writes, float64(t.groups))}
}

// mergeInto gives the partitions of s their rates, and s a gap for each reason why
// some have none.
func (t traffic) mergeInto(s *partitions.Snapshot) {
	writes := unknownRates{part: partitions.PartWriteRates, all: t.all.write.err}
	reads := unknownRates{part: partitions.PartReadRates, all: t.all.read.err}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		r, sampled := t.partitions[p.ID()]
		if !sampled {
			r = rates{rate{err: errTooFewReadings}, rate{err: errTooFewReadings}}
		}
		p.WriteRate, p.ReadRate = writes.settle(p.ID(), r.write), reads.settle(p.ID(), r.read)
	}
	s.Gaps = slices.Concat(s.Gaps, writes.gaps(), reads.gaps())
}

// unknownRates gathers the partitions that lack one of the rates, by reason.
type unknownRates struct {
	part    partitions.Part
	all     error
	reasons []unknownRate
}

type unknownRate struct {
	cause  error // of the first
	first  partitions.ID
	others int
}

// settle returns a rate as a snapshot holds it, and notes one that is unknown.
func (u *unknownRates) settle(id partitions.ID, r rate) *int64 {
	switch {
	case u.all != nil:
		return nil
	case r.err == nil:
		return new(int64(math.Ceil(r.perSec))) // upwards, since zero says that it is idle
	}
	reason := r.err.Error()
	at := slices.IndexFunc(u.reasons, func(known unknownRate) bool { return known.cause.Error() == reason })
	if at < 0 {
		u.reasons = append(u.reasons, unknownRate{cause: r.err, first: id})
	} else {
		u.reasons[at].others++
	}
	return nil
}

func (u *unknownRates) gaps() []partitions.Gap {
	if u.all != nil {
		return []partitions.Gap{{Part: u.part, Reason: u.all.Error()}}
	}
	var gaps []partitions.Gap
	for _, r := range u.reasons {
		reason := fmt.Sprintf("%s: %s", spell.AndMore(r.first.String(), r.others), r.cause)
		if first, ok := errors.AsType[groupError](r.cause); ok {
			reason += fmt.Sprintf(" (first seen with group %q)", first.group)
		}
		gaps = append(gaps, partitions.Gap{Part: u.part, Reason: reason})
	}
	return gaps
}
