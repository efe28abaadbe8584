package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The exit codes.
const (
	ExitOK      = 0 // done, or the answer is yes
	ExitFailed  = 1
	ExitInvalid = 2 // bad usage or bad input; nothing was changed
	ExitNo      = 3 // the answer is no, or not yet
	ExitNever   = 4 // the answer is no, and waiting will not help
)

type exitError struct {
	code int
	err  error
}

func (e exitError) Unwrap() error { return e.err }

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// Exit returns an error that ends the program with the given code, whatever err
// matches. If err is nil, nothing more is printed.
func Exit(code int, err error) error { return exitError{code, err} }

// Invalidf returns an error for bad usage or bad input.
func Invalidf(format string, args ...any) error {
	return Exit(ExitInvalid, fmt.Errorf(format, args...))
}

// ExitCode returns the code that err ends the program with.
func ExitCode(err error) int {
	var exit exitError
	switch {
	case err == nil:
		return ExitOK
	case errors.As(err, &exit):
		return exit.code
	case errors.Is(err, partitions.ErrInvalid):
		return ExitInvalid
	}
	return ExitFailed
}

// Report prints err, if there is one, and returns its exit code. The answers
// "no" and "never" are not called errors.
func (s Streams) Report(err error) int {
	code := ExitCode(err)
	if err == nil || err.Error() == "" {
		return code
	}
	text := render.Safe(err.Error())
	switch {
	case text == context.Canceled.Error():
		s.Infof("Interrupted.")
	case code == ExitNo || code == ExitNever:
		s.Infof("%s", text)
	case s.Log() != nil:
		s.Log().Error(err.Error())
	default:
		s.Infof("%s %s", s.ErrColors().Red("error:"), text)
	}
	return code
}

// Interruptible returns a context that Ctrl-C or SIGTERM cancels. A second
// signal ends the process, in case its clean-up hangs.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// OutliveTerminal keeps a closed terminal or pipe from killing work that has to clean
// up after itself. A hangup stops it as Ctrl-C does, except under nohup. With its
// output closed, it goes on to its end.
func OutliveTerminal(ctx context.Context) (_ context.Context, release func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	stop := func() {}
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() {
		stop()
		signal.Stop(brokenPipes)
	}
}
