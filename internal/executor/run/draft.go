package run

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/checks"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A Proposal is a plan that is to become a run, or to join one.
type Proposal struct {
	Plan   partitions.Plan
	Digest string
	// Last is the last run of the same plan, if LastSchedule is not nil.
	Last         Record
	LastSchedule *schedule.Schedule
	// Undoes is the digest of the plan that this one rolls back, if it does, and
	// Undone the schedule of that plan's run, if one is known.
	Undoes string
	Undone *schedule.Schedule

	Rates           settings.Rates // as asked; 0 is no wish
	DefaultRate     int64
	ResendCancelled bool
	By              string
}

// A Draft is a run that has been checked and is not yet in the journal.
type Draft struct {
	checks.Findings
	Run *Run
	// Joins reports that Run is the unfinished one, with the plan added.
	Joins bool
	// Fresh are the moves that the plan adds, and that have not ended.
	Fresh []*schedule.Move
	// CancelFirst are the changes of a rollback whose partitions are still moving.
	CancelFirst []partitions.Change
	// Trailing reports that the view may be from before the last step of the run that
	// is to be rolled back. The rest of the draft should not be acted on yet.
	Trailing bool
	Others   []partitions.Partition
	// View is the cluster as the run would find it, once those are cancelled.
	View *cluster.View
}

// A drafter is the work in progress of [NewDraft].
type drafter struct {
	Draft
	Proposal
	opts Options
}

// An entry is a move with how it begins.
type entry struct {
	schedule.Move
	urgency int
	running bool
	ended   *Outcome
}

// NewDraft checks a plan against a view of the whole cluster, and orders its moves:
// those that copy nothing, then those at risk, then the rest by partition. The plan
// joins the state's run, unless it rolls that back.
func NewDraft(state State, proposal Proposal, opts Options, v *cluster.View, now time.Time) Draft {
	d := drafter{Proposal: proposal, opts: opts}
	d.View, d.Allow = v, opts.Allow
	r := &Run{Schedule: &schedule.Schedule{}, Record: Record{Number: state.Runs + 1, By: d.By, Began: now, Rollback: d.Undoes != ""}}
	r.Rate = d.DefaultRate
	if state.Run != nil && !state.Run.Of(d.Undoes) {
		r, d.Joins = state.Run.Clone(), true
	}
	d.Run = r
	r.Plans, r.ScheduleName, r.Advanced = append(r.Plans, d.Digest), "", now
	r.Rates, r.AskedRate, r.Allow = d.Rates.Or(r.Rates), d.Rates.Rate, r.Allow.Or(opts.Allow)
	r.AskedMax = d.Rates.MaxRate
	if d.Undoes != "" {
		d.Trailing = trails(v, state, d.Undoes, d.Undone, now)
		d.assumeCancelled(state.Run.Of(d.Undoes))
	}

	entries, first := d.entries(), len(r.Schedule.Moves)
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.urgency-a.urgency, a.Compare(b.ID)) })
	moves := slices.Clone(r.Schedule.Moves)
	for _, e := range entries {
		moves = append(moves, e.Move)
	}
	r.Schedule = schedule.New(moves)
	for k, e := range entries {
		if e.ended != nil {
			r.end(first+k, *e.ended)
			continue
		}
		if e.running {
			r.enter(first+k, Running)
		}
		d.Fresh = append(d.Fresh, r.move(first+k))
	}
	if d.Joins { // so that the plan which Status gives resumes the run
		r.Plans = append(r.Plans, schedule.Digest(r.Schedule.Plan()))
	}
	if len(d.Fresh) > 0 {
		d.Disks(d.View, d.Fresh, opts.DiskPercent)
		d.checkOthers()
	}
	return d.Draft
}

