package reassign

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/kafka"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Cluster is what an [Executor] drives. [Brokers] returns one that also has
// every optional ability: [Canceller], [Configurer] and [DirMover]. Only that one
// can cut retention.
//
// A type that wraps such a cluster, as for metrics, keeps all of those abilities
// as long as its Read passes its context on. Where the wrapper has a method itself,
// that one is called. So one that is to forbid changes must have Configure, Cancel
// and MoveDirs too, with the other methods of their interfaces.
//
// Each call returns within seconds. In a call that changes the cluster, the map
// holds the items that failed and the error means that the outcome of the others
// is unknown. An empty list never means everything. An error that a missing
// right caused matches [ErrDenied], and one that matches [ErrRefused] or
// [partitions.ErrInvalid] is final. Any other failure of a call is tried again.
type Cluster interface {
	// Read returns a fresh snapshot with the cluster's id, its live brokers and at
	// least the partitions in scope. Topics that do not exist are left out. It
	// fails if running reassignments are wanted and cannot be read.
	Read(ctx context.Context, scope Scope) (partitions.Snapshot, error)
	// Submit starts to give each partition its change's Replicas. A partition
	// whose error matches [ErrBusy] is offered again later, as all are when the
	// call's error does; any other error of a partition fails its move. After
	// [ErrRefused], of either, the run starts no more moves.
	Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error)
	// Elect asks for the preferred leaders. It never holds an unclean election,
	// and need not wait for the outcome. [ErrBusy] is as for Submit.
	Elect(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error)
}

// Brokers returns the cluster behind the caller's client, whose requests Kafka has
// had since 2.4. It is tested from 2.8.
// Reassigning needs the ACLs Describe and Alter on the cluster and Describe on the
// topics. Throttles need DescribeConfigs and AlterConfigs on both.
func Brokers(cl *kgo.Client) Cluster { return kafka.New(cl) }

// A Canceller is a [Cluster] that can stop running reassignments.
type Canceller interface {
	// Cancel returns the partitions to their original replicas, in any order. One
	// that is not being reassigned fails with [ErrBusy], to be looked at again.
	Cancel(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error)
}

// A Configurer is a [Cluster] whose settings can be read and changed, which
// throttles need.
type Configurer interface {
	// Settings answers for each resource: the throttles of a broker, and the
	// throttles, retention.ms, cleanup.policy and remote.storage.enable of a topic.
	// A topic that does not exist has none, and no error.
	Settings(ctx context.Context, resources []Resource) map[Resource]Settings
	// Configure makes the edits, of which no two have the same resource and key.
	// It returns the resources on which they are not known to have been made. An
	// error that matches [ErrDenied] or [ErrRefused] is the cluster's own no.
	Configure(ctx context.Context, edits []Edit) map[Resource]error
}

// A DirMover is a [Cluster] that shows its log directories and moves replicas
// between them. Without it there are no byte counts and no check of disk space.
type DirMover interface {
	// LogDirs returns the directories of the brokers, with their copies of at
	// least the given partitions, or of all if none is given. A broker that does
	// not answer is left out.
	LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]LogDir
	// MoveDirs asks one broker to keep its replicas in the given directories. For
	// a replica that it does not have yet, it takes note, which is no failure.
	MoveDirs(ctx context.Context, broker int32, dirs map[partitions.ID]string) (map[partitions.ID]error, error)
}

// The types in which an executor and a [Cluster] talk.
type (
	// A Scope says what [Cluster.Read] must return: AllTopics or the named Topics, with
	// their MinISR, Sizes and log directories if wanted and known. Partitions that are being
	// reassigned are in every scope, unless SkipReassignments spares the controller.
	Scope = cluster.Scope
	// A Resource is a Topic, or if that is empty, a Broker.
	Resource = cluster.Resource
	// Settings are those of one [Resource], by Kafka's names: its Own, and the Inherited
	// ones that are in force beside them. Missing says that there is no such topic, and
	// Err that they could not be read.
	Settings = cluster.Settings
	// A Setting is a Key with the Value that is set on a Resource.
	Setting = cluster.Setting
	// An Edit is a [Setting] with the Op that says what to do with its value.
	Edit = cluster.Edit
	// An Op is what an [Edit] does with its value.
	Op = cluster.Op
	// A LogDir is one of a broker's log directories: its Path, whether it is Offline or
	// Cordoned, and the TotalBytes and UsableBytes of its volume, which are 0 or less if
	// unknown. Replicas has the sizes of its replicas, and Arriving those of the copies
	// that are coming from another directory.
	LogDir = cluster.LogDir
)

// AllBrokers as a [Resource]'s Broker is the default that brokers inherit.
const AllBrokers int32 = cluster.AllBrokers

// HiddenValue stands for a value that is set, and that the broker does not show.
const HiddenValue = cluster.HiddenValue

// The operations. OpAppend and OpSubtract work on lists, separated by commas.
const (
	OpSet      Op = cluster.OpSet
	OpDelete   Op = cluster.OpDelete
	OpAppend   Op = cluster.OpAppend
	OpSubtract Op = cluster.OpSubtract
)
