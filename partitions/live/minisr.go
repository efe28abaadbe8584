package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const (
	minISRKey = "min.insync.replicas"
	// constraintsKey is Confluent's. Other brokers pass over a key that they lack.
	constraintsKey = "confluent.placement.constraints"
)

// minISR returns what it could read, and an error if that is not every topic. The
// same requests tell which topics have placement constraints.
func (r reader) minISR(ctx context.Context, topics []string) (map[string]int32, map[string]bool, error) {
	answers, failure := r.topicConfigs(ctx, topics, minISRKey, constraintsKey)
	values, err := minISROf(answers, topics)
	if failure != nil {
		return values, constrainedOf(answers), failure
	}
	return values, constrainedOf(answers), err
}

func constrainedOf(answers []kmsg.DescribeConfigsResponseResource) map[string]bool {
	topics := map[string]bool{}
	for _, res := range answers {
		for _, c := range res.Configs {
			if c.Name == constraintsKey && text(c.Value) != "" {
				topics[res.ResourceName] = true
			}
		}
	}
	return topics
}

func minISROf(answers []kmsg.DescribeConfigsResponseResource, topics []string) (map[string]int32, error) {
	values, codes := make(map[string]int32, len(topics)), map[string]int16{}
	for _, res := range answers {
		if res.ErrorCode != 0 {
			codes[res.ResourceName] = res.ErrorCode
			continue
		}
		for _, c := range res.Configs {
			if n, err := strconv.ParseInt(text(c.Value), 10, 32); c.Name == minISRKey && err == nil && n > 0 {
				values[res.ResourceName] = int32(n)
			}
		}
	}
	for _, name := range topics {
		if values[name] > 0 {
			continue
		}
		cause := wire.Err(codes[name], "DescribeConfigs on the topic")
		if cause == nil {
			cause = errors.New("the broker does not tell " + minISRKey)
		}
		others := len(topics) - len(values) - 1
		return values, fmt.Errorf("topic %s: %w", spell.AndMore(name, others), cause)
	}
	return values, nil
}

// markMinISRCap sets MinISRCapped on the partitions where it can matter. Most
// clusters have none, and are then not asked for their release.
func (r reader) markMinISRCap(ctx context.Context, ps []partitions.Partition) error {
	if !slices.ContainsFunc(ps, capCanMatter) {
		return nil
	}
	return r.within(ctx, "the broker", func(ctx context.Context) error {
		release, err := wire.ReleaseOf(ctx, r.route)
		if err != nil {
			return err
		}
		capped := release.AtLeast(3, 7)
		for i := range ps {
			if capCanMatter(ps[i]) {
				ps[i].MinISRCapped = new(capped)
			}
		}
		return nil
	})
}

// capCanMatter reports whether p may have fewer replicas than its min ISR: now,
// when its move ends, or if that is cancelled.
func capCanMatter(p partitions.Partition) bool {
	fewest := len(p.Replicas) - max(len(p.Adding), len(p.Removing))
	return p.MinISR == 0 || int(p.MinISR) > fewest
}
