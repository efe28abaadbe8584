package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

// ExecutorToChange is [Session.Executor] for a command that steers a run. Unless
// it is a dry run, it first puts back any retention that a dead run has left cut,
// since records are lost while the command checks, asks or fails.
func (s *Session) ExecutorToChange(ctx context.Context, dryRun bool) (*reassign.Executor, error) {
	ex, err := s.Executor(ctx)
	if err != nil || dryRun {
		return ex, err
	}
	undone, err := ex.UndoCuts(ctx)
	for _, cut := range undone {
		s.Warnf("the retention of %s was still cut to %s, and is now put back", cut.Resource.Topic, retentionOf(cut))
	}
	if errors.Is(err, reassign.ErrCutRemains) { // the command's own steps try again
		s.Warnf("%v", err)
		return ex, nil
	}
	return ex, err
}

// WarnCuts names the retention cuts that are in force.
func (s Streams) WarnCuts(cuts []reassign.Setting) {
	for _, cut := range cuts {
		s.Warnf("the retention of %s is still cut to %s, and deletes records; if no apply is running, 'evenkeel cancel' puts it back",
			cut.Resource.Topic, retentionOf(cut))
	}
}

// warnCutsOnce is WarnCuts for a command that has read a live cluster. A journal
// that cannot be read is no reason for such a command to fail.
func (s *Session) warnCutsOnce(ctx context.Context, cluster reassign.Cluster, clusterID string) {
	if s.cutsNamed {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // a gate must not wait for a journal in an outage
	defer cancel()
	journal, _, err := s.findJournal(ctx)
	if err != nil {
		s.cutsNamed = true
		return
	}
	cuts, _ := reassign.CutsInForce(ctx, cluster, journal, clusterID)
	s.WarnCuts(cuts)
	s.cutsNamed = len(cuts) > 0
}

func retentionOf(cut reassign.Setting) string {
	age, err := time.ParseDuration(cut.Value + "ms")
	if err != nil {
		return cut.Value
	}
	return age.String()
}

// WarnThrottlesLeft lists the throttles that a run has ended with.
func (s Streams) WarnThrottlesLeft(p reassign.Progress) {
	if len(p.ThrottlesLeft) == 0 {
		return
	}
	s.WarnBrokenLists(p.ThrottlesLeft)
	var lines strings.Builder
	for _, t := range p.ThrottlesLeft {
		fmt.Fprintf(&lines, "  %s: %s=%s\n", t.Resource, t.Key, t.Value)
	}
	s.Warnf("the run has ended with %s still on its brokers and topics:\n%sIf nobody needs them, 'evenkeel throttle clear' removes them.",
		render.Count(len(p.ThrottlesLeft), "throttle setting"), &lines)
}

// WarnBrokenLists names the throttle lists that an append before Kafka 3.3 has spoilt.
func (s Streams) WarnBrokenLists(throttles []reassign.Setting) {
	for _, t := range throttles {
		if strings.HasPrefix(t.Value, ",") {
			s.Warnf("%s of %s begins with an empty item, so it throttles nothing, and no broker can start; resume its run, or run 'evenkeel throttle clear'", t.Key, t.Resource)
		}
	}
}
