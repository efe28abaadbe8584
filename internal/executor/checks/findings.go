package checks

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The kinds of problem that an executor finds. Package reassign documents them.
const (
	DiskFull          partitions.ProblemKind = "disk-full"
	LogDir            partitions.ProblemKind = "log-dir"
	Retention         partitions.ProblemKind = "retention"
	Unsupported       partitions.ProblemKind = "unsupported"
	HiddenThrottle    partitions.ProblemKind = "hidden-throttle"
	SettingRefused    partitions.ProblemKind = "setting-refused"
	TooFewInSync      partitions.ProblemKind = "too-few-in-sync"
	CannotEnd         partitions.ProblemKind = "cannot-end"
	NoOriginal        partitions.ProblemKind = "no-original-in-sync"
	OtherMoves        partitions.ProblemKind = "other-moves"
	DeletesRecords    partitions.ProblemKind = "deletes-records"
	CancelBelowMinISR partitions.ProblemKind = "cancel-below-min-isr"
)

// Consent is that of package reassign, as a journal stores it.
type Consent struct {
	LowerFactor   bool `json:"lower_factor,omitempty"`
	WorseRacks    bool `json:"worse_racks,omitempty"`
	OtherMoves    bool `json:"other_moves,omitempty"`
	DeleteRecords bool `json:"delete_records,omitempty"`
	BelowMinISR   bool `json:"below_min_isr,omitempty"`
	RuleBreach    bool `json:"-"`
}

// Or joins the consents that a run remembers, which are all but RuleBreach.
func (c Consent) Or(d Consent) Consent {
	return Consent{
		LowerFactor: c.LowerFactor || d.LowerFactor, WorseRacks: c.WorseRacks || d.WorseRacks, OtherMoves: c.OtherMoves || d.OtherMoves,
		DeleteRecords: c.DeleteRecords || d.DeleteRecords, BelowMinISR: c.BelowMinISR || d.BelowMinISR,
	}
}

// Accepts reports whether the consent covers a kind of problem.
func (c Consent) Accepts(kind partitions.ProblemKind) bool {
	return kind == partitions.ProblemLowersFactor && c.LowerFactor ||
		kind == partitions.ProblemWorsensRacks && c.WorseRacks ||
		kind == partitions.ProblemRuleBreach && c.RuleBreach ||
		kind == OtherMoves && c.OtherMoves ||
		kind == DeletesRecords && c.DeleteRecords ||
		kind == CancelBelowMinISR && c.BelowMinISR
}

// Findings collect what checks have found.
type Findings struct {
	Allow Consent
	// Problems stand in the way. Accepted would, but for Allow.
	Problems, Accepted partitions.Problems
	Warnings           []string
}

// Add files problems by whether they have consent.
func (f *Findings) Add(found ...partitions.Problem) {
	for _, problem := range found {
		if f.Allow.Accepts(problem.Kind) {
			f.Accepted = append(f.Accepted, problem)
		} else {
			f.Problems = append(f.Problems, problem)
		}
	}
}

// Addf adds a problem of one partition, or with the zero id, of the whole plan.
func (f *Findings) Addf(kind partitions.ProblemKind, id partitions.ID, format string, args ...any) {
	f.Add(partitions.Problem{Kind: kind, ID: id, Message: fmt.Sprintf(format, args...)})
}

// Warn adds a warning.
func (f *Findings) Warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// Err joins the problems that stand in the way.
func (f *Findings) Err() error {
	const maxProblems = 100
	errs := make([]error, len(f.Problems))
	for i, problem := range f.Problems {
		errs[i] = problem
	}
	return spell.FirstErrors(errs, maxProblems)
}
