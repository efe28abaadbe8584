package zk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/escape"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// inFlight is the number of reads that share the connection at a time.
const inFlight = 128

const staleReason = "the cluster has moved to KRaft, so what ZooKeeper holds is stale; read from the brokers instead"

// Snapshot returns the whole cluster, sorted and fresh. Sizes are a gap in it,
// and so is min ISR unless every topic has it from its own configuration or from
// the brokers' dynamic default. A topic that is deleted meanwhile is left out.
//
// If the cluster has moved to KRaft, the snapshot is what ZooKeeper last knew. It
// then has a gap in [partitions.PartPartitions] that says so, which keeps plans
// and gates from trusting it.
func (c *Cluster) Snapshot(ctx context.Context) (partitions.Snapshot, error) {
	v, err := c.read(ctx, reassign.Scope{AllTopics: true, MinISR: true}, true)
	return v.Snapshot, err
}

// A view is a snapshot, and what the reassignment znode asked for at the time.
type view struct {
	partitions.Snapshot
	targets map[partitions.ID][]int32
}

func (v *view) addGap(part partitions.Part, reason string) {
	v.Gaps = append(v.Gaps, partitions.Gap{Part: part, Reason: reason})
}

// dropDeadLeaders gives no leader to a partition whose state znode names a broker
// that is not registered. The controller rewrites that znode some time after the
// broker has gone, and brokers report no leader meanwhile.
func (v *view) dropDeadLeaders() {
	live := v.Live()
	for i := range v.Partitions {
		if !live[v.Partitions[i].Leader] {
			v.Partitions[i].Leader = partitions.NoLeader
		}
	}
}

// A topic is what its znode holds.
type topic struct {
	id         string // "" before Kafka 2.8
	partitions []partitions.Partition
}

// read returns the topics in scope, and with allMoves also the moving partitions
// of other topics. ZooKeeper has no read of several znodes at one moment, so the
// order matters. The reassignment znode comes first, so that a move that ends
// meanwhile is found at its target. Brokers come last, so that one that joins
// meanwhile does not seem to lead while down.
func (c *Cluster) read(ctx context.Context, scope reassign.Scope, allMoves bool) (view, error) {
	var v view
	if err := c.catchUp(ctx); err != nil {
		return view{}, err
	}
	ctl, err := c.controller(ctx)
	if err != nil {
		return view{}, err
	}
	if ctl.migrated {
		v.addGap(partitions.PartPartitions, staleReason)
	} else if !scope.AllTopics {
		v.addGap(partitions.PartPartitions, "only some topics were read")
	}
	if err := c.readTargets(ctx, &v); err != nil {
		return view{}, err
	}
	if err := c.readTopics(ctx, &v, scope, allMoves); err != nil {
		return view{}, err
	}
	if err := c.readBrokers(ctx, &v); err != nil {
		return view{}, err
	}
	v.dropDeadLeaders()
	if len(v.Brokers) == 0 && len(v.Partitions) == 0 && !ctl.migrated {
		return view{}, fmt.Errorf("no broker is registered at %s: all are down, or the cluster is at another chroot", c.addr())
	}
	if !scope.MinISR {
		v.Gaps = append(v.Gaps, partitions.Gap{Part: partitions.PartMinISR, Reason: "not asked for", Skipped: true})
	} else if err := c.readMinISR(ctx, &v); err != nil {
		return view{}, err
	}
	v.addGap(partitions.PartSizes, "ZooKeeper does not hold them")

	id, _, err := getJSON[struct{ ID string }](ctx, c, clusterIDPath) // since 0.10.1
	if err != nil {
		return view{}, err
	}
	v.ClusterID = id.ID
	escape.Snapshot(&v.Snapshot)
	if err := v.Check(); err != nil {
		// Not wrapped: the fault is the cluster's, and must not match ErrInvalid.
		return view{}, fmt.Errorf("the cluster at %s contradicts itself: %s", c.addr(), err.Error())
	}
	return v, nil
}

// concurrently calls f for 0 to n-1, and stops at the first error.
func concurrently(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	g, group := errgroup.WithContext(ctx)
	g.SetLimit(inFlight)
	for i := 0; i < n && group.Err() == nil; i++ {
		g.Go(func() error { return f(group, i) })
	}
	return cmp.Or(g.Wait(), ctx.Err())
}

// list returns the sorted children of a znode that every cluster has.
func (c *Cluster) list(ctx context.Context, path string) ([]string, error) {
	names, found, err := c.children(ctx, path)
	if err == nil && !found {
		err = failf(errNoCluster, "no Kafka cluster at %s, since %s does not exist", c.addr(), c.chroot+path)
	}
	slices.Sort(names)
	return names, err
}

func (c *Cluster) readTargets(ctx context.Context, v *view) error {
	z, _, err := getJSON[adminZnode](ctx, c, reassignPath)
	if errors.Is(err, errMalformed) {
		v.addGap(partitions.PartReassignments, err.Error())
		return nil
	}
	v.targets = make(map[partitions.ID][]int32, len(z.Partitions))
	for _, e := range z.Partitions {
		v.targets[e.ID] = e.Replicas
	}
	return err
}

