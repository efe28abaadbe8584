package files

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A describedTopic is what a topic's own line said, and what followed it.
type describedTopic struct {
	line          int // 0 if it has no line of its own
	count, factor int32
	minISR        int32
	deleting      bool
	constrained   bool
	rows          int32 // faulty ones too
	highest       int32
}

var (
	// died matches the last words of a run that did not finish.
	died = regexp.MustCompile(`^(Exception in thread "main"|command terminated with exit code|\^C|Killed$|Terminated$)`)
	// elision matches what people put in place of the lines that they left out.
	elision = regexp.MustCompile(`(?i)^[\[(<]? ?(\.{3,}|…+|snip(ped)?|truncated) ?[\])>]?$`)
)

type describeReader struct {
	report
	store
	partitions []partitions.Partition
	lines      []int32
	described  map[string]*describedTopic
	order      []string
	live       partitions.BrokerSet
	failedAt   int // the line on which the tool said that it failed
	diedAt     int // the line after the last row that shows that it was stopped
	elided     bool
	showsMoves bool // it is from a release that prints running reassignments
	passed     int  // lines of unknown text below the first row
	firstPass  int
}

// readListing reads the text that a tool printed about a cluster.
func readListing(text string) (partitions.Snapshot, []string, error) {
	in := describeReader{described: map[string]*describedTopic{}, live: partitions.BrokerSet{}}
	for l := range in.linesOf(text) {
		in.read(l)
	}
	if len(in.order) == 0 {
		switch other := otherKind(text); {
		case in.failedAt > 0:
			return partitions.Snapshot{}, nil, refuse(in.failedAt, "kafka-topics failed here, and described nothing")
		case other == kcatKind:
			return readKcatText(text)
		case other == planKind || other == topicsKind || other == rpkKind || other == logDirsKind:
			return partitions.Snapshot{}, nil, notASnapshot(other)
		case in.count() == 0:
			in.faultf(0, `found no snapshot: neither JSON with "brokers" and "partitions", nor the output of kafka-topics --describe or kcat -L`)
		}
	}
	s := in.snapshot()
	if err := in.err(); err != nil {
		return partitions.Snapshot{}, nil, err
	}
	return s, in.notes, nil
}

func (in *describeReader) read(l line) {
	if isComment(l.text) {
		return
	}
	const rowFields = 1<<partitionField | 1<<leaderField | 1<<replicasField | 1<<isrField
	f, started := splitFields(l.text), len(in.order) > 0
	whole := f.has(topicField) && (f.seen&rowFields == rowFields || f.has(countField))
	const newerFields = 1<<addingField | 1<<removingField | 1<<eligibleField
	if whole && (f.seen&newerFields != 0 || f.has(countField) && strings.Contains(l.text, "TopicId:")) {
		in.showsMoves = true
	}
	switch {
	case strings.HasPrefix(l.text, "Error while executing topic command"):
		in.failedAt = l.number
	case !started && f.seen == 0: // spare a long text that is no listing the test for noise
	case !whole && started && died.MatchString(l.text):
		in.diedAt = l.number
	case !whole && started && elision.MatchString(l.text):
		in.elided = true
	case !whole && isNoise(l.text):
	case f.has(topicField) && f.repeated:
		in.faultf(l.number, "a field is given twice; were two lines joined?")
	case f.has(topicField) && f.has(countField):
		in.topicLine(l, &f)
	case f.has(topicField) && f.seen&rowFields != 0:
		in.partitionLine(l, &f)
	case started && isFragment(l, &f):
		in.faultf(l.number, "%s is only part of a line; the output was wrapped or cut short", quote(l.text))
	case !started && f.has(replicasField) && f.has(isrField):
		in.faultf(l.number, "%s names no topic; the start of the line is missing", quote(l.text))
	case started && strings.Trim(l.text, `,;"`) != "":
		in.passed++
		if in.passed == 1 {
			in.firstPass = l.number
		}
	}
}

// isFragment reports whether a line that is no row looks like a piece of one.
func isFragment(l line, f *fields) bool {
	return f.seen&^(1<<configsField|1<<offlineField) != 0 ||
		strings.Trim(l.text, "0123456789,") == "" && strings.Trim(l.text, ",") != "" ||
		!l.ended && strings.HasPrefix("Topic", l.text)
}

