package files

import (
	"fmt"
	"io"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// WriteCheckedTable is [WriteTable] with a comment at the end of each row: the size of
// the partition in s, and its problems. So the table is still a plan. Problems of the
// whole plan are left out.
func WriteCheckedTable(w io.Writer, plan partitions.Plan, s partitions.Snapshot, problems partitions.Problems) error {
	comment := func(size string) string { return fmt.Sprintf("# %10s", size) }
	comments := make(map[partitions.ID]string, len(plan.Partitions))
	for _, c := range plan.Partitions {
		comments[c.ID()] = comment("unknown")
	}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; p.SizeBytes != nil && comments[p.ID()] != "" {
			comments[p.ID()] = comment(spell.Bytes(*p.SizeBytes))
		}
	}
	for _, p := range problems {
		severity := "error"
		if p.Kind.NeedsConsent() {
			severity = "warning"
		}
		// A line break would let the rest of a message pass for a row.
		comments[p.ID] += "  #! " + severity + ": " + strings.Join(strings.Fields(p.Message), " ")
	}
	return writeTable(w, plan, comment("Size"), comments)
}
