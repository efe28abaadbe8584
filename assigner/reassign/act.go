package reassign

import (
	"context"
	"errors"
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// act sends a step's requests, each only while the lease holds. It also returns
// whether that held to the end.
func (c call) act(ctx context.Context, ready run.Ready) (answers []run.Answer, lease error) {
	if c.leaser != nil {
		ctx = cluster.WithLease(ctx, c.checkLease)
	}
	for _, request := range ready.Requests {
		if due := ready.Due(request, answers); !due.Empty() && (ctx.Err() == nil || due.Kind == run.Configure) {
			answers = append(answers, c.send(ctx, due))
		}
	}
	if len(answers) > 0 {
		lease = c.checkLease(ctx)
	}
	return answers, lease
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
	switch kind, lease := request.Kind, cluster.CheckLease(ctx); {
	case request.Empty():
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

// checkLease returns nil if the call still has the lock that it took.
func (c call) checkLease(ctx context.Context) error {
	if c.leaser == nil {
		return nil
	}
	err := c.leaser.CheckLease(ctx, c.store.LockName())
	if errors.Is(err, ErrLocked) {
		return cluster.Also(err, errDeposed)
	}
	if err != nil {
		return cluster.Retriable(cluster.Also(fmt.Errorf("check the lease: %w", err), journal.ErrFailed))
	}
	return nil
}

// handOver follows a step during which the lease was lost. One of its edits may have
// landed after the new holder had put that setting back and forgotten it. So the
// records go into the journal again, and the next step, whoever makes it, repairs that.
func (c call) handOver(ctx context.Context, ready run.Ready, answers []run.Answer) error {
	edited := map[Resource]bool{}
	for _, a := range answers {
		for _, edit := range a.Edits {
			edited[edit.Resource] = true
		}
	}
	late := lists.Filter(ready.State.Overrides, func(o settings.Override) bool { return edited[o.Resource] })
	if len(late) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	return c.store.Reclaim(ctx, late)
}
