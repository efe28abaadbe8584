package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

const editHelp = `#! Change, add or delete rows. The first replica is the preferred leader.
#! Save and quit to check the plan. Quit without saving to leave it as it is.
`

// ourComments matches what the editing loop wrote, as opposed to the user.
var ourComments = regexp.MustCompile(`(?m)^#! (Change, add|Save and quit) .*\n|[ \t]*#! error: [^\r\n]*`)

// An edit is one run of the editing loop.
type edit struct {
	*Session
	out      string
	outWas   []byte // nil if there was no such file
	inPlace  bool
	draft    string
	first    []byte // what the user started from
	snapshot *partitions.Snapshot
}

// EditPlan opens the plan at path in the user's editor, as a table, and writes
// the result to out, which may be the same. On a terminal the editor reopens
// until the plan is valid, against the source too if there is one, or the user
// quits without a change.
//
// Only a valid plan is written. The editor works on a draft beside out, which is
// kept, and named in the error, whenever it holds edits that were not written.
// A table stays a table, with its comments; anything else becomes JSON.
func (s *Session) EditPlan(ctx context.Context, path, out string) (partitions.Plan, error) {
	if path == "-" || out == "-" {
		return partitions.Plan{}, Invalidf("a plan is edited in a file, not on standard input or output")
	}
	editor, err := s.editor()
	if err != nil {
		return partitions.Plan{}, err
	}
	e := edit{Session: s, out: out, inPlace: filepath.Clean(path) == filepath.Clean(out)}
	if err := e.begin(ctx, path); err != nil {
		return partitions.Plan{}, err
	}
	plan, err := e.loop(ctx, editor)
	if err != nil {
		if now, readErr := os.ReadFile(e.draft); readErr == nil && len(bytes.TrimSpace(now)) > 0 && !bytes.Equal(clean(now), e.first) {
			return plan, fmt.Errorf("%w\n%s is unchanged. Your edits are in %s; to go on with them, run: evenkeel edit %[3]s --out %[2]s", err, out, e.draft)
		}
		err = fmt.Errorf("%w\n%s is unchanged", err, out)
	}
	_ = os.Remove(e.draft) // it holds nothing that is not elsewhere
	return plan, err
}

// begin reads the plan and the cluster, so that neither fails after the user's
// work, and writes the draft.
func (e *edit) begin(ctx context.Context, path string) error {
	text, err := readBounded(path)
	if err != nil {
		return InFile(path, err)
	}
	e.outWas, err = readBounded(e.out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return InFile(e.out, err)
	}
	e.first = clean(text)
	plan, notes, err := files.ReadPlan(bytes.NewReader(e.first))
	faults, faulty := errors.AsType[*files.Error](err)
	switch {
	case faulty && len(plan.Partitions) == 0 && faults.Problems[0].Line == 0, errors.Is(err, files.ErrRollbackOnly):
		return InFile(path, err)
	case faulty: // a table would lose the rows that could not be read, so it opens as it is
	case isJSON(text) || !isPlainText(e.first):
		for _, note := range notes {
			e.Infof("note: %s", note)
		}
		var table bytes.Buffer
		if err := files.WriteTable(&table, plan); err != nil {
			return err
		}
		e.first = table.Bytes()
	}
	if e.HasSource() {
		snap, err := e.Snapshot(ctx, partitions.PartSizes)
		if err != nil {
			return err
		}
		e.snapshot = &snap
	}

	f, err := os.CreateTemp(filepath.Dir(e.out), filepath.Base(e.out)+".edit-*.txt")
	if err != nil {
		return InFile(e.out, err)
	}
	e.draft = f.Name()
	if strings.HasPrefix(e.draft, "-") { // or the editor would take it for a flag
		e.draft = "." + string(filepath.Separator) + e.draft
	}
	_, _, problems := e.check(e.first)
	_, err = f.Write(annotate(e.first, problems))
	return errors.Join(err, f.Close())
}

