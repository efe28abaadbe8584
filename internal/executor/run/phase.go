package run

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// A Phase is how far one move is.
//
// A cancel is no phase, since the cluster or a check may refuse it and the move
// then runs to its end. [Run.ToCancel] holds the wish, and the phase changes only
// when something has happened.
type Phase int

// The phases. A move is active while it is Submitted, Running or Reverting: it is
// throttled then, and each step reads its partition.
const (
	// Waiting moves start in the schedule's order, as the window has room.
	Waiting Phase = iota
	// A Deferred move failed a check that it may pass later. Such moves are tried
	// after all others, in turn.
	Deferred
	// A Submitted move is in the journal, and its request may or may not have arrived.
	Submitted
	// A Running move is known to the cluster. It copies, then gets its order, then its leader.
	Running
	// A Reverting move has been cancelled in the cluster, and has yet to show its
	// original list in its original order.
	Reverting
	// An Ended move has an [Outcome], and is never looked at again.
	Ended
)

// transitions lists every change of phase, with when it happens.
var transitions = map[[2]Phase]string{
	{Waiting, Submitted}:   "the window has room, and it passes its checks",
	{Waiting, Deferred}:    "it fails a check that it may pass later",
	{Waiting, Running}:     "a new run finds that it is running already",
	{Waiting, Ended}:       "it is in place, fails a check for good, or is cancelled",
	{Deferred, Submitted}:  "it passes its checks after all",
	{Deferred, Ended}:      "it fails a check for good, or is cancelled",
	{Submitted, Running}:   "the cluster accepts it, or a read shows it",
	{Submitted, Waiting}:   "the cluster is busy, or a read shows that the request never arrived",
	{Submitted, Deferred}:  "its request was not sent, as when its throttle could not be set",
	{Submitted, Reverting}: "it is to be cancelled, and only its order is left to put back",
	{Submitted, Ended}:     "the cluster refuses it, someone else has changed it, or it is cancelled",
	{Running, Reverting}:   "the cluster accepts its cancel, or only its order is left to put back",
	{Running, Ended}:       "it has its replicas and its leader, or someone else has changed it",
	{Reverting, Ended}:     "it is back on its original list, or had arrived before the cancel",
}

// String returns the phase's name in lower case.
func (p Phase) String() string {
	return [...]string{"waiting", "deferred", "submitted", "running", "reverting", "ended"}[p]
}

// Phases gives each move of a schedule exactly one phase. In the zero value all are [Waiting].
type Phases struct {
	active          map[int]Phase
	deferred, ended schedule.Set
	err             error
}

// RestorePhases returns the phases that a journal holds. No move may be in two of the arguments.
func RestorePhases(active map[int]Phase, deferred, ended schedule.Set) Phases {
	return Phases{active: active, deferred: deferred, ended: ended}
}

// Of returns the phase of a move.
func (p *Phases) Of(i int) Phase {
	switch {
	case p.ended.Has(i):
		return Ended
	case p.deferred.Has(i):
		return Deferred
	}
	return p.active[i]
}

// IsActive reports a move that is Submitted, Running or Reverting.
func (p *Phases) IsActive(i int) bool { return p.active[i] != Waiting }

// Active returns those moves, rising.
func (p *Phases) Active() []int { return slices.Sorted(maps.Keys(p.active)) }

// In returns the active moves that are in one of the phases.
func (p *Phases) In(phases ...Phase) []int {
	return lists.Filter(p.Active(), func(i int) bool { return slices.Contains(phases, p.active[i]) })
}

// Deferred returns the moves in that phase. The set must not be changed.
func (p *Phases) Deferred() schedule.Set { return p.deferred }

// Ended returns the moves in that phase. The set must not be changed.
func (p *Phases) Ended() schedule.Set { return p.ended }

// Err reports a change of phase that the table forbids, which is a fault in this
// package. Such a state is never saved, so nothing is done on it.
func (p *Phases) Err() error { return p.err }

// enter is the only way in which a phase changes.
func (p *Phases) enter(i int, to Phase) {
	from := p.Of(i)
	if from != to && transitions[[2]Phase{from, to}] == "" {
		p.err = fmt.Errorf("a fault in evenkeel: move %d cannot go from %s to %s", i, from, to)
		return
	}
	delete(p.active, i)
	p.deferred.Remove(i)
	switch to {
	case Waiting:
	case Deferred:
		p.deferred.Add(i)
	case Ended:
		p.ended.Add(i)
	default:
		p.active = withEntry(p.active, i, to)
	}
}

// withEntry sets a key of a map that may be nil.
func withEntry[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
