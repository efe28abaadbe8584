package kafkatest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Output is what a finished program left.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// String is for failure messages.
func (o Output) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", o.Code, o.Stdout, o.Stderr)
}

// Want fails the test unless the program exited with code, and returns its standard output.
func (o Output) Want(t testing.TB, code int) string {
	t.Helper()
	if o.Code != code {
		t.Fatalf("want exit %d, got %v", code, o)
	}
	return o.Stdout
}

// Exec runs cmd to its end. An exit code other than 0 is no failure. Outside
// benchmarks, a program that runs for three minutes is taken to hang.
func Exec(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 10 * time.Second // for a killed script's children, which hold its output open
	if err := cmd.Start(); err != nil {
		t.Fatalf("kafkatest: starting %s: %v", cmd.Path, err)
	}
	limit := 3 * time.Minute
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		limit = time.Hour
	}
	timer := time.AfterFunc(limit, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	out := Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if !timer.Stop() {
		t.Fatalf("kafkatest: killed %v after %s: %v", cmd.Args, limit, out)
	}
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("kafkatest: running %s: %v", cmd.Path, err)
	}
	return out
}

// StartUnheard starts cmd, and closes its standard error once a line there holds
// phrase, as head would.
func StartUnheard(t testing.TB, cmd *exec.Cmd, phrase string) {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("kafkatest: starting %s: %v", cmd.Path, err)
	}
	defer func() { _ = stderr.Close() }()
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), phrase) {
			return
		}
		said.WriteString(lines.Text() + "\n")
	}
	t.Fatalf("kafkatest: %v ended without saying %q:\n%s", cmd.Args, phrase, &said)
}

// Run runs the program in examples/NAME to its end: see [Command].
func Run(t testing.TB, name string, args ...string) Output {
	t.Helper()
	return Exec(t, Command(t, name, args...))
}

// Command prepares a run of the program in examples/NAME, which is killed when
// the test ends. All runs within one test share a new XDG_STATE_HOME, and see
// none of the user's EVENKEEL_ variables.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t, name), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "EVENKEEL_") })
	cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+StateHome(t))
	return cmd
}

var programs struct {
	sync.Mutex
	watchdog   *watchdog
	dir        string
	stateHomes map[testing.TB]string
}

// StateHome returns the XDG_STATE_HOME that [Command] gives to t's programs.
func StateHome(t testing.TB) string {
	programs.Lock()
	defer programs.Unlock()
	if programs.stateHomes == nil {
		programs.stateHomes = map[testing.TB]string{}
	}
	if programs.stateHomes[t] == "" {
		programs.stateHomes[t] = t.TempDir()
	}
	return programs.stateHomes[t]
}

// Binary returns the path of the program in examples/NAME, built once for all
// the tests of a package.
func Binary(t testing.TB, name string) string {
	t.Helper()
	path, err := build(t.Context(), name)
	if err != nil {
		t.Fatalf("kafkatest: building %s: %v", name, err)
	}
	return path
}

// NeedPrograms builds programs ahead of [Use], so that no cluster idles while
// they compile. Like Use, it skips the test under -short.
func NeedPrograms(t testing.TB, names ...string) {
	t.Helper()
	skipIfShort(t)
	for _, name := range names {
		Binary(t, name)
	}
}

// packageDir is read at start-up, before any test changes directory.
var packageDir, errPackageDir = os.Getwd()

func build(ctx context.Context, name string) (path string, err error) {
	programs.Lock()
	defer programs.Unlock()
	if errPackageDir != nil {
		return "", errPackageDir
	}
	if programs.watchdog == nil {
		w, err := startWatchdog()
		if err != nil {
			return "", err
		}
		programs.dir, err = w.tempDir()
		if err != nil {
			return "", errors.Join(err, w.close())
		}
		programs.watchdog = w
	}
	path = filepath.Join(programs.dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "github.com/evenkeel-kafka/evenkeel/examples/"+name)
	cmd.Dir = packageDir
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
}

func removeBinaries() error {
	programs.Lock()
	defer programs.Unlock()
	w := programs.watchdog
	if w == nil {
		return nil
	}
	programs.watchdog = nil
	return w.close()
}
