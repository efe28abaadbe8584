package checks

import (
	"strings"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// MayCut reports whether a topic's retention should be cut to keep, and adds the
// reason if not. copies says whether the run copies any of the topic.
func (f *Findings) MayCut(topic string, internal, copies bool, keep time.Duration, now cluster.Settings) bool {
	present := settings.Number(settings.Effective(now, settings.Retention))
	switch {
	case keep < time.Millisecond:
		f.Addf(Retention, partitions.ID{}, "the retention for %s must be above zero", topic)
	case internal || strings.HasPrefix(topic, "__") || topic == cluster.JournalTopic:
		f.Addf(Retention, partitions.ID{}, "%s is an internal topic, whose retention is never cut", topic)
	case strings.Contains(settings.Effective(now, settings.Cleanup), "compact"):
		f.Addf(Retention, partitions.ID{}, "%s is compacted: its old records may be the only value of their keys, so its retention is never cut", topic)
	case strings.EqualFold(strings.TrimSpace(settings.Effective(now, settings.Tiered)), "true"):
		f.Addf(Retention, partitions.ID{}, "%s is tiered: a cut would delete its remote segments, which a move does not copy, so its retention is never cut", topic)
	case present >= 0 && present <= keep.Milliseconds():
		f.Warn("%s keeps records for %s already, so its retention is left alone", topic, time.Duration(present)*time.Millisecond)
	case !copies:
		f.Warn("nothing of %s is to be copied, so its retention is left alone", topic)
	default:
		return true
	}
	return false
}

// A Deletion is what a cut deletes. Package reassign exports it as Cut.
type Deletion struct {
	Topic                       string
	RetentionMs, Records, Bytes int64
	Unread                      []string
}

// Cut adds the problem that a cut deletes records, and returns how many. old has
// the partitions with such records, and groups how far each group has read them.
func (f *Findings) Cut(v *cluster.View, topic string, keep time.Duration, old map[int32]cluster.Offsets, groups map[string]map[int32]int64) Deletion {
	d := Deletion{Topic: topic, RetentionMs: keep.Milliseconds()}
	for partition, o := range old {
		p, _ := v.Partition(partitions.ID{Topic: topic, Partition: partition})
		size, _ := v.Size(p)
		d.Records += o.FirstKept - o.Start
		d.Bytes += int64(float64(size) * float64(o.FirstKept-o.Start) / float64(max(1, o.End-o.Start)))
		for group, offsets := range groups {
			if offsets[partition] < o.FirstKept {
				d.Unread = append(d.Unread, group)
			}
		}
	}
	d.Unread = lists.Distinct(d.Unread)
	unread := "no consumer group or share group that can be seen is behind them"
	if len(d.Unread) > 0 {
		unread = "these groups have not read them all: " + strings.Join(d.Unread, ", ")
	}
	f.Addf(DeletesRecords, partitions.ID{}, "cutting the retention of %s to %s deletes about %s (%d records) for good, from all of its partitions; %s",
		topic, keep, spell.Bytes(d.Bytes), d.Records, unread)
	return d
}
