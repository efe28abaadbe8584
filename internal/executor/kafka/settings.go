package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// topicsPerRequest keeps the up to three edits of each under perRequest.
const topicsPerRequest = 500

var errNoAnswer = errors.New("the broker's answer left it out")

// wireName returns how requests name the resource, and ACLs.
func wireName(r cluster.Resource) (kind kmsg.ConfigResourceType, name, aclOn string) {
	switch {
	case r.Topic != "":
		return kmsg.ConfigResourceTypeTopic, r.Topic, r.String()
	case r.Broker == cluster.AllBrokers:
		return kmsg.ConfigResourceTypeBroker, "", "the cluster"
	}
	return kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(r.Broker)), "the cluster"
}

// inGroups sends a request to each broker for itself, and others for the rest,
// and merges the answers. fail gives the answer for a resource that got none.
func inGroups[T any](ctx context.Context, b Brokers, resources []cluster.Resource, fail func(error) T,
	send func(context.Context, kmsg.Requestor, []cluster.Resource) (map[cluster.Resource]T, error),
) map[cluster.Resource]T {
	var mu sync.Mutex
	all := make(map[cluster.Resource]T, len(resources))
	ask := func(to kmsg.Requestor, group []cluster.Resource, err error) {
		var answers map[cluster.Resource]T
		if err == nil {
			timeout := brokerTimeout
			if len(group) > 1 {
				timeout = requestTimeout
			}
			bounded, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			answers, err = send(bounded, to, group)
			if err == nil {
				err = errNoAnswer
			} else if ctx.Err() == nil && bounded.Err() != nil {
				err = fmt.Errorf("no answer within %s", timeout)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		for _, r := range group {
			all[r] = fail(err)
		}
		maps.Copy(all, answers)
	}

	var wg sync.WaitGroup
	var shared []cluster.Resource
	for _, r := range resources {
		switch {
		case r.Topic != "" || r.Broker == cluster.AllBrokers:
			shared = append(shared, r)
		case cluster.HasLease(ctx):
			ask(wire.To(b.client, r.Broker), []cluster.Resource{r}, nil)
		default:
			wg.Go(func() { ask(wire.To(b.client, r.Broker), []cluster.Resource{r}, nil) })
		}
	}
	if len(shared) > 0 {
		route, err := wire.Find(ctx, b.client)
		for group := range slices.Chunk(shared, topicsPerRequest) {
			ask(route, group, err)
		}
	}
	wg.Wait()
	return all
}

// answerFor returns the resource that an answer names.
func answerFor(kind kmsg.ConfigResourceType, name string) cluster.Resource {
	if kind == kmsg.ConfigResourceTypeTopic {
		return cluster.Resource{Topic: name}
	}
	id, err := strconv.ParseInt(name, 10, 32)
	if err != nil {
		return cluster.Resource{Broker: cluster.AllBrokers}
	}
	return cluster.Resource{Broker: int32(id)}
}

// Settings reads the keys that package settings names.
func (b Brokers) Settings(ctx context.Context, resources []cluster.Resource) map[cluster.Resource]cluster.Settings {
	return inGroups(ctx, b, resources, func(err error) cluster.Settings { return cluster.Settings{Err: configRefusal(err)} }, describeConfigs)
}

func describeConfigs(ctx context.Context, to kmsg.Requestor, group []cluster.Resource) (map[cluster.Resource]cluster.Settings, error) {
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, r := range group {
		asked := kmsg.DescribeConfigsRequestResource{ConfigNames: settings.BrokerThrottles}
		asked.ResourceType, asked.ResourceName, _ = wireName(r)
		if r.Topic != "" {
			asked.ConfigNames = []string{settings.LeaderList, settings.FollowerList, settings.Retention, settings.Cleanup, settings.Tiered}
		}
		req.Resources = append(req.Resources, asked)
	}
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	answers := map[cluster.Resource]cluster.Settings{}
	for _, answer := range resp.Resources {
		r := answerFor(answer.ResourceType, answer.ResourceName)
		_, _, aclOn := wireName(r)
		s := cluster.Settings{Own: map[string]string{}, Inherited: map[string]string{}}
		s.Err = configRefusal(codeError(answer.ErrorCode, answer.ErrorMessage, "DescribeConfigs on "+aclOn))
		if errors.Is(s.Err, kerr.UnknownTopicOrPartition) {
			s.Missing, s.Err = true, nil
		}
		for _, c := range answer.Configs {
			own := c.Source == kmsg.ConfigSourceDynamicTopicConfig || c.Source == kmsg.ConfigSourceDynamicBrokerConfig && r.Topic == "" ||
				c.Source == kmsg.ConfigSourceDynamicDefaultBrokerConfig && r == cluster.Resource{Broker: cluster.AllBrokers}
			switch {
			case own && c.Value == nil:
				s.Own[c.Name] = cluster.HiddenValue
			case own:
				s.Own[c.Name] = *c.Value
			case c.Value != nil:
				s.Inherited[c.Name] = *c.Value
			}
		}
		answers[r] = s
	}
	return answers, nil
}

// Configure makes the edits.
func (b Brokers) Configure(ctx context.Context, edits []cluster.Edit) map[cluster.Resource]error {
	return b.alterConfigs(ctx, edits, false)
}

// ValidateEdits returns what Configure would, and changes nothing.
func (b Brokers) ValidateEdits(ctx context.Context, edits []cluster.Edit) map[cluster.Resource]error {
	return b.alterConfigs(ctx, edits, true)
}

func (b Brokers) alterConfigs(ctx context.Context, edits []cluster.Edit, validateOnly bool) map[cluster.Resource]error {
	all := map[cluster.Resource][]cluster.Edit{}
	for _, edit := range edits {
		all[edit.Resource] = append(all[edit.Resource], edit)
	}
	send := func(ctx context.Context, to kmsg.Requestor, group []cluster.Resource) (map[cluster.Resource]error, error) {
		asked := make(map[cluster.Resource][]cluster.Edit, len(group))
		for _, r := range group {
			asked[r] = all[r]
		}
		safe, answers, err := withSafeListEdits(ctx, to, asked)
		if err == nil {
			err = cluster.CheckLease(ctx)
		}
		if err != nil {
			return nil, err
		}
		resp, err := alterRequest(safe, validateOnly).RequestWith(ctx, to)
		if err != nil {
			return nil, err
		}
		for _, answer := range resp.Resources {
			r := answerFor(answer.ResourceType, answer.ResourceName)
			_, _, aclOn := wireName(r)
			answers[r] = configRefusal(codeError(answer.ErrorCode, answer.ErrorMessage, "AlterConfigs on "+aclOn))
			if r.Topic == "" && r.Broker != cluster.AllBrokers && answers[r] == nil && !validateOnly {
				answers[r] = awaitDirRate(ctx, to, r, safe[r])
			}
		}
		return answers, nil
	}
	failed := inGroups(ctx, b, settings.Sorted(maps.Keys(all)), configRefusal, send)
	maps.DeleteFunc(failed, func(_ cluster.Resource, err error) bool { return err == nil })
	return failed
}

func alterRequest(edits map[cluster.Resource][]cluster.Edit, validateOnly bool) *kmsg.IncrementalAlterConfigsRequest {
	ops := map[cluster.Op]kmsg.IncrementalAlterConfigOp{
		cluster.OpSet: kmsg.IncrementalAlterConfigOpSet, cluster.OpDelete: kmsg.IncrementalAlterConfigOpDelete,
		cluster.OpAppend: kmsg.IncrementalAlterConfigOpAppend, cluster.OpSubtract: kmsg.IncrementalAlterConfigOpSubtract,
	}
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.ValidateOnly = validateOnly
	for _, r := range settings.Sorted(maps.Keys(edits)) {
		var resource kmsg.IncrementalAlterConfigsRequestResource
		resource.ResourceType, resource.ResourceName, _ = wireName(r)
		for _, edit := range edits[r] {
			c := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: edit.Key, Op: ops[edit.Op]}
			if edit.Op != cluster.OpDelete {
				c.Value = &edit.Value
			}
			resource.Configs = append(resource.Configs, c)
		}
		req.Resources = append(req.Resources, resource)
	}
	return req
}

// awaitDirRate waits until a broker has taken up a new rate for its directories.
// A reassignment reaches it through the controller, behind its throttle, but a
// directory move goes straight to it, and could overtake the rate.
func awaitDirRate(ctx context.Context, to kmsg.Requestor, broker cluster.Resource, written []cluster.Edit) error {
	at := slices.IndexFunc(written, func(edit cluster.Edit) bool { return edit.Key == settings.DirRate && edit.Op == cluster.OpSet })
	if at < 0 {
		return nil
	}
	for {
		read, err := describeConfigs(ctx, to, []cluster.Resource{broker})
		if err := errors.Join(err, read[broker].Err); err != nil {
			return fmt.Errorf("see whether it has its new %s: %v", settings.DirRate, err) // the write itself was not rejected
		}
		if now := read[broker].Own[settings.DirRate]; now == written[at].Value || now == cluster.HiddenValue {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("it has not yet taken up its new %s", settings.DirRate)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
