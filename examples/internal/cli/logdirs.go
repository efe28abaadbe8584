package cli

import (
	"errors"
	"regexp"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// SetLogDirsFile is the setter of --log-dirs. It refuses an empty path, often an
// unset shell variable.
func (src *Source) SetLogDirsFile(path string) error {
	if path == "" {
		return errors.New("name a file, or leave the flag out")
	}
	src.LogDirsFile = path
	return nil
}

func (s *Session) checkLogDirsFile() error {
	switch path := s.Source.LogDirsFile; {
	case path != "" && s.IsLive():
		return Invalidf("--log-dirs goes with --snapshot; running brokers tell their own sizes")
	case path == "-" && s.Source.SnapshotFile == "-":
		return errStdinTaken("--snapshot")
	}
	return nil
}

// brokerAndPath ends the broker, which may be a host and port, at the first colon
// before an absolute path. That of a Windows drive belongs to the path.
var brokerAndPath = regexp.MustCompile(`^(.+?):((?:[A-Za-z]:)?[/\\].*)$`)

// SplitLogDir parses BROKER:PATH, without looking up either.
func SplitLogDir(arg string) (broker, path string, err error) {
	found := brokerAndPath.FindStringSubmatch(strings.TrimSpace(arg))
	if found == nil {
		return "", "", Invalidf("%q is not a broker and an absolute path, such as 3:/data/kafka; get log-dirs lists them", arg)
	}
	return found[1], found[2], nil
}

// FindLogDir looks up BROKER:PATH in snap, and returns its position in snap.LogDirs.
func FindLogDir(snap partitions.Snapshot, arg string) (int, error) {
	broker, path, err := SplitLogDir(arg)
	if err != nil {
		return 0, err
	}
	ids, err := snap.BrokerIDs(broker)
	if err != nil {
		return 0, err
	}
	return snap.FindLogDir(partitions.LogDirID{Broker: ids[0], Path: path})
}
