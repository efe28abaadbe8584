package run

import (
	"fmt"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/pace"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Mode says how much a step does.
type Mode int

// The modes.
const (
	Everything   Mode = iota
	NoStarts          // follow, cancel and end the moves that are active
	SettingsOnly      // look at no move
)

// Options hold for one step.
type Options struct {
	Mode Mode
	Limits
	DiskPercent  int
	Rules        partitions.Rules
	Allow        checks.Consent // beside the run's own
	StallTimeout time.Duration
	Configurable bool // the cluster has settings
}

// An Observation is all that a step knows of the world. The caller gives Now and
// Commands, and the rest as [Next] asks for it.
type Observation struct {
	Now      time.Time
	Commands Commands
	// Active shows the moves that are active.
	Active *cluster.View
	// OldRecords has, for each cut topic that could be read, the partitions that
	// still have records which are to go.
	OldRecords map[string]map[int32]cluster.Offsets
	// Reading shows the other partitions, every few seconds of a run with the automatic throttle.
	Reading *pace.Reading
	// Candidates is a later read, which also shows the moves that may start.
	Candidates *cluster.View
	Settings   map[cluster.Resource]cluster.Settings
}

// Ready is what the caller of [Next] must do; see the package's doc for the order.
type Ready struct {
	// Query is what the observation lacks. If there is one, the other fields are empty.
	Query *Query
	// DeferredOrders are the lists that a plan asks for and that are sent with
	// demoted brokers last. The record of demotions needs them.
	DeferredOrders []partitions.Change
	State          State
	Events         []Event // to tell once the state is saved
	Requests       []Request

	step *step
}

// An EventKind says what an [Event] tells. Package reassign documents the values.
type EventKind string

// The kinds of event.
const (
	EventStarted EventKind = "started"
	EventEnded   EventKind = "ended"
	EventStalled EventKind = "stalled"
	EventNote    EventKind = "note"
	EventWarning EventKind = "warning"
)

// An Event is something to tell the caller.
type Event struct {
	Kind    EventKind
	Move    *schedule.Move // nil if it concerns no single one
	Message string
	State   Standing // for EventEnded
	Cause   Cause
}

// A step is the work in progress of [Next] and [Advance]. Its run is a clone.
type step struct {
	*Run
	state State // whose Run is that clone
	opts  Options
	now   time.Time
	view  *cluster.View // the latest

	actions
	wanted     []cluster.Resource // those of which the run needs a setting
	reconciled settings.Reconciliation
	earlier    []Mismatch   // as the last step left them
	inWindow   []int        // the active moves that hold a place in it
	unadvanced map[int]bool // the moves whose new sample is no nearer to their end, with whether they had copied anything

	events  []Event
	blocked string // the first reason for which something has to wait
	acted   bool   // so the next step should come soon
}

// Next decides one step of the state's run, which must not be nil.
func Next(state State, opts Options, seen Observation) Ready {
	state.Run = state.Run.Clone()
	s := &step{Run: state.Run, state: state, opts: opts, now: seen.Now, view: seen.Active}
	if s.Advanced.After(s.now) { // by another machine's clock
		s.Advanced = s.now
	}
	s.obey(seen.Commands)
	if opts.Mode != Everything { // no later step of this caller would end a cut
		s.Cuts = nil
	}
	if seen.Active == nil {
		return Ready{Query: s.queryActive()}
	}
	if opts.Mode != SettingsOnly {
		s.review()
		s.mark()
		s.awaitCuts(seen.OldRecords)
	}
	if seen.Reading == nil && s.readingIsDue() {
		return Ready{Query: s.queryReading()}
	}

	if candidates := s.candidates(); len(candidates) > 0 {
		if seen.Candidates == nil {
			return Ready{Query: s.queryCandidates(candidates)}
		}
		s.view = seen.Candidates
		s.admit(candidates)
	}

	if opts.Configurable {
		overrides := settings.WithoutRecreated(state.Overrides, s.view)
		wants := s.wants(overrides)
		s.pace(wants, seen)
		resources := settings.Reachable(wants.Resources(overrides...), s.view.Live)
		if len(resources) > 0 && seen.Settings == nil {
			return Ready{Query: &Query{Part: PartSettings, Resources: resources}}
		}
		s.reconcile(overrides, wants, seen.Settings)
	}
	return Ready{DeferredOrders: s.deferredOrders, State: s.state, Events: s.events, Requests: s.requests(), step: s}
}

// obey takes up what other processes have asked for.
func (s *step) obey(c Commands) {
	if s.Unsaved || c.Run != s.Number || c.Count <= s.Heard {
		return
	}
	rates := settings.Rates{Rate: c.Rate, MaxRate: max(0, c.MaxRate)}.Or(s.Rates)
	if c.RateAt > s.Heard && rates != s.Rates && c.Rate >= settings.Auto {
		s.Rates = rates
		s.events = append(s.events, NewRate(rates))
	}
	for i := range c.Cancel.All() {
		if i < len(s.Schedule.Moves) && s.Moves.Of(i) != Ended {
			s.ToCancel.Add(i)
			s.Cuts = nil
		}
	}
	s.Heard, s.Advanced, s.Allow.BelowMinISR = c.Count, s.now, s.Allow.BelowMinISR || c.BelowMinISR
}

// NewRate is the event of a run that gets another throttle.
func NewRate(rates settings.Rates) Event {
	text := "the throttle is now " + settings.SpellRate(rates.Rate)
	if rates.Rate == settings.Auto {
		text += ", up to " + settings.SpellRate(rates.Ceiling())
	}
	return Event{Kind: EventNote, Message: text}
}

func (s *step) tell(kind EventKind, m *schedule.Move, format string, args ...any) {
	s.events = append(s.events, Event{Kind: kind, Move: m, Message: fmt.Sprintf(format, args...)})
}

func (s *step) block(format string, args ...any) {
	if s.blocked == "" {
		s.blocked = fmt.Sprintf(format, args...)
	}
}

// finish ends a move, and tells of it.
func (s *step) finish(i int, o Outcome) {
	if o.State == Done {
		s.countGain(i, s.move(i).TotalBytes()-s.Samples[i].Done)
	}
	s.end(i, o)
	s.Advanced, s.acted = s.now, true
	s.events = append(s.events, Event{Kind: EventEnded, Move: s.move(i), Message: o.Reason, State: o.State, Cause: o.Cause})
}
