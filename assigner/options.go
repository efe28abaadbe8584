package assigner

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Balance says what a plan evens out.
type Balance string

// The balances.
const (
	// BalanceBrokers makes the brokers' replica counts as even as racks allow,
	// with the fewest moves that do so. Even topics break ties.
	BalanceBrokers Balance = "brokers"
	// BalanceTopics spreads every topic evenly, then evens the brokers, with the
	// fewest moves that do both.
	BalanceTopics Balance = "topics"
	// BalanceNone makes only the moves that the request and the rack rule force.
	// Even brokers, then even topics, break ties.
	BalanceNone Balance = "none"
	// BalanceDisk is BalanceLoad with [MeasureDisk] alone. Unless the rack rule or a
	// full disk forces it, it raises no topic's count on a broker above the topic's
	// even share, rounded up, plus one. That share allows for racks and for the
	// sizes of disks.
	BalanceDisk Balance = "disk"
	// BalanceLoad brings each broker within a tolerance of its share of every
	// [Measure] at once, and copies as few bytes as it can. [Result.FloorBytes]
	// says how near the least that is. Unselected topics weigh where they lie, and
	// disk shares follow the sizes of the disks where all are known.
	BalanceLoad Balance = "load"
	// BalanceLeaders copies nothing. It makes the brokers' counts of preferred
	// leaders as even as their replicas allow, and where rates are known, evens
	// their bytes out as far as those counts allow.
	BalanceLeaders Balance = "leaders"
	// BalanceLogDirs moves replicas between the log directories of each broker, until
	// those are equally full to within a tolerance, and copies as few bytes as it can.
	// It changes no list. Directories on one volume get equal bytes instead.
	BalanceLogDirs Balance = "log-dirs"
)

// weighsBytes reports whether a balance needs sizes, and minds how many bytes it copies.
func (b Balance) weighsBytes() bool { return b == BalanceLoad || b == BalanceDisk }

// A Measure is one kind of load on a broker; see [partitions.Load].
type Measure string

// The measures. Every replica adds to the first three, and the preferred leader
// alone to the last two.
const (
	MeasureDisk     Measure = "disk"
	MeasureIn       Measure = "in"
	MeasureReplicas Measure = "replicas"
	MeasureOut      Measure = "out"
	MeasureLeaders  Measure = "leaders"
)

// Options is a request. The zero value evens out all topics over all live brokers.
type Options struct {
	// Topics and Match select what may move: topics with one of these names, if
	// Topics is not nil, in which Match is found, if it is not nil. The load of
	// other topics only breaks ties in a balance by counts. A list that is empty and not nil is an error.
	Topics []string
	Match  *regexp.Regexp
	// ExceptTopics, unless nil, takes the topics in which it is found out of the selection.
	ExceptTopics *regexp.Regexp

	// Rules say where topics belong. Every balance obeys them, and one that copies
	// repairs the selected topics that break them. Where the targets lack a rack of a
	// rule, or racks are ignored, a [WarningRuleBreach] says what that costs.
	// Pinned topics count where they lie.
	Rules partitions.Rules

	// Brokers are the targets; empty means all that are live and not in Remove.
	// The selected replicas leave all other brokers. To name a cordoned broker
	// here, or as a new one in Replace, is an error. See
	// [partitions.Snapshot.BrokerIDs] for host names.
	Brokers []int32
	Remove  []int32
	// Replace gives each new broker (the value) exactly the replicas of an old
	// one (the key), in the same places, and moves nothing else. It does not
	// combine with Brokers, Remove, ReplicationFactor or Balance.
	Replace map[int32]int32
	// EmptyLogDirs moves the selected replicas in these directories to the others of
	// their brokers, and nothing else unless Balance is BalanceLogDirs. It combines
	// with no other balance, and with no option that changes a list.
	EmptyLogDirs []partitions.LogDirID

	// ReplicationFactor is the new factor of every selected partition; 0 keeps
	// each one's own. Lowering drops dead, then out-of-sync replicas first.
	ReplicationFactor int
	// MinReplicationFactor raises the selected partitions that have fewer replicas,
	// and lowers none. It does not combine with ReplicationFactor.
	MinReplicationFactor int

	Balance Balance // "" is BalanceBrokers
	// DiskTolerancePercent is how far from its share BalanceDisk lets a broker end;
	// 0 selects 5.
	DiskTolerancePercent float64
	// TolerancePercent is how far from a share BalanceLoad lets a broker end, and
	// BalanceLeaders its bytes out; 0 selects 10. BalanceDisk takes it too, unless
	// DiskTolerancePercent is set, and so does BalanceLogDirs, where 0 selects 5.
	TolerancePercent float64
	// MaxBytes, unless 0, is the most that BalanceLoad, BalanceDisk or BalanceLogDirs may
	// copy. If the tolerance needs more, the worst broker is made as good as that allows.
	MaxBytes int64
	// MaxDiskPercent is how full the balances of bytes and EmptyLogDirs may make a
	// disk, and the others without a warning. 0 selects
	// [partitions.DefaultDiskPercent], as the executor does, and 100 turns the check off.
	MaxDiskPercent int
	IgnoreRacks    bool

	// Demoted brokers hold replicas like any other, but lead no partition that
	// has another replica.
	Demoted []int32

	// OnProgress, unless nil, is called now and then on the goroutine that called [Assign].
	OnProgress func(Progress)
}

