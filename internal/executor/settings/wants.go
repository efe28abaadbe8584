package settings

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Rates with a meaning of their own. The values are stored.
const (
	Unthrottled int64 = -1 // no throttle is set
	Auto        int64 = -2 // package pace chooses each broker's rate
)

// The rates of a run that is given none.
const (
	DefaultRate    int64 = 50 << 20
	DefaultMaxRate int64 = 200 << 20
)

// SpellRate spells a rate for a message.
func SpellRate(rate int64) string {
	switch rate {
	case Unthrottled:
		return "off"
	case Auto:
		return "auto"
	}
	return spell.Bytes(rate) + "/s"
}

// Rates are a run's throttles, in bytes per second and broker, or [Unthrottled].
type Rates struct {
	Rate    int64 `json:"rate"`               // may be Auto
	MaxRate int64 `json:"max_rate,omitempty"` // for Auto; 0 is the default
	DirRate int64 `json:"dir_rate,omitempty"` // between a broker's directories; 0 follows Rate
}

// Or returns the rates with each zero replaced by that of the other.
func (r Rates) Or(other Rates) Rates {
	return Rates{cmp.Or(r.Rate, other.Rate), cmp.Or(r.MaxRate, other.MaxRate), cmp.Or(r.DirRate, other.DirRate)}
}

// Ceiling returns the highest rate that a broker's replication may get, or [Unthrottled].
func (r Rates) Ceiling() int64 {
	if r.Rate == Auto {
		return cmp.Or(r.MaxRate, DefaultMaxRate)
	}
	return r.Rate
}

// AutoCeiling is [Rates.Ceiling] for [Auto], and otherwise 0.
func (r Rates) AutoCeiling() int64 {
	if r.Rate == Auto {
		return r.Ceiling()
	}
	return 0
}

// Wants holds the items that throttle lists must have, and the one value of each
// other setting.
type Wants map[Name][]string

// Throttle adds all that a move needs while it copies: the leader list names its
// original replicas, the follower list its new ones, and all of them get the rate.
func (w Wants) Throttle(m *schedule.Move, rates Rates) {
	if len(m.Added) > 0 && rates.Rate != Unthrottled {
		for key, brokers := range map[string][]int32{LeaderList: m.From, FollowerList: m.Added} {
			for _, b := range brokers {
				list := OnTopic(m.Topic, key)
				w[list] = append(w[list], ListItem(m.Partition, b))
				w.LimitReplication(b, rates)
			}
		}
	}
	for _, b := range m.Into {
		if m.Dirs[b] != "" {
			w.LimitDirs(b, rates)
		}
	}
}

// LimitReplication adds the rates at which a broker copies to and from others. For
// [Auto] that is the ceiling, until the caller gives the broker a rate of its own.
func (w Wants) LimitReplication(broker int32, rates Rates) {
	w.limit(OnBroker(broker, LeaderRate), rates.Ceiling())
	w.limit(OnBroker(broker, FollowerRate), rates.Ceiling())
}

// ReplicationLimited returns the brokers that have such rates, sorted.
func (w Wants) ReplicationLimited() (brokers []int32) {
	for name := range w {
		if name.Key == LeaderRate {
			brokers = append(brokers, name.Resource.Broker)
		}
	}
	slices.Sort(brokers)
	return brokers
}

// LimitDirs adds the rate at which a broker copies between its directories.
func (w Wants) LimitDirs(broker int32, rates Rates) {
	if rates.Rate == Auto { // which adapts only the copying between brokers
		rates.Rate = min(DefaultRate, rates.Ceiling())
	}
	w.limit(OnBroker(broker, DirRate), cmp.Or(rates.DirRate, rates.Rate))
}

func (w Wants) limit(name Name, rate int64) {
	if rate != Unthrottled {
		w[name] = []string{strconv.FormatInt(rate, 10)}
	}
}

// Cut adds a lowered retention.
func (w Wants) Cut(c Cut) { w[OnTopic(c.Topic, Retention)] = []string{strconv.FormatInt(c.Ms, 10)} }

// OfBrokers returns what is wanted of brokers.
func (w Wants) OfBrokers() Wants {
	rates := maps.Clone(w)
	maps.DeleteFunc(rates, func(n Name, _ []string) bool { return n.Resource.Topic != "" })
	return rates
}

// Resources returns those of which something is wanted, and those of the overrides, sorted.
func (w Wants) Resources(overrides ...Override) []cluster.Resource {
	var all []cluster.Resource
	for name := range w {
		all = append(all, name.Resource)
	}
	for _, o := range overrides {
		all = append(all, o.Resource)
	}
	return Sorted(slices.Values(all))
}
