package assigner

import (
	"context"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/disks"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// checkLogDirsOnly refuses the options that a plan within brokers cannot honour.
func checkLogDirsOnly(o Options) error {
	switch {
	case o.Balance != BalanceLogDirs && len(o.EmptyLogDirs) == 0:
		return nil
	case o.Balance != "" && o.Balance != BalanceNone && o.Balance != BalanceLogDirs:
		return invalid.Errorf("emptying a log directory moves nothing between brokers, so it takes no %s balance; make that a second plan", o.Balance)
	case len(o.Brokers)+len(o.Remove)+len(o.Replace) > 0 || o.ReplicationFactor != 0 || o.MinReplicationFactor != 0:
		return invalid.Errorf("a plan for log directories changes no replica list, so it takes no target, removed or replaced brokers and no replication factor; make those a plan of their own")
	}
	return nil
}

// A dirRequest is a request to move replicas within their brokers. It knows a
// directory by its position in the snapshot's LogDirs.
type dirRequest struct {
	*request
	// settled is the snapshot once the running copies between directories have
	// ended. The logs, held bytes and ledger are of that.
	settled partitions.Snapshot
	logs    [][]partitions.Log
	held    []int64
	ledger  *disks.Ledger

	emptied  []int           // sorted
	open     map[int32][]int // by broker, the directories that may gain a replica
	replicas []dirReplica    // those that may move, in the order of r.parts
}

// A dirReplica is a replica in a directory.
type dirReplica struct {
	part  *partitions.Partition
	dir   int
	bytes int64
}

// moveLogDirs empties Options.EmptyLogDirs, and then evens out the rest if asked to.
// A placement here is a directory for each of the dirRequest's replicas.
func (r *request) moveLogDirs(ctx context.Context, evens bool) (Result, error) {
	d, err := r.newDirRequest(evens)
	if err != nil {
		return Result{}, err
	}
	placed, err := d.empty()
	if err != nil {
		return Result{}, err
	}
	forced := d.copied(placed)
	if r.MaxBytes > 0 && forced > r.MaxBytes {
		return Result{}, invalid.Errorf("emptying copies %s (%d bytes), and the budget is %s; raise it, or select fewer topics", spell.Bytes(forced), forced, spell.Bytes(r.MaxBytes))
	}
	var uneven []Warning
	if evens {
		placed, uneven, err = d.even(ctx, placed)
		if err != nil {
			return Result{}, err
		}
	}
	result := r.newResult(d.changes(placed))
	result.Warnings = slices.Concat(r.requestWarnings(result), d.notEmptiedWarnings(), uneven)
	return result, nil
}

func (r *request) newDirRequest(evens bool) (*dirRequest, error) {
	if len(r.snapshot.LogDirs) == 0 {
		why := "this source does not tell them"
		if gap, lacks := r.snapshot.Lacks(partitions.PartSizes); lacks {
			why = gap.Reason
		}
		return nil, invalid.Errorf("the log directories are unknown (%s); read the cluster through its brokers, or use a snapshot that was taken from them", why)
	}
	settled, copying := settleLogDirs(r.snapshot)
	d := &dirRequest{request: r, settled: settled, logs: settled.Logs(), ledger: disks.NewSettledLedger(settled, r.MaxDiskPercent), open: map[int32][]int{}}
	d.held = heldBytes(settled, d.logs)
	if err := d.findEmptied(); err != nil {
		return nil, err
	}
	for at, dir := range settled.LogDirs {
		if r.live[dir.Broker] && !dir.Offline && !dir.Cordoned && !slices.Contains(d.emptied, at) {
			d.open[dir.Broker] = append(d.open[dir.Broker], at)
		}
	}
	if err := d.checkEmptiedHaveOthers(); err != nil {
		return nil, err
	}

	concerned := partitions.BrokerSet{}
	for id, open := range d.open {
		concerned[id] = evens && len(open) > 1
	}
	for _, at := range d.emptied {
		concerned[settled.LogDirs[at].Broker] = true
	}
	var untold []int32
	for at, dir := range settled.LogDirs {
		if concerned[dir.Broker] && !dir.Offline && d.logs[at] == nil {
			untold = append(untold, dir.Broker)
		}
	}
	if len(untold) > 0 {
		return nil, invalid.Errorf("the snapshot does not say which log directory holds each replica on %s; take a new snapshot", named("broker", slices.Compact(untold)))
	}
	return d, d.findReplicas(concerned, copying)
}

// A replicaID names one broker's replica of a partition.
type replicaID struct {
	partitions.ID
	broker int32
}

// settleLogDirs returns s with the running copies between directories ended, and which those are.
func settleLogDirs(s partitions.Snapshot) (partitions.Snapshot, map[replicaID]bool) {
	copying, into := map[replicaID]bool{}, map[partitions.ID][]partitions.LogDirID{}
	for _, dir := range s.LogDirs {
		for _, log := range dir.Arriving {
			copying[replicaID{log.ID(), dir.Broker}], into[log.ID()] = true, append(into[log.ID()], dir.ID())
		}
	}
	if len(into) == 0 {
		return s, nil
	}
	var running partitions.Plan
	for _, p := range s.Partitions {
		c := partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: p.Replicas}
		for _, dir := range into[p.ID()] {
			if slices.Contains(p.Replicas, dir.Broker) {
				setLogDir(&c, dir)
			}
		}
		if c.LogDirs != nil {
			running.Partitions = append(running.Partitions, c)
		}
	}
	s.LogDirs = s.After(running).LogDirs
	return s, copying
}

// findReplicas leaves out what is being copied already, which the executor does not send elsewhere.
func (d *dirRequest) findReplicas(concerned partitions.BrokerSet, copying map[replicaID]bool) error {
	var unsized []partitions.ID
	dirOf := d.settled.LogDirOf()
	for _, p := range d.parts {
		for _, id := range p.Replicas {
			if !concerned[id] || p.Reassigning() || copying[replicaID{p.ID(), id}] {
				continue
			}
			switch dir := dirOf(id, p.ID()); {
			case dir < 0: // it is in a directory that is offline
			case p.SizeBytes == nil:
				unsized = append(unsized, p.ID())
			default:
				d.replicas = append(d.replicas, dirReplica{p, dir, *p.SizeBytes})
			}
		}
	}
	if len(unsized) > 0 {
		return invalid.Errorf("a plan for log directories needs sizes, and there is none for %s; take a new snapshot, or select other topics", named("partition", slices.Compact(unsized)))
	}
	return nil
}

func (d *dirRequest) brokerOf(dir int) int32 { return d.settled.LogDirs[dir].Broker }

func (d *dirRequest) copied(placed []int) (bytes int64) {
	for i, replica := range d.replicas {
		if placed[i] != replica.dir {
			bytes += replica.bytes
		}
	}
	return bytes
}

// changes names a directory only for the replicas that go to another.
func (d *dirRequest) changes(placed []int) []partitions.Change {
	changes := []partitions.Change{}
	for i, replica := range d.replicas {
		if placed[i] == replica.dir {
			continue
		}
		if p := replica.part; len(changes) == 0 || changes[len(changes)-1].ID() != p.ID() {
			changes = append(changes, partitions.Change{Topic: p.Topic, Partition: p.Partition, Replicas: slices.Clone(p.Replicas), From: slices.Clone(p.Replicas)})
		}
		setLogDir(&changes[len(changes)-1], d.settled.LogDirs[placed[i]].ID())
	}
	return changes
}
