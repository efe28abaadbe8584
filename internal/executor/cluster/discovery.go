package cluster

import (
	"context"
	"sync/atomic"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Reader is a cluster, whatever else it can do.
type Reader interface {
	Read(ctx context.Context, scope Scope) (partitions.Snapshot, error)
}

type discoveryKey struct{}

// Discover returns a context for one read, and a place that afterwards holds the
// cluster of this module that the read has reached, if any.
//
// A type that embeds a cluster, as for metrics, hides every method that its
// interface lacks. It does pass the context on, so the executor still finds out
// that it can throttle.
func Discover(ctx context.Context) (context.Context, *atomic.Pointer[Reader]) {
	found := new(atomic.Pointer[Reader])
	return context.WithValue(ctx, discoveryKey{}, found), found
}

// Announce answers [Discover]. This module's clusters call it in each read.
func Announce(ctx context.Context, cluster Reader) {
	if found, asked := ctx.Value(discoveryKey{}).(*atomic.Pointer[Reader]); asked {
		found.Store(&cluster)
	}
}
