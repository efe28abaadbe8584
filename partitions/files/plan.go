package files

import (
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
	in.faultf(max(a.line, b.line), "a second plan starts here, with nothing to tell it from the one on line %d; keep only one", min(a.line, b.line))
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
		if !in.null() {
			plan.ClusterID = strings.Clone(in.string(key))
		}
	case "partitions":
		for more := in.array(key); more; more = in.next(']') {
			if !in.isObject(key) {
				continue
			}
			c, ok := in.change()
			if ok {
				plan.Partitions = append(plan.Partitions, c)
			}
		}
	default:
		line, value := in.line, in.skip()
		if strings.Contains(value, `"topic"`) && strings.Contains(value, `"replicas"`) {
			in.notef(`the entries under %s on line %d were passed over; only those under "partitions" are the plan`, quote(key), line)
		}
	}
	return true
}

func (in *planReader) change() (partitions.Change, bool) {
	c, before := partitions.Change{Line: in.line}, in.count()
	var seen keySet
	for more := in.open('}'); more; more = in.next('}') {
		var bit keySet
		key := in.key()
		switch key {
		case "topic":
			bit, c.Topic = 1<<0, in.topicName(key)
		case "partition":
			bit, c.Partition = 1<<1, in.int32(key)
		case "replicas":
			bit, c.Replicas = 1<<2, in.brokers(key)
		case "from":
			bit, c.From = 1<<3, in.optionalBrokers(key)
		case "log_dirs":
			bit = 1 << 4
			for more := in.array(key); more; more = in.next(']') {
				c.LogDirs = append(c.LogDirs, in.topic(in.string(key)))
			}
		default:
			in.skipUnknown(key)
		}
		in.mark(&seen, bit, key)
	}
	in.require(c.Line, c.Topic, seen, "topic", "partition", "replicas")
	return c, in.count() == before
}

// skipUnknown passes over a key as Kafka does, but not in silence: it may be a
// misspelt "log_dirs".
func (in *planReader) skipUnknown(key string) {
	in.sawState = in.sawState || key == "isr"
	if !in.unknown[key] && len(in.unknown) < 10 {
		if in.unknown == nil {
			in.unknown = map[string]bool{}
		}
		in.unknown[key] = true
		in.notef("the key %s, first on line %d, is not known and was passed over", quote(key), in.line)
	}
	in.skip()
}

// topicName reads a string that must be a name that Kafka allows.
func (s *scanner) topicName(key string) string {
	before := s.count()
	name := s.string(key)
	if s.count() == before && !isTopicName(name) {
		s.faultf(s.line, "%s is not a topic name; %s", quote(name), topicNameRule)
		return ""
	}
	return s.topic(name)
}
