package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner"
)

func TestOnlySlowPlanningShowsProgress(t *testing.T) {
	for took, want := range map[time.Duration]string{
		1900 * time.Millisecond: "",
		2100 * time.Millisecond: "\rPlanning for 2s: balancing replicas, 1500 to go\x1b[K\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			report, stop := showPlanning(&screen)
			report(assigner.Progress{Stage: assigner.StageReplicas, Excess: 1500})
			time.Sleep(took)
			stop()
			if screen.String() != want {
				t.Errorf("after %s the terminal got %q, want %q", took, screen.String(), want)
			}
		})
	}
}
