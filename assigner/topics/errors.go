package topics

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// After these answers, only the brokers can tell what became of the topic.
var (
	// errExists means that the topic or the partitions were there first. They may
	// be another client's, or those of an attempt whose answer was lost.
	errExists = errors.New("it exists")
	// errUnanswered means that the request may or may not have been carried out.
	errUnanswered = errors.New("the controller did not answer")
)

// A markedError also matches its mark, without repeating that one's text.
type markedError struct{ err, mark error }

func (e markedError) Error() string   { return e.err.Error() }
func (e markedError) Unwrap() []error { return []error{e.err, e.mark} }

// refusal turns the controller's answer into an error, or nil. acl is what the request needs.
func refusal(topic assigner.Topic, code int16, message *string, acl string) error {
	err := wire.Err(code, acl)
	switch code {
	case 0:
		return nil
	case kerr.TopicAuthorizationFailed.Code, kerr.ClusterAuthorizationFailed.Code:
		return err
	case kerr.RequestTimedOut.Code, kerr.UnknownServerError.Code, kerr.NotController.Code:
		return markedError{explain(topic, err, message), errUnanswered}
	case kerr.TopicAlreadyExists.Code:
		return markedError{explain(topic, err, message), errExists}
	case kerr.InvalidTopicException.Code, kerr.InvalidConfig.Code, kerr.InvalidRequest.Code, kerr.PolicyViolation.Code,
		kerr.InvalidPartitions.Code, kerr.InvalidReplicationFactor.Code, kerr.InvalidReplicaAssignment.Code:
		return markedError{explain(topic, err, message), partitions.ErrInvalid}
	}
	return explain(topic, err, message)
}

// explain gives the controller's own words, where it has any, and matches err.
func explain(topic assigner.Topic, err error, message *string) error {
	words := err.Error()
	if message != nil && *message != "" {
		words = withoutSecrets(*message, topic.Configs)
	}
	return markedError{fmt.Errorf("for topic %s, the controller answers: %s", topic.Name, words), err}
}