func (e *edit) loop(ctx context.Context, editor string) (partitions.Plan, error) {
	for shown := e.first; ; {
		if err := e.runEditor(ctx, editor, e.draft); err != nil {
			return partitions.Plan{}, err
		}
		text, err := readBounded(e.draft)
		if err != nil {
			return partitions.Plan{}, err
		}
		text = clean(text)
		if len(bytes.TrimSpace(text)) == 0 {
			return partitions.Plan{}, Invalidf("the editor left an empty file")
		}
		if e.IsLive() { // the edit may have taken an hour
			*e.snapshot, err = e.QuietSnapshot(ctx, partitions.PartSizes)
			if err != nil {
				return partitions.Plan{}, err
			}
		}
		plan, warnings, problems := e.check(text)
		if len(problems) == 0 {
			for _, warning := range warnings {
				e.Warnf("%s", warning)
			}
			return plan, e.save(plan, text)
		}
		annotated := annotate(text, problems)
		if err := SaveFile(e.draft, func(w io.Writer) error { _, err := w.Write(annotated); return err }); err != nil {
			return partitions.Plan{}, err
		}
		if !e.Interactive() || bytes.Equal(text, shown) {
			return partitions.Plan{}, InFile("the edited plan", &files.Error{Problems: problems})
		}
		shown = text
	}
}

// check reads a draft. Its lines are numbered as the user sees them.
func (e *edit) check(text []byte) (plan partitions.Plan, warnings []string, problems partitions.Problems) {
	plan, warnings, err := files.ReadPlan(bytes.NewReader(withHelp(text)))
	if faults, ok := errors.AsType[*files.Error](err); ok {
		problems = faults.Problems
	} else if err != nil {
		problems = partitions.Problems{{Message: err.Error()}}
	}
	if e.snapshot == nil {
		return plan, warnings, problems
	}
	var against partitions.Problems
	for _, p := range partitions.Validate(*e.snapshot, plan) {
		if p.Kind.NeedsConsent() {
			p.Line = 0 // the draft is about to go
			warnings = append(warnings, p.Error())
		} else {
			against = append(against, p)
		}
	}
	return plan, warnings, merge(problems, against)
}

func (e *edit) save(plan partitions.Plan, text []byte) error {
	if e.inPlace && bytes.Equal(text, e.first) {
		e.Infof("No changes to %s. If the editor is still open, set it to wait, as in EDITOR='code --wait'.", e.out)
		return nil
	}
	if now, _ := readBounded(e.out); !bytes.Equal(now, e.outWas) { // one that cannot be read has changed too
		return fmt.Errorf("something else wrote %s while it was being edited", e.out)
	}
	write := func(w io.Writer) error { return files.WritePlan(w, plan) }
	if len(e.outWas) > 0 && !isJSON(e.outWas) && !isJSON(text) && !strings.EqualFold(filepath.Ext(e.out), ".json") {
		write = func(w io.Writer) error { _, err := w.Write(text); return err }
	}
	if err := SaveFile(e.out, write); err != nil {
		return err
	}
	e.Infof("Saved %s.", e.out)
	return nil
}

// readBounded reads one byte more than the readers take, so that they refuse.
func readBounded(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return io.ReadAll(io.LimitReader(f, files.MaxSize+1))
}

// isPlainText is false for UTF-16, to which comments cannot be added bytewise.
func isPlainText(text []byte) bool { return bytes.IndexByte(text, 0) < 0 }

func isJSON(text []byte) bool {
	return bytes.Contains(bytes.ReplaceAll(text, []byte{0}, nil), []byte(`"partitions"`))
}

// clean returns the user's own text. UTF-16 with a byte-order mark becomes UTF-8,
// so that it can take our comments and keep its own.
func clean(text []byte) []byte {
	if !isPlainText(text) {
		if narrow, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
			text = narrow
		}
	}
	return ourComments.ReplaceAll(text, nil)
}

func withHelp(text []byte) []byte {
	if !isPlainText(text) {
		return text
	}
	return append([]byte(editHelp), text...)
}

// annotate puts each problem at the end of its line, so that no line moves.
// Those of the whole plan go on the first line below the help.
func annotate(text []byte, problems partitions.Problems) []byte {
	if !isPlainText(text) {
		return text
	}
	lines := bytes.SplitAfter(withHelp(text), []byte("\n"))
	comments := map[int][]byte{}
	for _, p := range problems {
		at := min(max(p.Line-1, strings.Count(editHelp, "\n")), len(lines)-1)
		comments[at] = append(comments[at], "  #! error: "+p.Message...)
	}
	var out []byte
	for i, line := range lines {
		body := bytes.TrimRight(line, "\r\n")
		out = append(append(append(out, body...), comments[i]...), line[len(body):]...)
	}
	return out
}