func (o Options) selects() bool { return o.Topics != nil || o.Match != nil }

// tolerance returns that of a balance, as a fraction.
func (o Options) tolerance(balance Balance) float64 {
	if balance == BalanceDisk {
		return cmp.Or(o.DiskTolerancePercent, o.TolerancePercent, 5) / 100
	}
	if balance == BalanceLogDirs {
		return cmp.Or(o.TolerancePercent, 5) / 100
	}
	return cmp.Or(o.TolerancePercent, 10) / 100
}

func checkOptions(o Options) error {
	switch {
	case !slices.Contains([]Balance{"", BalanceBrokers, BalanceTopics, BalanceNone, BalanceDisk, BalanceLoad, BalanceLeaders, BalanceLogDirs}, o.Balance):
		return invalid.Errorf("unknown balance %q; use %s, %s, %s, %s, %s, %s or %s", o.Balance, BalanceBrokers, BalanceTopics, BalanceNone, BalanceDisk, BalanceLoad, BalanceLeaders, BalanceLogDirs)
	case o.ReplicationFactor < 0:
		return invalid.Errorf("the replication factor is %d; it must be at least 1", o.ReplicationFactor)
	case o.MinReplicationFactor < 0:
		return invalid.Errorf("the minimum replication factor is %d; it must be at least 1", o.MinReplicationFactor)
	case o.MinReplicationFactor > 0 && o.ReplicationFactor > 0:
		return invalid.Errorf("there is both a replication factor and a minimum one; give only one of them")
	case !(o.DiskTolerancePercent >= 0 && o.DiskTolerancePercent < 100):
		return invalid.Errorf("the disk tolerance is %g%%; it must be between 0%% and 100%%", o.DiskTolerancePercent)
	case !(o.TolerancePercent >= 0 && o.TolerancePercent < 100):
		return invalid.Errorf("the tolerance is %g%%; it must be between 0%% and 100%%", o.TolerancePercent)
	case o.MaxDiskPercent < 0 || o.MaxDiskPercent > 100:
		return invalid.Errorf("the disk limit is %d%%; give 1 to 100", o.MaxDiskPercent)
	case o.MaxBytes < 0:
		return invalid.Errorf("the budget is %d bytes; it must be above 0", o.MaxBytes)
	case o.MaxBytes > 0 && !o.Balance.weighsBytes() && o.Balance != BalanceLogDirs:
		return invalid.Errorf("only the %s, %s and %s balances keep to a budget of bytes; use one of them, or give no budget", BalanceLoad, BalanceDisk, BalanceLogDirs)
	case len(o.Replace) > 0 && (len(o.Brokers)+len(o.Remove)+o.ReplicationFactor+o.MinReplicationFactor > 0 || o.Balance != "" && o.Balance != BalanceNone):
		return invalid.Errorf("replacing a broker moves nothing else, so it takes no target brokers, removed brokers, replication factor or balance; make those a second plan")
	}
	return nil
}
