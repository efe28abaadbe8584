package reassigntest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/simcluster"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Cluster is a simulated KRaft cluster. It is safe for concurrent use, and shares
// no memory with its arguments or results.
//
// Throttles are stored and do not slow a copy. There are no records, so retention
// cannot be cut, and no ACLs. To make a request fail, embed the Cluster in a type
// that replaces the method.
type Cluster struct {
	mu  sync.Mutex
	sim *simcluster.Cluster
}

var _ interface {
	reassign.Cluster
	reassign.Canceller
	reassign.Configurer
	reassign.DirMover
} = (*Cluster)(nil)

// NewCluster returns a cluster in the snapshot's state, with nothing set on its
// brokers and topics. It needs only Brokers and each partition's Replicas:
//
//   - A broker that holds replicas or is fenced, and is not in Brokers, is down.
//   - A partition with a nil ISR has its live replicas in sync, less those being
//     added, and the first of them leads.
//   - A partition with no SizeBytes is empty, and one with no MinISR has 1.
//   - A broker with no LogDirs has one directory, /data, of unknown size. Each
//     directory has a volume of its own.
//   - An empty ClusterID selects "sim".
//
// A partition with no replicas is left out.
func NewCluster(snapshot partitions.Snapshot) *Cluster {
	return &Cluster{sim: simcluster.FromSnapshot(snapshot)}
}

// Tick lets time pass. Each copy between live brokers or directories advances, replicas
// that have caught up join the ISR, and moves whose replicas are all there end. One
// tick ends a copy of any size, unless [Cluster.SetBytesPerTick] says otherwise.
func (c *Cluster) Tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sim.Tick()
}

// SetBytesPerTick sets how far each copy advances in a tick. At 0 or less, copies stall.
func (c *Cluster) SetBytesPerTick(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sim.Speed = max(bytes, 0)
}

// StopBroker takes a broker down, if it is up. Its leaderships pass to replicas that
// are in sync, and a partition that has no other goes offline.
func (c *Cluster) StopBroker(id int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isUp(id) {
		c.sim.Kill(id)
	}
}

// StartBroker brings a broker of the cluster back, if it is down. Partitions that went
// offline with it have a leader at once, and its other replicas catch up by ticks.
func (c *Cluster) StartBroker(id int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sim.Down[id] {
		c.sim.Revive(id)
	}
}

func (c *Cluster) isUp(broker int32) bool { return c.sim.HasBroker(broker) && !c.sim.Down[broker] }

// Snapshot returns the present state, with sizes and the live brokers' log directories.
func (c *Cluster) Snapshot() partitions.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sim.Snapshot()
}

// AllSettings returns everything that is set on a broker, up or down, on a topic or as
// the cluster's default, sorted by topic, broker and key. [Cluster.Configure] sets them.
func (c *Cluster) AllSettings() []reassign.Setting {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []reassign.Setting
	for setting, value := range c.sim.Configs {
		setting.Value = value
		all = append(all, setting)
	}
	slices.SortFunc(all, func(a, b reassign.Setting) int {
		return cmp.Or(cmp.Compare(a.Resource.Topic, b.Resource.Topic), cmp.Compare(a.Resource.Broker, b.Resource.Broker), cmp.Compare(a.Key, b.Key))
	})
	return all
}

// Faults describes, in order, the requests that would have done harm on real brokers,
// such as a cancel that drops a partition's last copy, or a new target for a running
// move, which the simulation ignores. The wording may change.
func (c *Cluster) Faults() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sim.Faults)
}

// Read implements [reassign.Cluster].
func (c *Cluster) Read(ctx context.Context, scope reassign.Scope) (partitions.Snapshot, error) {
	cluster.Announce(ctx, c)
	c.mu.Lock()
	defer c.mu.Unlock()
	if scope.Sizes {
		return c.sim.Snapshot(), nil
	}
	snapshot, err := c.sim.Read(ctx, scope)
	for i, p := range snapshot.Partitions {
		snapshot.Partitions[i] = simcluster.ClonePartition(p)
	}
	return snapshot, err
}

// Submit implements [reassign.Cluster].
func (c *Cluster) Submit(ctx context.Context, changes []partitions.Change) (map[partitions.ID]error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sim.Submit(ctx, changes)
}

// Elect implements [reassign.Cluster].
func (c *Cluster) Elect(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sim.Elect(ctx, ids)
}

// Cancel implements [reassign.Canceller].
func (c *Cluster) Cancel(ctx context.Context, ids []partitions.ID) (map[partitions.ID]error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sim.Cancel(ctx, ids)
}

// unreachable returns an error if the resource is a broker that is not up.
func (c *Cluster) unreachable(r reassign.Resource) error {
	if r.Topic != "" || r.Broker == reassign.AllBrokers || c.isUp(r.Broker) {
		return nil
	}
	return fmt.Errorf("%s does not answer", r)
}

// Settings implements [reassign.Configurer]. A broker inherits the cluster's defaults.
func (c *Cluster) Settings(ctx context.Context, resources []reassign.Resource) map[reassign.Resource]reassign.Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	cluster := reassign.Resource{Broker: reassign.AllBrokers}
	defaults := c.sim.Settings(ctx, []reassign.Resource{cluster})[cluster].Own
	all := c.sim.Settings(ctx, resources)
	for r, settings := range all {
		if err := c.unreachable(r); err != nil {
			settings = reassign.Settings{Err: err}
		} else if r.Topic == "" && r != cluster {
			settings.Inherited = maps.Clone(defaults)
		}
		all[r] = settings
	}
	return all
}

// Configure implements [reassign.Configurer].
func (c *Cluster) Configure(ctx context.Context, edits []reassign.Edit) map[reassign.Resource]error {
	c.mu.Lock()
	defer c.mu.Unlock()
	failed := map[reassign.Resource]error{}
	var delivered []reassign.Edit
	for _, edit := range edits {
		if err := c.unreachable(edit.Resource); err != nil {
			failed[edit.Resource] = err
		} else {
			delivered = append(delivered, edit)
		}
	}
	maps.Copy(failed, c.sim.Configure(ctx, delivered))
	return failed
}

// LogDirs implements [reassign.DirMover].
func (c *Cluster) LogDirs(ctx context.Context, brokers []int32, ids []partitions.ID) map[int32][]reassign.LogDir {
	c.mu.Lock()
	defer c.mu.Unlock()
	up := slices.DeleteFunc(slices.Clone(brokers), func(b int32) bool { return !c.isUp(b) })
	return c.sim.LogDirs(ctx, up, ids)
}

// MoveDirs implements [reassign.DirMover].
func (c *Cluster) MoveDirs(ctx context.Context, broker int32, dirs map[partitions.ID]string) (map[partitions.ID]error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.unreachable(reassign.Resource{Broker: broker}); err != nil {
		return nil, err
	}
	return c.sim.MoveDirs(ctx, broker, dirs)
}
