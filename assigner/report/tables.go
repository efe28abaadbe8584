package report

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A row is a broker or a rack, with a cell for each measure.
type row struct {
	Name, Detail string
	Cells        []cell
}

type cell struct {
	Before, After               string
	OutsideBefore, OutsideAfter bool
}

func brokerRows(brokers []partitions.BrokerImpact, measures []measure) (rows []row) {
	for i, b := range brokers {
		r := row{Name: brokerName(b), Detail: b.Rack}
		for _, m := range measures {
			before, after := m.Before.amounts[i], m.After.amounts[i]
			r.Cells = append(r.Cells, cell{m.spell(before), m.spell(after), m.outside(b.ID, before), m.outside(b.ID, after)})
		}
		rows = append(rows, r)
	}
	return rows
}

func brokerName(b partitions.BrokerImpact) string {
	if b.Down {
		return fmt.Sprintf("%d (down)", b.ID)
	}
	return fmt.Sprint(b.ID)
}

// rackRows returns nothing for a cluster of one rack, or of none.
func rackRows(brokers []partitions.BrokerImpact, measures []measure) (rows []row) {
	racks := racksOf(brokers)
	if len(racks) < 2 {
		return nil
	}
	for _, rack := range racks {
		r := row{Name: rack.name, Detail: fmt.Sprint(rack.end - rack.first)}
		for _, m := range measures {
			var before, after int64
			for i := rack.first; i < rack.end; i++ {
				before, after = before+m.Before.amounts[i], after+m.After.amounts[i]
			}
			r.Cells = append(r.Cells, cell{Before: m.spell(before), After: m.spell(after)})
		}
		rows = append(rows, r)
	}
	return rows
}

type logDirRow struct {
	Broker               int32
	Path                 string
	Replicas, Size, Full cell
}

func logDirRows(dirs []partitions.LogDirImpact) (rows []logDirRow) {
	for _, dir := range dirs {
		both := func(spell func(partitions.LogDirLoad) string) cell {
			return cell{Before: spell(dir.Before), After: spell(dir.After)}
		}
		rows = append(rows, logDirRow{
			Broker: dir.Broker, Path: dir.Path,
			Replicas: both(func(l partitions.LogDirLoad) string { return number(int64(l.Replicas)) }),
			Size:     both(func(l partitions.LogDirLoad) string { return spell.Bytes(l.Bytes) }),
			Full: both(func(l partitions.LogDirLoad) string {
				if dir.TotalBytes <= 0 {
					return "unknown"
				}
				return fmt.Sprintf("%d%%", int(100*float64(l.UsedBytes)/float64(dir.TotalBytes)))
			}),
		})
	}
	return rows
}
