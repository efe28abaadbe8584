package reassign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
)

// errDeposed says that someone else is stepping the run, and that this call must stop.
var errDeposed = fmt.Errorf("%w, which is now carrying out the run", ErrConflict)

// loop steps until the work is finished or has stalled. Once a step has succeeded,
// failures of the cluster and of the journal are warnings and are tried again.
func (c call) loop(ctx context.Context, step func() (Progress, error)) (Progress, error) {
	var last Progress
	var answered time.Time
	for began := time.Now(); ; {
		p, err := step()
		_, retriable := errors.AsType[cluster.RetriableError](err)
		switch {
		case p.Finished:
			return p, err
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case err == nil:
			last, answered = p, time.Now()
		case errors.Is(err, ErrConflict) && !errors.Is(err, errDeposed): // the next step sees who wrote
			p = Progress{Blocked: err.Error(), RetryAfter: c.opts.soon(), Idle: last.Idle + time.Since(cmp.Or(answered, began))}
		case !retriable || answered.IsZero():
			return last, err
		default:
			c.warn("%v; trying again", err)
			p = Progress{Blocked: err.Error(), RetryAfter: c.opts.PollInterval, Idle: last.Idle + time.Since(answered)}
		}
		if err := c.pause(ctx, p, min(p.Idle, time.Since(began))); err != nil {
			return last, err
		}
	}
}

// pause waits until the next step is due, or fails if the work has been idle for too long.
func (c call) pause(ctx context.Context, p Progress, idle time.Duration) error {
	switch {
	case idle >= c.opts.StallTimeout && p.Blocked != "":
		return fmt.Errorf("%w for %s: %s", ErrStalled, c.opts.StallTimeout, p.Blocked)
	case idle >= c.opts.StallTimeout:
		return fmt.Errorf("%w for %s", ErrStalled, c.opts.StallTimeout)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(p.RetryAfter):
		return nil
	}
}
