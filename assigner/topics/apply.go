package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

// An Outcome says how a topic came to be as asked.
type Outcome string

// The outcomes.
const (
	// Applied means that the new partitions were made, on the brokers of the placement.
	Applied Outcome = "applied"
	// NotNeeded means that the topic had its partitions already.
	NotNeeded Outcome = "not-needed"
	// PlacedElsewhere means that the topic has the partitions, but on other brokers:
	// another client added them after the placement was made.
	PlacedElsewhere Outcome = "placed-elsewhere"
)

// Check reports what would make [Apply] fail, and changes nothing. The controller
// checks the request, so rights, configs and its policies all count.
func Check(ctx context.Context, cl *kgo.Client, p assigner.Placement) error {
	if err := checkPlacement(p); err != nil {
		return err
	}
	_, err := check(ctx, cl, p)
	return err
}

// Apply creates the topic of p, or adds its partitions, and waits for up to 30
// seconds until the new partitions have leaders. It moves no replica, and changes no
// config of a topic that exists.
//
// A topic that has the partitions, the factor and the given configs already is no
// error. If it has others, the error matches [assigner.ErrTopicDiffers]. That, and a
// request that the cluster finds invalid, match [partitions.ErrInvalid]. After other
// errors, and if ctx ends, the change may have been made: call Apply again.
func Apply(ctx context.Context, cl *kgo.Client, p assigner.Placement) (Outcome, error) {
	if err := checkPlacement(p); err != nil {
		return "", err
	}
	before, err := check(ctx, cl, p)
	switch {
	case err != nil:
		return "", err
	case len(p.Added) == 0:
		return NotNeeded, nil
	}

	var answer error
	if !before.done {
		answer = send(ctx, cl, p, false)
	}
	if answer != nil && !errors.Is(answer, errExists) && !errors.Is(answer, errUnanswered) {
		return "", answer
	}
	after, err := await(ctx, cl, p, state.led)
	if err != nil {
		return "", unconfirmed(p, answer, err)
	}
	if answer != nil { // the topic may be another client's
		if err := compareConfigs(ctx, cl, p.Topic); err != nil {
			return "", err
		}
	}
	awaitBrokers(ctx, cl, p, after.brokers)
	return outcome(p, before, after), nil
}

// checkPlacement refuses one that package assigner cannot have made.
func checkPlacement(p assigner.Placement) error {
	if err := p.Check(); err != nil {
		return err
	}
	for i, c := range p.Added {
		if want := (partitions.ID{Topic: p.Name, Partition: int32(p.Partitions - len(p.Added) + i)}); c.ID() != want || len(c.Replicas) != p.ReplicationFactor {
			return invalid.Errorf("the placement has %s with %d replicas, where %s with %d is due; place the topic again", c.ID(), len(c.Replicas), want, p.ReplicationFactor)
		}
	}
	return nil
}

// check returns the state of the topic, if it is as asked or can be made so.
func check(ctx context.Context, cl *kgo.Client, p assigner.Placement) (state, error) {
	now, err := read(ctx, cl, p)
	if err != nil {
		return now, err
	}
	if !now.done {
		answer := send(ctx, cl, p, true)
		if !errors.Is(answer, errExists) {
			return now, answer
		}
		// The controller knows more than the broker that was read.
		now, err = await(ctx, cl, p, func(s state) bool { return s.done })
		if err != nil {
			return now, errors.Join(answer, err)
		}
	}
	return now, compareConfigs(ctx, cl, p.Topic)
}

// A state is what one broker knows of the topic.
type state struct {
	done    bool                   // it has the partitions and the factor that are asked for
	added   []partitions.Partition // the new partitions, once it is done
	brokers partitions.BrokerSet   // the live ones
}

// led reports whether the new partitions all have leaders.
func (s state) led() bool {
	return s.done && !slices.ContainsFunc(s.added, func(p partitions.Partition) bool { return !s.brokers[p.Leader] })
}

func read(ctx context.Context, cl *kgo.Client, p assigner.Placement) (state, error) {
	s, err := live.Read(ctx, cl, live.Options{Topics: []string{p.Name}, SkipSizes: true, SkipMinISR: true, SkipReassignments: !p.Grows})
	if err != nil {
		return state{}, err
	}
	done, err := p.Done(s)
	if !done || err != nil {
		return state{}, err
	}
	return state{done: true, added: s.Partitions[max(0, p.Partitions-len(p.Added)):], brokers: s.Live()}, nil
}

func outcome(p assigner.Placement, before, after state) Outcome {
	asPlaced := func(c partitions.Change, got partitions.Partition) bool {
		return slices.Equal(c.Replicas, got.Replicas)
	}
	switch {
	case !slices.EqualFunc(p.Added, after.added, asPlaced):
		return PlacedElsewhere
	case before.done:
		return NotNeeded
	}
	return Applied
}

// unconfirmed explains a wait that failed, given the controller's answer.
func unconfirmed(p assigner.Placement, answer, err error) error {
	differs := errors.Is(err, partitions.ErrInvalid)
	switch {
	case differs && answer != nil:
		return err
	case differs: // not wrapped, since ErrInvalid promises that nothing was changed
		return fmt.Errorf("the controller added the partitions of topic %s, and then it changed: %v", p.Name, err)
	case answer != nil:
		return fmt.Errorf("topic %s may or may not have its new partitions, and it is safe to ask again: %w; %w", p.Name, answer, err)
	}
	return fmt.Errorf("the controller added the partitions of topic %s, but they were not seen to have leaders: %w", p.Name, err)
}
