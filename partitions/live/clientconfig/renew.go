package clientconfig

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// fetchTimeout is below the ten seconds in which a broker must be found, so
	// that a silent token server or KDC is named, and not the broker.
	fetchTimeout = 8 * time.Second

	// retryAfter keeps a client with many brokers from repeating a failed
	// attempt for each of them, which can lock an account.
	retryAfter = 2 * time.Second

	// assumedLifetime is for a credential that does not say when it expires.
	assumedLifetime = time.Minute
)

// A renewing holds a credential that expires. All connections share it.
type renewing[T any] struct {
	// fetch gets a new credential. The expiry is zero if it is not known. Calls
	// do not overlap.
	fetch func(context.Context) (value T, expiry time.Time, err error)

	mu          sync.Mutex
	value       T
	due, expiry time.Time
	err         error // of the last fetch
}

// get fetches a new credential once half of the old one's life has passed. If
// that fails, the old one serves until it expires.
func (r *renewing[T]) get(ctx context.Context) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !wallClock().Before(r.due) {
		r.renew(ctx)
	}
	if r.err != nil && !wallClock().Before(r.expiry) {
		var none T
		return none, r.err
	}
	return r.value, nil
}

func (r *renewing[T]) renew(ctx context.Context) {
	bounded, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	value, expiry, err := r.fetch(bounded)
	now := wallClock()
	r.err = err
	switch {
	case err == nil:
		if expiry.IsZero() {
			expiry = now.Add(assumedLifetime)
		}
		r.value, r.expiry, r.due = value, expiry, now.Add(expiry.Sub(now)/2)
	case ctx.Err() == nil: // one client's end is no reason for another to wait
		r.due = now.Add(retryAfter)
	}
}

// wallClock leaves out the monotonic clock, which stops while a laptop sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

// stepFailed returns the error for a step that comes before the broker sees a
// login. It wraps nothing, since franz-go and [File.Explain] would take a network
// error in it for the broker's.
func stepFailed(step string, cause error) error {
	return fmt.Errorf("cannot get %s: %v", step, cause)
}

var errNoAnswer = fmt.Errorf("no answer within %s", fetchTimeout)
