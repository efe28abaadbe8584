package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// quietPlanning is how long planning may take before its progress is shown.
const quietPlanning = 2 * time.Second

// assign is assigner.Assign with progress on a terminal.
func (a *app) assign(ctx context.Context, snap partitions.Snapshot, opts assigner.Options) (assigner.Result, error) {
	defer limitGarbage(snap)()
	if cli.IsTerminal(a.Err) {
		report, stop := showPlanning(a.Err)
		defer stop()
		opts.OnProgress = report
	}
	return assigner.Assign(ctx, snap, opts)
}

// showPlanning keeps the latest report on one line of a terminal, which stop clears.
func showPlanning(w io.Writer) (report func(assigner.Progress), stop func()) {
	var latest atomic.Pointer[assigner.Progress]
	latest.Store(&assigner.Progress{})
	began, stopped := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait, drawn := quietPlanning, false; ; wait, drawn = time.Second/4, true {
			select {
			case <-time.After(wait):
				fmt.Fprintf(w, "\r%s\x1b[K", planningLine(*latest.Load(), time.Since(began)))
			case <-stopped:
				if drawn {
					fmt.Fprint(w, "\r\x1b[K")
				}
				return
			}
		}
	})
	return func(p assigner.Progress) { latest.Store(&p) }, func() { close(stopped); drawing.Wait() }
}

func planningLine(p assigner.Progress, elapsed time.Duration) string {
	line := fmt.Sprintf("Planning for %s", elapsed.Truncate(time.Second))
	if p.Stage != "" {
		line += fmt.Sprintf(": balancing %s", p.Stage)
	}
	if p.Excess > 0 {
		line += fmt.Sprintf(", %d to go", p.Excess)
	}
	return line
}