// assumeCancelled shows the moves that a rollback cancels first as cancelled. Those
// between directories are known as the plan's only while its run is unfinished.
func (d *drafter) assumeCancelled(unfinished bool) {
	var reassignments, relocations []partitions.Change
	for _, c := range d.Plan.Partitions {
		p, _ := d.partition(c.ID())
		running := p.Reassigning() && lists.SameSet(p.Origin(), c.Replicas) && (len(c.From) == 0 || lists.SameSet(p.Target(), c.From))
		dirs := schedule.DirMap(c)
		relocating := unfinished && slices.ContainsFunc(c.Replicas, func(b int32) bool { return dirs[b] != "" && d.View.Replica(c.ID(), b).FutureDir != "" })
		if problem, found := checks.Cancel(d.View, p); found && running {
			d.Add(problem)
		}
		if running {
			reassignments = append(reassignments, c)
		}
		if relocating {
			relocations = append(relocations, c)
		}
		if running || relocating {
			d.CancelFirst = append(d.CancelFirst, c)
		}
	}
	d.View = d.View.AfterCancel(reassignments, relocations)
}

// partition returns a partition of the plan. A rollback concerns only the topic
// that its run moved, and no later one of the same name.
func (d *drafter) partition(id partitions.ID) (partitions.Partition, bool) {
	if m, _ := d.Undone.Find(id); m != nil {
		return m.In(d.View)
	}
	return d.View.Partition(id)
}

// entries validates the plan, and returns its sound changes.
func (d *drafter) entries() []entry {
	var entries []entry
	var recreated []string
	unchecked := 0
	toValidate := partitions.Plan{ClusterID: d.Plan.ClusterID}
	for _, c := range d.Plan.Partitions {
		p, exists := d.partition(c.ID())
		last, _ := d.LastSchedule.Find(c.ID())
		switch taken, _ := d.Run.Unended(c.ID()); {
		case taken != nil:
			if !slices.Equal(taken.To, c.Replicas) || !maps.Equal(taken.Dirs, schedule.DirMap(c)) {
				d.Addf(partitions.ProblemMovingElsewhere, c.ID(), "the unfinished run takes it to %s; wait for that move, or cancel it", spell.IDs(taken.To))
			}
			continue
		case !exists && (last != nil || d.Undoes != ""):
			m := schedule.Move{ID: c.ID(), Dirs: schedule.DirMap(c), To: slices.Clone(c.Replicas), From: slices.Clone(c.Replicas)}
			undone, _ := d.Undone.Find(c.ID())
			m.TopicID = cmp.Or(undone, last, &m).TopicID
			entries = append(entries, entry{Move: m, ended: new(gone(d.View, &m))})
			continue
		case exists && len(c.Replicas) > 0:
			e := d.entry(c, p)
			entries = append(entries, e)
			if problem, found := checks.DirElsewhere(d.View, &e.Move); found {
				d.Add(problem)
			}
			if last != nil && d.View.Recreated(c.Topic, last.TopicID) {
				recreated = append(recreated, c.Topic)
			}
			if e.running { // perhaps in another order
				c.Replicas = p.Target()
			} else if e.LowersFactor() && p.MinISR == 0 {
				unchecked++
			}
		}
		toValidate.Partitions = append(toValidate.Partitions, c)
	}
	for _, topic := range lists.Distinct(recreated) {
		d.Warn("%s was deleted and created again since this plan last ran; this run is for the new topic", topic)
	}
	if unchecked > 0 {
		d.Warn("min ISR could not be read for %d of the partitions that lose replicas, so they are not checked against it", unchecked)
	}
	if len(d.Plan.Check()) > 0 {
		toValidate = d.Plan // so that every line is reported as it was written
	}
	return d.validate(toValidate, entries)
}

// validate adds the plan's problems, and drops the entries that no consent can save.
func (d *drafter) validate(plan partitions.Plan, entries []entry) []entry {
	ruledOut := map[partitions.ID]bool{}
	for _, problem := range d.opts.Rules.Validate(d.View.Snapshot, plan, d.View.Demoted) {
		d.Add(problem)
		ruledOut[problem.ID] = ruledOut[problem.ID] || !problem.Kind.NeedsConsent()
	}
	wrongCluster := ruledOut[partitions.ID{}]
	entries = slices.DeleteFunc(entries, func(e entry) bool { return wrongCluster || ruledOut[e.ID] })
	for _, e := range entries {
		p, _ := e.In(d.View)
		if problem, found := checks.KeptReplicas(d.View, &e.Move, p); found && e.ended == nil {
			d.Add(problem)
		}
	}
	return entries
}

