package reassign

import (
	"context"
	"errors"
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

// lock takes the right to step the cluster's run, or fails with [ErrLocked].
func (c call) lock(ctx context.Context) (unlock func(), err error) {
	release, err := c.locker.Lock(ctx, c.store.LockName())
	if err != nil {
		return nil, err
	}
	return func() {
		defer release()
		c.reclaim(ctx)
	}, nil
}

func (c call) locked(ctx context.Context, do func() (Progress, error)) (Progress, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return Progress{}, err
	}
	defer unlock()
	return do()
}

// tryLock is lock for a caller that has other things to do if someone else holds it.
func (c call) tryLock(ctx context.Context) (unlock func(), held bool, err error) {
	unlock, err = c.lock(ctx)
	switch {
	case err == nil:
		return unlock, true, nil
	case errors.Is(err, ErrLocked):
		return func() {}, false, nil
	}
	return func() {}, false, err
}

// underLease returns a context whose requests are sent only while the call has its lease.
func (c call) underLease(ctx context.Context) context.Context {
	if c.leaser == nil {
		return ctx
	}
	return cluster.WithLease(ctx, c.checkLease)
}

// checkLease returns nil if the call still has the lock that it took.
func (c call) checkLease(ctx context.Context) error {
	if c.leaser == nil {
		return nil
	}
	switch err := c.leaser.CheckLease(ctx, c.store.LockName()); {
	case errors.Is(err, ErrLocked):
		return cluster.Also(err, errDeposed)
	case err != nil:
		return cluster.Retriable(cluster.Also(fmt.Errorf("check the lease: %w", err), journal.ErrFailed))
	}
	*c.unconfirmed = nil
	return nil
}

// reclaim deals with edits after which the lease was not seen to hold. One of them may
// have landed after a new holder had put that setting back and forgotten it. So their
// records go into the journal again, and the next step, whoever makes it, repairs that.
func (c call) reclaim(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	if len(*c.unconfirmed) == 0 || c.checkLease(ctx) == nil {
		return
	}
	if err := c.store.Reclaim(ctx, *c.unconfirmed); err != nil {
		c.warn("a throttle may have been set after this process had lost its lease; look for it once the run has ended: %v", err)
	}
	*c.unconfirmed = nil
}
