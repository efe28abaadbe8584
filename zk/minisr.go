package zk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// What a config znode says of min ISR, beside a number.
const (
	notSet     int32 = 0
	unreadable int32 = -1
)

func (c *Cluster) readMinISR(ctx context.Context, v *view) error {
	topics := v.Topics()
	paths := make([]string, 0, len(topics)+1+len(v.Brokers))
	for _, topic := range topics {
		paths = append(paths, topicConfigsPath+"/"+topic)
	}
	paths = append(paths, brokerConfigsPath+"/<default>")
	for _, b := range v.Brokers {
		paths = append(paths, fmt.Sprintf("%s/%d", brokerConfigsPath, b.ID))
	}
	values, constrained := make([]int32, len(paths)), make([]bool, len(paths))
	err := concurrently(ctx, len(paths), func(ctx context.Context, i int) (err error) {
		values[i], constrained[i], err = c.minISRAt(ctx, paths[i])
		return err
	})
	if err != nil {
		return err
	}

	// The dynamic default outranks server.properties, but not a broker's own value.
	inherited, own := values[len(topics)], values[len(topics)+1:]
	if slices.ContainsFunc(own, func(n int32) bool { return n != notSet && n != inherited }) {
		inherited = unreadable
	}
	known := make(map[string]int32, len(topics))
	var unknown []string
	for i, topic := range topics {
		switch {
		case values[i] > 0:
			known[topic] = values[i]
		case values[i] == notSet && inherited > 0:
			known[topic] = inherited
		default:
			unknown = append(unknown, topic)
		}
	}
	for i := range v.Partitions {
		p := &v.Partitions[i]
		at, _ := slices.BinarySearch(topics, p.Topic)
		p.MinISR, p.Constrained = known[p.Topic], constrained[at]
	}
	if len(unknown) > 0 {
		v.addGap(partitions.PartMinISR, "topic "+spell.Some(unknown, 1)+": ZooKeeper does not tell, so it may be set in server.properties")
	}
	return nil
}

// minISRAt tolerates a denied read: secured clusters hide the brokers' configs. It
// also reports whether the znode has placement constraints.
func (c *Cluster) minISRAt(ctx context.Context, path string) (minISR int32, constrained bool, err error) {
	z, _, err := getJSON[configZnode](ctx, c, path)
	if errors.Is(err, reassign.ErrDenied) || errors.Is(err, errMalformed) {
		return unreadable, false, nil
	}
	constrained = z.Config.Constraints != ""
	if err != nil || z.Config.MinISR == "" {
		return notSet, constrained, err
	}
	if n, err := strconv.ParseInt(strings.TrimSpace(z.Config.MinISR), 10, 32); err == nil && n > 0 {
		return int32(n), constrained, nil
	}
	return unreadable, constrained, nil
}
