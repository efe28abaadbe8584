package report

import (
	"cmp"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// copying is what a plan copies.
type copying struct {
	moves   []move // the largest first
	busiest transfer
}

// A move is a change that copies something.
type move struct {
	partition *partitions.Partition
	to        []int32
	relocated []partitions.LogDirID // the new directories of replicas that stay on their brokers
	bytes     int64                 // of all its copies
}

// A transfer is all that passes through one of a broker's throttles.
type transfer struct {
	broker int32
	verb   string
	bytes  int64
}

func copyingOf(s partitions.Snapshot, plan partitions.Plan) copying {
	byID := make(map[partitions.ID]*partitions.Partition, len(s.Partitions))
	for i := range s.Partitions {
		byID[s.Partitions[i].ID()] = &s.Partitions[i]
	}
	var c copying
	dirOf, sums := s.LogDirOf(), map[transfer]int64{}
	add := func(broker int32, verb string, bytes int64) {
		key := transfer{broker: broker, verb: verb}
		sums[key] += bytes
		if sums[key] > c.busiest.bytes {
			c.busiest = transfer{broker, verb, sums[key]}
		}
	}
	for _, change := range plan.Partitions {
		p := byID[change.ID()]
		if p == nil {
			continue
		}
		size, added := p.ReplicaLoad(0, 1).Bytes, lists.Minus(change.Replicas, p.Target())
		m := move{partition: p, to: change.Replicas, relocated: relocations(s, dirOf, change, added)}
		for _, broker := range added {
			add(broker, "receives", size)
			add(p.Leader, "sends", size)
		}
		for _, dir := range m.relocated {
			add(dir.Broker, "copies between its disks", size)
		}
		if copies := len(added) + len(m.relocated); copies > 0 {
			m.bytes = size * int64(copies)
			c.moves = append(c.moves, m)
		}
	}
	slices.SortFunc(c.moves, func(a, b move) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), a.partition.ID().Compare(b.partition.ID()))
	})
	return c
}

// relocations returns the directories that a change names for replicas that are known to lie in others.
func relocations(s partitions.Snapshot, dirOf func(int32, partitions.ID) int, c partitions.Change, added []int32) (dirs []partitions.LogDirID) {
	for place, path := range c.LogDirs {
		dir := partitions.LogDirID{Broker: c.Replicas[place], Path: path}
		if path == partitions.AnyLogDir || slices.Contains(added, dir.Broker) {
			continue
		}
		wanted, err := s.FindLogDir(dir)
		if now := dirOf(dir.Broker, c.ID()); err == nil && now >= 0 && now != wanted {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

type moveRow struct {
	Partition, Size, Copied string
	From, To                []replica
	LogDirs                 string
}

// A replica is a broker in a list. Changed says that the other list does not have it.
type replica struct {
	Broker  int32
	Changed bool
}

func (c copying) largest(n int) (rows []moveRow) {
	replicas := func(list, other []int32) (all []replica) {
		for _, id := range list {
			all = append(all, replica{id, !slices.Contains(other, id)})
		}
		return all
	}
	for _, m := range c.moves[:min(n, len(c.moves))] {
		from := m.partition.Target()
		row := moveRow{m.partition.ID().String(), "unknown", "unknown", replicas(from, m.to), replicas(m.to, from), spell.Some(m.relocated, len(m.relocated))}
		if size := m.partition.SizeBytes; size != nil {
			row.Size, row.Copied = spell.Bytes(*size), spell.Bytes(m.bytes)
		}
		rows = append(rows, row)
	}
	return rows
}
