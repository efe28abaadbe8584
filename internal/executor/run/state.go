package run

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// KeptRuns is how many finished runs stay known, for rolling them back.
const KeptRuns = 20

// State is all that the executor remembers of a cluster's runs. Only whoever steps
// the run writes it. Other processes leave [Commands].
type State struct {
	Runs int  `json:"runs"` // begun so far
	Run  *Run `json:"-"`    // nil if none is unfinished
	// Overrides outlive a run where a broker is down at its end.
	Overrides []settings.Override `json:"held,omitempty"`
	Finished  []Finished          `json:"finished,omitempty"` // the latest last
	// Steered says that the last writer started no moves: it changed the rate,
	// cancelled or cleaned up. Where a journal has no lock, an Apply that finds such
	// a write carries on, since nobody has taken its place.
	Steered bool `json:"steered,omitempty"`
}

// A Record is what a run keeps after its end.
type Record struct {
	Number       int       `json:"number"`
	Plans        []string  `json:"plans"`        // digests; several if plans were joined
	ScheduleName string    `json:"schedule"`     // empty until the journal has the schedule
	By           string    `json:"by,omitempty"` // who began it
	Began        time.Time `json:"began,omitzero"`
	Rollback     bool      `json:"rollback,omitempty"`
	// Outcomes has the ended moves, but for those that are plainly done.
	Outcomes Outcomes `json:"outcomes,omitempty"`
	// Demoted has the brokers that callers named as demoted, which explains why
	// lists have them last.
	Demoted []int32 `json:"demoted,omitempty"`
}

// A Finished run keeps all of its outcomes only while it is the latest.
type Finished struct {
	Record
	Summary
	Ended time.Time `json:"ended"`
}

// A Summary says what a run was and how far it got, for the history.
type Summary struct {
	Partitions int      `json:"partitions,omitempty"`
	Topics     []string `json:"topics,omitempty"` // the first few
	Bytes      int64    `json:"bytes,omitempty"`
	Done       int      `json:"done,omitempty"`
	Cancelled  bool     `json:"cancelled,omitempty"`
}

// Choices are the options that a run remembers.
type Choices struct {
	settings.Rates
	AskedRate int64          `json:"asked_rate,omitempty"` // in the options of the last step
	AskedMax  int64          `json:"asked_max,omitempty"`  // likewise
	Allow     checks.Consent `json:"allow,omitzero"`
	NoElect   bool           `json:"no_elect,omitempty"`
	Heard     int            `json:"heard,omitempty"` // the Count of the last Commands that were taken up
}

// A Run is the changing part of carrying out a schedule.
type Run struct {
	Record
	Choices
	Schedule *schedule.Schedule `json:"-"`
	Moves    Phases             `json:"-"`
	// Unsaved marks a run with no move to make, which never goes to the journal. Its
	// steps only put back what earlier runs have left.
	Unsaved  bool      `json:"-"`
	Advanced time.Time `json:"advanced"`          // when anything last did
	Touched  bool      `json:"touched,omitempty"` // the cluster has accepted a move

	// Cuts must all end before the first move starts.
	Cuts []settings.Cut `json:"cuts,omitempty"`
	// ToCancel has every move that a cancel has named, in whatever phase it is now.
	ToCancel schedule.Set `json:"dropping,omitempty"`
	// NotCancelled has those that the last step would not or could not cancel.
	NotCancelled Outcomes `json:"refused,omitempty"`

	Queue
	Mismatches []Mismatch `json:"doubts,omitempty"`
	Copied
	Pace Pace `json:"pace,omitzero"`
}

// CleanUp returns a run that only puts settings back, and whose last progress was at
// the given time. It stands for a finished run with its schedule, if that is not nil.
func CleanUp(since time.Time, finished Record, s *schedule.Schedule) *Run {
	r := &Run{Record: finished, Schedule: cmp.Or(s, &schedule.Schedule{}), Unsaved: true, Advanced: since}
	r.Rate, r.Moves.ended = settings.Unthrottled, r.Schedule.All
	r.SumBytes()
	return r
}

