package simcluster

import (
	"context"
	"errors"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Dir is a log directory on a volume of its own.
type Dir struct {
	Path       string
	Offline    bool
	TotalBytes int64 // 0 if unknown
	OtherBytes int64 // taken by anything but the replicas
}

// defaultDir is where a broker puts a new replica unless it is told otherwise: in the
// first directory that takes one, however full. A real broker does no worse.
func (s *Cluster) defaultDir(b int32) string {
	for _, dir := range s.Dirs[b] {
		if !dir.Offline && !slices.Contains(s.Cordoned[b], dir.Path) {
			return dir.Path
		}
	}
	return ""
}

func (s *Cluster) findDir(b int32, path string) (Dir, bool) {
	for _, dir := range s.Dirs[b] {
		if dir.Path == path {
			return dir, true
		}
	}
	return Dir{}, false
}

// LogDirs implements [reassign.DirMover]. Brokers that are down answer too.
func (s *Cluster) LogDirs(_ context.Context, brokers []int32, ids []partitions.ID) map[int32][]reassign.LogDir {
	all := map[int32][]reassign.LogDir{}
	err := s.Call("LogDirs", func() {
		s.Requests += len(brokers)
		for _, b := range brokers {
			for _, dir := range s.Dirs[b] {
				all[b] = append(all[b], s.LogDir(b, dir.Path, ids))
			}
		}
	})
	if err != nil {
		return nil
	}
	return all
}

// LogDir describes one directory with no request, with its copies of the given
// partitions, or of all if none is given.
func (s *Cluster) LogDir(b int32, path string, ids []partitions.ID) reassign.LogDir {
	disk, _ := s.findDir(b, path)
	dir := reassign.LogDir{Path: path, Offline: disk.Offline, TotalBytes: disk.TotalBytes, UsableBytes: disk.TotalBytes - disk.OtherBytes - s.Used[b], Replicas: map[partitions.ID]int64{}}
	dir.Cordoned = slices.Contains(s.Cordoned[b], path)
	note := func(p *Partition) {
		if p == nil || !slices.Contains(p.Replicas, b) {
			return
		}
		switch c := p.Copy(b); path {
		case c.Dir:
			dir.Replicas[p.ID()] = c.Size
		case c.Future:
			if dir.Arriving == nil {
				dir.Arriving = map[partitions.ID]int64{}
			}
			dir.Arriving[p.ID()] = c.Arriving
		}
	}
	for _, id := range ids {
		note(s.Find(id))
	}
	for i := 0; i < len(s.Parts) && (len(ids) == 0 || s.Used[b] > 0 || s.ExactSpace); i++ {
		p := &s.Parts[i]
		note(p)
		if slices.Contains(p.Replicas, b) && p.Copy(b).Dir == path {
			dir.UsableBytes -= p.Copy(b).Size
		}
	}
	if disk.TotalBytes == 0 {
		dir.UsableBytes = 0
	}
	return dir
}

// MoveDirs implements [reassign.DirMover]. Naming a replica's present directory
// cancels its move to another.
func (s *Cluster) MoveDirs(_ context.Context, b int32, dirs map[partitions.ID]string) (refused map[partitions.ID]error, err error) {
	refused = map[partitions.ID]error{}
	err = s.Call("MoveDirs", func() {
		for id, dir := range dirs {
			_, known := s.findDir(b, dir)
			switch p := s.Find(id); {
			case p == nil:
				refused[id] = errUnknownPartition
			case !known:
				refused[id] = errors.New("LOG_DIR_NOT_FOUND")
			case !slices.Contains(p.Replicas, b):
				p.Copy(b).Dir = dir
			case p.Copy(b).Dir == dir:
				p.Copy(b).Future, p.Copy(b).Arriving = "", 0
			default:
				p.Copy(b).Future = dir
			}
		}
		s.Audit()
	})
	return refused, err
}
