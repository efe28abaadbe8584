package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// ListItem is how a throttle list names a replica.
func ListItem(partition, broker int32) string {
	return strconv.Itoa(int(partition)) + ":" + strconv.Itoa(int(broker))
}

// ParseList returns the items of a throttle list, which may be nil.
func ParseList(text *string) []string {
	if text == nil {
		return nil
	}
	return strings.FieldsFunc(*text, func(r rune) bool { return r == ',' || r == ' ' })
}

// hasEmptyItem reports a list that Kafka stores and that no broker can parse.
// An append of a broker before 3.3 makes one.
func hasEmptyItem(list *string) bool {
	return list != nil && (strings.HasPrefix(*list, ",") || strings.Contains(*list, ",,"))
}

// Split parts a list of any length into the items that another has, and the rest.
func Split(list, other []string) (shared, rest []string) {
	has := make(map[string]bool, len(other))
	for _, item := range other {
		has[item] = true
	}
	return lists.Filter(list, func(item string) bool { return has[item] }), lists.Filter(list, func(item string) bool { return !has[item] })
}

// keepItems gives a list the wanted items, and takes out those of ours that are
// no longer wanted. Items that were there before are not ours, and stay.
func (rec *Reconciliation) keepItems(o *Override, want []string, now *string) (keep bool) {
	items := ParseList(now)
	if slices.Contains(items, "*") { // it covers all, and takes no items
		if o.Phase != "" {
			rec.warnOfChange(o, now, "it is left so")
		}
		return false
	}
	stay, leave := Split(o.Ours, want)
	_, missing := Split(want, items)
	if o.GoingBack() || len(o.Subtracted) > 0 { // the read may trail our removal
		again, _ := Split(stay, items)
		missing = append(missing, again...)
	}
	_, fresh := Split(missing, stay)
	_, confirmedGone := Split(o.Subtracted, items)
	_, leave = Split(leave, confirmedGone)
	keep = o.Phase != "" || len(missing) > 0
	o.Ours, o.Subtracted, o.Phase = slices.Concat(stay, fresh, leave), nil, Writing
	if hasEmptyItem(now) {
		rec.warn("%s of %s had an empty item, with which brokers throttle nothing and cannot start; it is repaired", o.Key, o.Resource)
		_, others := Split(items, slices.Concat(want, leave))
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpSet, strings.Join(append(others, want...), ",")))
		return true
	}
	if len(leave) > 0 {
		rec.Subtractions = append(rec.Subtractions, o.Edit(cluster.OpSubtract, strings.Join(leave, ",")))
	}
	if len(missing) > 0 {
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpAppend, strings.Join(missing, ",")))
	}
	return keep
}

// removeItems puts a list back as it was, or if someone else has edited it, takes
// out only our items.
func (rec *Reconciliation) removeItems(o *Override, now *string) (keep bool) {
	ours, theirs := Split(ParseList(now), o.Ours)
	if len(ours) == 0 && o.Phase == Restored {
		return false
	}
	_, gained := Split(theirs, ParseList(o.Before))
	_, lost := Split(ParseList(o.Before), theirs)
	if len(gained)+len(lost) == 0 {
		rec.restore(o, now)
		return true
	}
	if !o.GoingBack() {
		rec.warn("%s of %s was changed by someone else; only our items are taken out", o.Key, o.Resource)
	}
	o.Phase = Restoring
	switch {
	case len(ours) == 0:
		return false
	case len(theirs) == 0:
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpDelete, ""))
	default:
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpSubtract, strings.Join(ours, ",")))
	}
	return true
}