// lookUp returns the topic that a line is about, or nil if its name is faulty.
func (in *describeReader) lookUp(l line, f *fields) (string, *describedTopic) {
	if !isTopicName(f.values[topicField]) {
		in.faultf(l.number, "%s is not a topic name; %s", quote(f.values[topicField]), topicNameRule)
		return "", nil
	}
	name := in.topic(f.values[topicField])
	t := in.described[name]
	if t == nil {
		t = &describedTopic{}
		in.described[name], in.order = t, append(in.order, name)
	}
	t.deleting = t.deleting || strings.EqualFold(f.values[deletionField], "true")
	return name, t
}

func (in *describeReader) topicLine(l line, f *fields) {
	name, t := in.lookUp(l, f)
	if t == nil {
		return
	}
	if t.line > 0 {
		in.faultf(l.number, "topic %s is described twice, first on line %d; keep the output of one run", name, t.line)
		return
	}
	count, ok := parseInt32(f.values[countField])
	if !ok || count < 0 {
		in.faultf(l.number, "topic %s: %s is not a partition count", name, quote(f.values[countField]))
		return
	}
	t.line, t.count = l.number, count
	t.factor, _ = parseInt32(f.values[factorField]) // 0 if unknown
	for setting := range strings.FieldsFuncSeq(f.values[configsField], func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }) {
		rules, found := strings.CutPrefix(strings.Trim(setting, `"`), "confluent.placement.constraints=")
		if found && rules != "" {
			t.constrained = true
		}
		if value, found := strings.CutPrefix(setting, "min.insync.replicas="); found {
			t.minISR, ok = parseInt32(value)
			if !ok || t.minISR < 1 {
				t.minISR = 0
				in.faultf(l.number, "topic %s: %s is not a value for min.insync.replicas", name, quote(value))
			}
		}
	}
}

func (in *describeReader) partitionLine(l line, f *fields) {
	name, t := in.lookUp(l, f)
	if t == nil {
		return
	}
	t.rows, in.diedAt = t.rows+1, 0
	for _, need := range []field{partitionField, leaderField, replicasField, isrField} {
		if !f.has(need) {
			in.faultf(l.number, "a partition of %s has no %s; the line was wrapped or cut short", name, fieldNames[need])
			return
		}
	}
	before := in.count()
	number := func(which field) int32 {
		n, ok := parseInt32(f.values[which])
		if !ok {
			in.faultf(l.number, "topic %s: %s is %s, which is not a number", name, fieldNames[which], quote(f.values[which]))
		}
		return n
	}
	list := func(which field) []int32 {
		if value := f.values[which]; value == "" || strings.EqualFold(value, "N/A") {
			return nil
		}
		ids, ok := in.parseIDs(f.values[which])
		if !ok {
			in.faultf(l.number, "topic %s: %s is %s, which is not a list of brokers", name, fieldNames[which], quote(f.values[which]))
		}
		return ids
	}
	p := partitions.Partition{
		Topic: name, Partition: number(partitionField), Leader: partitions.NoLeader,
		Replicas: list(replicasField), ISR: list(isrField),
		Adding: list(addingField), Removing: list(removingField), Observers: list(observersField),
		Internal: partitions.IsInternal(name),
	}
	if !strings.EqualFold(f.values[leaderField], "none") {
		p.Leader = number(leaderField)
	}
	if p.Leader == partitions.NoLeader && len(p.ISR) == 0 {
		p.Eligible = list(eligibleField)
		if len(p.Eligible) == 0 {
			p.Eligible = list(lastEligibleField)
		}
	}
	offline, liveObservers := list(offlineField), list(liveObserversField)
	if in.count() > before {
		return
	}
	if !f.has(observersField) { // Confluent 5.4 names only the live ones
		p.Observers = liveObservers
	}
	p.ISR = slices.DeleteFunc(p.ISR, func(id int32) bool { return id == partitions.NoLeader })
	if p.ISR == nil {
		p.ISR = []int32{}
	}
	if !l.ended && strings.HasSuffix(l.raw, f.values[isrField]) {
		in.checkLastISR(l.number, p)
	}
	t.highest = max(t.highest, p.Partition)
	in.partitions, in.lines = append(in.partitions, p), append(in.lines, int32(l.number))
	in.checkEarly(len(in.lines), func(r *report) { r.checkSnapshot(partitions.Snapshot{Partitions: in.partitions}, nil, in.lines) })

	if p.Leader >= 0 {
		in.markLive([]int32{p.Leader}, nil)
		in.markLive(p.ISR, offline)
	}
	// An observer is never in the ISR, so only these fields can vouch for its broker.
	in.markLive(liveObservers, nil)
	if f.has(offlineField) {
		in.markLive(p.Observers, offline)
	}
}

