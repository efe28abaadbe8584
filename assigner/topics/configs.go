package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

const minISRKey = "min.insync.replicas"

// secretName finds the names of configs whose values are never printed.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|jaas|user\.info|key$`)

// compareConfigs returns an error unless the topic, which exists, has the given configs.
func compareConfigs(ctx context.Context, cl *kgo.Client, topic assigner.Topic) error {
	if len(topic.Configs) == 0 {
		return nil
	}
	actual, err := describeConfigs(ctx, cl, topic.Name)
	if err != nil {
		return fmt.Errorf("topic %s exists, and its configs cannot be compared: %w", topic.Name, err)
	}
	differences := configDifferences(topic.Configs, actual)
	if len(differences) == 0 {
		return nil
	}
	return markedError{invalid.Errorf("topic %s exists, and %s; change the topic with kafka-configs, or leave out what differs",
		topic.Name, strings.Join(differences, ", and ")), assigner.ErrTopicDiffers}
}

// describeConfigs waits for a broker that has yet to learn of the topic.
func describeConfigs(ctx context.Context, cl *kgo.Client, topic string) ([]kmsg.DescribeConfigsResponseResourceConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	route, err := wire.Find(ctx, cl)
	if err != nil {
		return nil, err
	}
	req := kmsg.NewPtrDescribeConfigsRequest()
	req.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}}
	for {
		resp, err := req.RequestWith(ctx, route)
		switch {
		case err != nil:
			return nil, err
		case len(resp.Resources) != 1:
			return nil, errors.New("the broker's response leaves out the topic")
		case resp.Resources[0].ErrorCode != kerr.UnknownTopicOrPartition.Code:
			return resp.Resources[0].Configs, wire.Err(resp.Resources[0].ErrorCode, "DescribeConfigs on topic "+topic)
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// configDifferences words each given config that is not in effect. A default that
// has the given value is no difference. A sensitive value is never told, so it
// counts as equal if the topic sets one.
func configDifferences(given map[string]string, actual []kmsg.DescribeConfigsResponseResourceConfig) (differences []string) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(actual, func(c kmsg.DescribeConfigsResponseResourceConfig) bool { return c.Name == key })
		switch {
		case at >= 0 && actual[at].IsSensitive && actual[at].Source == kmsg.ConfigSourceDynamicTopicConfig:
		case at < 0 || actual[at].IsSensitive || actual[at].Value == nil:
			differences = append(differences, fmt.Sprintf("its %s is not set", key))
		case slices.Equal(canonical(*actual[at].Value), canonical(given[key])):
		case secretName.MatchString(key):
			differences = append(differences, fmt.Sprintf("its %s has another value", key))
		default:
			differences = append(differences, fmt.Sprintf("its %s is %q, not %q", key, *actual[at].Value, given[key]))
		}
	}
	return differences
}

// canonical returns the sorted items of a value, each in one spelling. A broker
// gives back what it has parsed, such as "0.5" for "0.50" and "true" for "TRUE".
func canonical(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		whole, wholeErr := strconv.ParseInt(item, 10, 64)
		fraction, fractionErr := strconv.ParseFloat(item, 64)
		switch {
		case wholeErr == nil:
			item = strconv.FormatInt(whole, 10)
		case fractionErr == nil:
			item = strconv.FormatFloat(fraction, 'f', -1, 64)
		case strings.EqualFold(item, "true"), strings.EqualFold(item, "false"):
			item = strings.ToLower(item)
		}
		items = append(items, item)
	}
	slices.Sort(items)
	return items
}

// checkDefaultMinISR takes the configs that a new topic would have. The controller
// tells them to a user who may describe them.
func checkDefaultMinISR(topic assigner.Topic, configs []kmsg.CreateTopicsResponseTopicConfig) error {
	for _, c := range configs {
		if c.Name != minISRKey || c.Value == nil {
			continue
		}
		minISR, err := strconv.Atoi(*c.Value)
		if err == nil && minISR > topic.ReplicationFactor {
			return invalid.Errorf("the cluster's default %s is %d, and with a replication factor of %d that many replicas can never be in sync; raise the factor, or give the topic a lower %[1]s",
				minISRKey, minISR, topic.ReplicationFactor)
		}
	}
	return nil
}

// withoutSecrets takes secret values out of a broker's message, which may quote them.
func withoutSecrets(message string, configs map[string]string) string {
	var secrets []string
	for key, value := range configs {
		value = strings.TrimSpace(value)
		if value != "" && secretName.MatchString(key) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	for _, secret := range secrets {
		message = strings.ReplaceAll(message, secret, "[hidden]")
	}
	return message
}
