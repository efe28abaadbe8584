package cluster

import (
	"context"
)

// JournalTopic is the topic that holds a cluster's journal.
const JournalTopic = "_evenkeel_journal"

type leaseKey struct{}

// WithLease returns a context for a change that may only be made while check
// returns nil. Kafka's requests carry no fencing token, and one change can take
// several requests, so the check has to travel with it.
func WithLease(ctx context.Context, check func(context.Context) error) context.Context {
	return context.WithValue(ctx, leaseKey{}, check)
}

// HasLease reports a context from [WithLease]. Its requests go one at a time, so
// that after a freeze at most one can still land.
func HasLease(ctx context.Context) bool { return ctx.Value(leaseKey{}) != nil }

// CheckLease comes just before each request that changes the cluster.
func CheckLease(ctx context.Context) error {
	if check, has := ctx.Value(leaseKey{}).(func(context.Context) error); has {
		return check(ctx)
	}
	return nil
}
