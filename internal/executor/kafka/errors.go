package kafka

import (
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// denial makes Kafka's refusals for lack of a right match ErrDenied.
func denial(err error) error {
	for _, code := range []error{kerr.ClusterAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed} {
		if errors.Is(err, code) {
			return cluster.Also(err, cluster.ErrDenied)
		}
	}
	return err
}

// configRefusal makes each answer about a setting that is not worth another try
// match ErrRefused. A policy that throws, for one, gives an unknown server error.
// Reads show whether such a write has landed after all.
func configRefusal(err error) error {
	code, answered := errors.AsType[*kerr.Error](err)
	if !answered || code.Retriable || cluster.Rejected(err) {
		return err
	}
	return fmt.Errorf("%w: %w", cluster.ErrRefused, err)
}

// refusal is configRefusal for other requests. After an unknown server error a
// move may be running, and must keep its throttle.
func refusal(err error) error {
	if errors.Is(err, kerr.UnknownServerError) {
		return err
	}
	return configRefusal(err)
}

// codeError words an error code, with the broker's own message if it gave one.
func codeError(code int16, message *string, acl string) error {
	err := denial(wire.Err(code, acl))
	if err == nil || errors.Is(err, cluster.ErrDenied) || message == nil || *message == "" {
		return err
	}
	return explained{err, kerr.TypedErrorForCode(code).Message + ": " + strings.TrimSpace(*message)}
}

type explained struct {
	cause error
	text  string
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }
