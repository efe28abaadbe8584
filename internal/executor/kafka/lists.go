package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

func editsList(e cluster.Edit) bool { return e.Op == cluster.OpAppend || e.Op == cluster.OpSubtract }

// withSafeListEdits returns the edits in a form that the cluster gets right.
//
// Before 3.3, a broker on ZooKeeper that appends to an empty list stores an empty
// item, which no broker can parse: nothing is throttled, and a broker that starts
// shuts down. KRaft before 3.3 takes several items for one. So there the list is
// read, and set as a whole. That is done on every release with ZooKeeper, whose
// brokers do no more themselves and may be of mixed releases. KRaft's own edit is
// atomic, and is kept.
func withSafeListEdits(ctx context.Context, to kmsg.Requestor, edits map[cluster.Resource][]cluster.Edit) (map[cluster.Resource][]cluster.Edit, map[cluster.Resource]error, error) {
	var topics []cluster.Resource
	for r, list := range edits {
		if slices.ContainsFunc(list, editsList) {
			topics = append(topics, r)
		}
	}
	failed := map[cluster.Resource]error{}
	if len(topics) == 0 {
		return edits, failed, nil
	}
	release, err := wire.ReleaseOf(ctx, to)
	if err != nil || release.KRaft && release.AtLeast(3, 3) {
		return edits, failed, err
	}
	read, err := describeConfigs(ctx, to, topics)
	if err != nil {
		return nil, nil, err
	}
	safe := map[cluster.Resource][]cluster.Edit{}
	for r, list := range edits {
		switch now, answered := read[r]; {
		case !slices.ContainsFunc(list, editsList):
			safe[r] = list
		case !answered:
			failed[r] = errNoAnswer
		case now.Missing:
			failed[r] = errors.New("there is no such topic")
		case now.Err != nil:
			failed[r] = now.Err
		default:
			for _, edit := range list {
				safe[r] = append(safe[r], asWholeList(edit, now.Own[edit.Key]))
			}
		}
	}
	return safe, failed, nil
}

// asWholeList turns an edit of a list, which is now as given, into one that sets it.
func asWholeList(edit cluster.Edit, now string) cluster.Edit {
	items, given := settings.ParseList(&now), settings.ParseList(&edit.Value)
	switch edit.Op {
	case cluster.OpAppend:
		_, fresh := settings.Split(given, items)
		items = append(items, fresh...)
	case cluster.OpSubtract:
		_, items = settings.Split(items, given)
	default:
		return edit
	}
	edit.Op, edit.Value = cluster.OpSet, strings.Join(items, ",")
	return edit
}
