package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/sample"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
)

// A Source says where the cluster's state comes from. Flags fill it in.
type Source struct {
	BrokerAddr    string // host:port, or several with commas
	CommandConfig string // the path of Kafka's client properties

	ZKAddr string

	SnapshotFile string // "-" is standard input
	Sample       bool
	Racks        string // "1=az-a,2=az-b,7": what a file or the sample lacks
	LogDirsFile  string // kafka-log-dirs output, for sizes; "-" is standard input
}

// A Session is one run of a command. Its copies share its connections, so a
// shell can run each line on a copy.
type Session struct {
	Streams
	Source   Source
	Traffic  Traffic
	StateDir string // "" selects the default; see StatePath
	// UseLocalJournal passes over the cluster's journal, for when that cannot be read.
	UseLocalJournal bool

	rulesFile string // see RulesPath
	conns     *connections
	warned    []string
	inCluster *reassign.TopicJournal // kept, so that one command reads the topic once
	cutsNamed bool                   // a command that polls names them once
}

// NewSession returns a session with no source. Close it when done.
func NewSession(streams Streams) Session {
	return Session{Streams: streams, conns: &connections{}}
}

// Close ends the connections of the session and of its copies.
func (s *Session) Close() { s.conns.close() }

// given returns the flags of the sources that are set.
func (src Source) given() []string {
	var flags []string
	add := func(set bool, flag string) {
		if set {
			flags = append(flags, flag)
		}
	}
	add(src.BrokerAddr != "", "--broker-addr")
	add(src.ZKAddr != "", "--zk-addr")
	add(src.SnapshotFile != "", "--snapshot")
	add(src.Sample, "--sample")
	return flags
}

// HasSource reports whether the user named a cluster, live or not.
func (s *Session) HasSource() bool { return len(s.Source.given()) > 0 }

// IsLive reports whether the source is a running cluster.
func (s *Session) IsLive() bool { return s.Source.BrokerAddr != "" || s.Source.ZKAddr != "" }

func (s *Session) checkSource() error {
	switch flags := s.Source.given(); len(flags) {
	case 0:
		return Invalidf("no cluster is given; pass --broker-addr HOST:PORT or --snapshot FILE, or try --sample")
	case 1:
		if s.Source.Racks != "" && s.IsLive() {
			return Invalidf("--racks goes with --snapshot or --sample; a running cluster tells its own brokers and racks")
		}
		return s.checkLogDirsFile()
	default:
		return Invalidf("%s each name a cluster; pass only one", strings.Join(flags, " and "))
	}
}

// Snapshot reads the source afresh, and warns of what the result lacks. The
// parts in skip are not asked of a live cluster, and not warned of.
func (s *Session) Snapshot(ctx context.Context, skip ...partitions.Part) (partitions.Snapshot, error) {
	snap, err := s.QuietSnapshot(ctx, skip...)
	if err == nil {
		s.WarnGaps(snap, skip...)
	}
	return snap, err
}

// QuietSnapshot is [Session.Snapshot] without the warnings of gaps, for polling.
func (s *Session) QuietSnapshot(ctx context.Context, skip ...partitions.Part) (partitions.Snapshot, error) {
	return s.Read(ctx, live.Options{
		SkipReassignments: slices.Contains(skip, partitions.PartReassignments),
		SkipMinISR:        slices.Contains(skip, partitions.PartMinISR),
		SkipSizes:         slices.Contains(skip, partitions.PartSizes),
	})
}

// Read reads the source afresh, with no warnings, and with the rates that s.Traffic
// asks for. opts apply to brokers alone.
func (s *Session) Read(ctx context.Context, opts live.Options) (partitions.Snapshot, error) {
	if err := cmp.Or(s.checkSource(), s.checkTraffic()); err != nil {
		return partitions.Snapshot{}, err
	}
	if s.Traffic.RatesFile != "" {
		return s.readWithRates(ctx, opts)
	}
	return s.readSource(ctx, opts)
}

