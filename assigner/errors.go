package assigner

import (
	"errors"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Errors that a change of [Options] can cure. Each error that matches one of
// these also matches [partitions.ErrInvalid].
var (
	// ErrBrokerDown means that a selected partition would keep a replica on a
	// broker that is down. Remove or replace it, or bring it back.
	ErrBrokerDown = errors.New("a broker that holds replicas is down")
	// ErrMixedRacks means that only some target brokers have a rack. Set the
	// others' racks, or IgnoreRacks.
	ErrMixedRacks = errors.New("only some brokers have a rack")
)

// requestError is bad input.
type requestError struct {
	text  string
	cause error // nil, or one of the exported errors
}

func (e requestError) Error() string { return e.text }

func (e requestError) Is(target error) bool {
	return target == partitions.ErrInvalid || e.cause != nil && target == e.cause
}

// some lists the first few of many things, for a message.
func some[T int32 | string | partitions.ID](things []T) string {
	const few = 8
	return spell.Some(things, few)
}

// named is some after a noun: "broker 1", or "brokers 1, 2".
func named[T int32 | string | partitions.ID](noun string, things []T) string {
	if len(things) > 1 {
		noun += "s"
	}
	return noun + " " + some(things)
}
