package live

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// DefaultSettle outlasts the session of a dead broker under Kafka's defaults,
// which is 9 seconds in KRaft mode and 18 with ZooKeeper.
const DefaultSettle = 20 * time.Second

// AwaitOptions say how long [Await] waits.
type AwaitOptions struct {
	// Timeout bounds the wait for a yes to begin. One that has begun by then is
	// given its settling time. With 0, the first answer must be yes.
	Timeout time.Duration
	// Settle is how long the yes must hold. 0 selects DefaultSettle, and a
	// negative value takes the first yes.
	Settle time.Duration
	// Interval is the pause between two questions. 0 selects one second.
	Interval time.Duration
	// OnAnswer sees every answer, or the failure to get one. It may be nil.
	OnAnswer func(partitions.Verdict, error)
}

// Await asks a gate until its yes has held for the settling time: a broker that
// has just died still looks in sync, so one yes proves little. Any other answer,
// or a failure to get one, starts the settling anew. ask should read a fresh
// snapshot each time.
//
// It returns at once on Never, and if the first answer is an error that matches
// [partitions.ErrInvalid]. Once the timeout has passed it returns the last
// answer or error. It never returns a yes that has not settled.
func Await(ctx context.Context, ask func(context.Context) (partitions.Verdict, error), opts AwaitOptions) (partitions.Verdict, error) {
	settle, interval := cmp.Or(opts.Settle, DefaultSettle), cmp.Or(max(opts.Interval, 0), time.Second)
	deadline := time.Now().Add(opts.Timeout)
	var yesSince time.Time
	for first := true; ; first = false {
		asked := time.Now()
		v, err := ask(ctx)
		if ctx.Err() != nil {
			return partitions.Verdict{}, ctx.Err()
		}
		if err != nil {
			v = partitions.Verdict{}
		}
		if first && errors.Is(err, partitions.ErrInvalid) {
			return v, err
		}
		if opts.OnAnswer != nil {
			opts.OnAnswer(v, err)
		}

		until := deadline
		if v.Answer == partitions.Yes {
			if yesSince.IsZero() {
				yesSince = time.Now()
			}
			// The time between two answers is at least that from the end of the
			// first question to the start of the last.
			until = yesSince.Add(settle)
			if settle < 0 || !asked.Before(until) {
				return v, nil
			}
		} else {
			yesSince = time.Time{}
			if v.Answer == partitions.Never || !time.Now().Before(deadline) {
				return v, err
			}
		}
		select {
		case <-ctx.Done():
			return partitions.Verdict{}, ctx.Err()
		case <-time.After(min(interval, time.Until(until))):
		}
	}
}
