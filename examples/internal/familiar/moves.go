package familiar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Options returns those of Kafka's own tool: everything at once, no throttle, no
// election and no consent to ask for. Warnings go to standard error, once each.
func (c *Command) Options() reassign.Options {
	said := map[string]bool{}
	return reassign.Options{
		MaxMovesIn: reassign.Unlimited, MaxMovesOut: reassign.Unlimited, MaxMoves: reassign.Unlimited,
		ThrottleBytesPerSec: reassign.Unthrottled, LogDirThrottleBytesPerSec: reassign.Unthrottled,
		NoElect: true, ResendCancelled: true,
		Allow: reassign.Consent{LowerFactor: true, WorseRacks: true, OtherMoves: true, BelowMinISR: true},
		OnEvent: func(e reassign.Event) {
			text := e.Message
			switch {
			case e.Kind == reassign.EventProgress && e.Progress.Finished:
				c.WarnThrottlesLeft(e.Progress)
				return
			case e.Kind == reassign.EventProgress && e.Progress.Waiting > 0:
				text = "some moves have to wait before they can start"
				if e.Progress.Blocked != "" {
					text += ": " + e.Progress.Blocked
				}
			case e.Kind != reassign.EventWarning && e.Kind != reassign.EventStalled:
				return
			case e.ID != partitions.ID{}:
				text = e.ID.String() + ": " + text
			}
			if !said[text] {
				said[text] = true
				c.Warnf("%s", text)
			}
		},
	}
}

// WarnAccepted prints what evenkeel would have wanted consent for.
func (c *Command) WarnAccepted(preview reassign.Preview) {
	for _, problem := range preview.Accepted {
		problem.Message = problem.Fact()
		c.Warnf("%s", problem)
	}
}

// Start checks a plan, calls checked if nothing is in its way, and submits it.
// The originals keep no record, so nobody need have verified the plan before this one.
func (c *Command) Start(ctx context.Context, plan partitions.Plan, opts reassign.Options, checked func(reassign.Preview)) error {
	ex, err := c.ExecutorToChange(ctx, false)
	if err != nil {
		return err
	}
	opts, err = ex.SettleOrJoin(ctx, opts)
	if err != nil {
		return err
	}
	preview, err := ex.Check(ctx, plan, opts)
	if err == nil {
		c.WarnAccepted(preview)
		checked(preview)
		_, err = ex.Start(ctx, plan, opts)
	}
	switch {
	case errors.Is(err, reassign.ErrUnfinished) || errors.Is(err, reassign.ErrLocked):
		return fmt.Errorf("%w\n'evenkeel status' shows that run, and 'evenkeel cancel' ends it", err)
	case errors.Is(err, reassign.ErrStalled) || err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w\nSome moves may have started; submit the plan again to start the rest", err)
	}
	return err
}

// PrintStatus prints the results for a plan as Kafka's --verify does, and reports
// whether any of its partitions is moving.
func (c *Command) PrintStatus(plan partitions.Plan, results reassign.Results) (moving bool) {
	c.Printf("Status of partition reassignment:")
	states := map[partitions.ID]reassign.State{}
	for _, r := range results {
		states[r.ID()] = r.State
		switch {
		case r.State == reassign.Done:
			c.Printf("Reassignment of partition %s is completed.", r.ID())
		case r.State == reassign.Moving:
			c.Printf("Reassignment of partition %s is still in progress.", r.ID())
			moving = true
		case slices.Equal(r.Replicas, r.Target):
			c.Printf("There is no active reassignment of partition %s, but %s.", r.ID(), r.Reason)
			continue
		default:
			c.Printf("There is no active reassignment of partition %s, but replica set is %s rather than %s.", r.ID(), spell.IDs(r.Replicas), spell.IDs(r.Target))
		}
		if r.Reason != "" {
			c.Infof("note: %s: %s", r.ID(), render.Safe(r.Reason))
		}
	}
	endings := map[reassign.State]string{reassign.Done: "completed successfully", reassign.Moving: "is still in progress"}
	placed := PlacedReplicas(plan)
	for _, replica := range placed {
		if ending, has := endings[states[replica.ID]]; has {
			c.Printf("Reassignment of replica %s-%d %s.", replica.ID, replica.Broker, ending)
		}
	}
	if len(placed) == 0 {
		c.Printf("")
	}
	return moving
}

// A PlacedReplica is one whose log directory a plan names.
type PlacedReplica struct {
	ID     partitions.ID
	Broker int32
	Dir    string
}

// PlacedReplicas returns them by broker, then by partition.
func PlacedReplicas(plan partitions.Plan) []PlacedReplica {
	var placed []PlacedReplica
	for _, c := range plan.Partitions {
		for i, dir := range c.LogDirs {
			if dir != partitions.AnyLogDir {
				placed = append(placed, PlacedReplica{c.ID(), c.Replicas[i], dir})
			}
		}
	}
	slices.SortFunc(placed, func(a, b PlacedReplica) int { return cmp.Or(cmp.Compare(a.Broker, b.Broker), a.ID.Compare(b.ID)) })
	return placed
}
