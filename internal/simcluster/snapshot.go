package simcluster

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// FromSnapshot returns a cluster in the snapshot's state, completed as
// reassigntest.NewCluster describes. It demands no window and no throttle, and its
// copies take one tick.
func FromSnapshot(snapshot partitions.Snapshot) *Cluster {
	s := New(0)
	s.ID, s.TopicIDs = cmp.Or(snapshot.ClusterID, s.ID), maps.Clone(snapshot.TopicIDs)
	s.Limits = reassign.Options{MaxMoves: math.MaxInt, MaxMovesIn: math.MaxInt, MaxMovesOut: math.MaxInt}
	s.Speed, s.Unthrottled, s.ExactSpace = math.MaxInt64, true, true
	s.loadBrokers(snapshot)
	for _, p := range snapshot.Partitions {
		if len(p.Replicas) > 0 {
			s.Parts = append(s.Parts, s.loadPartition(p))
		}
	}
	slices.SortFunc(s.Parts, func(a, b Partition) int { return a.ID().Compare(b.ID()) })
	s.loadDirs(snapshot.LogDirs)
	return s
}

func (s *Cluster) loadBrokers(snapshot partitions.Snapshot) {
	s.Brokers = slices.Clone(snapshot.Brokers)
	addDown := func(b partitions.Broker) {
		if !s.HasBroker(b.ID) {
			s.Brokers, s.Down[b.ID] = append(s.Brokers, b), true
		}
	}
	for _, b := range snapshot.Fenced {
		addDown(b)
	}
	for _, p := range snapshot.Partitions {
		for _, b := range p.Replicas {
			addDown(partitions.Broker{ID: b})
		}
	}
	slices.SortFunc(s.Brokers, func(a, b partitions.Broker) int { return cmp.Compare(a.ID, b.ID) })
}

// loadPartition gives every replica the whole log, except one that is still being added.
func (s *Cluster) loadPartition(from partitions.Partition) Partition {
	p := Partition{Partition: ClonePartition(from)}
	if p.SizeBytes != nil {
		p.Size, p.SizeBytes = *p.SizeBytes, nil
	}
	p.MinISR = max(p.MinISR, 1)
	if p.ISR == nil {
		original := without(p.Replicas, p.Adding)
		p.ISR = slices.DeleteFunc(slices.Clone(original), func(b int32) bool { return s.Down[b] })
		if len(p.ISR) > 0 {
			p.Leader = p.ISR[0]
		} else {
			p.ISR, p.Leader = original[:min(1, len(original))], partitions.NoLeader
		}
	}
	for _, b := range p.Replicas {
		c := p.Copy(b)
		if slices.Contains(p.ISR, b) || !slices.Contains(p.Adding, b) {
			c.Size = p.Size
		}
	}
	return p
}

func (s *Cluster) loadDirs(dirs []partitions.LogDir) {
	s.Cordoned = map[int32][]string{}
	for _, dir := range dirs {
		s.Dirs[dir.Broker] = append(s.Dirs[dir.Broker], Dir{Path: dir.Path, Offline: dir.Offline, TotalBytes: dir.TotalBytes})
		if dir.Cordoned {
			s.Cordoned[dir.Broker] = append(s.Cordoned[dir.Broker], dir.Path)
		}
		for topic, numbers := range dir.Replicas {
			for _, number := range numbers {
				if p := s.Find(partitions.ID{Topic: topic, Partition: number}); p != nil {
					p.Copy(dir.Broker).Dir = dir.Path
				}
			}
		}
		for _, log := range dir.Arriving {
			if p := s.Find(partitions.ID{Topic: log.Topic, Partition: log.Partition}); p != nil {
				c := p.Copy(dir.Broker)
				c.Future, c.Arriving = dir.Path, log.SizeBytes
			}
		}
	}
	for _, b := range s.Brokers {
		if len(s.Dirs[b.ID]) == 0 {
			s.Dirs[b.ID] = []Dir{{Path: "/data"}}
		}
	}
	for i := range s.Parts {
		for _, b := range s.Parts[i].Replicas {
			c := s.Parts[i].Copy(b)
			c.Dir = cmp.Or(c.Dir, s.defaultDir(b), s.Dirs[b][0].Path)
		}
	}
	// Whatever the replicas do not explain of a directory's use stays there for good.
	for _, dir := range dirs {
		at := slices.IndexFunc(s.Dirs[dir.Broker], func(d Dir) bool { return d.Path == dir.Path })
		s.Dirs[dir.Broker][at].OtherBytes = s.LogDir(dir.Broker, dir.Path, nil).UsableBytes - dir.UsableBytes
	}
}

// Snapshot returns the present state with no request, with sizes and the live
// brokers' directories. It shares no memory with s.
func (s *Cluster) Snapshot() partitions.Snapshot {
	snapshot := partitions.Snapshot{ClusterID: s.ID, TopicIDs: maps.Clone(s.TopicIDs)}
	for _, p := range s.Parts {
		p.SizeBytes = &p.Size
		snapshot.Partitions = append(snapshot.Partitions, ClonePartition(p.Partition))
	}
	for _, b := range s.Brokers {
		if s.Down[b.ID] {
			snapshot.Fenced = append(snapshot.Fenced, b)
			continue
		}
		snapshot.Brokers = append(snapshot.Brokers, b)
		for _, dir := range s.Dirs[b.ID] {
			snapshot.LogDirs = append(snapshot.LogDirs, s.snapshotDir(b.ID, dir.Path))
		}
	}
	return snapshot
}

func (s *Cluster) snapshotDir(b int32, path string) partitions.LogDir {
	from := s.LogDir(b, path, nil)
	dir := partitions.LogDir{
		Broker: b, Path: path, Offline: from.Offline, Cordoned: from.Cordoned,
		TotalBytes: from.TotalBytes, UsableBytes: from.UsableBytes, Replicas: map[string][]int32{},
	}
	for _, id := range slices.SortedFunc(maps.Keys(from.Replicas), partitions.ID.Compare) {
		dir.Replicas[id.Topic] = append(dir.Replicas[id.Topic], id.Partition)
	}
	for _, id := range slices.SortedFunc(maps.Keys(from.Arriving), partitions.ID.Compare) {
		dir.Arriving = append(dir.Arriving, partitions.Log{Topic: id.Topic, Partition: id.Partition, SizeBytes: from.Arriving[id], Future: true})
	}
	return dir
}

// ClonePartition returns a copy that shares no memory with p.
func ClonePartition(p partitions.Partition) partitions.Partition {
	for _, list := range []*[]int32{&p.Replicas, &p.ISR, &p.Adding, &p.Removing, &p.Observers, &p.Eligible} {
		*list = slices.Clone(*list)
	}
	for _, number := range []**int64{&p.SizeBytes, &p.WriteRate, &p.ReadRate} {
		if *number != nil {
			*number = new(**number)
		}
	}
	if p.MinISRCapped != nil {
		p.MinISRCapped = new(*p.MinISRCapped)
	}
	return p
}
