package files

import (
	"fmt"
	"io"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ReadPlan reads a plan in any of these forms, keeping every row in its order:
//
//   - Kafka's reassignment JSON.
//   - The saved output of kafka-reassign-partitions --generate, or of
//     kafka-assigner. The proposal is the plan, and the current assignment gives
//     each change its From.
//   - A table with the columns Topic, Partition and Replicas, and perhaps Log
//     Dirs and From: plain, with borders, or saved from a spreadsheet.
//
// A fault in the file, including all that [partitions.Plan.Check] finds, is an
// [*Error]. The plan then holds the rows that could be read, so that they can be
// validated too and every fault shown at once. It must not be carried out.
//
// The saved output of --execute ends with the plan in old releases, and is then
// read like that of --generate. Otherwise it holds no plan but the one that undoes
// that run, which is returned with [ErrRollbackOnly].
func ReadPlan(r io.Reader) (plan partitions.Plan, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return plan, nil, err
	}
	if h, found := findHeading(text); found {
		return readTable(text, h)
	}
	in := planReader{scanner: newScanner(text), plans: map[int]*partitions.Plan{}}
	docs := in.documents(in.member)
	if len(docs) == 0 && in.count() == 0 {
		if other := otherKind(text); other != foreign {
			return plan, nil, refuse(0, "this is %s, not a plan", other)
		}
		return plan, nil, refuse(0, `found no plan: neither JSON with "partitions", nor a table headed Topic, Partition and Replicas`)
	}
	if in.broken {
		return plan, nil, in.err()
	}

	chosen, before, err := in.choose(docs)
	if err != nil {
		return plan, nil, err
	}
	if chosen >= 0 {
		plan = *in.plans[chosen]
	}
	if before >= 0 {
		in.fillFrom(plan, *in.plans[before])
	}
	in.checkPlan(plan)
	if err := in.err(); err != nil {
		return plan, nil, err
	}
	if docs[chosen].role == rollback {
		err = ErrRollbackOnly
	}
	return plan, in.notes, err
}

func (r *report) checkPlan(plan partitions.Plan) {
	if !printable(plan.ClusterID) {
		r.faultf(0, "the cluster id %s holds a control character", quote(plan.ClusterID))
	}
	for _, p := range plan.Check() {
		r.add(p)
	}
}

type planReader struct {
	*scanner
	plans    map[int]*partitions.Plan // by the number of the document
	unknown  map[string]bool          // the keys that have had their note
	sawState bool                     // an entry had an ISR, as a snapshot's do
}

// choose returns the document that is the plan, and the one that holds the lists
// from before it. Either may be -1; the first only if a fault was recorded.
func (in *planReader) choose(docs []document) (chosen, before int, err error) {
	var plans, repeats, befores []int
	for i, doc := range docs {
		switch {
		case doc.kind() == kcatKind || doc.kind() == logDirsKind:
			return -1, -1, refuse(doc.line, "this is %s, not a plan", doc.kind())
		case doc.kind() == snapshotKind && (in.sawState || !doc.keys["partitions"]):
			return -1, -1, refuse(doc.line, "this is a snapshot, not a plan")
		case doc.kind() == topicsKind && len(docs) == 1:
			return -1, -1, refuse(doc.line, "this is a topic list, not a plan; make a plan for its topics first")
		case doc.kind() == topicsKind: // shown above the output that was made from it
		case doc.role == current || doc.role == rollback:
			befores = append(befores, i)
		case doc.role == started:
			repeats = append(repeats, i)
		default:
			plans = append(plans, i)
		}
	}
	if len(plans) == 0 {
		plans = repeats
	}
	if len(plans) == 0 {
		plans, befores = befores, nil
	}
	switch {
	case len(plans) == 0 && in.count() > 0:
		return -1, -1, nil
	case len(plans) == 0:
		return -1, -1, refuse(0, "these are topic lists, not a plan")
	case len(plans) > 1:
		return -1, -1, in.twoPlans(docs[plans[0]], docs[plans[1]])
	}
	chosen, before = plans[0], -1
	switch doc := docs[chosen]; {
	case doc.role == current && in.count() == 0:
		in.faultf(doc.line, "this is the current assignment, and no proposal follows; the file was cut short, or delete its heading to use it as a plan")
	case doc.role == unlabelled && len(befores) > 0:
		return -1, -1, in.twoPlans(doc, docs[befores[0]])
	}
	for _, i := range befores {
		if i < chosen || before < 0 {
			before = i
		}
	}
	return chosen, before, nil
}

