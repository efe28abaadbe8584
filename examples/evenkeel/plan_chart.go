package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A chart is one measure as the bars show it.
type chart struct {
	name string
	// column heads a rate, which is listed only where the bars show it.
	column string
}

// chartOf gives replicas if there is no measure.
func chartOf(measure assigner.Measure) chart {
	switch measure {
	case assigner.MeasureDisk:
		return chart{name: "bytes on disk"}
	case assigner.MeasureIn:
		return chart{name: "bytes in", column: "In"}
	case assigner.MeasureOut:
		return chart{name: "bytes out", column: "Out"}
	case assigner.MeasureLeaders:
		return chart{name: "leaders"}
	default:
		return chart{name: "replicas"}
	}
}

// printChart names the measure below the table, if there is one.
func (a *app) printChart(im partitions.Impact, measure assigner.Measure) error {
	a.Infof("")
	if err := loadTable(im, measure, a.ErrColors()).Write(a.Err, a.ErrColors()); err != nil {
		return err
	}
	if measure != "" {
		a.Infof("%s", a.ErrColors().Dim("The bars show "+chartOf(measure).name+"."))
	}
	return nil
}

// loadTable shows each broker before and after, with bars of one measure.
func loadTable(im partitions.Impact, measure assigner.Measure, colors render.Palette) *render.Table {
	c, most := chartOf(measure), int64(1)
	for _, b := range im.Brokers {
		most = max(most, measure.Of(b.Before), measure.Of(b.After))
	}
	headings := []string{"Broker", "Rack", "Before", "After", "Replicas", "Leaders", "Size"}
	if c.column != "" {
		headings = append(headings, c.column)
	}
	table := render.NewTable(headings...)
	for _, b := range im.Brokers {
		name := strconv.Itoa(int(b.ID))
		if b.Down {
			name = colors.Red(name + " (down)")
		}
		before, after := measure.Of(b.Before), measure.Of(b.After)
		row := []string{
			name, b.Rack, loadBar(before, most, colors), loadBar(after, most, colors),
			fmt.Sprintf("%d → %d", b.Before.Replicas, b.After.Replicas),
			fmt.Sprintf("%d → %d", b.Before.PreferredLeaders, b.After.PreferredLeaders),
			sizeOnDisk(b.Before) + " → " + sizeOnDisk(b.After),
		}
		if c.column != "" {
			row = append(row, render.Bytes(before)+"/s → "+render.Bytes(after)+"/s")
		}
		table.Row(row...)
	}
	return table
}

// loadBar is full at most, and empty only at zero.
func loadBar(amount, most int64, colors render.Palette) string {
	const width = 14
	full := 0
	if amount > 0 {
		full = max(1, int(float64(amount)/float64(most)*width+0.5))
	}
	return strings.Repeat("█", full) + colors.Dim(strings.Repeat("·", width-full))
}

func sizeOnDisk(l partitions.Load) string {
	switch {
	case l.Unsized == 0:
		return render.Bytes(l.Bytes)
	case l.Unsized < l.Replicas:
		return render.Bytes(l.Bytes) + "+"
	}
	return "?"
}
