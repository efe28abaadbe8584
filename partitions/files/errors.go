package files

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// These bound what is said of a large file that is wrong throughout.
const (
	maxProblems = 10_000
	maxNotes    = 100
)

// An Error lists everything that is wrong with a file. It matches
// [partitions.ErrInvalid].
type Error struct {
	// Problems are in order of line, those of the whole file first. Reading
	// stops after ten thousand, and one more then says so.
	Problems partitions.Problems
}

// Error gives each problem a line of its own.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns [partitions.ErrInvalid].
func (*Error) Unwrap() error { return partitions.ErrInvalid }

// ErrRollbackOnly is what [ReadPlan] says of the saved output of
// kafka-reassign-partitions --execute. It matches [partitions.ErrInvalid].
var ErrRollbackOnly error = rollbackOnly{}

type rollbackOnly struct{}

func (rollbackOnly) Unwrap() error { return partitions.ErrInvalid }
func (rollbackOnly) Error() string {
	return "this is the output of --execute, which holds only the rollback: the replica lists from before that run"
}

// A report gathers what a reader has to say about a file.
type report struct {
	problems partitions.Problems
	unlisted int // problems beyond maxProblems
	notes    []string
}

func (r *report) add(p partitions.Problem) {
	if len(r.problems) >= maxProblems {
		r.unlisted++
		return
	}
	p.Kind = partitions.ProblemMalformed
	r.problems = append(r.problems, p)
}

// faultf records a problem. Line 0 is the whole file.
func (r *report) faultf(line int, format string, args ...any) {
	if len(r.problems) >= maxProblems {
		r.unlisted++
		return
	}
	r.add(partitions.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
}

func (r *report) notef(format string, args ...any) {
	switch {
	case len(r.notes) < maxNotes:
		r.notes = append(r.notes, fmt.Sprintf(format, args...))
	case len(r.notes) == maxNotes:
		r.notes = append(r.notes, "further notes are left out")
	}
}

func (r *report) count() int { return len(r.problems) + r.unlisted }

// full reports that the limit on faults is passed, so that reading should stop.
func (r *report) full() bool { return r.unlisted > 0 }

// checkEarly is for the faults that only a check of all rows together finds, such
// as repeats. Call it after each row. It runs check each time that the rows have
// grown sixteenfold, and keeps what that finds only if it fills the report. A huge
// file of such faults is then refused before its rows fill the memory.
func (r *report) checkEarly(rows int, check func(*report)) {
	const first = 1 << 14
	if rows < first || bits.OnesCount(uint(rows)) != 1 || bits.TrailingZeros(uint(rows/first))%4 != 0 {
		return
	}
	trial := report{problems: slices.Clone(r.problems), unlisted: r.unlisted, notes: r.notes}
	check(&trial)
	if trial.full() {
		*r = trial
	}
}

// rewind forgets all but the first n problems.
func (r *report) rewind(n int) {
	r.problems, r.unlisted = r.problems[:min(n, len(r.problems))], max(0, n-maxProblems)
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b partitions.Problem) int { return cmp.Compare(a.Line, b.Line) })
	if r.full() {
		r.problems = append(r.problems, partitions.Problem{Kind: partitions.ProblemMalformed, Message: fmt.Sprintf("there are more faults; reading stopped after %d", maxProblems)})
	}
	return &Error{r.problems}
}

// refuse returns the error for a file with one fault that makes others moot.
func refuse(line int, format string, args ...any) error {
	var r report
	r.faultf(line, format, args...)
	return r.err()
}

// secretFollows matches the name of a setting or a flag whose value is secret.
var secretFollows = regexp.MustCompile(`(?i)(password|passwd|secret|token|jaas\.config|keystore\.key|user\.info)\w*["']?[\s=:]`)

// quote shows the start of some text from a file, with control characters escaped.
// It stops short of a password: the file may be the wrong one, or a terminal's log.
func quote(text string) string {
	const most = 60
	if at := secretFollows.FindStringIndex(text[:min(len(text), most)]); at != nil {
		return strconv.Quote(text[:at[1]]) + "..."
	}
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// oneLine turns whatever is not printable into spaces.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