// checkLastISR is for a partition whose ISR ends the file, without a line end.
func (r *report) checkLastISR(line int, p partitions.Partition) {
	if p.Leader < 0 || len(p.ISR) >= len(p.Replicas) {
		return
	}
	if !slices.Contains(p.ISR, p.Leader) {
		r.faultf(line, "the file ends in the middle of the ISR of %s; it was cut short", p.ID())
	}
	r.notef("line %d has no line end; if the file was cut short there, the ISR of %s is too", line, p.ID())
}

func (in *describeReader) markLive(ids, except []int32) {
	for _, id := range ids {
		if id >= 0 && !in.live[id] && !slices.Contains(except, id) {
			in.live[id] = true
		}
	}
}

// snapshot puts the lines together, once all are read.
func (in *describeReader) snapshot() partitions.Snapshot {
	s := partitions.Snapshot{Brokers: []partitions.Broker{}, Partitions: in.partitions, MayHideTopics: true}
	in.checkSnapshot(s, nil, in.lines)
	for _, id := range slices.Sorted(maps.Keys(in.live)) {
		s.Brokers = append(s.Brokers, partitions.Broker{ID: id})
	}
	partial, lacksMinISR := false, false
	for _, name := range in.order {
		switch t := in.described[name]; {
		case t.deleting:
			s.Deleting = append(s.Deleting, name)
			in.notef("topic %s is being deleted, and is left out", name)
			continue
		case t.line == 0:
			partial = true
		case t.rows < t.count:
			in.faultf(t.line, "topic %s declares %d partitions and has %d; the output was cut short or filtered", name, t.count, t.rows)
		case t.highest >= t.count && t.rows > 0:
			in.faultf(t.line, "topic %s declares %d partitions and has partition %d", name, t.count, t.highest)
		}
		lacksMinISR = lacksMinISR || in.described[name].minISR == 0
	}
	slices.Sort(s.Deleting)
	s.Partitions = in.settle()
	in.markHiddenMoves(s.Partitions)

	gap := func(lacks bool, part partitions.Part, reason string) {
		if lacks {
			s.Gaps = append(s.Gaps, partitions.Gap{Part: part, Reason: reason})
		}
	}
	gap(in.failedAt > 0 || in.diedAt > 0, partitions.PartPartitions, "kafka-topics failed before it had described every topic")
	gap(in.elided, partitions.PartPartitions, "the describe output has a mark, such as ..., for lines that were left out")
	gap(partial, partitions.PartPartitions, "the describe output lists partitions without their topic's line, so it was filtered")
	gap(true, partitions.PartBrokers, "describe output names only the brokers that hold replicas")
	gap(true, partitions.PartRacks, "describe output does not tell them")
	gap(lacksMinISR, partitions.PartMinISR, "describe output shows min.insync.replicas only for topics that have it set")
	gap(true, partitions.PartSizes, "describe output does not tell them")
	in.noteUnseenBrokers(s)
	if in.passed > 0 {
		in.notef("passed over text that is not describe output, on line %s", spell.AndMore(strconv.Itoa(in.firstPass), in.passed-1))
	}
	return s
}

// settle gives each partition its topic's settings, and sorts those that stay.
func (in *describeReader) settle() []partitions.Partition {
	kept := in.partitions[:0]
	for _, p := range in.partitions {
		if t := in.described[p.Topic]; !t.deleting {
			p.MinISR, p.Constrained = t.minISR, t.constrained
			kept = append(kept, p)
		}
	}
	slices.SortFunc(kept, func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	return kept
}
