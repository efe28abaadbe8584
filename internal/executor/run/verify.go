package run

import (
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Verify tells where a change stands. ran is its move in the plan's last run, or nil.
func Verify(v *cluster.View, c partitions.Change, ran *schedule.Move) Outcome {
	if ran != nil && len(c.From) == 0 {
		c.From = ran.Origin()
	}
	o := verifyReplicas(v, c)
	if o.State == Done {
		o = verifyDirs(v, c)
	}
	if ran != nil && v.Recreated(c.Topic, ran.TopicID) && o.State != Done {
		return Outcome{State: Different, Cause: TopicDeleted, Reason: topicRecreated.Reason}
	}
	return o
}

func different(format string, args ...any) Outcome {
	return Outcome{State: Different, Cause: ChangedByOther, Reason: fmt.Sprintf(format, args...)}
}

func verifyReplicas(v *cluster.View, c partitions.Change) Outcome {
	p, exists := v.Partition(c.ID())
	switch now := p.Target(); {
	case !exists:
		return Outcome{State: Different, Cause: TopicDeleted, Reason: topicDeleted.Reason}
	case p.Reassigning() && lists.SameSet(now, c.Replicas):
		return Outcome{State: Moving}
	case p.Reassigning():
		return different("it is being moved to %s", spell.IDs(now))
	case v.InOrder(now, c.Replicas), slices.Equal(now, c.Replicas):
	case lists.SameSet(now, c.Replicas) && len(c.From) > 0 && !slices.Equal(now, c.From):
		return different("it has the right brokers in another order")
	case len(c.From) == 0 || lists.SameSet(now, c.From):
		return Outcome{State: NotStarted}
	default:
		return different("it began on %s", spell.IDs(c.From))
	}
	for _, b := range lists.Minus(c.Replicas, c.From) {
		if len(c.From) > 0 && !p.InSync(b, v.Live) {
			return Outcome{State: Moving, Reason: fmt.Sprintf("its new replica on broker %d is not in sync", b)}
		}
	}
	return Outcome{State: Done}
}

func verifyDirs(v *cluster.View, c partitions.Change) Outcome {
	o, dirs := Outcome{State: Done}, schedule.DirMap(c)
	for _, b := range c.Replicas {
		switch r, want := v.Replica(c.ID(), b), dirs[b]; {
		case want == "", r.Dir == want && r.FutureDir == "":
		case r.FutureDir == want:
			return Outcome{State: Moving, Reason: fmt.Sprintf("broker %d is copying it to %s", b, want)}
		case r.Dir == "":
			o = Outcome{State: Different, Reason: fmt.Sprintf("broker %d does not say where it keeps it", b)}
		case r.FutureDir != "":
			o = different("broker %d is copying it to %s", b, r.FutureDir)
		case o.State == Done:
			o = Outcome{State: NotStarted, Reason: fmt.Sprintf("broker %d keeps it in %s", b, r.Dir)}
		}
	}
	return o
}
