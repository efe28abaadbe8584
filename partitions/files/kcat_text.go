package files

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// These match the lines of kcat -L, once each run of spaces is one space. An error
// may follow a topic or a partition.
var (
	kcatTitle     = regexp.MustCompile(`^Metadata for (.*) \(from broker `)
	kcatCount     = regexp.MustCompile(`^(\d{1,9}) (brokers|topics):$`)
	kcatBroker    = regexp.MustCompile(`^broker (\d+) at (\S+)(?: \(controller\))?$`)
	kcatTopic     = regexp.MustCompile(`^topic ["“](.*)["”] with (\d{1,9}) partitions: ?(.*)$`)
	kcatPartition = regexp.MustCompile(`^partition (\d+), leader (-?\d+), replicas: ?([\d,]*), isrs: ?([\d,]*)(?:, ((?:Broker|Local|Err-|Unknown).*))?$`)
	// kcatFragment matches the start or the end of a row.
	kcatFragment = regexp.MustCompile(`^(partition \d|broker \d+ at|topic ")|isrs:|^[\d, ]*\d[\d, ]*$`)
)

// A tally compares how many brokers, topics or partitions the listing declares
// with how many follow.
type tally struct {
	line           int // of the declaration; 0 if there is none
	declared, rows int
}

type kcatTextReader struct {
	kcatListing
	store
	titleLine                               int
	brokerTally, topicTally, partitionTally tally
	current                                 string // the topic whose partitions follow
	passed, firstPass                       int    // lines of unknown text within the listing
}

func readKcatText(text string) (partitions.Snapshot, []string, error) {
	in := kcatTextReader{kcatListing: kcatListing{report: &report{}}}
	for l := range in.linesOf(text) {
		in.read(l)
	}
	in.endTopic()
	in.checkTally(in.brokerTally, "brokers")
	in.checkTally(in.topicTally, "topics")
	if in.titleLine == 0 {
		in.lacks("the first line of kcat's output, which says whether it lists all topics, is missing")
	}
	if in.passed > 0 {
		in.notef("passed over text that is not kcat's output, on line %s", spell.AndMore(strconv.Itoa(in.firstPass), in.passed-1))
	}
	return in.snapshot()
}

func (in *kcatTextReader) read(l line) {
	const longest = 1 << 15 // a partition with two lists at their limit is shorter
	text := strings.Join(strings.Fields(l.text[:min(len(l.text), longest)]), " ")
	for _, form := range []struct {
		pattern *regexp.Regexp
		read    func(l line, parts []string)
	}{
		{kcatPartition, in.partitionLine}, {kcatTopic, in.topicLine}, {kcatBroker, in.brokerLine},
		{kcatCount, in.countLine}, {kcatTitle, in.title},
	} {
		parts := form.pattern.FindStringSubmatch(text)
		if parts != nil {
			form.read(l, parts[1:])
			return
		}
	}
	switch {
	case in.brokerTally.line == 0 || isComment(text) || isNoise(text):
	case kcatFragment.MatchString(text):
		in.faultf(l.number, "%s is not a whole line of kcat -L; the output was wrapped or cut short", quote(text))
	default:
		in.passed++
		if in.passed == 1 {
			in.firstPass = l.number
		}
	}
}

func (in *kcatTextReader) title(l line, parts []string) {
	if in.titleLine > 0 {
		in.faultf(l.number, "a second listing starts here, after the one on line %d; keep the output of one run", in.titleLine)
	}
	in.titleLine = l.number
	if parts[0] != "all topics" {
		in.lacks(oneTopicOnly)
	}
}

func (in *kcatTextReader) countLine(l line, parts []string) {
	t := &in.brokerTally
	if parts[1] == "topics" {
		t = &in.topicTally
	}
	t.line = l.number
	t.declared, _ = strconv.Atoi(parts[0]) // the pattern admits only what fits
}

func (in *kcatTextReader) brokerLine(l line, parts []string) {
	in.brokerTally.rows++
	id, ok := parseInt32(parts[0])
	if !ok {
		in.faultf(l.number, "%s is not a broker id", quote(parts[0]))
		return
	}
	in.addBroker(l.number, id, parts[1])
}

func (in *kcatTextReader) topicLine(l line, parts []string) {
	in.endTopic()
	in.topicTally.rows++
	in.current, in.partitionTally = in.topic(parts[0]), tally{line: l.number}
	in.partitionTally.declared, _ = strconv.Atoi(parts[1]) // the pattern admits only what fits
	switch {
	case !isTopicName(in.current):
		in.faultf(l.number, "%s is not a topic name; %s", quote(in.current), topicNameRule)
		in.current = ""
	case parts[2] != "":
		in.topicFailed(in.current, parts[2])
	}
}

func (in *kcatTextReader) partitionLine(l line, parts []string) {
	in.partitionTally.rows++
	number, numbered := parseInt32(parts[0])
	leader, led := parseInt32(parts[1])
	replicas, replicasOK := in.parseIDs(parts[2])
	isr, isrOK := in.parseIDs(parts[3])
	switch {
	case in.partitionTally.line == 0:
		in.faultf(l.number, "no topic's line stands above this partition; the output was cut short or filtered")
	case !numbered || !led || !replicasOK || !isrOK:
		in.faultf(l.number, "%s has a faulty number or list of brokers", quote(l.text))
	case in.current != "": // else the topic's line has the fault
		p := partitions.Partition{Topic: in.current, Partition: number, Leader: leader, Replicas: replicas, ISR: isr}
		if !l.ended && parts[4] == "" {
			in.checkLastISR(l.number, p)
		}
		in.addPartition(l.number, p, parts[4])
	}
}

func (in *kcatTextReader) endTopic() {
	if in.current != "" {
		in.checkTally(in.partitionTally, "partitions of topic "+in.current)
	}
}

func (in *kcatTextReader) checkTally(t tally, what string) {
	switch {
	case t.line == 0:
		in.faultf(0, "the line that counts the %s is missing; the output of kcat was cut short or filtered", what)
	case t.rows != t.declared:
		in.faultf(t.line, "kcat declares %d %s and lists %d; the output was cut short or filtered", t.declared, what, t.rows)
	}
}
