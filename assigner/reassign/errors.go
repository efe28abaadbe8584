package reassign

import (
	"errors"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/topic"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Errors to test for with [errors.Is]. Bad input matches [partitions.ErrInvalid].
var (
	// ErrIncomplete means that a run has ended with partitions left undone, or
	// with a setting that could not be put back.
	ErrIncomplete = errors.New("not everything was done")
	// ErrCancelled means that the run was ended by [Executor.Cancel].
	ErrCancelled = run.ErrCancelled
	// ErrStalled means that nothing has advanced for [Options.StallTimeout]. The
	// run can be resumed.
	ErrStalled = errors.New("no progress")
	// ErrUnfinished means that the journal holds a run of another plan.
	ErrUnfinished = errors.New("a run of another plan is unfinished")
	// ErrLocked means that another process is stepping the run.
	ErrLocked = journal.ErrLocked
	// ErrConflict means that someone else has written the journal since it was read.
	ErrConflict = journal.ErrConflict
	// ErrDamaged means that the journal cannot be understood. It is left as it is.
	ErrDamaged = journal.ErrDamaged
	// ErrNoJournalTopic means that the topic of a [TopicJournal] does not exist.
	ErrNoJournalTopic = topic.ErrNoTopic
	// ErrCutRemains means that a retention which a run has cut could not be put back.
	ErrCutRemains = settings.ErrCutRemains
	// ErrDenied means that the cluster's user lacks a right, which the text names.
	ErrDenied = cluster.ErrDenied
	// ErrRefused means that the cluster turned a request down, and would again: it
	// does not support it, or its rules forbid it.
	ErrRefused = cluster.ErrRefused
	// ErrBusy is how a [Cluster] says that it did nothing now, and may later.
	ErrBusy = cluster.ErrBusy
)

// unsupported is the problem of something that only brokers can do.
func unsupported(what string) partitions.Problem {
	return partitions.Problem{Kind: ProblemUnsupported, Message: what + " through brokers"}
}

var (
	errNoThrottle = unsupported("throttles can only be read and changed")
	errNoCancel   = unsupported("moves can only be cancelled")
)