// Clone returns a run that can be changed without changing r.
func (r *Run) Clone() *Run {
	c := *r
	c.Plans, c.Cuts, c.ToCancel = slices.Clone(r.Plans), slices.Clone(r.Cuts), slices.Clone(r.ToCancel)
	c.Moves.active, c.Moves.deferred, c.Moves.ended = maps.Clone(r.Moves.active), slices.Clone(r.Moves.deferred), slices.Clone(r.Moves.ended)
	c.Outcomes, c.NotCancelled = r.Outcomes.clone(), r.NotCancelled.clone()
	c.Mismatches, c.Samples = slices.Clone(r.Mismatches), maps.Clone(r.Samples)
	c.DoneBytes, c.UndoneBytes = maps.Clone(r.DoneBytes), maps.Clone(r.UndoneBytes)
	c.Pace.Gained = maps.Clone(r.Pace.Gained)
	return &c
}

// Of reports whether this is a run of the plan with that digest. A nil run is of none.
func (r *Run) Of(digest string) bool { return r != nil && slices.Contains(r.Plans, digest) }

func (r *Run) move(i int) *schedule.Move { return &r.Schedule.Moves[i] }

// enter gives a move another phase. One that is not active has no sample.
func (r *Run) enter(i int, to Phase) {
	r.Moves.enter(i, to)
	if !r.Moves.IsActive(i) {
		delete(r.Samples, i)
	}
}

// end gives a move its outcome.
func (r *Run) end(i int, o Outcome) {
	r.countEnded(i, o.State)
	r.enter(i, Ended)
	if o.State != Done || o.Reason != "" {
		r.Outcomes = r.Outcomes.with(i, o)
	}
}

// NotEnded returns the moves in every other phase.
func (r *Run) NotEnded() schedule.Set { return r.Schedule.All.Minus(r.Moves.ended) }

// notStarted returns the moves that are Waiting or Deferred.
func (r *Run) notStarted() schedule.Set {
	return r.Schedule.All.Minus(r.Moves.ended, schedule.SetOf(r.Moves.Active()...))
}

// Summary returns that of the run so far.
func (r *Run) Summary() Summary {
	const named = 3
	return Summary{len(r.Schedule.Moves), spell.First(r.Schedule.Topics(), named), r.Schedule.TotalBytes, r.Counts().Done, len(r.ToCancel) > 0}
}

// finished returns the state once its run has ended.
func (s State) finished(now time.Time) State {
	r := s.Run
	s.Run = nil
	if r.Unsaved {
		return s
	}
	s.Finished = slices.Clone(s.Finished[max(0, len(s.Finished)+1-KeptRuns):])
	for i, f := range s.Finished { // a later run of the plan needs these, so as not to send them again
		s.Finished[i].Outcomes = lists.Filter(f.Outcomes, func(o Outcome) bool { return o.Cause == CancelledByOther })
	}
	s.Finished = append(s.Finished, Finished{r.Record, r.Summary(), now})
	return s
}

// Commands are what other processes ask of a run. Its next step takes them up.
type Commands struct {
	Run   int `json:"run"`   // its Number
	Count int `json:"count"` // rises with each command
	// Rate is taken up if RateAt, the count at which it was given, is news.
	Rate        int64        `json:"rate,omitempty"`
	MaxRate     int64        `json:"max_rate,omitempty"` // goes with Rate; 0 keeps the run's
	RateAt      int          `json:"rate_at,omitempty"`
	Cancel      schedule.Set `json:"cancel,omitempty"`
	BelowMinISR bool         `json:"below_min_isr,omitempty"`
}

// Others returns the reassignments that are not the run's, but for the excepted
// partitions. A nil run has none of its own.
func (r *Run) Others(v *cluster.View, except func(partitions.ID) bool) []partitions.Partition {
	return lists.Filter(v.Snapshot.Partitions, func(p partitions.Partition) bool {
		if !p.Reassigning() || except != nil && except(p.ID()) {
			return false
		}
		m, _ := r.Unended(p.ID())
		return m == nil || !lists.SameSet(p.Target(), m.To)
	})
}

// Unended returns a partition's move and its position, unless that has ended. A nil run has none.
func (r *Run) Unended(id partitions.ID) (*schedule.Move, int) {
	if r == nil {
		return nil, 0
	}
	m, i := r.Schedule.Find(id)
	if r.Moves.Of(i) == Ended {
		return nil, 0
	}
	return m, i
}