func (in *planReader) twoPlans(a, b document) error {
	in.faultf(max(a.line, b.line), "a second plan starts here, and no heading tells it apart from the one on line %d; keep only one", min(a.line, b.line))
	return in.err()
}

func (in *planReader) fillFrom(plan, before partitions.Plan) {
	from := make(map[partitions.ID][]int32, len(before.Partitions))
	for _, c := range before.Partitions {
		if _, twice := from[c.ID()]; twice {
			in.faultf(c.Line, "%s is in the current assignment twice", c.ID())
		}
		from[c.ID()] = c.Replicas
	}
	for i := range plan.Partitions {
		if c := &plan.Partitions[i]; c.From == nil && len(from[c.ID()]) > 0 {
			c.From = from[c.ID()]
		}
	}
}

func (in *planReader) member(nth int, key string) bool {
	if in.fresh {
		in.plans[nth] = &partitions.Plan{Partitions: []partitions.Change{}}
	}
	plan := in.plans[nth]
	switch key {
	case "cluster_id":
		plan.ClusterID = in.optionalString(key)
	case "partitions":
		entries := changeObject
		entries.unknown = in.noteUnknown
		entries.each(in.scanner, key, func(c *partitions.Change, line int) {
			c.Line = line
			plan.Partitions = append(plan.Partitions, *c)
			in.checkEarly(len(plan.Partitions), func(r *report) { r.checkPlan(*plan) })
		})
	default:
		value, line := in.skip()
		if strings.Contains(value, `"topic"`) && strings.Contains(value, `"replicas"`) {
			in.notef(`the entries under %s on line %d were passed over; only those under "partitions" are the plan`, quote(key), line)
		}
	}
	return true
}

// changeObject is an entry of a plan. TestEveryFieldIsCarried fails for a field
// of Change that it lacks.
var changeObject = object[partitions.Change]{
	topic: func(c *partitions.Change) string { return c.Topic },
	members: []member[partitions.Change]{
		{"topic", required, func(s *scanner, key string, c *partitions.Change) { c.Topic = s.topicName(key) }},
		{"partition", required, func(s *scanner, key string, c *partitions.Change) { c.Partition = s.int32(key) }},
		{"replicas", required, func(s *scanner, key string, c *partitions.Change) { c.Replicas = s.brokers(key) }},
		{"from", optional, func(s *scanner, key string, c *partitions.Change) { c.From = s.optionalBrokers(key) }},
		{"log_dirs", optional, func(s *scanner, key string, c *partitions.Change) {
			for more := s.array(key); more; more = s.more() {
				c.LogDirs = append(c.LogDirs, s.topic(s.string(key)))
				if len(c.LogDirs) > maxList {
					s.stop(s.line(), fmt.Sprintf("%q is longer than the limit of %d directories", key, maxList))
				}
			}
		}},
	},
}

// noteUnknown speaks up for a key that Kafka passes over in silence, since it may
// be a misspelt "log_dirs".
func (in *planReader) noteUnknown(key string) {
	in.sawState = in.sawState || key == "isr"
	if !in.unknown[key] && len(in.unknown) < 10 {
		if in.unknown == nil {
			in.unknown = map[string]bool{}
		}
		in.unknown[key] = true
		in.notef("the key %s, first on line %d, is not known and was passed over", quote(key), in.line())
	}
}
