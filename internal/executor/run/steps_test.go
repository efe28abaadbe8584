package run

import (
	"fmt"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

func (s *script) printf(format string, args ...any) {
	s.out = append(s.out, fmt.Sprintf(format, args...))
}

// begin makes the plan a run, unless its checks speak against that.
func (s *script) begin() {
	v := s.view(&Query{Scope: cluster.Scope{AllTopics: true, MinISR: true}, Brokers: s.brokers})
	var d Draft
	s.unchanged("NewDraft", func() { d = NewDraft(s.state, s.proposal, s.opts, v, s.now) }, s.state, s.proposal, v)
	for _, warning := range d.Warnings {
		s.printf("warning: %s", warning)
	}
	if err := d.Err(); err != nil {
		s.printf("error: %v", err)
		return
	}
	d.Run.Cuts = s.cuts
	s.state.Run, s.state.Runs = d.Run, d.Run.Number
	s.printPhases("phases", d.Run)
}

// step does what the package's doc asks of a caller.
func (s *script) step() {
	if s.state.Run == nil {
		s.printf("no run")
		return
	}
	ready := s.decide()
	s.state = ready.State
	s.printPhases("saved", ready.State.Run)
	for _, c := range ready.DeferredOrders {
		s.printf("deferred order: %s %s", c.ID(), spell.IDs(c.Replicas))
	}
	s.printEvents(ready.Events)

	var answers []Answer
	for _, request := range ready.Requests {
		var due Request
		s.unchanged("Due", func() { due = ready.Due(request, answers) }, ready, answers)
		if !due.Empty() {
			answers = append(answers, s.send(due))
		}
	}
	if s.crash || s.fault != nil {
		return
	}

	var report Report
	s.unchanged("Advance", func() { report = Advance(ready, answers, nil) }, ready, answers)
	s.state = report.State
	s.printEvents(report.Events)
	if phases(report.Run) != phases(ready.State.Run) || report.Run.Moves.Err() != nil {
		s.printPhases("saved", report.Run)
	}
	s.printReport(report)
}

func (s *script) decide() (ready Ready) {
	const maxQueries = 4
	seen := Observation{Now: s.now, Commands: s.commands}
	for range maxQueries + 1 {
		s.unchanged("Next", func() { ready = Next(s.state, s.opts, seen) }, s.state, s.opts, seen)
		if ready.Query == nil {
			return ready
		}
		s.observe(ready.Query, &seen)
	}
	s.t.Fatalf("line %d: Next has more than %d queries", s.line, maxQueries)
	return ready
}

// answer uses up the error that the file gives to a request, or to one of its items.
func (s *script) answer(kind RequestKind, subject string) error {
	key := string(kind) + " " + subject
	defer delete(s.answers, key)
	return s.answers[key]
}

func (s *script) send(request Request) Answer {
	if request.Kind == Configure {
		return s.configure(request)
	}
	a := Answer{Request: request, Err: s.answer(request.Kind, "all")}
	for _, item := range request.Items {
		if err := s.answer(request.Kind, item.ID.String()); err != nil {
			a.Failed = withEntry(a.Failed, item.ID, err)
		}
		text := fmt.Sprintf("> %s %s", request.Kind, item.ID)
		switch request.Kind {
		case Submit:
			text += " " + spell.IDs(item.Replicas)
		case MoveDirs:
			text += fmt.Sprintf(" to %s on %d", item.Dir, request.Broker)
		}
		if err := a.of(item); err != nil {
			text += fmt.Sprintf(" (%v)", err)
		}
		s.printf("%s", text)
	}
	return a
}

// configure makes the edits that succeed, and prints a line for each resource.
func (s *script) configure(request Request) Answer {
	a := Answer{Request: request}
	for k, e := range request.Edits {
		if k == 0 || e.Resource != request.Edits[k-1].Resource {
			if err := s.answer(Configure, spellResource(e.Resource)); err != nil {
				a.Resources = withEntry(a.Resources, e.Resource, err)
				s.printf("> configure %s (%v):", e.Resource, err)
			} else {
				s.printf("> configure %s:", e.Resource)
			}
		}
		s.out[len(s.out)-1] += strings.TrimSuffix(fmt.Sprintf(" %s %s=%s", e.Op, shortKeys[e.Key], e.Value), "=")
		if a.Resources[e.Resource] == nil {
			s.edit(e)
		}
	}
	return a
}

func phases(r *Run) string {
	var parts []string
	for i, m := range r.Schedule.Moves {
		text := fmt.Sprintf("%s %s", m.ID, r.Moves.Of(i))
		if r.Moves.Of(i) == Ended {
			o := r.Outcomes.Of(i)
			text += " (" + strings.TrimSpace(fmt.Sprintf("%s %s", o.State, o.Cause)) + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func (s *script) printPhases(label string, r *Run) {
	s.fault = r.Moves.Err()
	s.printf("%s: %s", label, phases(r))
}

func (s *script) printEvents(events []Event) {
	for _, e := range events {
		text := "event " + string(e.Kind)
		if e.Move != nil {
			text += " " + e.Move.String()
		}
		s.printf("%s", strings.TrimSuffix(text+": "+e.Message, ": "))
	}
}

func (s *script) printReport(report Report) {
	for _, o := range report.Run.NotCancelled {
		for i := range o.Moves.All() {
			s.printf("not cancelled %s (%s): %s", report.Run.move(i).ID, o.Cause, o.Reason)
		}
	}
	if report.Blocked != "" {
		s.printf("blocked: %s", report.Blocked)
	}
	if report.Err != nil {
		s.printf("error: %v", report.Err)
	}
	for _, left := range report.Unrestored {
		s.printf("unrestored %s: %s=%s", left.Resource, shortKeys[left.Key], left.Value)
	}
	if report.UnrestoredErr != nil {
		s.printf("error: %v", report.UnrestoredErr)
	}
	if report.Finished {
		s.printf("finished")
	}
}
