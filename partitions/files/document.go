package files

import (
	"fmt"
	"regexp"
	"strings"
)

// formatVersion is the version of each JSON format that is written and read.
const formatVersion = 1

// maxDocuments is far more than any tool prints in one run.
const maxDocuments = 100

// A role is what the heading above a JSON document says it is.
type role int

const (
	unlabelled role = iota
	current
	proposed
	rollback // current, in the output of --execute
	started  // the plan, which --execute repeats at its end in old releases
)

// A document is one JSON object at the top of a file.
type document struct {
	line int
	role role
	keys map[string]bool
	text string // as far as it was read
}

var (
	// headings are those of kafka-reassign-partitions and of kafka-assigner.
	headings = regexp.MustCompile(`(?i)^[#*_\s]*(?:(current partition replica assignment|current assignment)|proposed partition reassignment configuration|new assignment)[\s:*_]*`)
	// startedHeading is followed by the plan, on the same line.
	startedHeading = regexp.MustCompile(`^(Successfully started reassignment of partitions\s*)\{`)
	// strayJSON matches what is left over when a bracket closes a document early.
	strayJSON = regexp.MustCompile(`^[,\s]*[\]}][\]},\s]*$|^,\s*($|[{"\[])|` + entryKey.String())
	entryKey  = regexp.MustCompile(`"(topics?|partitions?|replicas)"\s*:`)
)

// documents finds the JSON objects in a file, among whatever else it holds. For
// each key of each, it calls member, which reads the value or returns false.
// nth counts the documents before this one.
func (s *scanner) documents(member func(nth int, key string) bool) []document {
	var docs []document
	heading, headingLine := unlabelled, 0
	var stray report // faults only in a file that does hold JSON
	for !s.broken && !s.full() && (len(docs) == 0 || !stray.full()) && s.skipBlank() {
		if s.atDocument() {
			if s.decoder == nil { // a file without JSON is spared this pass
				s.text = dropNoise(s.text, s.pos)
			}
			doc, ok := s.document(len(docs), member)
			if ok {
				doc.role, heading = heading, unlabelled
				docs = append(docs, doc)
				if len(docs) == maxDocuments {
					s.stop(doc.line, "the file holds too many JSON documents; keep only one")
				}
			}
			continue
		}
		if next, length := s.heading(); length > 0 {
			if heading != unlabelled {
				stray.faultf(headingLine, "no JSON follows this heading")
			}
			heading, headingLine = next, s.line()
			s.pos += length
			continue
		}
		rest := s.restOfLine()
		s.pos += len(rest)
		switch text := strings.TrimSpace(rest); {
		case strings.HasPrefix(text, "Save this to use as the --reassignment-json-file"):
			if n := len(docs); n > 0 && docs[n-1].role != proposed {
				docs[n-1].role = rollback
			}
		case strings.HasPrefix(text, "Successfully started") || logDirsProgress.MatchString(text):
		case (strings.ContainsAny(text, `"]}`) || strings.HasPrefix(text, ",")) && strayJSON.MatchString(text) && !isComment(text) && !isNoise(text):
			stray.faultf(s.line(), "%s is outside any JSON document; check the brackets before it", quote(text))
		case len(docs) > 0 && docs[len(docs)-1].role == unlabelled && text != "" && len(s.notes) <= maxNotes && !isComment(text) && !isNoise(text):
			s.notef("passed over line %d, %s, which follows the JSON", s.line(), quote(text))
		}
	}
	if s.broken {
		return docs
	}
	if len(docs) > 0 {
		for _, p := range stray.problems {
			s.add(p)
		}
		s.unlisted += stray.unlisted
	}
	if heading != unlabelled {
		s.faultf(headingLine, "no JSON follows this heading; the file was cut short")
	}
	return docs
}

// heading returns the role and the length of the heading that starts here, if one does.
func (s *scanner) heading() (role, int) {
	const longest = 200
	text, _, _ := strings.Cut(s.text[s.pos:min(s.pos+longest, len(s.text))], "\n")
	if !strings.ContainsRune("#*_cCnNpPS", rune(text[0])) {
		return unlabelled, 0
	}
	if m := startedHeading.FindStringSubmatch(text); m != nil {
		return started, len(m[1])
	}
	switch m := headings.FindStringSubmatch(text); {
	case m == nil || len(m[0]) < len(text) && text[len(m[0])] != '{':
		return unlabelled, 0
	case m[1] != "":
		return current, len(m[0])
	default:
		return proposed, len(m[0])
	}
}

// skipBlank moves to the next text, and reports whether there is any.
func (s *scanner) skipBlank() bool {
	s.pos = len(s.text) - len(strings.TrimLeft(s.text[s.pos:], " \t\n"))
	return s.pos < len(s.text)
}

func (s *scanner) atDocument() bool {
	const enough = 300 // the line may be the whole of a huge file
	start, _, _ := strings.Cut(s.text[s.pos:min(s.pos+enough, len(s.text))], "\n")
	return start[0] == '{' && !isMarkup(start)
}

// document reads one object. It returns false for one that is none of ours, such
// as a line from a logger that writes JSON.
func (s *scanner) document(nth int, member func(nth int, key string) bool) (document, bool) {
	doc := document{line: s.line(), keys: map[string]bool{}}
	s.fresh = true
	before, version, versionLine := s.count(), int32(formatVersion), 0
	start := s.pos
	s.begin()
	for s.token(); s.more(); {
		key := s.quoted()
		if doc.keys[key] && !s.broken {
			s.faultf(s.line(), "%s is given twice in one object; keep one", quote(key))
		}
		doc.keys[key] = true
		if key == "version" {
			faults := s.count()
			v := s.int32(key)
			if s.count() == faults {
				version, versionLine = v, s.line()
			}
			continue
		}
		if !member(nth, key) {
			s.skip()
		}
		s.fresh = false
	}
	doc.text = s.text[start:s.pos]
	switch {
	case version > formatVersion && (doc.kind() != foreign || nth == 0 && len(doc.keys) > 1 && !doc.keys["message"]):
		s.rewind(before)
		s.broken = false
		s.stop(versionLine, fmt.Sprintf("the file is in format version %d, and only version 1 is known; a newer release may read it", version))
	case s.broken:
	case doc.kind() == planKind && doc.keys["replicas"]:
		s.faultf(doc.line, `"replicas" stands outside the "partitions" list; check the brackets before it`)
	case doc.kind() == foreign && (doc.keys["topic"] || doc.keys["replicas"]):
		s.faultf(doc.line, `this entry is outside any "partitions" or "topics" list`)
		return doc, false
	case doc.kind() == foreign:
		s.rewind(before)
		return doc, false
	case version != formatVersion:
		s.faultf(versionLine, "there is no format version %d; use 1", version)
	}
	return doc, true
}
