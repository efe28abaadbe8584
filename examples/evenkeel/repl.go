package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
)

// inShell marks the context of a command that the shell runs.
type inShell struct{}

func newReplCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "repl",
		Short: "Run commands in a shell, on one connection",
		Long: `Run commands in a shell, with history and tab completion of commands, flags and topics.

The flags given to repl hold for every line, and each line reads the cluster afresh.
An error or Ctrl-C ends the command, not the shell; exit, quit or Ctrl-D leaves it.
Lines can also be piped in. All of them run, and the exit code is then that of the
first one that failed. So for steps that depend on a check, use a script with sh -e.

Quotes group words. There are no pipes, variables or backslash escapes.`,
		Example: `  evenkeel repl --broker-addr localhost:9092
  echo 'get partitions --summary' | evenkeel repl --sample`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Context().Value(inShell{}) != nil {
				return cli.Invalidf("this is the shell already")
			}
			if a.Source.SnapshotFile == "-" {
				return cli.Invalidf("the shell reads commands from standard input; give --snapshot a path")
			}
			if a.Source.LogDirsFile == "-" {
				return cli.Invalidf("the shell reads commands from standard input; give --log-dirs a path")
			}
			// Ctrl-C belongs to each line's command, and only SIGTERM ends the shell.
			ctx, stop := signal.NotifyContext(context.WithValue(context.WithoutCancel(cmd.Context()), inShell{}, true), syscall.SIGTERM)
			defer stop()
			if a.Interactive() && cli.IsTerminal(a.Out) {
				return a.terminalShell(ctx)
			}
			return a.pipedShell(ctx, cmd.Context())
		},
	}
}

// runLine carries out one line. quit reports that it asks to leave.
func (a *app) runLine(ctx context.Context, line string) (code int, quit bool) {
	words, err := splitWords(line)
	if err != nil {
		return a.Report(err), false
	}
	if len(words) > 0 && words[0] == "evenkeel" { // pasted from a runbook
		words = words[1:]
	}
	if len(words) == 0 {
		return cli.ExitOK, false
	}
	if words[0] == "exit" || words[0] == "quit" {
		return cli.ExitOK, true
	}
	// Standard input is the shell's. A read that Ctrl-C abandons would go on taking its lines.
	for i, word := range words {
		if (word == "-" && (i == 0 || words[i-1] != "--out")) || strings.HasSuffix(word, "=-") && word != "--out=-" {
			return a.Report(cli.Invalidf("the shell reads commands from standard input; give a path in place of -")), false
		}
	}
	ctx, stop := cli.Interruptible(ctx)
	defer stop()
	return run(ctx, *a, words), false
}

// pipedShell runs a script. Nobody is at a prompt to decide what follows a
// Ctrl-C, so the end of outer ends it.
func (a *app) pipedShell(ctx, outer context.Context) error {
	script := cli.Streams{In: a.In, Err: io.Discard}
	session := *a
	if !a.Interactive() {
		session.In = strings.NewReader("") // no command may eat the lines after it
	}
	failed := cli.ExitOK
	for outer.Err() == nil {
		line, err := script.Ask(outer, "")
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		code, quit := session.runLine(ctx, strings.TrimPrefix(line, "\ufeff"))
		if failed == cli.ExitOK {
			failed = code
		}
		if quit {
			break
		}
	}
	if failed != cli.ExitOK {
		return cli.Exit(failed, nil)
	}
	return outer.Err()
}

func (a *app) terminalShell(ctx context.Context) error {
	// While this channel listens, no number of Ctrl-Cs kills the process.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	// The editor keeps the terminal raw, and commands need it as it was.
	cooked, cookedErr := liner.TerminalMode()
	editor := liner.NewLiner()
	defer editor.Close()
	raw, rawErr := liner.TerminalMode()
	if err := errors.Join(cookedErr, rawErr); err != nil {
		return err
	}
	editor.SetCtrlCAborts(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, pos int) (string, []string, string) { return a.completeLine(ctx, line, pos) })
	defer a.keepHistory(editor)()

	a.Infof("Type help for the commands, Tab to complete, and exit or Ctrl-D to leave.")
	for ctx.Err() == nil {
		line, err := prompt(ctx, editor)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF):
			a.Infof("")
			return nil
		case err != nil:
			return err
		case strings.TrimSpace(line) != "":
			editor.AppendHistory(line)
		}
		if err := cooked.ApplyMode(); err != nil {
			return err
		}
		_, quit := a.runLine(ctx, line)
		if quit {
			return nil
		}
		if err := raw.ApplyMode(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// prompt reads a line, or gives up when ctx ends.
func prompt(ctx context.Context, editor *liner.State) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = editor.Prompt("evenkeel> ")
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// keepHistory loads earlier sessions' lines, and returns the function that saves
// them. The shell works without.
func (a *app) keepHistory(editor *liner.State) (save func()) {
	dir, err := a.StatePath()
	if err != nil {
		return func() {}
	}
	path := filepath.Join(dir, "history")
	if saved, err := os.ReadFile(path); err == nil {
		_, _ = editor.ReadHistory(bytes.NewReader(saved)) // a damaged line ends it early
	}
	return func() {
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			err = cli.SaveFile(path, func(w io.Writer) error {
				_, err := editor.WriteHistory(w)
				return err
			})
		}
		if err != nil {
			a.Warnf("the history was not saved: %v", err)
		}
	}
}
