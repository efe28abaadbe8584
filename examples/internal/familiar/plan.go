package familiar

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Proposal lists every selected partition as it is, and as it should be.
type Proposal struct {
	Current, Proposed partitions.Plan
	// Partial is what to exit with once the proposal is out. It is nil unless
	// offline partitions had to stay as they are.
	Partial error
}

// Propose plans a request, and tells its cost and its risks on standard error.
func (c *Command) Propose(ctx context.Context, snap partitions.Snapshot, opts assigner.Options) (p Proposal, err error) {
	opts.Demoted, err = c.Demoted(ctx, snap)
	if err != nil {
		return p, err
	}
	result, err := assigner.Assign(ctx, snap, opts)
	if err != nil {
		return p, err
	}
	selected, err := partitions.Select(snap, partitions.Selector{Topics: opts.Topics, Match: opts.Match})
	if err != nil {
		return p, err
	}
	p.Current, p.Proposed = selected.Assignment(), selected.After(result.Plan).Assignment()
	for i, now := range p.Current.Partitions {
		p.Proposed.Partitions[i].From = now.Replicas
	}

	if len(opts.Demoted) > 0 {
		c.Infof("note: broker %s is demoted, and gets no leaderships until it is restored", spell.IDs(opts.Demoted))
	}
	for _, w := range result.Warnings {
		c.Warnf("%s", w.Message)
		if w.Kind == assigner.WarningOffline {
			p.Partial = cli.Exit(cli.ExitFailed, nil)
		}
	}
	for _, problem := range partitions.Validate(snap, result.Plan) {
		if problem.Kind.NeedsConsent() {
			c.Warnf("%v", problem)
		}
	}
	c.Infof("The plan changes %d of %s, with %s and %s.", result.Impact.Partitions, render.Count(len(selected.Partitions), "partition"),
		render.Count(result.Impact.Moves, "move"), render.Count(result.Impact.LeaderChanges, "leader change"))
	return p, nil
}

// JSON returns a plan on one line, with none of the keys that evenkeel adds to
// Kafka's format. With logDirs, each partition has them, as Kafka prints it.
func JSON(plan partitions.Plan, logDirs bool) []byte {
	rows := make([]partitions.Change, len(plan.Partitions))
	for i, c := range plan.Partitions {
		rows[i] = partitions.Change{Topic: c.Topic, Partition: c.Partition, Replicas: c.Replicas}
		if logDirs {
			rows[i].LogDirs = LogDirs(c)
		}
	}
	slices.SortFunc(rows, func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) })
	text, _ := json.Marshal(struct { // strings and numbers cannot fail
		Version    int                 `json:"version"`
		Partitions []partitions.Change `json:"partitions"`
	}{1, rows})
	return text
}

// LogDirs returns a directory, or "any", for each replica.
func LogDirs(c partitions.Change) []string {
	if len(c.LogDirs) > 0 {
		return c.LogDirs
	}
	return slices.Repeat([]string{partitions.AnyLogDir}, len(c.Replicas))
}
