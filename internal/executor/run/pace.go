package run

import (
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/pace"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// measureFor is how long a run with the automatic throttle lets its partitions grow
// before it starts a move, to learn how fast they are written.
const measureFor = 3 * time.Second

// Pace is what the automatic throttle remembers. It is empty with a fixed rate.
type Pace struct {
	Watch  pace.Watch          `json:"watch"`
	Rates  map[int32]pace.Rate `json:"rates,omitempty"`  // of the brokers that are throttled
	Gained map[int32]int64     `json:"gained,omitempty"` // the bytes that their copies have gained since the last reading
}

func (s *step) isMeasuring() bool {
	return s.Rate == settings.Auto && s.now.Sub(s.Began).Abs() < measureFor
}

// readingIsDue reports that the step needs [Observation.Reading].
func (s *step) readingIsDue() bool {
	return s.Rate == settings.Auto && s.opts.Mode != SettingsOnly && len(s.NotEnded()) > 0 && s.Pace.Watch.Due(s.now)
}

// countGain credits a move's brokers with bytes that it has copied.
func (s *step) countGain(i int, bytes int64) {
	m := s.move(i)
	if s.Rate != settings.Auto || len(m.Added) == 0 || bytes <= 0 {
		return
	}
	each := bytes / int64(len(m.Into))
	for _, b := range m.Added {
		s.Pace.Gained = withEntry(s.Pace.Gained, b, s.Pace.Gained[b]+each)
		s.Pace.Gained[s.source(i)] += each
	}
}

// source returns the broker that a move copies from, or did if it has arrived.
func (s *step) source(i int) int32 {
	m := s.move(i)
	if p, exists := m.In(s.view); exists && slices.Contains(m.From, p.Leader) {
		return p.Leader
	}
	return m.Leader
}

// writes estimates a moving partition's growth in bytes a second. Retention makes a
// log seem to grow less, so it takes the higher of its last sample and the run's mean.
func (s *step) writes(i int) int64 {
	m, writes := s.move(i), s.Samples[i].Writes
	p, _ := m.In(s.view)
	size, known := s.view.Size(p)
	if elapsed := s.now.Sub(s.Began); known && m.Sized && elapsed >= measureFor {
		writes = max(writes, int64(float64(size-m.Bytes)/elapsed.Seconds()))
	}
	return writes
}

// pace gives each broker whose replication is to be throttled a rate of its own.
func (s *step) pace(w settings.Wants, seen Observation) {
	if s.Rate != settings.Auto {
		s.Pace = Pace{}
		return
	}
	out, in := s.needs(s.Moves.Active(), s.writes)
	brokers, checks := w.ReplicationLimited(), map[int32]*pace.Check{}
	if seen.Reading != nil {
		checks = s.check(*seen.Reading, brokers)
	}
	rates := map[int32]pace.Rate{}
	for _, b := range brokers {
		was := s.Pace.Rates[b]
		rate, reason := was.Next(pace.Conditions{Now: s.now, Max: s.Ceiling(), Needs: max(out[b], in[b]), Check: checks[b]})
		verb := "falls to"
		switch {
		case was.BytesPerSec == 0:
			verb = "starts at"
		case s.hasOthersRate(b, seen.Settings): // a new rate of ours would replace it
			rate, reason = was, ""
		case rate.BytesPerSec > was.BytesPerSec:
			verb = "rises to"
		}
		if reason != "" {
			s.tell(EventNote, nil, "the throttle of broker %d %s %s: %s", b, verb, settings.SpellRate(rate.BytesPerSec), reason)
		}
		rates[b] = rate
		w.LimitReplication(b, settings.Rates{Rate: rate.BytesPerSec})
	}
	s.Pace.Rates = rates
}

// hasOthersRate reports that someone else has set a broker's rate during the run.
func (s *step) hasOthersRate(broker int32, read map[cluster.Resource]cluster.Settings) bool {
	return slices.ContainsFunc(s.state.Overrides, func(o settings.Override) bool {
		return o.IsTheirs(read[o.Resource]) && (o.Name == settings.OnBroker(broker, settings.LeaderRate) || o.Name == settings.OnBroker(broker, settings.FollowerRate))
	})
}

// check takes in a reading, and returns what has happened at the brokers since the last.
func (s *step) check(reading pace.Reading, brokers []int32) map[int32]*pace.Check {
	if reading.Err != nil {
		s.tell(EventWarning, nil, "the throttle cannot adapt while the other partitions cannot be read: %v", reading.Err)
	}
	for _, b := range brokers {
		if ends, asked := reading.Ends[b]; asked && ends == nil {
			s.tell(EventWarning, nil, "the throttle of broker %d cannot rise, since it does not tell how far its replicas are", b)
		}
	}
	isMoving := func(id partitions.ID) bool {
		m, i := s.Unended(id)
		return m != nil && s.Moves.IsActive(i)
	}
	watch, verdicts := s.Pace.Watch.Next(reading, s.now, isMoving)
	copying := partitions.BrokerSet{}
	for _, i := range s.inWindow {
		for _, b := range s.move(i).Added {
			copying[b], copying[s.source(i)] = true, true
		}
	}
	checks, elapsed := map[int32]*pace.Check{}, max(time.Second, s.now.Sub(s.Pace.Watch.At))
	for _, b := range brokers {
		gained := s.Pace.Gained[b]
		c := &pace.Check{Verdict: verdicts.Of(b), Copying: copying[b] || gained > 0, Gained: int64(float64(gained) / elapsed.Seconds())}
		// The record of a rate keeps each value that a read has yet to show, so it stays
		// short only if rises wait for that.
		c.Unsettled = c.Unsettled || slices.ContainsFunc(s.state.Overrides, func(o settings.Override) bool {
			return o.Name == settings.OnBroker(b, settings.LeaderRate) && o.Unconfirmed()
		})
		checks[b] = c
	}
	s.Pace.Watch, s.Pace.Gained = watch, nil
	return checks
}

func (s *step) queryReading() *Query {
	q := &Query{Part: PartReading, Brokers: slices.Sorted(maps.Keys(s.Pace.Rates))}
	q.Scope.AllTopics = true
	return q
}
