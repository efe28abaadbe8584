package checks

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Rates adds the brokers whose own rates ours would raise, or could not put back.
// read has those brokers and the cluster's default.
func (f *Findings) Rates(w settings.Wants, overrides []settings.Override, read map[cluster.Resource]cluster.Settings) {
	byDefault := read[cluster.Resource{Broker: cluster.AllBrokers}]
	for _, r := range w.Resources() {
		now, wasRead := read[r]
		for _, key := range settings.BrokerThrottles {
			name := settings.Name{Resource: r, Key: key}
			if len(w[name]) == 0 || !wasRead {
				continue
			}
			theirs := settings.Effective(now, key)
			if at := slices.IndexFunc(overrides, func(o settings.Override) bool { return o.Name == name }); at >= 0 {
				theirs = *cmp.Or(overrides[at].Before, new(""))
			} else if now.Own[key] == cluster.HiddenValue {
				f.Addf(HiddenThrottle, partitions.ID{}, "%s: %v", r, settings.ErrHidden)
				break
			}
			limit, ours := settings.Number(cmp.Or(theirs, byDefault.Own[key])), settings.Number(w[name][0])
			if limit > 0 && limit < ours {
				f.Warn("%s is limited to %s by %s; our %s is higher, and replaces that limit until its moves end", r, settings.SpellRate(limit), key, settings.SpellRate(ours))
				break
			}
		}
	}
}

// TrialEdits returns the edits that would make the wanted settings, and those that
// would put them back, for the cluster to validate. Both are tried, since a policy
// may let retention fall and not rise.
func TrialEdits(w settings.Wants, read map[cluster.Resource]cluster.Settings) (set, putBack []cluster.Edit) {
	made := settings.Reconcile(nil, w, read, "")
	putBack = settings.Reconcile(made.Overrides, nil, read, "").Edits
	for i, edit := range putBack {
		if edit.Key != settings.Retention || edit.Op != cluster.OpSet {
			continue
		}
		// KRaft shows a policy only what would change, so a value next to the present one is tried.
		near := settings.Number(edit.Value) - 1
		if near < -1 { // for ever
			near = math.MaxInt64
		}
		putBack[i].Value = strconv.FormatInt(near, 10)
	}
	return made.Edits, lists.Filter(putBack, func(edit cluster.Edit) bool { return edit.Value != cluster.HiddenValue })
}

// Trials adds the resources whose [TrialEdits] the cluster has refused. Only a
// plain no is a problem, and other failures are left to the steps.
func (f *Findings) Trials(set, putBack settings.Failures) {
	for _, r := range settings.Sorted(maps.Keys(set)) {
		if errors.Is(set[r], cluster.ErrRefused) {
			f.Addf(SettingRefused, partitions.ID{}, "the settings of %s cannot be changed: %v", r, set[r])
		}
	}
	for _, r := range settings.Sorted(maps.Keys(putBack)) {
		if errors.Is(putBack[r], cluster.ErrRefused) && !errors.Is(set[r], cluster.ErrRefused) {
			f.Addf(SettingRefused, partitions.ID{}, "the settings of %s cannot be put back afterwards: %v", r, putBack[r])
		}
	}
}
