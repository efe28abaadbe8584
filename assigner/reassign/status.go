package reassign

import (
	"context"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Status is what the journal holds for a cluster.
type Status struct {
	Run     *Run    `json:"run"` // nil if none is unfinished
	Demoted []int32 `json:"demoted"`
	// Held lists the settings that a run has changed and has yet to put back,
	// with our value, or for a list our items.
	Held []Setting `json:"held"`
	// Cuts are those of Held that are deleting records now; see [CutsInForce].
	Cuts []Setting `json:"cuts,omitempty"`
	// Holder is the process that is stepping the run, where the journal is a [Leaser].
	// If it has died, it shows until another takes the lease.
	Holder *Holder `json:"holder,omitempty"`
}

// A Run is a plan that is being carried out.
type Run struct {
	// Plan resumes the run when it is given to [Executor.Step] or [Executor.Apply].
	Plan       partitions.Plan `json:"plan"`
	Began      time.Time       `json:"began"`
	Rollback   bool            `json:"rollback"`
	Cancelling bool            `json:"cancelling"`
	Progress   Progress        `json:"progress"`     // as of its last step
	Number     int             `json:"number"`       // in the [History]
	By         string          `json:"by,omitempty"` // see [Options.By]
}

// Status reads the journal, and the retention of topics that it has as cut. It
// takes no lock and changes nothing.
func (e *Executor) Status(ctx context.Context) (Status, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return Status{}, err
	}
	doc, err := c.store.State(ctx)
	if err != nil {
		return Status{}, err
	}
	demoted, err := c.demoted(ctx, nil)
	status := Status{Demoted: append([]int32{}, demoted...), Held: []Setting{}, Cuts: settings.InForce(c.readCuts(ctx, doc.State.Overrides))}
	for _, o := range lists.Filter(doc.State.Overrides, settings.Override.Outstanding) {
		status.Held = append(status.Held, o.Setting())
	}
	if r := doc.State.Run; r != nil {
		status.Run = &Run{Number: r.Number, By: r.By, Plan: r.Schedule.Plan(), Began: r.Began, Rollback: r.Rollback, Cancelling: len(r.ToCancel) > 0, Progress: progressOf(r, time.Now())}
		status.Run.Plan.ClusterID = c.id
	}
	if c.leaser != nil && err == nil {
		status.Holder, err = c.leaser.Holder(ctx, c.store.LockName())
	}
	return status, err
}

// OtherMoves returns the running reassignments that the journal does not know:
// other people's, and those of a run whose journal is elsewhere.
func (e *Executor) OtherMoves(ctx context.Context) ([]partitions.Partition, error) {
	c, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	v, err := c.read(ctx, Scope{})
	if err != nil {
		return nil, err
	}
	// A move is journalled before it starts, so read in this order, none of ours is unknown.
	doc, err := c.store.State(ctx)
	if err != nil {
		return nil, err
	}
	return doc.State.Run.Others(v, nil), nil
}
