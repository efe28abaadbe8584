package partitions

import (
	"errors"
	"fmt"
	"strings"
)

// A ProblemKind says why a plan cannot be carried out as it is.
type ProblemKind string

// The kinds that rule a plan out.
const (
	ProblemMalformed        ProblemKind = "malformed" // wrong on any cluster
	ProblemWrongCluster     ProblemKind = "wrong-cluster"
	ProblemUnknownPartition ProblemKind = "unknown-partition" // or an unknown topic
	ProblemUnknownBroker    ProblemKind = "unknown-broker"
	ProblemBrokerDown       ProblemKind = "broker-down" // and would gain a replica
	ProblemCordoned         ProblemKind = "cordoned"    // a broker that would gain a replica
	ProblemStale            ProblemKind = "stale"       // the replicas are not the plan's From
	ProblemMovingElsewhere  ProblemKind = "moving-elsewhere"
	ProblemOffline          ProblemKind = "offline"  // its set of replicas would change
	ProblemObserver         ProblemKind = "observer" // one would lead, or stay in place of another replica
	ProblemBelowMinISR      ProblemKind = "below-min-isr"
)

// The kinds that an operator can accept.
const (
	ProblemLowersFactor ProblemKind = "lowers-factor"
	ProblemWorsensRacks ProblemKind = "worsens-racks"
	ProblemRuleBreach   ProblemKind = "rule-breach" // only from [Rules.Validate]
)

// NeedsConsent reports whether a plan with this problem is valid, but leaves the
// data less safe or breaks a rule.
func (k ProblemKind) NeedsConsent() bool {
	return k == ProblemLowersFactor || k == ProblemWorsensRacks || k == ProblemRuleBreach
}

// A Problem is one finding of [Validate]. As an error it matches [ErrInvalid].
type Problem struct {
	Kind    ProblemKind `json:"kind"`
	ID      ID          `json:"id,omitzero"`    // zero if it concerns the whole plan
	Line    int         `json:"line,omitempty"` // the change's Line
	Message string      `json:"message"`

	// Remedy is the clause at the end of Message that says how to get past the
	// problem, or empty if there is none. JSON has it only as part of Message.
	Remedy string `json:"-"`
}

// WithRemedy returns the problem with a clause at the end of its Message, in place
// of any earlier remedy. The clause starts with its own punctuation, as in
// ", which needs consent".
func (p Problem) WithRemedy(clause string) Problem {
	p.Message, p.Remedy = p.Fact()+clause, clause
	return p
}

// Fact returns Message without the Remedy, for a caller to whom that does not apply.
func (p Problem) Fact() string { return strings.TrimSuffix(p.Message, p.Remedy) }

// Error gives the line, the partition and the message.
func (p Problem) Error() string {
	text := p.Message
	if name := p.ID.String(); p.ID.Topic != "" && printable(name) {
		text = name + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Unwrap returns [ErrInvalid].
func (Problem) Unwrap() error { return ErrInvalid }

// Problems are in the order of the plan's changes.
type Problems []Problem

// Err joins the problems that rule the plan out. It is nil if all that is left
// needs only consent.
func (ps Problems) Err() error {
	var errs []error
	for _, p := range ps {
		if !p.Kind.NeedsConsent() {
			errs = append(errs, p)
		}
	}
	return errors.Join(errs...)
}
