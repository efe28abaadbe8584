package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// ErrHidden is the failure of a broker whose own rate could not be put back.
var ErrHidden = errors.New("it hides the value of a throttle, so that value could not be restored afterwards; clear the throttle first, or move without one")

// A Reconciliation is what brings settings to what a run wants, and no further.
type Reconciliation struct {
	// Overrides are the new records. They go to the journal before any edit is made.
	Overrides []Override
	// A request takes one edit of each setting, so items leave lists in a request
	// of their own, before the other edits.
	Subtractions, Edits []cluster.Edit
	Warnings            []string
	// Unread has the resources that must not be written, since what they have now is unknown.
	Unread Failures

	asBefore []Name // put back although they already looked as before
}

// Reconcile compares the records and the wanted settings with a read. Resources
// that the read lacks keep their records. plan is the digest to record.
func Reconcile(old []Override, w Wants, read map[cluster.Resource]cluster.Settings, plan string) Reconciliation {
	rec := Reconciliation{Unread: Failures{}}
	records := make(map[Name]Override, len(old)+len(w))
	for _, o := range old {
		records[o.Name] = o
	}
	for name := range w {
		_, known := records[name]
		switch now := read[name.Resource]; {
		case now.Missing: // deleted, or so new that this broker has not heard of it
			rec.Unread[name.Resource] = errors.New("a broker says that there is no such topic")
		case !known && now.Own[name.Key] == cluster.HiddenValue:
			rec.Unread[name.Resource] = ErrHidden
		case !known:
			records[name] = Override{Name: name}
		}
	}
	byName := func(a, b Override) int { return cmp.Or(compare(a.Resource, b.Resource), strings.Compare(a.Key, b.Key)) }
	for _, o := range slices.SortedFunc(maps.Values(records), byName) {
		now, wasRead := read[o.Resource]
		if now.Err != nil {
			rec.Unread[o.Resource] = now.Err
		}
		if len(w[o.Name]) > 0 {
			o.Plan = plan
		}
		keep := o.Phase != ""
		switch {
		case now.Missing:
			keep = false
		case wasRead && rec.Unread[o.Resource] == nil:
			keep = rec.reconcileOne(&o, w[o.Name], now)
		}
		if keep {
			rec.Overrides = append(rec.Overrides, o)
		}
	}
	return rec
}

// reconcileOne brings one record up to date, and reports whether it is still needed.
// A record with no phase is new. Here and below, a nil value is one that is not set.
func (rec *Reconciliation) reconcileOne(o *Override, want []string, read cluster.Settings) (keep bool) {
	var now *string
	if value, own := read.Own[o.Key]; own {
		if value == cluster.HiddenValue && len(o.Ours) > 0 {
			value = o.Ours[len(o.Ours)-1] // a hidden value has a record only if it is ours
		}
		now = &value
	}
	if o.Phase == "" {
		o.Before = now
	}
	if o.isList() && hasEmptyItem(o.Before) { // put back as it was, it would stop every broker that starts
		o.Before = new(strings.Join(ParseList(o.Before), ","))
	}
	switch {
	case o.isList() && len(want) > 0:
		return rec.keepItems(o, want, now)
	case o.isList():
		return rec.removeItems(o, now)
	case len(want) > 0:
		rec.keepValue(o, want[0], now)
		return true
	}
	return rec.removeValue(o, now)
}

func (rec *Reconciliation) warn(format string, args ...any) {
	rec.Warnings = append(rec.Warnings, fmt.Sprintf(format, args...))
}

func (rec *Reconciliation) warnOfChange(o *Override, now *string, consequence string) {
	what := "removed"
	if now != nil {
		what = fmt.Sprintf("changed to %q", *now)
	}
	rec.warn("%s of %s was %s by someone else; %s", o.Key, o.Resource, what, consequence)
}

