package partitions

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// A LogDirID names a log directory.
type LogDirID struct {
	Broker int32  `json:"broker"`
	Path   string `json:"path"`
}

// String returns the broker and the path, such as "3:/data/kafka".
func (id LogDirID) String() string { return strconv.Itoa(int(id.Broker)) + ":" + id.Path }

// ID returns the directory's name.
func (d LogDir) ID() LogDirID { return LogDirID{d.Broker, d.Path} }

// FindLogDir returns the position of a directory in s.LogDirs. Slashes at the end of
// a path do not matter, and on Windows neither do their direction or letter case.
// The error matches [ErrInvalid], and lists the directories that the broker has.
func (s Snapshot) FindLogDir(id LogDirID) (int, error) {
	var paths []string
	for at, dir := range s.LogDirs {
		if dir.Broker != id.Broker {
			continue
		}
		if samePath(dir.Path, id.Path) {
			return at, nil
		}
		paths = append(paths, dir.Path)
	}
	switch {
	case len(paths) > 0:
		return 0, invalid.Errorf("broker %d has no log directory %s; it has %s", id.Broker, id.Path, strings.Join(paths, ", "))
	case s.Live()[id.Broker]:
		return 0, invalid.Errorf("the log directories of broker %d are unknown; read the cluster through its brokers, as a user with Describe on the cluster", id.Broker)
	case s.known()[id.Broker]:
		return 0, invalid.Errorf("broker %d is down, so its log directories are unknown; start it first", id.Broker)
	}
	return 0, invalid.Errorf("%s", s.unknownBroker(id.Broker))
}

// samePath reports whether a typed path names the one that a broker reports.
func samePath(reported, typed string) bool {
	if strings.HasPrefix(reported, "/") {
		return typed != "" && strings.TrimRight(reported, "/") == strings.TrimRight(typed, "/")
	}
	plain := func(path string) string { return strings.TrimRight(strings.ReplaceAll(path, `\`, "/"), "/") }
	return strings.EqualFold(plain(reported), plain(typed))
}

// Logs returns what each of s.LogDirs holds, sorted: its replicas, the copies that
// are arriving in it, and what is unlisted. A replica has the size of its partition,
// or 0 if that is unknown. The list is nil for a directory that is offline, or whose
// replicas the snapshot does not tell.
func (s Snapshot) Logs() [][]Log {
	logs, finder := make([][]Log, len(s.LogDirs)), newDirFinder(s.LogDirs)
	for at, dir := range s.LogDirs {
		if !dir.Offline && (dir.Replicas != nil || len(finder.byBroker[dir.Broker]) == 1) {
			logs[at] = []Log{}
		}
	}
	for _, i := range newIndex(s.Partitions).order {
		p := &s.Partitions[i]
		for _, id := range p.Replicas {
			if at := finder.holding(id, p.ID()); at >= 0 {
				logs[at] = append(logs[at], Log{Topic: p.Topic, Partition: p.Partition, SizeBytes: orZero(p.SizeBytes)})
			}
		}
	}
	for at, dir := range s.LogDirs {
		if logs[at] == nil || len(dir.Arriving)+len(dir.Unlisted) == 0 {
			continue
		}
		for _, log := range dir.Arriving {
			log.Future = true
			logs[at] = append(logs[at], log)
		}
		logs[at] = append(logs[at], dir.Unlisted...)
		slices.SortStableFunc(logs[at], func(a, b Log) int { return a.ID().Compare(b.ID()) })
	}
	return logs
}

// LogDirOf returns a function that gives the position in s.LogDirs of a broker's
// replica of a partition, or -1 if that is unknown. The broker must have one.
func (s Snapshot) LogDirOf() func(broker int32, id ID) int { return newDirFinder(s.LogDirs).holding }

// A dirFinder finds positions in a list of directories. -1 is none.
type dirFinder struct {
	dirs     []LogDir
	byBroker map[int32][]int
}

func newDirFinder(dirs []LogDir) dirFinder {
	f := dirFinder{dirs, map[int32][]int{}}
	for at, dir := range dirs {
		f.byBroker[dir.Broker] = append(f.byBroker[dir.Broker], at)
	}
	return f
}

func (f dirFinder) working(broker int32, matches func(*LogDir) bool) int {
	for _, at := range f.byBroker[broker] {
		if dir := &f.dirs[at]; !dir.Offline && matches(dir) {
			return at
		}
	}
	return -1
}

func (f dirFinder) holding(broker int32, id ID) int {
	only := len(f.byBroker[broker]) == 1
	return f.working(broker, func(dir *LogDir) bool { return only || slices.Contains(dir.Replicas[id.Topic], id.Partition) })
}

// named finds the directory that a change gives the replica at a place in its list.
func (f dirFinder) named(c Change, place int) int {
	if place >= len(c.LogDirs) || c.LogDirs[place] == AnyLogDir {
		return -1
	}
	return f.working(c.Replicas[place], func(dir *LogDir) bool { return samePath(dir.Path, c.LogDirs[place]) })
}
