package partitions

import (
	"slices"
	"sync"
)

// DefaultDiskPercent is how full a move may make a disk, unless another limit is given.
const DefaultDiskPercent = 85

// A Disk is the room in all of a broker's working log directories.
type Disk struct {
	TotalBytes  int64 `json:"total_bytes"`
	UsableBytes int64 `json:"usable_bytes"`
}

// Disks returns the disk of each broker whose working log directories all tell
// their size. Directories that share a volume count once; see [Snapshot.Volumes].
func (s Snapshot) Disks() map[int32]Disk {
	disks, unknown := map[int32]Disk{}, BrokerSet{}
	for at, volume := range s.Volumes() {
		switch dir := s.LogDirs[at]; {
		case dir.Offline || volume != at:
		case dir.TotalBytes <= 0:
			unknown[dir.Broker] = true
		default:
			d := disks[dir.Broker]
			disks[dir.Broker] = Disk{d.TotalBytes + dir.TotalBytes, d.UsableBytes + dir.UsableBytes}
		}
	}
	for id := range unknown {
		delete(disks, id)
	}
	return disks
}

// Volumes returns, for each of s.LogDirs, the position of the first directory on
// its volume. That is its own if it shares none, is offline or has no known size.
//
// Kafka names no volumes. A broker's directories are taken to share one if their
// total bytes are equal, and their usable bytes are too, to 0.01% of the total:
// a broker looks at one after the other while it writes. Equal disks that
// are equally full look the same, and are told apart in two ways: they hold clearly
// more together than one of them has in use, or another broker has disks of that size
// at the same paths, and those differ clearly.
func (s Snapshot) Volumes() []int {
	volumes, firsts := make([]int, len(s.LogDirs)), map[int32][]int{}
	apart := s.pathsOnSeparateDisks()
	x := sync.OnceValue(func() *index { return newIndex(s.Partitions) })
	held := map[int]int64{} // by the first directory of a volume, once it has been needed
	heldOn := func(at int) int64 {
		if _, counted := held[at]; !counted {
			held[at] = s.LogDirs[at].leastHeld(x())
		}
		return held[at]
	}
	for at, dir := range s.LogDirs {
		// A replica counts with the size of its partition's largest, so allow for a quarter more.
		used := dir.TotalBytes - dir.UsableBytes
		shared := slices.IndexFunc(firsts[dir.Broker], func(first int) bool {
			other := s.LogDirs[first]
			return dir.looksLike(other) && !apart[pairOf(dir, other)] && heldOn(first)+heldOn(at) <= used+used/4
		})
		if shared < 0 {
			volumes[at], firsts[dir.Broker] = at, append(firsts[dir.Broker], at)
			continue
		}
		volumes[at] = firsts[dir.Broker][shared]
		held[volumes[at]] += held[at]
	}
	return volumes
}

// A pathPair is two paths with volumes of one size, on any broker.
type pathPair struct {
	first, second string
	totalBytes    int64
}

func pairOf(a, b LogDir) pathPair {
	return pathPair{min(a.Path, b.Path), max(a.Path, b.Path), a.TotalBytes}
}

// pathsOnSeparateDisks returns the pairs whose usable bytes on some broker are over
// 1% of the total apart, which no writes between two looks explain. That tells the
// disks of a new broker, which are all empty, from one volume.
func (s Snapshot) pathsOnSeparateDisks() map[pathPair]bool {
	apart := map[pathPair]bool{}
	for _, dirs := range newDirFinder(s.LogDirs).byBroker {
		for _, i := range dirs {
			for _, j := range dirs {
				a, b := &s.LogDirs[i], &s.LogDirs[j]
				if a.Path != b.Path && a.TotalBytes == b.TotalBytes && a.UsableBytes-b.UsableBytes > a.TotalBytes/100 {
					apart[pairOf(*a, *b)] = true
				}
			}
		}
	}
	return apart
}

func (d LogDir) looksLike(other LogDir) bool {
	const partsOfTotal = 10_000
	gap := d.UsableBytes - other.UsableBytes
	return !d.Offline && !other.Offline && d.TotalBytes > 0 && d.TotalBytes == other.TotalBytes && max(gap, -gap) <= d.TotalBytes/partsOfTotal
}

// leastHeld leaves out the replicas that are not in sync, which may be of any size.
func (d LogDir) leastHeld(x *index) (bytes int64) {
	answered := BrokerSet{d.Broker: true} // it is live, since it described the directory
	for topic, numbers := range d.Replicas {
		for _, n := range numbers {
			if at := x.find(ID{topic, n}); at >= 0 && x.partitions[at].InSync(d.Broker, answered) {
				bytes += orZero(x.partitions[at].SizeBytes)
			}
		}
	}
	for _, log := range slices.Concat(d.Arriving, d.Unlisted) {
		bytes += log.SizeBytes
	}
	return bytes
}
