package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

// EnvLocalJournal, set to 1, is --local-journal for every program.
const EnvLocalJournal = "EVENKEEL_LOCAL_JOURNAL"

// An UnreadableJournalError says that the cluster has a journal that cannot be read.
// Commands that change the cluster then refuse, and those that read go on without it.
type UnreadableJournalError struct{ Cause error }

// Error also says how to go on.
func (e UnreadableJournalError) Error() string {
	return fmt.Sprintf("the cluster's journal cannot be read: %v\nTo repair the cluster without it, pass --local-journal or set "+EnvLocalJournal+"=1; see 'evenkeel journal --help'", e.Cause)
}

// IsUnreadableJournal reports whether err is one.
func IsUnreadableJournal(err error) bool { return errors.As(err, new(UnreadableJournalError)) }

// goOnWithout warns of what is unknown, and reports true, if err is an [UnreadableJournalError].
func (s *Session) goOnWithout(unknown string, err error) bool {
	unreadable, is := errors.AsType[UnreadableJournalError](err)
	if is {
		s.warnOnce("%s are unknown, since the cluster's journal cannot be read: %v", unknown, unreadable.Cause)
	}
	return is
}

// LocalJournal returns the journal in the state directory.
func (s *Session) LocalJournal() (*reassign.FileJournal, error) {
	dir, err := s.StatePath()
	if err != nil {
		return nil, err
	}
	return reassign.NewFileJournal(dir)
}

// journal is findJournal that prints its warnings.
func (s *Session) journal(ctx context.Context) (reassign.Journal, error) {
	journal, warnings, err := s.findJournal(ctx)
	for _, text := range warnings {
		s.warnOnce("%s; see 'evenkeel journal --help'", text)
	}
	return journal, err
}

// findJournal returns the journal that holds for the source. It looks afresh each time,
// since a shell may stay open while someone creates the topic.
func (s *Session) findJournal(ctx context.Context) (_ reassign.Journal, warnings []string, err error) {
	var local reassign.Journal
	files, noPlace := s.LocalJournal()
	if noPlace == nil {
		local = files
	}
	switch {
	case s.UseLocalJournal || os.Getenv(EnvLocalJournal) == "1" || !s.IsLive():
		return local, nil, noPlace
	case s.Source.ZKAddr != "":
		return local, nil, cmp.Or(s.refuseJournalTopic(ctx), noPlace)
	}
	client, err := s.Client()
	if err != nil {
		return nil, nil, err
	}
	found, warnings, err := reassign.FindJournal(ctx, client, local)
	inCluster, isTopic := found.(*reassign.TopicJournal)
	if !isTopic {
		return found, warnings, cmp.Or(s.Explain(err), noPlace)
	}
	s.inCluster = cmp.Or(s.inCluster, inCluster)
	inCluster = s.inCluster
	inCluster.OnWait = func(h reassign.Holder) {
		s.Infof("The run is held by %s, which seems to have died. Waiting for its lease to lapse.", render.Safe(h.String()))
	}
	if _, _, err := inCluster.Load(ctx, "any"); err != nil {
		return nil, nil, UnreadableJournalError{err}
	}
	return inCluster, warnings, nil
}

// refuseJournalTopic fails if a cluster that is reached through ZooKeeper has a journal.
func (s *Session) refuseJournalTopic(ctx context.Context) error {
	cluster, err := s.ZooKeeper(ctx)
	if err != nil {
		return err
	}
	snap, err := cluster.Read(ctx, reassign.Scope{Topics: []string{reassign.JournalTopic}, SkipReassignments: true})
	if err == nil && slices.Contains(snap.Topics(), reassign.JournalTopic) {
		return UnreadableJournalError{errors.New("it is in topic " + reassign.JournalTopic + ", which only brokers serve; pass --broker-addr instead of --zk-addr")}
	}
	return err
}

// warnOnce is Warnf for what a command may come upon several times.
func (s *Session) warnOnce(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.warned, text) {
		s.warned = append(slices.Clip(s.warned), text)
		s.Warnf("%s", text)
	}
}