func (s *Session) readSource(ctx context.Context, opts live.Options) (partitions.Snapshot, error) {
	switch src := s.Source; {
	case src.Sample:
		return s.completed(ctx, sample.Snapshot())
	case src.SnapshotFile != "":
		snap, err := readFile(ctx, s.Streams, src.SnapshotFile, files.ReadSnapshot)
		if err != nil {
			return snap, err
		}
		return s.completed(ctx, snap)
	case src.ZKAddr != "":
		cluster, err := s.ZooKeeper(ctx)
		if err != nil {
			return partitions.Snapshot{}, err
		}
		snap, err := cluster.Snapshot(ctx)
		if err == nil {
			s.warnCutsOnce(ctx, cluster, snap.ClusterID)
		}
		return snap, err
	default:
		client, err := s.Client()
		if err != nil {
			return partitions.Snapshot{}, err
		}
		snap, err := s.readBrokers(ctx, client, opts)
		if err == nil {
			s.warnCutsOnce(ctx, reassign.Brokers(client), snap.ClusterID)
		}
		return snap, s.Explain(err)
	}
}

// completed adds what --racks and --log-dirs give to a snapshot from a file.
func (s *Session) completed(ctx context.Context, snap partitions.Snapshot) (partitions.Snapshot, error) {
	snap, err := withRacks(snap, s.Source.Racks)
	if err != nil || s.Source.LogDirsFile == "" {
		return snap, err
	}
	sizes, err := readFile(ctx, s.Streams, s.Source.LogDirsFile, files.ReadLogDirs)
	if err != nil {
		return partitions.Snapshot{}, err
	}
	snap, err = files.WithSizes(snap, sizes)
	return snap, InFile(s.Source.LogDirsFile, err)
}

// WarnGaps prints what a snapshot lacks, except for the given parts.
func (s *Session) WarnGaps(snap partitions.Snapshot, except ...partitions.Part) {
	lacks := map[partitions.Part]string{
		partitions.PartPartitions:    "this is a partial view",
		partitions.PartBrokers:       "empty brokers are unknown",
		partitions.PartRacks:         "racks are unknown",
		partitions.PartReassignments: "running reassignments are unknown",
		partitions.PartMinISR:        "min ISR is unknown",
		partitions.PartSizes:         "sizes are unknown",
		partitions.PartQuorum:        "the controllers are unknown",
		partitions.PartController:    "leaders and ISRs may be stale",
		partitions.PartISR:           "a replica that is behind shows as ok",
		partitions.PartWriteRates:    "write rates are unknown",
		partitions.PartReadRates:     "read rates are unknown",
	}
	quiet := map[partitions.Part]bool{partitions.PartBrokers: s.Source.Racks != ""}
	for _, part := range except {
		quiet[part] = true
	}
	for _, gap := range snap.Gaps {
		if quiet[gap.Part] || gap.Skipped {
			continue
		}
		what, known := lacks[gap.Part]
		if !known {
			what = string(gap.Part) + " could not be read"
		}
		if len(gap.Brokers) > 0 {
			what += " on broker " + spell.IDs(gap.Brokers)
		}
		if !s.IsLive() && (gap.Part == partitions.PartRacks || gap.Part == partitions.PartBrokers) {
			gap.Reason += "; give them as --racks 1=az-a,2=az-b"
		}
		s.Warnf("%s: %s", what, gap.Reason)
	}
}

var errNoStateDir = errors.New("pass --state-dir or set XDG_STATE_HOME")

// StatePath returns the directory for journals and kept plans, without making
// it: StateDir, else evenkeel under XDG_STATE_HOME, else under ~/.local/state.
func (s *Session) StatePath() (string, error) {
	journal, err := reassign.NewFileJournal(s.StateDir)
	if err != nil {
		return "", Invalidf("%w; %w", err, errNoStateDir)
	}
	return journal.Dir(), nil
}
