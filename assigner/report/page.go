package report

import (
	"fmt"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A page is all that a report says, in words and spelt figures. The templates only lay it out.
type page struct {
	ClusterID string
	Cluster   string // its size
	Totals    []total
	Warnings  []string
	Measures  []measure
	Notes     []string // on what the measures leave out
	Racks     []row
	Brokers   []row
	LogDirs   []logDirRow
	Moves     []moveRow
	// MovesTitle says how many of all moves are listed.
	MovesTitle string
}

// A total is one figure about the whole plan.
type total struct{ Label, Value, Detail string }

func newPage(in Input, maxMoves, maxWarnings int) page {
	brokers, copying := byRack(in.Report.Brokers), copyingOf(in.Snapshot, in.Plan)
	p := page{
		ClusterID: in.Report.ClusterID,
		Cluster:   count(len(brokers), "broker") + ", " + count(len(in.Snapshot.Partitions), "partition") + ", " + number(int64(in.Report.Partitions)) + " to change",
		Totals:    []total{bytesTotal(in.Report), timeTotal(in, copying), floorTotal(in.Report), leadersTotal(in.Report)},
		Warnings:  spell.First(warningsOf(in), maxWarnings),
		LogDirs:   logDirRows(in.Report.LogDirs),
		Moves:     copying.largest(maxMoves),
	}
	p.Measures, p.Notes = measuresOf(in, brokers)
	p.Brokers, p.Racks = brokerRows(brokers, p.Measures), rackRows(brokers, p.Measures)
	p.MovesTitle = "Moves"
	if len(p.Moves) < len(copying.moves) {
		p.MovesTitle = fmt.Sprintf("The %d largest of %s to copy", len(p.Moves), count(len(copying.moves), "partition"))
	}
	return p
}

func bytesTotal(r assigner.Report) total {
	t := total{"To copy", spell.Bytes(r.Bytes), count(r.Moves, "move") + " between brokers"}
	if r.LogDirMoves > 0 {
		t.Detail += ", and " + number(int64(r.LogDirMoves)) + " between log directories"
	}
	switch moves := r.Moves + r.LogDirMoves; {
	case moves == 0:
		t.Value, t.Detail = "Nothing", "No replica moves"
	case r.UnsizedMoves == moves:
		t.Value = "Unknown"
	case r.UnsizedMoves > 0:
		t.Value = "Over " + t.Value
		t.Detail += "; " + number(int64(r.UnsizedMoves)) + " of unknown size"
	}
	return t
}

func timeTotal(in Input, c copying) total {
	t := total{Label: "Takes at least"}
	switch rate := in.ThrottleBytesPerSec; {
	case in.Report.Moves+in.Report.LogDirMoves == 0:
		t.Value, t.Detail = "Seconds", "There is nothing to copy"
	case c.busiest.bytes == 0 && in.Report.UnsizedMoves > 0:
		t.Value, t.Detail = "Unknown", "The sizes are unknown"
	case rate <= 0:
		t.Value, t.Detail = "Unknown", "With no throttle, the network and the disks decide"
	case c.busiest.bytes == 0:
		t.Value, t.Detail = "Seconds", "The partitions that move are empty"
	default:
		t.Value = duration(c.busiest.bytes / rate)
		t.Detail = fmt.Sprintf("Broker %d %s %s, throttled to %s/s", c.busiest.broker, c.busiest.verb, spell.Bytes(c.busiest.bytes), roundBytes(rate))
	}
	return t
}

func floorTotal(r assigner.Report) total {
	t := total{Label: "Above the least possible"}
	switch floor := r.FloorBytes; {
	case r.Moves+r.LogDirMoves == 0:
		t.Value, t.Detail = "0%", "No plan copies less than nothing"
	case floor == nil:
		t.Value, t.Detail = "Unknown", "Known only for a new load or disk plan that reaches its bands"
	case r.Bytes <= *floor:
		t.Value, t.Detail = "0%", "No plan that reaches the bands copies less"
	case *floor <= 0:
		t.Value, t.Detail = "Unknown", "No bound above zero could be shown"
	default:
		t.Value = "≤ " + spell.PercentAbove(r.Bytes, *floor)
		t.Detail = "Every plan that reaches the bands copies " + spell.Bytes(*floor) + " or more"
	}
	return t
}

func leadersTotal(r assigner.Report) total {
	if r.LeaderChanges == 0 {
		return total{"Leader changes", "0", "Every partition keeps its preferred leader"}
	}
	return total{"Leader changes", number(int64(r.LeaderChanges)), "Producers without acks=all can lose records at each"}
}

// warningsOf adds what the snapshot lacks, since a reviewer has not seen it being read.
func warningsOf(in Input) (all []string) {
	for _, w := range in.Report.Warnings {
		all = append(all, w.Message)
	}
	for _, gap := range in.Snapshot.Gaps {
		if !gap.Skipped && gap.Part != partitions.PartQuorum {
			all = append(all, "the snapshot lacks "+strings.ReplaceAll(string(gap.Part), "_", " ")+": "+gap.Reason)
		}
	}
	return all
}