// restore puts a setting back exactly as it was.
func (rec *Reconciliation) restore(o *Override, now *string) {
	if equal(now, o.Before) {
		rec.asBefore = append(rec.asBefore, o.Name)
	}
	o.Phase = Restoring
	if o.Before == nil {
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpDelete, ""))
	} else {
		rec.Edits = append(rec.Edits, o.Edit(cluster.OpSet, *o.Before))
	}
}

func equal(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func (rec *Reconciliation) keepValue(o *Override, want string, now *string) {
	same := len(o.Ours) > 0 && o.Ours[len(o.Ours)-1] == want
	ours := o.Phase != Replaced && now != nil && slices.Contains(o.Ours, *now)
	notYetShown := o.Phase != Seen && o.Phase != Replaced && equal(now, o.Before)
	switch {
	// Whatever an earlier read showed, a retention with our value is ours to put back.
	case same && equal(now, &want) && (o.Phase == Writing || o.Phase == Seen || o.Key == Retention):
		o.Phase, o.Ours = Seen, since(o.Ours, want)
		return
	case o.Key == Retention && o.Phase == Seen && equal(now, o.Before):
		return // someone has put it back, or this broker has not heard of the cut
	case ours, notYetShown:
	case o.Key == Retention || same && now != nil:
		if o.Phase != Replaced {
			rec.warnOfChange(o, now, "it is left so")
		}
		o.Phase = Replaced
		return
	default: // a rate that was wiped, or a new rate of ours
		rec.warnOfChange(o, now, "our rate holds until its moves end, and then their value is put back")
		o.Before, o.Ours = now, nil
	}
	raises := func(rate string) bool { return o.Before != nil && Number(*o.Before) < Number(rate) }
	if !same && o.Phase != "" && o.Key != Retention && raises(want) && !slices.ContainsFunc(o.Ours, raises) {
		rec.warn("%s was limited to %s by %s, and our new rate is higher", o.Resource, SpellRate(Number(*o.Before)), o.Key)
	}
	if ours {
		o.Ours = since(o.Ours, *now)
	}
	o.Ours, o.Phase = append(lists.Minus(o.Ours, []string{want}), want), Writing
	rec.Edits = append(rec.Edits, o.Edit(cluster.OpSet, want))
}

// since drops the values of ours that are too old for any read to show, now that one has shown a later one.
func since(ours []string, shown string) []string {
	return ours[max(0, slices.Index(ours, shown)-earlierValues):]
}

func (rec *Reconciliation) removeValue(o *Override, now *string) (keep bool) {
	switch asBefore := equal(now, o.Before); {
	case o.Phase == Replaced, asBefore && o.Phase == Restored:
		return false
	case asBefore, now != nil && slices.Contains(o.Ours, *now):
		rec.restore(o, now)
		return true
	}
	rec.warnOfChange(o, now, "it is left so")
	return false
}

// Written returns the records as they are once the edits have been sent. It also
// returns the denials that matter, which are those that leave something undone.
func (rec Reconciliation) Written(failed Failures) ([]Override, error) {
	edited, subtracted := map[Name]bool{}, map[Name][]string{}
	for _, edit := range rec.Subtractions {
		subtracted[Name{edit.Resource, edit.Key}] = ParseList(&edit.Value)
	}
	for _, edit := range rec.Edits {
		edited[Name{edit.Resource, edit.Key}] = true
	}
	overrides, denied := slices.Clone(rec.Overrides), maps.Clone(failed)
	maps.DeleteFunc(denied, func(_ cluster.Resource, err error) bool { return !errors.Is(err, cluster.ErrDenied) })
	for i := range overrides {
		o := &overrides[i]
		err, due := failed[o.Resource], o.Phase == Restoring && edited[o.Name]
		if err == nil {
			o.Subtracted = subtracted[o.Name]
		}
		// Where no write lands there is nothing to put back, which the next read shows.
		neverWritten := cluster.Rejected(err) && slices.Contains(rec.asBefore, o.Name)
		if due && (err == nil || neverWritten) {
			o.Phase = Restored
			delete(denied, o.Resource)
		}
	}
	return overrides, denied.Err()
}
