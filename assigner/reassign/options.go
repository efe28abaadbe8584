package reassign

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Values with a meaning of their own in [Options].
const (
	Unlimited         = -1 // as a limit on moves
	Unthrottled int64 = -1 // as a rate
	// AutoThrottle as [Options.ThrottleBytesPerSec] gives each broker a rate of its own.
	// That starts above what the new records of its moving partitions take, rises while
	// other partitions keep up, and falls when one lags or leaves its ISR. Each change
	// is an [EventNote]. Rates change only in steps, so those should be seconds apart.
	AutoThrottle int64 = settings.Auto
)

// What the zero [Options] select.
const (
	DefaultThrottle       int64 = settings.DefaultRate    // 50 MiB per second and broker
	DefaultMaxThrottle    int64 = settings.DefaultMaxRate // 200 MiB
	DefaultMovesPerBroker       = 5
	DefaultMoves                = 50
	DefaultSmallMoves           = 500 // of under 1 MiB, beside the others
	DefaultDiskPercent          = partitions.DefaultDiskPercent
	DefaultStallTimeout         = 30 * time.Minute
	DefaultRetentionWait        = 6 * time.Minute // brokers look for old segments every five
)

// Options steer a run. The zero value is safe for a production cluster. A run
// remembers its rates and consents; the other options hold for one call.
type Options struct {
	// MaxMovesIn, MaxMovesOut and MaxMoves bound the partitions that are being
	// copied: onto one broker, out of one (as their leader, or as a replica that
	// they leave), and in the cluster. With all three [Unlimited], the first step
	// submits the whole plan, as far as Kafka's throttle lists can hold it: about
	// 1,000 partitions of one topic.
	//
	// With none of these four given, a move that is known to copy less than 1 MiB
	// counts only against [DefaultSmallMoves]. With any given, every move counts.
	MaxMovesIn, MaxMovesOut, MaxMoves int
	OneTopicAtATime                   bool

	// ThrottleBytesPerSec limits the copying into and out of each broker. 0 keeps
	// the rate of a resumed run, and is otherwise [DefaultThrottle], or a warning
	// on a cluster that cannot throttle. See [Unthrottled] and [AutoThrottle].
	ThrottleBytesPerSec int64
	// MaxThrottleBytesPerSec is the highest rate that [AutoThrottle] gives a broker, and is
	// only valid with that. 0 keeps that of a resumed run, and is otherwise [DefaultMaxThrottle].
	MaxThrottleBytesPerSec int64
	// LogDirThrottleBytesPerSec limits the copying between a broker's
	// directories. 0 keeps that of a resumed run, or else follows the other rate.
	// With [AutoThrottle] it is then [DefaultThrottle], or the maximum if that is lower.
	LogDirThrottleBytesPerSec int64

	// MaxDiskPercent is how full a move may make a disk. 100 turns the check off.
	MaxDiskPercent int
	// NoElect leaves leaders alone, except where a move removes the leader.
	NoElect bool
	// Demoted names brokers to treat as demoted, beside those in the journal:
	// they go last in each list, and are not elected.
	Demoted []int32

	// ShrinkRetention deletes data. Before the first move of a new run, it lowers
	// retention.ms of each topic, waits for the deletion for at most RetentionWait,
	// and puts the setting back. It needs [Consent.DeleteRecords].
	ShrinkRetention map[string]time.Duration
	RetentionWait   time.Duration

	// Rules say where topics belong. A plan that breaks them, as [partitions.Rules.Validate]
	// judges it, needs [Consent.RuleBreach], and the spread over racks is judged by the
	// racks that they allow. The journal does not hold them, so give them again to resume
	// a run. Cancelling and rolling back ignore them.
	Rules partitions.Rules

	Allow Consent
	// ResendCancelled sends again the moves that someone else cancelled during an
	// earlier run of the same plan.
	ResendCancelled bool
	// Join adds the plan to the unfinished run of another, which is otherwise
	// refused with [ErrUnfinished]. The run ends when both are done.
	Join bool

	// OnlyRun, if not 0, is the [Run.Number] of the run to resume. If that has ended
	// meanwhile, as by a cancel, the plan is not begun anew and the call says how it ended.
	OnlyRun int
	// By is whom the history names for a run that this call begins; "" is USER@HOST.
	By string

	// StallTimeout is how long a call that waits goes on with no progress anywhere.
	StallTimeout time.Duration
	// PollInterval is the pause between steps that find nothing to do. 0 is a second,
	// or less while a small move is about to end.
	PollInterval time.Duration
	// OnEvent may be nil. It is called by the goroutine that steps, which waits for it.
	// It may call SetThrottle and CancelStep of the same Executor, and whatever only reads.
	OnEvent func(Event)
}

