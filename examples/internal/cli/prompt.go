package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrDeclined is the answer "no" to [Streams.Confirm].
var ErrDeclined = errors.New("not confirmed; nothing was changed")

// Confirm asks a yes-or-no question, unless yes is already given. It returns nil
// only for yes. Without a terminal it refuses, as bad usage.
func (s Streams) Confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !s.Interactive() {
		return Invalidf("there is no terminal to confirm on, so nothing was changed; pass --yes to go ahead")
	}
	answer, err := s.Ask(ctx, question+" [y/N] ")
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return ErrDeclined
	}
	return nil
}

// Ask prints a prompt and returns the next line of input, trimmed. At the end of
// input, and for Ctrl-C or Ctrl-D on a terminal, the error is [io.EOF].
func (s Streams) Ask(ctx context.Context, prompt string) (string, error) {
	read := func() (string, error) {
		_, _ = io.WriteString(s.Err, prompt)
		return readLine(s.In)
	}
	if f, ok := s.In.(*os.File); ok && IsTerminal(f) && IsTerminal(s.Err) {
		// In raw mode Ctrl-C ends the read itself, so that no reader is left
		// behind to take a line that was meant for a later prompt.
		if before, err := term.MakeRaw(int(f.Fd())); err == nil {
			defer func() { _ = term.Restore(int(f.Fd()), before) }()
			read = func() (string, error) { return editLine(f, s.Err, prompt) }
		}
	}
	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		line, err := read()
		done <- result{strings.TrimSpace(line), err}
	}()
	select {
	case r := <-done:
		return r.line, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func editLine(in *os.File, out io.Writer, prompt string) (string, error) {
	t := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{byteReader{in}, out}, prompt)
	if width, height, err := term.GetSize(int(in.Fd())); err == nil && width > 0 {
		_ = t.SetSize(width, height) // only the wrapping of long lines depends on it
	}
	line, err := t.ReadLine()
	if err != nil {
		_, _ = io.WriteString(out, "\r\n")
	}
	return line, err
}

// byteReader never reads ahead, so later input stays for whoever reads next.
type byteReader struct{ r io.Reader }

func (b byteReader) Read(p []byte) (int, error) { return b.r.Read(p[:min(1, len(p))]) }

// maxLine is more than any command needs, even one that names thousands of topics.
const maxLine = 1 << 20

func readLine(r io.Reader) (string, error) {
	var line []byte
	for c := make([]byte, 1); ; line = append(line, c[0]) {
		_, err := io.ReadFull(r, c)
		if err == nil && c[0] == '\n' || errors.Is(err, io.EOF) && len(line) > 0 {
			return string(line), nil
		}
		if err != nil {
			return "", err
		}
		if len(line) == maxLine {
			return "", Invalidf("a line of input is longer than the limit of %d MiB; give one command or answer to a line", maxLine>>20)
		}
	}
}
