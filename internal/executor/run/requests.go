package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A RequestKind names a method of the cluster.
type RequestKind string

// The kinds of request.
const (
	Configure RequestKind = "configure"
	MoveDirs  RequestKind = "move-dirs"
	Submit    RequestKind = "submit"
	Cancel    RequestKind = "cancel"
	Elect     RequestKind = "elect"
)

// A Request is one call that changes the cluster.
type Request struct {
	Kind   RequestKind
	Edits  []cluster.Edit // for Configure
	Broker int32          // for MoveDirs
	Items  []Item         // for all but Configure
}

// Empty reports a request that asks for nothing, and must not be sent.
func (r Request) Empty() bool { return len(r.Edits)+len(r.Items) == 0 }

// Unsent returns the answer to a request that was not sent, because of err.
func (r Request) Unsent(err error) Answer {
	a := Answer{Request: r}
	for _, edit := range r.Edits {
		a.Resources = withEntry(a.Resources, edit.Resource, err)
	}
	if r.Kind != Configure {
		a.Err = err
	}
	return a
}

// An Item is one partition's part of a request.
type Item struct {
	Move     int
	ID       partitions.ID
	Replicas []int32 // for Submit
	Dir      string  // for MoveDirs
}

// An Answer is what came of a request that was sent.
type Answer struct {
	Request
	Resources settings.Failures       // for Configure
	Failed    map[partitions.ID]error // the items that failed
	Err       error                   // the outcome of all other items is unknown
}

// of returns why an item is not known to have been taken, or nil.
func (a Answer) of(item Item) error { return errors.Join(a.Err, a.Failed[item.ID]) }

// failure returns the error that ends the step, if this answer has one. The other
// errors are outcomes of moves, or reasons to wait.
func (a Answer) failure() error {
	switch {
	case a.Kind == MoveDirs && cluster.Rejected(a.Err):
		return a.Err
	case a.Err == nil, a.Kind == MoveDirs:
		return nil
	case a.Kind != Cancel && (errors.Is(a.Err, cluster.ErrBusy) || errors.Is(a.Err, cluster.ErrRefused)):
		return nil
	}
	doing := map[RequestKind]string{Submit: "submit reassignments", Cancel: "cancel reassignments", Elect: "elect leaders"}
	return cluster.Retriable(fmt.Errorf("%s: %w", doing[a.Kind], a.Err))
}

// actions are what a step has decided to ask of the cluster.
type actions struct {
	starts                          []int // the moves that it has made Submitted
	submissions, cancels, elections []Item
	dirs                            map[int32][]Item
	deferredOrders                  []partitions.Change
}

// submit asks for a move's partition to get a list, with demoted brokers last.
func (s *step) submit(i int, want []int32) {
	s.submissions = append(s.submissions, Item{Move: i, ID: s.move(i).ID, Replicas: s.view.DemotedLast(want)})
	s.deferOrder(s.move(i), want)
}

func (s *step) deferOrder(m *schedule.Move, want []int32) {
	if len(s.view.Demoted) > 0 {
		s.deferredOrders = append(s.deferredOrders, partitions.Change{Topic: m.Topic, Partition: m.Partition, Replicas: want})
	}
}

func (s *step) askForDir(i int, broker int32, dir string) {
	s.dirs = withEntry(s.dirs, broker, append(s.dirs[broker], Item{Move: i, ID: s.move(i).ID, Dir: dir}))
}

// requests puts the step's actions in the order in which they are safe. Throttles
// come before the copies that they limit. A broker that knows the directory before
// its new replica comes copies only once, and one that has a replica moves it only
// when the reassignment has been accepted.
func (s *step) requests() []Request {
	var before, after []Request
	for _, b := range slices.Sorted(maps.Keys(s.dirs)) {
		isNew := func(item Item) bool { return slices.Contains(s.move(item.Move).Added, b) }
		before = append(before, Request{Kind: MoveDirs, Broker: b, Items: lists.Filter(s.dirs[b], isNew)})
		after = append(after, Request{Kind: MoveDirs, Broker: b, Items: slices.DeleteFunc(slices.Clone(s.dirs[b]), isNew)})
	}
	slices.SortFunc(s.submissions, func(a, b Item) int { return a.Move - b.Move })
	return slices.DeleteFunc(slices.Concat(
		[]Request{{Kind: Configure, Edits: s.reconciled.Subtractions}, {Kind: Configure, Edits: s.reconciled.Edits}},
		before, []Request{{Kind: Submit, Items: s.submissions}}, after,
		[]Request{{Kind: Cancel, Items: s.cancels}, {Kind: Elect, Items: s.elections}},
	), Request.Empty)
}

// Due returns what is left to send of one of the requests, after the answers to
// those before it. Nothing starts to copy whose throttle may be missing.
func (r Ready) Due(request Request, earlier []Answer) Request {
	if request.Kind == Configure {
		return request
	}
	s := r.step
	failed, _, err := s.settingsAfter(earlier)
	var notSubmitted schedule.Set
	for _, a := range earlier {
		err = cmp.Or(err, a.failure())
		for _, item := range a.Items {
			if a.Kind == Submit && a.of(item) != nil {
				notSubmitted.Add(item.Move)
			}
		}
	}
	request.Items = lists.Filter(request.Items, func(item Item) bool {
		i := item.Move
		copies := request.Kind == MoveDirs || request.Kind == Submit && s.Moves.Of(i) == Submitted
		return err == nil && (!copies || s.ToCancel.Has(i) || !notSubmitted.Has(i) && s.throttleFailure(i, failed) == nil)
	})
	return request
}

// settingsAfter returns the resources that could not be read or written, the
// records as they now are, and any denial, which ends the step.
func (s *step) settingsAfter(answers []Answer) (failed settings.Failures, overrides []settings.Override, denial error) {
	failed = settings.Failures{}
	maps.Copy(failed, s.reconciled.Unread)
	for _, a := range answers {
		maps.Copy(failed, a.Resources)
	}
	overrides, denial = s.reconciled.Written(failed)
	return failed, overrides, denial
}
