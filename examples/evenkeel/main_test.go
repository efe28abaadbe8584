package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"evenkeel": main, "confirm": confirmOnly})
}

// confirmOnly is a program that only asks, as commands do before a change.
func confirmOnly() {
	streams := cli.Stdio()
	os.Exit(streams.Report(streams.Confirm(context.Background(), len(os.Args) > 1, "Go on?")))
}

// TestScripts runs testdata/script. There, $INPUTS is the directory of sample
// files, and "exits N COMMAND..." runs a command that must end with that code.
// $UNDIALLED is a broker address for commands that must stop before they connect.
func TestScripts(t *testing.T) {
	addr := scripttest.Undialled(t)
	inputs, err := filepath.Abs("../../partitions/files/testdata/inputs")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE_GOLDEN") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("INPUTS", inputs)
			env.Setenv("UNDIALLED", addr)
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scripttest.Exits},
	})
}

func testApp() (a app, out, errs *bytes.Buffer) {
	out, errs = &bytes.Buffer{}, &bytes.Buffer{}
	return app{Session: cli.NewSession(cli.Streams{In: strings.NewReader(""), Out: out, Err: errs}), output: outputTable}, out, errs
}

// Every command has an example of itself, every example parses, and those that
// need only the sample succeed.
func TestHelpExamples(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	a, _, _ := testApp()
	walk(newRoot(&a), func(cmd *cobra.Command) {
		if strings.HasPrefix(cmd.CommandPath(), "evenkeel completion") {
			return
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			if _, rest, found := strings.Cut(line, "evenkeel "); found && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				checkExample(t, rest)
			}
		}
	})
}

func checkExample(t *testing.T, line string) {
	t.Helper()
	for _, end := range []string{" >", " |", " &&", " #", ";"} {
		line, _, _ = strings.Cut(line, end)
	}
	args := strings.Fields(strings.NewReplacer("'", "", `"`, "").Replace(line))
	a, _, _ := testApp()
	cmd, rest, err := newRoot(&a).Find(args)
	if err == nil {
		err = errors.Join(cmd.ParseFlags(rest), cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags())
	}
	if err != nil || cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		t.Errorf("example %q does not parse: %v", line, err)
	}
	if a.Source.Sample && !strings.Contains(line, ".json") && !strings.Contains(line, ".txt") {
		a, _, errs := testApp()
		if code := run(t.Context(), a, args); code != cli.ExitOK && code < cli.ExitNo {
			t.Errorf("example %q exits %d: %s", line, code, errs)
		}
	}
}

func TestFlagsLastForOneLine(t *testing.T) {
	a, out, errs := testApp()
	a.Source.Sample = true
	for _, tc := range []struct{ line, starts string }{{"get brokers -o json", "["}, {"get brokers", "ID"}} {
		out.Reset()
		if code := run(t.Context(), a, strings.Fields(tc.line)); code != 0 || !strings.HasPrefix(out.String(), tc.starts) {
			t.Errorf("%s: exit %d, output %q, errors %q", tc.line, code, out, errs)
		}
	}
}
