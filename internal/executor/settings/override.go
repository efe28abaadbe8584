package settings

import (
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// An Override is the record of a setting that we may have written, and must put back.
type Override struct {
	Name
	TopicID string  `json:"topic_id,omitempty"` // of a topic, where the cluster tells it
	Plan    string  `json:"plan"`               // the digest of the one that needed it
	Before  *string `json:"before"`             // nil if it was not set on the resource
	// Ours has the items that we add to a list, or else the values of ours that a read
	// may yet show, the latest last.
	Ours []string `json:"ours"`
	// Subtracted has the items of Ours that the last step took out of the list.
	Subtracted []string `json:"gone,omitempty"`
	Phase      Phase    `json:"phase"`
}

// A Phase is how far an [Override] is. The values are stored.
type Phase string

// The phases, in their usual order.
const (
	Writing   Phase = "writing"   // our value is due, or was sent
	Seen      Phase = "seen"      // a read has shown our value
	Replaced  Phase = "lost"      // someone else has set another, which stays
	Restoring Phase = "releasing" // the write that puts it back is due
	Restored  Phase = "released"  // that write was made, and the next read confirms it
)

// Outstanding reports that something of ours may still be set.
func (o Override) Outstanding() bool {
	return o.Phase != Restored && o.Phase != Replaced && len(o.Ours) > 0
}

// earlierValues is how many values stay in Ours from before the latest that a read
// has shown, for a read that trails that one.
const earlierValues = 4

// Unconfirmed reports that we have written more than one value since a read last
// showed one, as far as the length of the record tells.
func (o Override) Unconfirmed() bool { return o.Phase == Writing && len(o.Ours) > earlierValues+2 }

// IsTheirs reports that someone else's value has taken the place of ours, by the
// record or by a read of its resource.
func (o Override) IsTheirs(read cluster.Settings) bool {
	now, set := read.Own[o.Key]
	notYetShown := o.Phase != Seen && equal(&now, o.Before)
	return o.Phase == Replaced || set && now != cluster.HiddenValue && !notYetShown && !slices.Contains(o.Ours, now)
}

// GoingBack reports that the setting is being put back, or has been.
func (o Override) GoingBack() bool { return o.Phase == Restoring || o.Phase == Restored }

// Setting returns what is ours of a setting that is outstanding.
func (o Override) Setting() cluster.Setting {
	if o.isList() {
		return o.with(strings.Join(o.Ours, ","))
	}
	return o.with(o.Ours[len(o.Ours)-1])
}

// Valid reports whether the record is one that a run could have written.
func (o Override) Valid() bool {
	return slices.Contains([]Phase{Writing, Seen, Replaced, Restoring, Restored}, o.Phase) && (slices.Contains(Throttles, o.Key) || o.Key == Retention)
}

// Topics returns the topic of each override that is a topic's.
func Topics(overrides []Override) (topics []string) {
	for _, o := range overrides {
		if o.Resource.Topic != "" {
			topics = append(topics, o.Resource.Topic)
		}
	}
	return topics
}

// WithoutRecreated drops the overrides that were deleted with their topic.
func WithoutRecreated(overrides []Override, v *cluster.View) []Override {
	return lists.Filter(overrides, func(o Override) bool { return !v.Recreated(o.Resource.Topic, o.TopicID) })
}

// Reclaim returns the records with those of edits that may have landed late. What
// such an edit wrote is ours, even if a newer record took it for the earlier value.
func Reclaim(overrides, late []Override) []Override {
	overrides = slices.Clone(overrides)
	for _, o := range late {
		o.Phase, o.Subtracted = Writing, nil
		at := slices.IndexFunc(overrides, func(newer Override) bool { return newer.Name == o.Name })
		if at < 0 {
			overrides = append(overrides, o)
			continue
		}
		newer := overrides[at]
		if tookOurs, _ := Split(ParseList(newer.Before), o.Ours); len(tookOurs) == 0 {
			o.Before = newer.Before
		}
		_, older := Split(o.Ours, newer.Ours)
		o.Ours, o.Plan = append(older, newer.Ours...), newer.Plan
		overrides[at] = o
	}
	return overrides
}
