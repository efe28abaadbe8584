package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/run"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

// undoTimeout bounds putting retention back, which goes on after its context has ended.
const undoTimeout = 30 * time.Second

// CutsInForce returns each retention.ms that a run of the journal has lowered,
// and that is still deleting records. clusterID is the snapshot's. The cluster is
// asked only if the journal has a cut; where it cannot tell, the cut is in force.
func CutsInForce(ctx context.Context, cluster Cluster, journal Journal, clusterID string) ([]Setting, error) {
	doc, err := newStore(journal, clusterID).Overrides(ctx)
	if err != nil {
		return nil, err
	}
	cuts := lists.Filter(doc.State.Overrides, settings.Override.IsCut)
	if len(cuts) == 0 {
		return nil, nil
	}
	c, err := New(cluster, journal).connect(ctx)
	if err != nil {
		c = &connection{Cluster: cluster} // which can read no setting
	}
	return settings.InForce(c.readCuts(ctx, cuts)), nil
}

// UndoCuts puts back each retention that a run has cut and left, as after a
// kill, and returns those that were in force. It works even if the journal cannot
// be written. It leaves alone a run that another process is applying. If a cut
// could not be undone, the error matches [ErrCutRemains].
//
// Apply, Rollback, Cancel and SetThrottle begin with it. Call it yourself before
// anything that can take long, such as asking an operator.
func (e *Executor) UndoCuts(ctx context.Context) ([]Setting, error) {
	c, err := e.newCall(ctx, Options{})
	if err != nil {
		return nil, err
	}
	doc, err := c.store.Overrides(ctx)
	if err != nil || !slices.ContainsFunc(doc.State.Overrides, settings.Override.IsCut) {
		return nil, err
	}
	unlock, held, err := c.tryLock(ctx)
	defer unlock()
	if !held && err == nil { // a lock that fails in another way shows no holder, and records are at stake
		return nil, nil
	}
	return c.undoCuts(ctx, doc.State.Overrides)
}

// undoCuts is UndoCuts for the holder of the lock. known is what the journal had
// when it was last read, and serves if it cannot be read now.
func (c call) undoCuts(ctx context.Context, known []settings.Override) ([]Setting, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	doc, unread := c.store.Overrides(ctx)
	if unread == nil {
		known = doc.State.Overrides
	}
	cuts, read := c.readCuts(ctx, known)
	if len(cuts) == 0 {
		return nil, nil
	}
	restore := settings.Reconcile(cuts, nil, read, "")
	failed := restore.Unread
	maps.Copy(failed, c.send(ctx, run.Request{Kind: run.Configure, Edits: restore.Edits}).Resources)
	if unread == nil {
		_ = doc.EndCuts(ctx, failed) // without it, the next step finds the setting as it was, and forgets it
	}
	undone := lists.Filter(settings.InForce(cuts, read), func(s Setting) bool { return failed[s.Resource] == nil })
	if len(failed) > 0 {
		return undone, settings.CutRemains(failed)
	}
	return undone, nil
}

// afterUndoingCuts makes a call once no cut is left that can be undone. One that
// cannot does not keep the call from working, and is its error too if it lasts.
// A failure of the journal is left for the call to meet.
func (e *Executor) afterUndoingCuts(ctx context.Context, opts Options, do func(call) (Progress, error)) (Progress, error) {
	c, err := e.newCall(ctx, opts)
	if err != nil {
		return Progress{}, err
	}
	undone, err := e.UndoCuts(ctx)
	for _, cut := range undone {
		c.warn("the retention of %s was still cut, and is now put back", cut.Resource.Topic)
	}
	if !errors.Is(err, ErrCutRemains) {
		return do(c)
	}
	c.warn("%v", err)
	p, err := do(c)
	if errors.Is(err, ErrCutRemains) {
		return p, err
	}
	_, again := e.UndoCuts(ctx)
	if errors.Is(again, ErrCutRemains) {
		err = errors.Join(err, again)
	}
	return p, err
}

// readCuts returns the cuts among the overrides, and the settings of their topics.
// A cut does not pass to a new topic of the same name.
func (c *connection) readCuts(ctx context.Context, overrides []settings.Override) ([]settings.Override, map[Resource]Settings) {
	cuts := lists.Filter(overrides, settings.Override.IsCut)
	if len(cuts) == 0 {
		return nil, nil
	}
	if v, err := c.read(ctx, Scope{Topics: settings.Topics(cuts), SkipReassignments: true}); err == nil {
		cuts = settings.WithoutRecreated(cuts, v)
	}
	return cuts, c.settings(ctx, settings.Wants{}.Resources(cuts...))
}

// cutWarnings names the cuts that are in force.
func (c *connection) cutWarnings(ctx context.Context, overrides []settings.Override) (warnings []string) {
	for _, cut := range settings.InForce(c.readCuts(ctx, overrides)) {
		warnings = append(warnings, fmt.Sprintf("the retention of %s is still cut to %s, and deletes records, until its run goes on or is cancelled",
			cut.Resource.Topic, time.Duration(settings.Number(cut.Value))*time.Millisecond))
	}
	return warnings
}
