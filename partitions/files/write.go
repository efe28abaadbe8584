package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// WritePlan writes a plan as Kafka's reassignment JSON, sorted, with one
// partition to a line. Kafka's own tool takes the result. ZooKeeper's admin
// znode does not, since it allows no other keys.
func WritePlan(w io.Writer, plan partitions.Plan) error {
	out := bufio.NewWriterSize(w, 1<<16)
	b := []byte(`{"version":1,`)
	if plan.ClusterID != "" {
		b = append(appendString(append(b, `"cluster_id":`...), plan.ClusterID), ',')
	}
	b = append(b, `"partitions":[`...)
	for i, c := range sorted(plan.Partitions) {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendChange(append(b, '\n'), c)
		if _, err := out.Write(b); err != nil {
			return err
		}
		b = b[:0]
	}
	if _, err := out.Write(append(b, "]}\n"...)); err != nil {
		return err
	}
	return out.Flush()
}

func appendChange(b []byte, c partitions.Change) []byte {
	b = appendString(append(b, `{"topic":`...), c.Topic)
	b = strconv.AppendInt(append(b, `,"partition":`...), int64(c.Partition), 10)
	b = append(spell.AppendIDs(append(b, `,"replicas":[`...), c.Replicas, ","), ']')
	if len(c.LogDirs) > 0 {
		b = append(b, `,"log_dirs":[`...)
		for _, dir := range c.LogDirs {
			b = append(appendString(b, dir), ',')
		}
		b[len(b)-1] = ']'
	}
	if len(c.From) > 0 {
		b = append(spell.AppendIDs(append(b, `,"from":[`...), c.From, ","), ']')
	}
	return append(b, '}')
}

func appendString(b []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // it takes every string
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), text...), '"')
}

// sorted returns the changes in order, copying them only if it must.
func sorted(changes []partitions.Change) []partitions.Change {
	byID := func(a, b partitions.Change) int { return a.ID().Compare(b.ID()) }
	if !slices.IsSortedFunc(changes, byID) {
		changes = slices.Clone(changes)
		slices.SortStableFunc(changes, byID)
	}
	return changes
}

// WriteSnapshot writes a snapshot as JSON, with one partition to a line, in the
// snapshot's order. Log directories that list their replicas get a line each too.
func WriteSnapshot(w io.Writer, s partitions.Snapshot) error {
	if s.Brokers == nil {
		s.Brokers = []partitions.Broker{}
	}
	var longDirs []partitions.LogDir
	if slices.ContainsFunc(s.LogDirs, func(dir partitions.LogDir) bool { return dir.Replicas != nil }) {
		longDirs, s.LogDirs = s.LogDirs, nil
	}
	// All but the long lists goes first, so that a look at the top shows the gaps.
	head, err := json.Marshal(struct {
		Version int `json:"version"`
		partitions.Snapshot
		Partitions []partitions.Partition `json:"partitions,omitempty"`
	}{Version: formatVersion, Snapshot: s})
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16) // it keeps its first error for Flush
	_, _ = out.Write(bytes.TrimSuffix(head, []byte("}")))
	if longDirs != nil {
		if err := writeRows(out, "log_dirs", len(longDirs), func(i int) partitions.LogDir { return longDirs[i] }); err != nil {
			return err
		}
	}
	err = writeRows(out, "partitions", len(s.Partitions), func(i int) partitions.Partition {
		p := s.Partitions[i]
		if p.ISR == nil {
			p.ISR = []int32{}
		}
		return p
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

// writeRows adds a list of n rows to an object that already has a member.
func writeRows[Row partitions.LogDir | partitions.Partition](out *bufio.Writer, key string, n int, row func(int) Row) error {
	_, _ = out.WriteString(`,"` + key + `":[`)
	separator := "\n"
	for i := range n {
		text, err := json.Marshal(row(i))
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(text)
		separator = ",\n"
	}
	_ = out.WriteByte(']')
	return nil
}
