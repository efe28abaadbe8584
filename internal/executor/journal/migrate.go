package journal

import (
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
)

// The first release wrote the same version of the format, with fewer keys. These
// functions fill in what follows from the rest, and change nothing that is there.

// migrateBytes adds up the sizes of a run that has no sums.
func migrateBytes(r *run.Run) {
	for i, sample := range r.Samples {
		if sample.Done == 0 && sample.Left > 0 {
			sample.Done = max(0, r.Schedule.Moves[i].TotalBytes()-sample.Left)
			r.Samples[i] = sample
		}
	}
	r.SumBytes()
}

// migrateCauses gives a cause to outcomes that have only their words.
func migrateCauses(outcomes run.Outcomes) {
	for i := range outcomes {
		switch o := &outcomes[i]; {
		case o.Cause != "":
		case o.Foreign:
			o.Cause = run.CancelledByOther
		case strings.HasPrefix(o.Reason, "its topic was deleted"):
			o.Cause = run.TopicDeleted
		case o.State == run.Different:
			o.Cause = run.ChangedByOther
		case o.State == run.Cancelled, o.State == run.NotStarted:
			o.Cause = run.CancelAsked
		}
	}
}
