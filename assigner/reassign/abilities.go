package reassign

import (
	"context"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/kafka"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// abilities are what a cluster can do beyond [Cluster]. Each is nil if it cannot.
type abilities struct {
	cancels   Canceller
	configs   Configurer
	dirs      DirMover
	logs      expirer
	rights    authorizer
	trials    editValidator
	rules     rulesTeller
	ends      endsTeller
	zooKeeper zooKeeperCluster
}

// abilitiesOf takes each ability from the caller's cluster, or else from the one
// that it wraps, which may be nil.
func abilitiesOf(outer, inner cluster.Reader) abilities {
	return abilities{
		find[Canceller](outer, inner), find[Configurer](outer, inner), find[DirMover](outer, inner), find[expirer](outer, inner),
		find[authorizer](outer, inner), find[editValidator](outer, inner), find[rulesTeller](outer, inner), find[endsTeller](outer, inner),
		find[zooKeeperCluster](outer, inner),
	}
}

func find[Ability any](outer, inner cluster.Reader) Ability {
	ability, has := outer.(Ability)
	if !has {
		ability, _ = inner.(Ability)
	}
	return ability
}

// Brokers have all but the last.
var _ = abilities{
	kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, kafka.Brokers{}, nil,
}

// An expirer is a [Cluster] that can tell what a shorter retention would delete.
type expirer interface {
	// Expiring returns the partitions of the topic that have records older than
	// the given time.
	Expiring(ctx context.Context, topic string, before time.Time) (map[int32]cluster.Offsets, error)
	// Committed returns how far each consumer group and share group has read the
	// topic, by partition.
	Committed(ctx context.Context, topic string) (map[string]map[int32]int64, error)
}

// An authorizer is a [Cluster] that can tell beforehand what its user may do.
// The one in package zk is one too.
type authorizer interface {
	// Authorize returns an error that matches [ErrDenied] and names each right
	// that is missing to reassign partitions and to configure the resources.
	Authorize(ctx context.Context, configure []Resource) error
}

// An editValidator is a [Configurer] that can try edits without making them.
type editValidator interface {
	// ValidateEdits returns what [Configurer.Configure] would.
	ValidateEdits(ctx context.Context, edits []Edit) map[Resource]error
}

// A rulesTeller is a [Cluster] that knows how its release of Kafka ends a move.
type rulesTeller interface {
	MoveRules(ctx context.Context) (cluster.MoveRules, error)
}

// An endsTeller is a [Cluster] that shows how far each replica is. Without it, the
// automatic throttle sees only ISRs.
type endsTeller interface {
	// EndOffsets asks brokers for the ends of their replicas of the given partitions.
	EndOffsets(ctx context.Context, replicas map[int32][]partitions.ID) cluster.EndOffsets
}

// A zooKeeperCluster is the [Cluster] of package zk.
type zooKeeperCluster interface {
	OnZooKeeper() bool
}
