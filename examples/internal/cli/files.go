package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

// readFile runs one of the library's readers on a path, or on standard input
// for "-". It prints the reader's notes, and puts the file's name on its errors.
func readFile[T any](ctx context.Context, s Streams, path string, read func(io.Reader) (T, []string, error)) (T, error) {
	type result struct {
		value T
		notes []string
		err   error
	}
	done := make(chan result, 1)
	go func() { // a pipe or a terminal can block for ever, and Ctrl-C must still work
		in := s.In
		if path != "-" {
			f, err := os.Open(path)
			if err != nil {
				done <- result{err: err}
				return
			}
			defer f.Close()
			in = f
		}
		value, notes, err := read(in)
		done <- result{value, notes, err}
	}()
	select {
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	case r := <-done:
		for _, note := range r.notes {
			s.Infof("note: %s: %s", render.Safe(fileName(path)), note)
		}
		return r.value, InFile(path, r.err)
	}
}

func fileName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

type fileError struct {
	path string
	err  error
}

func (e fileError) Unwrap() []error { return []error{e.err, partitions.ErrInvalid} }

func (e fileError) Error() string {
	text := e.err.Error()
	if failed, ok := errors.AsType[*os.PathError](e.err); ok {
		text = failed.Err.Error()
	}
	if strings.Contains(text, "\n") {
		return fileName(e.path) + ":\n  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return fileName(e.path) + ": " + text
}

// InFile marks err as bad input in the named file. It returns nil for nil.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fileError{path, err}
}

// LoadTopics reads a topic list from a path, or from standard input for "-".
func (s *Session) LoadTopics(ctx context.Context, path string) ([]string, error) {
	if err := s.checkStdin(path); err != nil {
		return nil, err
	}
	return readFile(ctx, s.Streams, path, files.ReadTopics)
}

// LoadIDs reads a list of partitions from a path, or from standard input for "-".
func (s *Session) LoadIDs(ctx context.Context, path string) ([]partitions.ID, error) {
	if err := s.checkStdin(path); err != nil {
		return nil, err
	}
	return readFile(ctx, s.Streams, path, files.ReadIDs)
}

func (s *Session) checkStdin(path string) error {
	switch {
	case path == "-" && s.Source.SnapshotFile == "-":
		return errStdinTaken("--snapshot")
	case path == "-" && s.Source.LogDirsFile == "-":
		return errStdinTaken("--log-dirs")
	}
	return nil
}

func errStdinTaken(flag string) error {
	return Invalidf("standard input can hold only one file, and %s takes it; name the other by its path", flag)
}

// LoadPlan reads a plan from a path, or from standard input for "-".
//
// It does not check a well-formed plan against the cluster. For a faulty one it
// adds what the source, if there is one, has against the other rows, so that
// every error comes at once.
//
// For the saved output of Kafka's --execute, it returns the plan that undoes
// that run, with an error that matches [files.ErrRollbackOnly].
func (s *Session) LoadPlan(ctx context.Context, path string) (partitions.Plan, error) {
	if err := s.checkStdin(path); err != nil {
		return partitions.Plan{}, err
	}
	plan, err := readFile(ctx, s.Streams, path, files.ReadPlan)
	if errors.Is(err, files.ErrRollbackOnly) {
		return plan, fmt.Errorf("%w; to put those lists back, run: evenkeel rollback %s", err, path)
	}
	if faults, ok := errors.AsType[*files.Error](err); ok && len(plan.Partitions) > 0 && s.HasSource() {
		// If the cluster does not answer, the file's own faults are still the news.
		if snap, snapErr := s.QuietSnapshot(ctx, partitions.PartSizes); snapErr == nil {
			err = InFile(path, &files.Error{Problems: merge(faults.Problems, partitions.Validate(snap, plan))})
		}
	}
	if err != nil {
		return partitions.Plan{}, err
	}
	return plan, nil
}

// merge joins a reader's problems and Validate's, by line and without repeats.
func merge(read, validated partitions.Problems) partitions.Problems {
	all := slices.Clone(read)
	for _, p := range validated {
		if p.Kind.NeedsConsent() {
			p = p.WithRemedy(" (allowed, with consent)")
		}
		if p.Kind != partitions.ProblemMalformed {
			all = append(all, p)
		}
	}
	slices.SortStableFunc(all, func(a, b partitions.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return all
}

// SavePlan writes a plan as JSON. The file is replaced whole or not at all.
func SavePlan(path string, plan partitions.Plan) error {
	return SaveFile(path, func(w io.Writer) error { return files.WritePlan(w, plan) })
}

// SaveFile replaces a file, whole or not at all, by what write gives. A link is
// followed, and a device or a pipe is written to.
func SaveFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content.Bytes(), 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The new content takes the mode of the old file, so give a new path one that
	// follows the umask: Kafka's tool often runs as another user.
	placeholder, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	created := err == nil
	if created {
		_ = placeholder.Close() // nothing was written to it
	}
	if err := atomic.WriteFile(path, &content); err != nil {
		if created {
			_ = os.Remove(path)
		}
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