// Consent accepts what is refused by default, since it makes data less safe.
type Consent struct {
	LowerFactor   bool `json:"lower_factor,omitempty"`   // lowering a replication factor
	WorseRacks    bool `json:"worse_racks,omitempty"`    // spreading replicas worse over racks
	OtherMoves    bool `json:"other_moves,omitempty"`    // running beside someone else's reassignments
	DeleteRecords bool `json:"delete_records,omitempty"` // Options.ShrinkRetention
	BelowMinISR   bool `json:"below_min_isr,omitempty"`  // a cancel that leaves too few replicas in sync
	// RuleBreach accepts a plan that breaks Options.Rules. Like them, it holds for one call.
	RuleBreach bool `json:"-"`
}

// filled checks the options and fills in their defaults, but for the rates and the limits on moves.
func (o Options) filled() (Options, error) {
	var errs []error
	if min(o.MaxMovesIn, o.MaxMovesOut, o.MaxMoves) < Unlimited {
		errs = append(errs, invalid.Errorf("a limit on moves is negative"))
	}
	switch {
	case o.LogDirThrottleBytesPerSec == AutoThrottle:
		errs = append(errs, invalid.Errorf("the throttle between log directories cannot be automatic; give it a rate"))
	case o.ThrottleBytesPerSec < AutoThrottle, o.LogDirThrottleBytesPerSec < Unthrottled, o.MaxThrottleBytesPerSec < 0:
		errs = append(errs, invalid.Errorf("a throttle is negative"))
	case o.MaxThrottleBytesPerSec > 0 && o.ThrottleBytesPerSec != AutoThrottle:
		errs = append(errs, invalid.Errorf("a maximum throttle needs the automatic throttle"))
	}
	if o.MaxDiskPercent < 0 || o.MaxDiskPercent > 100 {
		errs = append(errs, invalid.Errorf("the disk limit is %d%%; give 1 to 100", o.MaxDiskPercent))
	}
	if min(o.StallTimeout, o.PollInterval, o.RetentionWait) < 0 {
		errs = append(errs, invalid.Errorf("a time to wait is negative"))
	}
	o.MaxDiskPercent = cmp.Or(o.MaxDiskPercent, DefaultDiskPercent)
	o.StallTimeout = cmp.Or(o.StallTimeout, DefaultStallTimeout)
	o.RetentionWait = cmp.Or(o.RetentionWait, DefaultRetentionWait)
	o.PollInterval = cmp.Or(o.PollInterval, time.Second)
	return o, errors.Join(errs...)
}

// limits returns the window. Small moves have room of their own only if the caller
// has left all of it to us.
func (o Options) limits() run.Limits {
	limit := func(n, byDefault int) int {
		if n == Unlimited {
			return math.MaxInt
		}
		return cmp.Or(n, byDefault)
	}
	l := run.Limits{
		MaxIn: limit(o.MaxMovesIn, DefaultMovesPerBroker), MaxOut: limit(o.MaxMovesOut, DefaultMovesPerBroker),
		MaxMoves: limit(o.MaxMoves, DefaultMoves), OneTopicAtATime: o.OneTopicAtATime,
	}
	if cmp.Or(o.MaxMovesIn, o.MaxMovesOut, o.MaxMoves) == 0 && !o.OneTopicAtATime {
		l.MaxSmall = DefaultSmallMoves
	}
	return l
}

// soon is the pause after a step that acted, for brokers to learn of it.
func (o Options) soon() time.Duration { return min(o.PollInterval, 200*time.Millisecond) }

func (o Options) rates() settings.Rates {
	return settings.Rates{Rate: o.ThrottleBytesPerSec, MaxRate: o.MaxThrottleBytesPerSec, DirRate: o.LogDirThrottleBytesPerSec}
}
