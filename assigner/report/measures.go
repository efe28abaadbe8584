package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A kind is how one measure is read and spelt.
type kind struct {
	measure       assigner.Measure
	Name, Meaning string
	inBytes       bool
	suffix        string
	// known, unless nil, reports whether a partition has the figure that the measure needs.
	known  func(*partitions.Partition) bool
	figure string
}

var kinds = []kind{
	{
		measure: assigner.MeasureDisk, Name: "Disk", Meaning: "The size of a broker's replicas.", inBytes: true,
		known: func(p *partitions.Partition) bool { return p.SizeBytes != nil }, figure: "size",
	},
	{
		measure: assigner.MeasureIn, Name: "Bytes in", Meaning: "What its replicas receive, from producers or from their leaders.", inBytes: true, suffix: "/s",
		known: func(p *partitions.Partition) bool { return p.WriteRate != nil }, figure: "write rate",
	},
	{
		measure: assigner.MeasureOut, Name: "Bytes out", Meaning: "What it sends to consumers and followers, as their preferred leader.", inBytes: true, suffix: "/s",
		known: func(p *partitions.Partition) bool { return p.ReadRate != nil }, figure: "read rate",
	},
	{
		measure: assigner.MeasureReplicas, Name: "Replicas", Meaning: "How many replicas it holds.",
	},
	{
		measure: assigner.MeasureLeaders, Name: "Leaders", Meaning: "How many partitions prefer it as their leader.",
	},
}

func (k kind) spell(n int64) string {
	if k.inBytes {
		return spell.Bytes(n) + k.suffix
	}
	return number(n)
}

// A measure is one kind of load on all brokers.
type measure struct {
	kind
	Band          string // its tolerance; empty if no broker has a band
	Before, After state

	brokers []partitions.BrokerImpact // by rack
	bands   map[int32]assigner.Band
}

// A state is a measure at one time.
type state struct {
	Range   string // from the lowest broker to the highest
	Highest int32
	Outside int // how many brokers are outside their bands

	amounts []int64 // in the order of the measure's brokers
}

// Unjudged reports whether some broker has no band.
func (m measure) Unjudged() bool { return len(m.bands) < len(m.brokers) }

// outside reports whether a broker has a band that does not hold the amount.
func (m measure) outside(broker int32, amount int64) bool {
	band, has := m.bands[broker]
	return has && (amount < band.Low || amount > band.High)
}

// measuresOf returns the measures that the snapshot tells of, and notes on what it does not.
func measuresOf(in Input, brokers []partitions.BrokerImpact) (all []measure, notes []string) {
	bands, err := assigner.Bands(in.Snapshot, in.Plan, in.Request)
	if err != nil {
		notes = append(notes, "There are no bands: "+strings.ReplaceAll(err.Error(), "\n", "; ")+".")
	}
	var missing []string
	for _, k := range kinds {
		switch unknown := k.unknownIn(in.Snapshot); {
		case unknown == 0:
		case unknown == len(in.Snapshot.Partitions):
			missing = append(missing, strings.ToLower(k.Name))
			continue
		default:
			notes = append(notes, fmt.Sprintf("The %s of %s is unknown, and counts as zero.", k.figure, count(unknown, "partition")))
		}
		m := measure{kind: k, brokers: brokers, bands: map[int32]assigner.Band{}}
		for _, band := range bands {
			if band.Measure == k.measure {
				m.bands[band.Broker], m.Band = band, fmt.Sprintf("±%.4g%%", band.TolerancePercent)
			}
		}
		m.Before, m.After = m.state(false), m.state(true)
		all = append(all, m)
	}
	if len(missing) > 0 {
		notes = append(notes, "Not measured, and so not shown: "+strings.Join(missing, ", ")+".")
	}
	return all, notes
}

func (k kind) unknownIn(s partitions.Snapshot) (n int) {
	for i := range s.Partitions {
		if k.known != nil && !k.known(&s.Partitions[i]) {
			n++
		}
	}
	return n
}

// state sums a measure up. Its range after the plan leaves out the brokers that the plan empties.
func (m measure) state(after bool) state {
	var s state
	var ranged []int64
	highest := int64(-1)
	for _, b := range m.brokers {
		amount := m.measure.Of(b.Before)
		if after {
			amount = m.measure.Of(b.After)
		}
		s.amounts = append(s.amounts, amount)
		if m.outside(b.ID, amount) {
			s.Outside++
		}
		if !after || !emptied(b) {
			ranged = append(ranged, amount)
		}
		if amount > highest {
			highest, s.Highest = amount, b.ID
		}
	}
	if len(ranged) > 0 {
		s.Range = strings.Join(slices.Compact([]string{m.spell(slices.Min(ranged)), m.spell(slices.Max(ranged))}), " to ")
	}
	return s
}

func emptied(b partitions.BrokerImpact) bool { return b.Before.Replicas > 0 && b.After.Replicas == 0 }

// byRack returns the brokers sorted by rack, and then by id.
func byRack(brokers []partitions.BrokerImpact) []partitions.BrokerImpact {
	return slices.SortedFunc(slices.Values(brokers), func(a, b partitions.BrokerImpact) int {
		return cmp.Or(strings.Compare(a.Rack, b.Rack), cmp.Compare(a.ID, b.ID))
	})
}

// A rack is a run of the brokers that [byRack] returns, from first up to end.
type rack struct {
	name       string
	first, end int
}

// racksOf returns the racks of sorted brokers. Where none has a rack, the one run has no name.
func racksOf(brokers []partitions.BrokerImpact) (racks []rack) {
	for i, b := range brokers {
		if i == 0 || b.Rack != brokers[i-1].Rack {
			racks = append(racks, rack{name: b.Rack, first: i})
		}
		racks[len(racks)-1].end = i + 1
	}
	if len(racks) > 1 && racks[0].name == "" {
		racks[0].name = "rack unknown"
	}
	return racks
}
