package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The geometry of a chart, in the units of its viewBox, which is 520 by 190 in page.html.
const (
	plotLeft, plotRight = 62.0, 516.0
	plotTop, plotBottom = 8.0, 150.0
	widestBar           = 40.0
	shortestBar         = 1.5 // so that an empty broker still shows its colour
	letterWidth         = 6.5 // roughly, of a label
)

// A chart is one measure at one time: a bar for each broker, grouped by rack.
type chart struct {
	Title string
	state
	Ticks   []label
	Bars    []bar
	Band    string // an SVG path
	Brokers []label
	Racks   []rackLabel
}

// A unit is a position or a length, which prints with no needless digits.
type unit float64

func (u unit) String() string { return fmt.Sprintf("%.2f", float64(u)) }

// A label stands at a position along one axis.
type label struct {
	At   unit
	Text string
}

type rackLabel struct {
	label
	Left, Right unit
}

type bar struct {
	X, Y, Width, Height unit
	Class, Tip          string
}

// A layout is what the two charts of a measure share, so that they can be compared by eye.
type layout struct {
	racks []rack
	lefts []float64 // where each broker's slot starts
	slot  float64   // its width
	step  int64     // between two ticks
	top   int64     // the amount at plotTop
}

// chartsOf returns a measure's charts, before and after.
func chartsOf(m measure) []chart {
	if len(m.brokers) == 0 {
		return nil
	}
	l := newLayout(m)
	return []chart{l.chart(m, "Before", m.Before), l.chart(m, "After", m.After)}
}

func newLayout(m measure) layout {
	l := layout{racks: racksOf(m.brokers)}
	gap := min(12, 80/float64(len(l.racks)))
	l.slot = (plotRight - plotLeft - gap*float64(len(l.racks)-1)) / float64(len(m.brokers))
	for n, rack := range l.racks {
		for i := rack.first; i < rack.end; i++ {
			l.lefts = append(l.lefts, plotLeft+gap*float64(n)+l.slot*float64(i))
		}
	}
	most := max(1, slices.Max(m.Before.amounts), slices.Max(m.After.amounts))
	for _, band := range m.bands {
		most = max(most, band.High)
	}
	l.step, l.top = tickStep(most, m.inBytes), most
	return l
}

// tickStep returns the least round amount of which at most five fit in most.
func tickStep(most int64, inBytes bool) int64 {
	scale := int64(1)
	for inBytes && most/scale > 2500 {
		scale *= 1024
	}
	for ; ; scale *= 10 {
		for _, digit := range []int64{1, 2, 5} {
			if most/(digit*scale) <= 5 {
				return digit * scale
			}
		}
	}
}

func (l layout) y(amount int64) unit {
	return unit(plotBottom - (plotBottom-plotTop)*float64(amount)/float64(l.top))
}

func (l layout) chart(m measure, title string, s state) chart {
	c := chart{Title: title, state: s, Band: l.bandPath(m), Brokers: l.brokerLabels(m), Racks: l.rackLabels()}
	for n := range l.top/l.step + 1 {
		c.Ticks = append(c.Ticks, label{l.y(n * l.step), strings.Replace(m.spell(n*l.step), ".0 ", " ", 1)})
	}
	width := min(0.75*l.slot, widestBar)
	for i, broker := range m.brokers {
		amount := s.amounts[i]
		top := min(l.y(amount), plotBottom-shortestBar)
		b := bar{unit(l.lefts[i] + (l.slot-width)/2), top, unit(width), plotBottom - top, "unjudged", "Broker " + brokerName(broker) + ": " + m.spell(amount)}
		if band, has := m.bands[broker.ID]; has {
			b.Class, b.Tip = "within", b.Tip+"; its band is "+m.spell(band.Low)+" to "+m.spell(band.High)
		}
		if m.outside(broker.ID, amount) {
			b.Class = "outside"
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// bandPath draws one box over each run of a rack's brokers that have the same band.
func (l layout) bandPath(m measure) string {
	var path strings.Builder
	for _, rack := range l.racks {
		first := rack.first
		for i := rack.first; i < rack.end; i++ {
			band, has := m.bands[m.brokers[i].ID]
			if !has {
				first = i + 1
				continue
			}
			if i+1 < rack.end {
				next, nextHas := m.bands[m.brokers[i+1].ID]
				if nextHas && next.Low == band.Low && next.High == band.High {
					continue
				}
			}
			fmt.Fprintf(&path, "M%s %sH%sV%sH%[1]sZ", unit(l.lefts[first]), l.y(band.High), unit(l.lefts[i]+l.slot), l.y(band.Low))
			first = i + 1
		}
	}
	return path.String()
}

// brokerLabels names every broker if all fit, and else some, evenly spaced.
func (l layout) brokerLabels(m measure) (labels []label) {
	longest := 0
	for _, b := range m.brokers {
		longest = max(longest, len(fmt.Sprint(b.ID)))
	}
	every := int(math.Ceil(letterWidth * float64(longest+1) / l.slot))
	for _, rack := range l.racks {
		for i := rack.first + every/2; i < rack.end-(every-1)/2; i += every {
			labels = append(labels, label{unit(l.lefts[i] + l.slot/2), fmt.Sprint(m.brokers[i].ID)})
		}
	}
	return labels
}

// rackLabels keeps the end of a name that does not fit, since that is where racks differ.
func (l layout) rackLabels() (labels []rackLabel) {
	for _, rack := range l.racks {
		left, right := l.lefts[rack.first], l.lefts[rack.end-1]+l.slot
		name, room := []rune(rack.name), int((right-left)/letterWidth)
		if len(name) == 0 || room < 2 {
			continue
		}
		if len(name) > room {
			name = append([]rune{'…'}, name[len(name)-room+1:]...)
		}
		labels = append(labels, rackLabel{label{unit((left + right) / 2), string(name)}, unit(left), unit(right)})
	}
	return labels
}
