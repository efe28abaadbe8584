package files

import (
	"io"
	"regexp"
	"strings"
)

// markedForDeletion matches such a line in the output of kafka-topics --list.
var markedForDeletion = regexp.MustCompile(`^[\w.-]+\s+[-–—]\s+marked\s+for\s+deletion$`)

// ReadTopics reads Kafka's topics JSON, or one name to a line. It returns each
// name once, in the file's order. Names are literal, never patterns. A topic that
// is marked for deletion is left out, with a note.
//
// A list without a topic is an error, since callers take none to mean all. A
// fault in the file is an [*Error]; any other error is r's.
func ReadTopics(r io.Reader) (topics, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return nil, nil, err
	}
	in := topicsReader{scanner: newScanner(text), seen: map[string]bool{}}
	docs := in.documents(in.member)
	switch {
	case in.broken:
	case len(docs) > 1 && docs[0].kind() == topicsKind:
		in.faultf(docs[1].line, "a second JSON document starts here; keep only one")
	case len(docs) > 0 && !docs[0].keys["topics"]:
		return nil, nil, refuse(docs[0].line, "this is %s, not a topic list", docs[0].kind())
	case len(docs) > 0:
		in.noteNamesAbove(docs[0].line)
	case in.count() == 0:
		in.plainList(text)
		if in.count() > 0 {
			if other := otherKind(text); other != foreign && other != topicsKind {
				return nil, nil, refuse(0, "this is %s, not a topic list", other)
			}
		}
	}
	if len(in.names) == 0 && in.count() == 0 {
		in.faultf(0, "the list names no topic")
	}
	if err := in.err(); err != nil {
		return nil, nil, err
	}
	return in.names, in.notes, nil
}

type topicsReader struct {
	*scanner
	names []string
	seen  map[string]bool
}

func (in *topicsReader) keep(name string) {
	if !in.seen[name] {
		name = strings.Clone(name)
		in.seen[name], in.names = true, append(in.names, name)
	}
}

// topicObject is an entry of Kafka's topics JSON.
var topicObject = object[string]{members: []member[string]{
	{"topic", required, func(s *scanner, key string, name *string) { *name = s.topicName(key) }},
}}

func (in *topicsReader) member(_ int, key string) bool {
	if key != "topics" {
		return false
	}
	for more := in.array(key); more; more = in.more() {
		if in.peek() == '"' {
			in.keep(in.topicName(key))
			continue
		}
		if !in.isObject(key) {
			continue
		}
		var name string
		topicObject.read(in.scanner, &name)
		in.keep(name)
	}
	return true
}

// noteNamesAbove speaks up for what may be a plain list above the JSON.
func (in *topicsReader) noteNamesAbove(first int) {
	for l := range lines(in.text) {
		if l.number >= first {
			return
		}
		if isTopicName(l.text) && !isBorder(l.text) && !in.seen[l.text] {
			in.notef("passed over line %d, %s, which is above the JSON", l.number, quote(l.text))
		}
	}
}

func (in *topicsReader) plainList(text string) {
	user := "" // of the first shell prompt
	for l := range in.linesOf(text) {
		name := strings.Trim(cutComment(l.text), "\",; \t") // as a spreadsheet leaves it
		switch {
		case name == "" || isComment(l.text):
		case isTopicName(name):
			in.keep(name)
		case markedForDeletion.MatchString(name):
			in.notef("topic %s is being deleted, and is left out", strings.Fields(name)[0])
		case isNoise(l.text):
			// After a file without a final line end, the prompt lands on its last name.
			who, _, isPrompt := strings.Cut(l.text, "@")
			if isPrompt && user == "" {
				user = who
			} else if isPrompt && who != user && strings.HasSuffix(who, user) {
				in.faultf(l.number, "a name and a shell prompt have run together in %s; delete the prompt", quote(l.text))
			}
			in.notef("passed over line %d, %s", l.number, quote(l.text))
		default:
			in.faultf(l.number, "%s is not a topic name; give one name to a line, and start a comment with #", quote(l.text))
		}
	}
}
