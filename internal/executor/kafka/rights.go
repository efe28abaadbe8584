package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// Authorize names each right that is missing to reassign partitions and to configure
// the resources. It believes only a plain no. Brokers before 2.8 do not tell a user's
// rights on the cluster, and the first request then finds them out.
func (b Brokers) Authorize(ctx context.Context, configure []cluster.Resource) error {
	route, err := wire.Find(ctx, b.client)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	var missing []string
	need := func(granted int32, on string, ops ...kmsg.ACLOperation) {
		names := map[kmsg.ACLOperation]string{
			kmsg.ACLOperationAlter: "Alter", kmsg.ACLOperationDescribeConfigs: "DescribeConfigs", kmsg.ACLOperationAlterConfigs: "AlterConfigs",
		}
		for _, op := range ops {
			if granted >= 0 && granted&(1<<op) == 0 { // below zero is "not told"
				missing = append(missing, names[op]+" on "+on)
			}
		}
	}
	configs := []kmsg.ACLOperation{kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs}

	describe := kmsg.NewPtrDescribeClusterRequest()
	describe.IncludeClusterAuthorizedOperations = true
	if resp, err := describe.RequestWith(ctx, route); err == nil && resp.ErrorCode == 0 {
		need(resp.ClusterAuthorizedOperations, "the cluster", kmsg.ACLOperationAlter)
		if slices.ContainsFunc(configure, func(r cluster.Resource) bool { return r.Topic == "" }) {
			need(resp.ClusterAuthorizedOperations, "the cluster", configs...)
		}
	}
	topics := kmsg.NewPtrMetadataRequest()
	topics.IncludeTopicAuthorizedOperations, topics.AllowAutoTopicCreation = true, false
	for _, r := range settings.Sorted(slices.Values(configure)) {
		if r.Topic != "" {
			topics.Topics = append(topics.Topics, kmsg.MetadataRequestTopic{Topic: &r.Topic})
		}
	}
	if len(topics.Topics) > 0 {
		resp, err := topics.RequestWith(ctx, route)
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			if t.ErrorCode == 0 && t.Topic != nil {
				need(t.AuthorizedOperations, "topic "+*t.Topic, configs...)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the user needs the ACLs %s", cluster.ErrDenied, strings.Join(spell.First(missing, spell.MaxListed), ", "))
}
