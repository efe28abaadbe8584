package reassign

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// act sends a step's requests, each only while the lease holds. It also returns
// whether that is known to have held to the end.
func (c call) act(ctx context.Context, ready run.Ready) (answers []run.Answer, lease error) {
	leased, edited := c.underLease(ctx), map[Resource]bool{}
	for _, request := range ready.Requests {
		if due := ready.Due(request, answers); !due.Empty() && (ctx.Err() == nil || due.Kind == run.Configure) {
			answers = append(answers, c.send(leased, due))
		}
		for _, edit := range request.Edits {
			edited[edit.Resource] = true
		}
	}
	if len(answers) == 0 || c.leaser == nil {
		return answers, nil
	}
	*c.unconfirmed = append(*c.unconfirmed, lists.Filter(ready.State.Overrides, func(o settings.Override) bool { return edited[o.Resource] })...)
	return answers, c.checkLease(ctx)
}

// send makes one request. Nothing else in this package changes the cluster.
func (c call) send(ctx context.Context, request run.Request) run.Answer {
	var ids []partitions.ID
	var changes []partitions.Change
	dirs := map[partitions.ID]string{}
	for _, item := range request.Items {
		ids, dirs[item.ID] = append(ids, item.ID), item.Dir
		changes = append(changes, partitions.Change{Topic: item.ID.Topic, Partition: item.ID.Partition, Replicas: item.Replicas})
	}
	a := run.Answer{Request: request}
	if request.Empty() {
		return a
	}
	lease := cluster.CheckLease(ctx)
	switch kind := request.Kind; {
	case lease != nil:
		a = request.Unsent(lease)
	case kind == run.Submit:
		a.Failed, a.Err = c.Submit(ctx, changes)
	case kind == run.Elect:
		a.Failed, a.Err = c.Elect(ctx, ids)
	case kind == run.Configure && c.can.configs != nil:
		a.Resources = c.can.configs.Configure(ctx, request.Edits)
	case kind == run.MoveDirs && c.can.dirs != nil:
		a.Failed, a.Err = c.can.dirs.MoveDirs(ctx, request.Broker, dirs)
	case kind == run.Cancel && c.can.cancels != nil:
		a.Failed, a.Err = c.can.cancels.Cancel(ctx, ids)
	default:
		a.Err = unsupported("a request to " + string(kind) + " can only be made")
	}
	return a
}