func (d *drafter) entry(c partitions.Change, p partitions.Partition) entry {
	v := d.View
	e := entry{Move: newMove(v, c, p), urgency: checks.MaxRisk + 1, running: p.Reassigning() && lists.SameSet(p.Target(), c.Replicas)}
	if e.Copies() {
		e.urgency = checks.Risk(v, p)
	}
	last, lastAt := d.LastSchedule.Find(e.ID)
	ranBefore := last != nil && !v.Recreated(e.Topic, last.TopicID)
	done := !e.Copies() && !p.Reassigning() && v.InOrder(p.Replicas, e.To)
	// A partition that is on its brokers already began somewhere else.
	switch {
	case e.ChangesBrokers():
	case ranBefore && done:
		e.Earlier, e.FromDirs = last.Origin(), last.FromDirs
	case ranBefore:
		e.Earlier = last.Origin()
	case done || !lists.SameSet(c.From, e.From):
		e.Earlier = slices.Clone(c.From)
	}
	switch {
	case done:
		e.ended = &Outcome{State: Done}
	case ranBefore && !e.running && !d.ResendCancelled && d.Last.Outcomes.Of(lastAt).Cause == CancelledByOther:
		e.ended = &cancelledByOther
		d.Warn("%s: %s", e.ID, cancelledByOther.Reason)
	}
	return e
}

// newMove returns a change with what its partition is like now.
func newMove(v *cluster.View, c partitions.Change, p partitions.Partition) schedule.Move {
	m := schedule.Move{
		ID: c.ID(), TopicID: v.Snapshot.TopicIDs[c.Topic], Leader: p.Leader,
		To: slices.Clone(c.Replicas), From: slices.Clone(p.Origin()), Dirs: schedule.DirMap(c),
	}
	if p.Reassigning() && lists.SameSet(c.From, m.From) {
		m.From = slices.Clone(c.From) // Kafka has forgotten the order
	}
	if m.LowersFactor() {
		m.MinISR = p.MinISR
	}
	for _, b := range m.From {
		if dir := v.Replica(m.ID, b).Dir; dir != "" && len(m.Dirs) > 0 {
			m.FromDirs = withEntry(m.FromDirs, b, dir)
		}
	}
	m.Derive()
	if m.Copies() {
		m.Bytes, m.Sized = v.Size(p)
	}
	return m
}

func (d *drafter) checkOthers() {
	reported := map[partitions.ID]bool{}
	for _, p := range d.Problems {
		reported[p.ID] = p.Kind == partitions.ProblemMovingElsewhere
	}
	d.Others = d.Run.Others(d.View, func(id partitions.ID) bool { return reported[id] })
	if len(d.Others) > 0 {
		d.Add(checks.Others(d.Others))
	}
}

// CheckWaiting tells what a call's rules, or the lack of them, mean for the moves
// of a resumed run that have yet to start. The journal holds no rules.
func (r *Run) CheckWaiting(f *checks.Findings, v *cluster.View, rules partitions.Rules) {
	var waiting partitions.Plan
	for i := range r.notStarted().Minus(r.ToCancel).All() {
		waiting.Partitions = append(waiting.Partitions, r.move(i).Change())
	}
	var uneven []partitions.ID
	for _, problem := range rules.Validate(v.Snapshot, waiting, v.Demoted) {
		switch {
		case problem.Kind == partitions.ProblemRuleBreach:
			f.Add(problem)
		case problem.Kind == partitions.ProblemWorsensRacks && !r.Allow.Or(f.Allow).WorseRacks:
			uneven = append(uneven, problem.ID)
		}
	}
	if len(uneven) > 0 {
		f.Warn("moves that spread replicas worse over racks will wait (%d, such as %s); resume with the rules that the run began with, or allow a worse spread over racks", len(uneven), uneven[0])
	}
}
