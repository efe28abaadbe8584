package journal

import (
	"context"
	"encoding/hex"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/demotions"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Kind names a document of type T.
type Kind[T any] string

// The documents that are used as they are stored. For the others, see [Store.State].
const (
	Commands  Kind[run.Commands]     = "orders"
	Demotions Kind[demotions.Record] = "demotions"
	Started   Kind[StartedPlans]     = "started"
	Log       Kind[Changes]          = "log"
)

// StartedPlans holds the digests of the last plans that Start saw to their end. One
// that had nothing to do has no run to be known by.
type StartedPlans struct {
	Plans []string `json:"plans"`
}

// Changes are the last changes that belonged to no run, the latest last.
type Changes struct {
	Changes []Change `json:"changes"`
}

// A Change is a cancel of moves that no run knew, or a clearing of throttles.
type Change struct {
	At        time.Time           `json:"at"`
	By        string              `json:"by,omitempty"`
	Cancelled []partitions.Change `json:"cancelled,omitempty"` // each goes back from its target to its origin
	Cleared   []cluster.Setting   `json:"cleared,omitempty"`   // with the values that they had
}

// A Store is one cluster's part of a journal. It is safe for concurrent use.
type Store struct {
	storage   Storage
	clusterID string
	locate    func(key string) string
	// A schedule never changes, so the last one is kept to save reading it in every step.
	last atomic.Pointer[namedSchedule]
}

// NewStore returns a cluster's documents. locate says where people find the one with a key.
func NewStore(storage Storage, clusterID string, locate func(key string) string) *Store {
	if strings.Trim(clusterID, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		clusterID = hex.EncodeToString([]byte(clusterID))
	}
	return &Store{storage: storage, clusterID: clusterID, locate: locate}
}

func (s *Store) key(kind string) string { return kind + "." + s.clusterID }

// LockName is the name of the lock that lets its holder step the cluster's run.
func (s *Store) LockName() string { return s.key(string(stateKind)) }

// Command leaves a command for a run, and returns the count by which to know it.
func (s *Store) Command(ctx context.Context, r *run.Run, add func(*run.Commands)) (count int, err error) {
	err = Update(ctx, s, Commands, func(c *run.Commands) {
		if c.Run != r.Number || c.Count < r.Heard {
			*c = run.Commands{Run: r.Number, Count: r.Heard}
		}
		c.Count++
		add(c)
		count = c.Count
	})
	return count, err
}

// Record adds a change to the log, before it is made.
func (s *Store) Record(ctx context.Context, change Change) error {
	return Update(ctx, s, Log, func(log *Changes) {
		log.Changes = append(log.Changes[max(0, len(log.Changes)+1-run.KeptRuns):], change)
	})
}
