package files

import (
	"io"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A ReplicaSize is the size of one broker's replica of a partition.
type ReplicaSize struct {
	Partition partitions.ID
	Broker    int32
	SizeBytes int64
}

// ReadLogDirs reads the output of kafka-log-dirs --describe, for [WithSizes]. A
// file may hold several runs, such as one for each broker. The copies that a move
// between directories is making are left out. An offline directory gets a note.
//
// A fault in the file is an [*Error]; any other error is r's.
func ReadLogDirs(r io.Reader) (sizes []ReplicaSize, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return nil, nil, err
	}
	in := logDirsReader{scanner: newScanner(text)}
	docs := in.documents(in.member)
	isOurs := func(d document) bool { return d.kind() == logDirsKind }
	if !slices.ContainsFunc(docs, isOurs) && (!in.broken || in.full()) {
		other := otherKind(text)
		if len(docs) > 0 {
			other = docs[0].kind()
		}
		if other == foreign || other == logDirsKind {
			return nil, nil, refuse(0, `found no JSON with "logDirs"; save all that kafka-log-dirs --describe prints`)
		}
		return nil, nil, refuse(0, "this is %s, not the output of kafka-log-dirs --describe", other)
	}
	if len(in.sizes) == 0 && in.count() == 0 {
		in.faultf(0, "the output of kafka-log-dirs lists no replica; check its --topic-list and --broker-list")
	}
	if err := in.err(); err != nil {
		return nil, nil, err
	}
	return in.sizes, in.notes, nil
}

type logDirsReader struct {
	*scanner
	sizes []ReplicaSize
}

type brokerEntry struct {
	id      int32
	offline []string // the paths of such directories
}

type dirEntry struct{ path, failure string }

var logObject = object[partitions.Log]{
	topic: func(l *partitions.Log) string { return l.Topic },
	members: []member[partitions.Log]{
		{"partition", required, func(s *scanner, key string, l *partitions.Log) { l.Topic, l.Partition = s.partitionName(key) }},
		{"size", required, func(s *scanner, key string, l *partitions.Log) { l.SizeBytes = s.int64(key) }},
		{"isFuture", optional, func(s *scanner, key string, l *partitions.Log) { l.Future = s.bool(key) }},
	},
}

// partitionName reads a string such as "orders-3".
func (s *scanner) partitionName(key string) (topic string, number int32) {
	before := s.count()
	name := s.string(key)
	hyphen := strings.LastIndexByte(name, '-')
	number, ok := parseInt32(name[hyphen+1:])
	if ok && hyphen > 0 && isTopicName(name[:hyphen]) {
		return s.topic(name[:hyphen]), number
	}
	if s.count() == before && !s.broken {
		s.faultf(s.line(), "%s is not a topic and a partition, such as orders-3", quote(name))
	}
	return "", 0
}

func (in *logDirsReader) member(_ int, key string) bool {
	if key != "brokers" {
		return false
	}
	dirs := object[dirEntry]{members: []member[dirEntry]{
		{"logDir", optional, func(s *scanner, key string, d *dirEntry) { d.path = s.optionalString(key) }},
		{"error", optional, func(s *scanner, key string, d *dirEntry) { d.failure = s.optionalString(key) }},
		{"partitions", required, func(s *scanner, key string, _ *dirEntry) { logObject.each(s, key, in.addLog) }},
	}}
	brokers := object[brokerEntry]{members: []member[brokerEntry]{
		{"broker", required, func(s *scanner, key string, b *brokerEntry) { b.id = s.int32(key) }},
		{"logDirs", required, func(s *scanner, key string, b *brokerEntry) {
			dirs.each(s, key, func(d *dirEntry, _ int) {
				if d.failure != "" {
					b.offline = append(b.offline, d.path)
				}
			})
		}},
	}}
	first := len(in.sizes)
	brokers.each(in.scanner, key, func(b *brokerEntry, _ int) {
		for ; first < len(in.sizes); first++ { // a broker's id may follow its directories
			in.sizes[first].Broker = b.id
		}
		for _, path := range b.offline {
			in.notef("the log directory %s of broker %d is offline, and tells no sizes", quote(path), b.id)
		}
	})
	return true
}

func (in *logDirsReader) addLog(l *partitions.Log, line int) {
	switch {
	case l.SizeBytes < 0:
		in.faultf(line, "%s has a negative size", l.ID())
	case !l.Future:
		in.sizes = append(in.sizes, ReplicaSize{Partition: l.ID(), SizeBytes: l.SizeBytes})
	}
}

// WithSizes returns s with each partition's size set to that of its largest replica
// in the ISR, since one that is catching up is smaller than what a move would copy.
// A partition with no such replica among sizes keeps the size that it had. The gap
// in sizes then names the partitions that still have none.
//
// It leaves s.LogDirs as they are. kafka-log-dirs may have been asked for only some
// topics, so its output cannot show that a broker holds nothing else.
//
// If no size fits a partition, they are taken to be another cluster's, and the error
// matches [partitions.ErrInvalid].
func WithSizes(s partitions.Snapshot, sizes []ReplicaSize) (partitions.Snapshot, error) {
	position := make(map[partitions.ID]int, len(s.Partitions))
	for at := range s.Partitions {
		position[s.Partitions[at].ID()] = at
	}
	largest := map[int]int64{}
	for _, size := range sizes {
		at, known := position[size.Partition]
		if known && slices.Contains(s.Partitions[at].ISR, size.Broker) {
			largest[at] = max(largest[at], size.SizeBytes)
		}
	}
	if len(largest) == 0 {
		return partitions.Snapshot{}, invalid.Errorf("none of these replicas is in an ISR of the snapshot; take both from the same cluster")
	}
	s.Partitions = slices.Clone(s.Partitions)
	var unsized []partitions.ID
	for at := range s.Partitions {
		size, given := largest[at]
		if given {
			s.Partitions[at].SizeBytes = &size
		} else if s.Partitions[at].SizeBytes == nil {
			unsized = append(unsized, s.Partitions[at].ID())
		}
	}
	// A gap that names brokers also says why their directories are missing, so it stays.
	s.Gaps = slices.DeleteFunc(slices.Clone(s.Gaps), func(g partitions.Gap) bool { return g.Part == partitions.PartSizes && len(g.Brokers) == 0 })
	if len(unsized) > 0 {
		reason := "the output of kafka-log-dirs has no in-sync replica of " + spell.Some(unsized, 3)
		s.Gaps = append(s.Gaps, partitions.Gap{Part: partitions.PartSizes, Reason: reason})
	}
	return s, nil
}
