package assigner

import "github.com/evenkeel-kafka/evenkeel/internal/flow"

// A Stage is a part of planning.
type Stage string

// The stages, in order. A plan has only those that its balance needs.
const (
	StageReplicas Stage = "replicas" // choosing brokers by counts
	StageLoad     Stage = "load"     // choosing brokers by load
	StageLeaders  Stage = "leaders"  // choosing preferred leaders
)

// Progress says how far [Assign] has come. It is reported when a stage begins, and
// after each phase of a stage that goes by counts.
type Progress struct {
	Stage Stage
	// Excess is how many replicas or leaderships are still on brokers that must end
	// with fewer. It is 0 until that is known, and can rise on its way back to 0.
	Excess int
}

// begin reports that a stage begins, and returns what reports its phases.
func (r *request) begin(stage Stage) flow.Watcher {
	report := func(excess int) {
		if r.OnProgress != nil {
			r.OnProgress(Progress{Stage: stage, Excess: excess})
		}
	}
	report(0)
	return report
}