func (c *Cluster) readBrokers(ctx context.Context, v *view) error {
	names, err := c.list(ctx, brokersPath)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	v.Brokers = []partitions.Broker{}
	err = concurrently(ctx, len(names), func(ctx context.Context, i int) error {
		path := brokersPath + "/" + names[i]
		z, found, err := getJSON[brokerZnode](ctx, c, path)
		if !found {
			return err
		}
		b, err := z.broker(names[i])
		if err != nil {
			return c.malformed(path, err)
		}
		mu.Lock()
		defer mu.Unlock()
		v.Brokers = append(v.Brokers, b)
		return nil
	})
	slices.SortFunc(v.Brokers, func(a, b partitions.Broker) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

func (c *Cluster) readTopics(ctx context.Context, v *view, scope reassign.Scope, allMoves bool) error {
	names, err := c.list(ctx, topicsPath)
	if err != nil {
		return err
	}
	named := slices.Sorted(slices.Values(scope.Topics))
	inScope := func(name string) bool { return scope.AllTopics || has(named, name) }
	// A move that was asked for through the brokers shows only in its topic's znode.
	if !allMoves {
		names = slices.DeleteFunc(names, func(name string) bool { return !inScope(name) })
	}

	// A move that starts or ends between the two reads leaves an ISR that does
	// not fit the replicas. Such topics are read again.
	const tries = 3
	topics := map[string]topic{}
	for unsettled, try := names, 0; len(unsettled) > 0 && try < tries; try++ {
		read, err := c.readAssignments(ctx, unsettled, v.targets, inScope)
		if err != nil {
			return err
		}
		for i, name := range unsettled {
			topics[name] = read[i]
		}
		unsettled, err = c.readStates(ctx, read)
		if err != nil {
			return err
		}
	}

	// Kafka removes the topic's znode before the mark of its deletion, so in this
	// order a topic that has lost its state znodes is caught by one of the two.
	v.Deleting, _, err = c.children(ctx, deletingPath)
	if err != nil {
		return err
	}
	remaining, err := c.list(ctx, topicsPath)
	if err != nil {
		return err
	}
	v.Deleting = slices.Sorted(slices.Values(slices.DeleteFunc(v.Deleting, func(t string) bool { return !has(remaining, t) })))
	v.Partitions = []partitions.Partition{}
	for _, name := range remaining {
		t := topics[name]
		if has(v.Deleting, name) || len(t.partitions) == 0 {
			continue
		}
		v.Partitions = append(v.Partitions, t.partitions...)
		if t.id == "" {
			continue
		}
		if v.TopicIDs == nil {
			v.TopicIDs = map[string]string{}
		}
		v.TopicIDs[name] = t.id
	}
	return nil
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// readAssignments returns each topic with its partitions that are in scope or moving.
func (c *Cluster) readAssignments(ctx context.Context, names []string, targets map[partitions.ID][]int32, inScope func(string) bool) ([]topic, error) {
	topics := make([]topic, len(names))
	return topics, concurrently(ctx, len(names), func(ctx context.Context, i int) error {
		path := topicsPath + "/" + names[i]
		z, found, err := getJSON[topicZnode](ctx, c, path)
		if !found {
			return err
		}
		ps, err := z.partitions(names[i])
		if err != nil {
			return c.malformed(path, err)
		}
		for j := range ps {
			if target, ok := targets[ps[j].ID()]; ok {
				showMove(&ps[j], target)
			}
		}
		if !inScope(names[i]) {
			ps = slices.DeleteFunc(ps, func(p partitions.Partition) bool { return !p.Reassigning() })
		}
		topics[i] = topic{z.ID, ps}
		return nil
	})
}

// readStates fills in leaders and ISRs, and returns the topics where they did not
// fit. A partition with no state znode has never had a leader.
func (c *Cluster) readStates(ctx context.Context, topics []topic) (misfits []string, err error) {
	var all []*partitions.Partition
	for _, t := range topics {
		for i := range t.partitions {
			all = append(all, &t.partitions[i])
		}
	}
	var mu sync.Mutex
	err = concurrently(ctx, len(all), func(ctx context.Context, i int) error {
		p := all[i]
		path := fmt.Sprintf("%s/%s/partitions/%d/state", topicsPath, p.Topic, p.Partition)
		z, found, err := getJSON[stateZnode](ctx, c, path)
		if !found {
			return err
		}
		if z.Leader == nil {
			return c.malformed(path, errors.New("it names no leader"))
		}
		if !z.applyTo(p) {
			mu.Lock()
			defer mu.Unlock()
			misfits = append(misfits, p.Topic)
		}
		return nil
	})
	slices.Sort(misfits)
	return slices.Compact(misfits), err
}
