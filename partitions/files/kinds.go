package files

import (
	"regexp"
	"strings"
)

// A kind is what a file or a JSON document turns out to be, in the words of a message.
type kind string

const (
	foreign      kind = ""
	snapshotKind kind = "a snapshot"
	planKind     kind = "a plan"
	topicsKind   kind = "a topic list"
	describeKind kind = "the output of kafka-topics --describe"
	kcatKind     kind = "the output of kcat -L"
	logDirsKind  kind = "kafka-log-dirs output"
	rpkKind      kind = "rpk's output"
	secretsKind  kind = "a file of client properties or keys"
)

func (d document) kind() kind {
	switch {
	case d.keys["brokers"] && d.keys["partitions"]:
		return snapshotKind
	case d.keys["originating_broker"] || d.keys["brokers"] && d.keys["topics"]:
		return kcatKind
	case d.keys["brokers"] && strings.Contains(d.text, `"logDirs"`):
		return logDirsKind
	case d.keys["brokers"]:
		return snapshotKind
	case d.keys["partitions"]:
		return planKind
	case d.keys["topics"]:
		return topicsKind
	}
	return foreign
}

var (
	// clientSetting matches a line of a file that holds passwords or a private key.
	clientSetting = regexp.MustCompile(`^(security\.protocol|(sasl|ssl)\.[\w.]+)[=:]|-----BEGIN [A-Z ]*PRIVATE KEY`)
	// kcatLine matches a line that only kcat -L prints.
	kcatLine = regexp.MustCompile(`^(Metadata\s+for\s.*\(from\s+broker\s|\d+\s+brokers:$|partition\s+\d+,\s+leader\s)`)
	// logDirsProgress matches what kafka-log-dirs prints before its JSON.
	logDirsProgress = regexp.MustCompile(`^(Querying brokers for|Received) log director`)
	// rpkLine matches a line of the summary or the headings of rpk topic describe.
	rpkLine = regexp.MustCompile(`^PARTITION(S\s+\d+$|\s+LEADER\s+(EPOCH|REPLICAS)\b)`)
)

// otherKind names the form of a file that a reader found nothing in, or returns "".
// Describe output is read wherever it stands, so it wins over other tools' listings.
func otherKind(text string) kind {
	h, headed := findHeading(text)
	if headed && !h.loose {
		return planKind
	}
	const enough = 4096 // of a line, which may be the whole of a huge file
	listing, onlyNames, names := foreign, true, 0
	for l := range lines(text) {
		switch start := l.text[:min(len(l.text), enough)]; {
		case isTopicName(start):
			names++
		case isDescribeRow(start):
			return describeKind
		case clientSetting.MatchString(start):
			return secretsKind
		case listing != foreign:
		case kcatLine.MatchString(start):
			listing = kcatKind
		case rpkLine.MatchString(start):
			listing = rpkKind
		case logDirsProgress.MatchString(start):
			listing = logDirsKind
		case onlyNames:
			onlyNames = isComment(start) || markedForDeletion.MatchString(start)
		}
	}
	switch {
	case listing != foreign:
		return listing
	case headed:
		return planKind
	case names > 0 && onlyNames:
		return topicsKind
	}
	return foreign
}

func isDescribeRow(text string) bool {
	f := splitFields(text)
	return f.has(topicField) && f.has(partitionField) && (f.has(replicasField) || !isNoise(text))
}
