package cluster

import (
	"errors"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// How a cluster says no. Package reassign documents them.
var (
	ErrDenied  = errors.New("permission denied")
	ErrRefused = errors.New("the cluster refuses the request")
	ErrBusy    = errors.New("the cluster cannot take the request now")
)

// Rejected reports a failure that is the cluster's own no, and not a lost request or answer.
func Rejected(err error) bool { return errors.Is(err, ErrDenied) || errors.Is(err, ErrRefused) }

// A RetriableError is a failure that a later step may not meet.
type RetriableError struct{ error }

// Unwrap returns the failure.
func (e RetriableError) Unwrap() error { return e.error }

// Retriable marks an error as worth another try, unless it is nil or final.
func Retriable(err error) error {
	if err == nil || Rejected(err) || errors.Is(err, partitions.ErrInvalid) {
		return err
	}
	return RetriableError{err}
}

// Also returns an error that has the text of err, and matches both err and kind.
func Also(err, kind error) error { return alsoError{err, kind} }

type alsoError struct {
	error
	kind error
}

func (e alsoError) Unwrap() []error { return []error{e.error, e.kind} }
