package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/term"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

// Streams are a program's standard input, output and error. Results go to Out;
// summaries, warnings, prompts and progress go to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Stdio returns the streams of the process.
func Stdio() Streams { return Streams{os.Stdin, os.Stdout, os.Stderr} }

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Interactive reports whether input comes from a terminal.
func (s Streams) Interactive() bool {
	f, ok := s.In.(*os.File)
	return ok && IsTerminal(f)
}

func colors(w io.Writer) render.Palette {
	if runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" && os.Getenv("TERM") == "" {
		return false // the old console prints colour codes as text
	}
	return render.Palette(IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// OutColors returns the palette for text that goes to Out.
func (s Streams) OutColors() render.Palette { return colors(s.Out) }

// ErrColors returns the palette for text that goes to Err.
func (s Streams) ErrColors() render.Palette { return colors(s.Err) }

// Infof prints a line to Err.
func (s Streams) Infof(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Err, format+"\n", args...) // there is nowhere left to report a failure
}

// Warnf prints a warning to Err.
func (s Streams) Warnf(format string, args ...any) {
	if log := s.Log(); log != nil {
		log.Warn(fmt.Sprintf(format, args...))
		return
	}
	s.Infof("%s %s", s.ErrColors().Yellow("warning:"), render.Safe(fmt.Sprintf(format, args...)))
}

// PrintTable prints a table to Out.
func (s Streams) PrintTable(t *render.Table) error { return t.Write(s.Out, s.OutColors()) }

// PrintJSON prints v to Out as indented JSON.
func (s Streams) PrintJSON(v any) error {
	enc := json.NewEncoder(s.Out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
