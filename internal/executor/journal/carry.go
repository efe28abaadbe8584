package journal

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Unfinished says what the journal holds that someone must still act on, or returns nothing.
func (s *Store) Unfinished(ctx context.Context) ([]string, error) {
	state, err := Open(ctx, s, stateKind)
	if err != nil {
		return nil, err
	}
	record, err := Open(ctx, s, Demotions)
	if err != nil {
		return nil, err
	}
	var found []string
	if state.Value.Run != nil {
		found = append(found, "an unfinished run")
	} else if slices.ContainsFunc(state.Value.Overrides, settings.Override.Outstanding) {
		found = append(found, "settings to put back")
	}
	if len(record.Value.Brokers) > 0 {
		found = append(found, "the demotion of broker "+spell.IDs(record.Value.Brokers))
	}
	return found, nil
}

// CarryTo moves the documents to another journal of the same cluster, and returns how
// many. Nothing there is replaced: where it has runs or demotions of its own, these
// stay here. It can be repeated after a failure. The caller holds this journal's lock.
func (s *Store) CarryTo(ctx context.Context, to *Store) (carried int, err error) {
	state, err := s.State(ctx)
	if err != nil {
		return 0, err
	}
	if _, err := s.Unfinished(ctx); err != nil { // nothing damaged is carried
		return 0, err
	}
	var runs []string
	for _, name := range lists.Distinct(state.doc.Value.scheduleNames()) {
		runs = append(runs, string(scheduleKind(name)))
	}
	dependants := map[string][]string{string(stateKind): append(runs, string(Commands))}
	for _, kind := range []string{string(stateKind), string(Demotions), string(Started), string(Log)} {
		n, err := s.carry(ctx, to, kind, dependants[kind])
		carried += n
		if err != nil {
			return carried, err
		}
	}
	return carried, nil
}

// carry moves one document, unless the other journal has its own, and with it those that it names.
func (s *Store) carry(ctx context.Context, to *Store, main string, dependants []string) (int, error) {
	type stored struct {
		key, version, theirVersion string
		data                       []byte
	}
	var docs []stored
	for _, kind := range append([]string{main}, dependants...) {
		d := stored{key: s.key(kind)}
		var theirs []byte
		var errOurs, errTheirs error
		d.data, d.version, errOurs = s.storage.Load(ctx, d.key)
		theirs, d.theirVersion, errTheirs = to.storage.Load(ctx, d.key)
		if err := errors.Join(errOurs, errTheirs); err != nil {
			return 0, err
		}
		empty, _ := encode(new(struct{})) // such as the record of demotions after the last restore
		taken := theirs != nil && !bytes.Equal(theirs, d.data) && !bytes.Equal(theirs, empty)
		if kind == main && (taken || d.data == nil) {
			return 0, nil
		}
		if d.data != nil {
			docs = append(docs, d)
		}
	}
	for _, d := range slices.Backward(docs) { // a state never names a schedule that is not there
		if _, err := to.storage.Save(ctx, d.key, d.data, d.theirVersion); err != nil {
			return 0, err
		}
	}
	for _, d := range docs {
		if _, err := s.storage.Save(ctx, d.key, nil, d.version); err != nil {
			return 0, err
		}
	}
	return len(docs), nil
}
