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

// Unthrottled is the rate that sets no throttle.
const Unthrottled int64 = -1

// SpellRate spells a rate for a message.
func SpellRate(rate int64) string {
	if rate == Unthrottled {
		return "off"
	}
	return spell.Bytes(rate) + "/s"
}

// Rates are a run's throttles, in bytes per second and broker, or [Unthrottled].
type Rates struct {
	Rate    int64 `json:"rate"`
	DirRate int64 `json:"dir_rate,omitempty"` // between a broker's directories; 0 follows Rate
}

// Or returns the rates with each zero replaced by that of the other.
func (r Rates) Or(other Rates) Rates {
	return Rates{cmp.Or(r.Rate, other.Rate), cmp.Or(r.DirRate, other.DirRate)}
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

// LimitReplication adds the rates at which a broker copies to and from others.
func (w Wants) LimitReplication(broker int32, rates Rates) {
	w.limit(OnBroker(broker, LeaderRate), rates.Rate)
	w.limit(OnBroker(broker, FollowerRate), rates.Rate)
}

// LimitDirs adds the rate at which a broker copies between its directories.
func (w Wants) LimitDirs(broker int32, rates Rates) {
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
