package election

import (
	"errors"
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// An Outcome is what became of one partition's election.
type Outcome string

// The outcomes.
const (
	Elected     Outcome = "elected"      // the new leader was seen to take over
	NotNeeded   Outcome = "not-needed"   // the preferred leader led already; for an unclean election, any did
	NotPossible Outcome = "not-possible" // see the Reason
	// Pending means that a new leader can take over and has not been seen
	// to: in a preview, with Options.NoWait, or when the call failed.
	Pending Outcome = "pending"
)

// A Result is the outcome for one partition.
type Result struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Outcome   Outcome `json:"outcome"`
	// Previous led before, Leader led when last seen, and Preferred is the first
	// replica. Each is partitions.NoLeader if there is none.
	Previous  int32  `json:"previous_leader"`
	Leader    int32  `json:"leader"`
	Preferred int32  `json:"preferred_leader"`
	Reason    string `json:"reason,omitempty"` // set if the outcome is NotPossible
	// Likely is the replica that an unclean election was expected to choose. It is
	// nil for a partition that needs none or can have none.
	Likely *int32 `json:"likely_leader,omitempty"`
}

// ID returns the name of the partition.
func (r Result) ID() partitions.ID { return partitions.ID{Topic: r.Topic, Partition: r.Partition} }

// Results are sorted by partition.
type Results []Result

// With returns the partitions that have the given outcome.
func (rs Results) With(outcome Outcome) []partitions.ID {
	var ids []partitions.ID
	for _, r := range rs {
		if r.Outcome == outcome {
			ids = append(ids, r.ID())
		}
	}
	return ids
}

// Err joins the reasons of the elections that were not possible.
func (rs Results) Err() error {
	var errs []error
	for _, r := range rs {
		if r.Outcome == NotPossible {
			errs = append(errs, fmt.Errorf("%s: %s", r.ID(), r.Reason))
		}
	}
	return errors.Join(errs...)
}
