package sizing

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

const (
	topicPrefix  = "evenkeel-size-"
	onTopics     = " on the topics with the prefix " + topicPrefix
	adminTimeout = 30 * time.Second
	briefTimeout = 3 * time.Second // for what the test can do without
	pollEvery    = 50 * time.Millisecond
)

// A scratch is the test's topic. Its random name is what makes it ours.
type scratch struct {
	client   *kgo.Client
	name     string
	mayExist bool // because of us
}

func newScratch(cl *kgo.Client) *scratch {
	return &scratch{client: cl, name: topicPrefix + strings.ToLower(rand.Text()[:16])}
}

// describe asks afresh, and never creates the topic.
func (s *scratch) describe(ctx context.Context, from kmsg.Requestor) (kmsg.MetadataResponseTopic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &s.name}}
	req.AllowAutoTopicCreation, req.IncludeTopicAuthorizedOperations = false, true
	resp, err := req.RequestWith(ctx, from)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	if len(resp.Topics) != 1 {
		return kmsg.MetadataResponseTopic{}, errors.New("the broker's answer leaves out the topic")
	}
	return resp.Topics[0], wire.Err(resp.Topics[0].ErrorCode, "Create, Write, Read, Delete"+onTopics)
}

// requestDelete takes a topic that does not exist for deleted.
func (s *scratch) requestDelete(ctx context.Context) error {
	answer, err := kadm.NewClient(s.client).DeleteTopic(ctx, s.name)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return nil
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return wire.Err(kerr.TopicAuthorizationFailed.Code, "Delete"+onTopics)
	}
	return withMessage(err, answer.ErrMessage)
}

func withMessage(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, message)
}

// check finds what would stop the test or leave its topic behind. To learn whether
// the cluster deletes topics at all, it deletes this one before it exists.
func (s *scratch) check(ctx context.Context, route wire.Route) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	if route.Metadata.Version < 4 { // there, to ask about a topic is to create it
		return errors.New("the load test needs Kafka 0.11 or later")
	}
	t, err := s.describe(ctx, route)
	if err == nil {
		return fmt.Errorf("topic %s exists, and was left alone; try again", s.name)
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		err = checkRights(t.AuthorizedOperations)
	}
	if err != nil {
		return fmt.Errorf("no scratch topic was made: %w", err)
	}
	if err := s.requestDelete(ctx); err != nil {
		return fmt.Errorf("no scratch topic was made, since it could not be deleted afterwards: %w", err)
	}
	return nil
}

// create runs to its end even if ctx does not, or the topic could appear after
// the attempt to remove it.
func (s *scratch) create(ctx context.Context, o Options) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), adminTimeout)
	defer cancel()
	answer, err := kadm.NewClient(s.client).CreateTopic(ctx, 1, int16(o.ReplicationFactor), map[string]*string{
		"cleanup.policy":  new("delete"),
		"retention.bytes": new("-1"),
		"retention.ms":    new(strconv.FormatInt(retention.Milliseconds(), 10)),
	}, s.name)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return fmt.Errorf("no scratch topic was made: %w", wire.Err(kerr.TopicAuthorizationFailed.Code, "Create"+onTopics))
	}
	// A request that failed may still have been carried out. The name was free a
	// moment ago, so "already exists" is the answer to our own retry.
	s.mayExist = true
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("creating topic %s: %w", s.name, withMessage(err, answer.ErrMessage))
	}
	return nil
}

// awaitReady returns the leader, once there is one, if the disks have room.
func (s *scratch) awaitReady(ctx context.Context, route wire.Route, o Options) (int32, error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	for {
		t, err := s.describe(ctx, route)
		if err == nil && len(t.Partitions) == 1 && t.Partitions[0].Leader >= 0 {
			p := t.Partitions[0]
			return p.Leader, s.checkRoom(ctx, p.Replicas, o.totalBytes())
		}
		if err := sleep(ctx, pollEvery); err != nil {
			return 0, fmt.Errorf("waiting for topic %s to get a leader: %w", s.name, err)
		}
	}
}

// checkRights leaves out Create, which may also be granted on the cluster.
func checkRights(granted int32) error {
	var missing []string
	if granted&(1<<kmsg.ACLOperationWrite) == 0 {
		missing = append(missing, "Write")
	}
	if granted&(1<<kmsg.ACLOperationRead) == 0 {
		missing = append(missing, "Read")
	}
	if granted&(1<<kmsg.ACLOperationDelete) == 0 {
		missing = append(missing, "Delete")
	}
	if granted < 0 || len(missing) == 0 { // below zero, the broker does not tell
		return nil
	}
	return wire.Err(kerr.TopicAuthorizationFailed.Code, strings.Join(missing, ", ")+onTopics)
}

// checkRoom refuses to take more than half of what is free on a disk. Brokers
// tell that from 3.3, to a user who may describe the cluster.
func (s *scratch) checkRoom(ctx context.Context, replicas []int32, bytes int64) error {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	for _, broker := range replicas {
		req := kmsg.NewPtrDescribeLogDirsRequest()
		req.Topics = []kmsg.DescribeLogDirsRequestTopic{{Topic: s.name, Partitions: []int32{0}}}
		resp, err := req.RequestWith(ctx, wire.To(s.client, broker))
		if err != nil {
			continue
		}
		if free := freeBytes(resp.Dirs); free >= 0 && bytes > free/2 {
			return invalid.Errorf("the test would write %d MiB to broker %d, more than half of the %d MiB that are free there; write fewer records", bytes>>20, broker, free>>20)
		}
	}
	return nil
}

// freeBytes returns what is free in the directory that has the partition, or in
// the fullest if none has it yet. It is -1 if the broker does not tell.
func freeBytes(dirs []kmsg.DescribeLogDirsResponseDir) int64 {
	free := int64(-1)
	for _, dir := range dirs {
		if dir.ErrorCode != 0 || dir.UsableBytes < 0 {
			continue
		}
		if slices.ContainsFunc(dir.Topics, func(t kmsg.DescribeLogDirsResponseDirTopic) bool { return len(t.Partitions) > 0 }) {
			return dir.UsableBytes
		}
		if free < 0 || dir.UsableBytes < free {
			free = dir.UsableBytes
		}
	}
	return free
}

// remove has a deadline of its own, since ctx may be why the test ended.
func (s *scratch) remove(ctx context.Context) error {
	if !s.mayExist {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for {
		err := s.requestDelete(ctx)
		if err == nil {
			s.awaitGone(ctx)
			return nil
		}
		if errors.Is(err, kerr.TopicAuthorizationFailed) || sleep(ctx, time.Second) != nil {
			return fmt.Errorf("the scratch topic %s may be left behind, so delete it yourself: %w", s.name, err)
		}
	}
}

// awaitGone gives the brokers a moment to hear what the controller has decided.
func (s *scratch) awaitGone(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	for _, broker := range s.client.DiscoveredBrokers() {
		for {
			if _, err := s.describe(ctx, broker); err != nil || sleep(ctx, pollEvery) != nil {
				break
			}
		}
	}
}
