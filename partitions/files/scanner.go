package files

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// A scanner reads JSON in one pass. Unlike encoding/json, it knows the line of
// every value, carries on after a value of the wrong type, passes over log lines
// in the middle of a document, and allocates nothing for what it reads.
//
// After a syntax error it is broken: every method returns at once.
type scanner struct {
	report
	store
	text      string
	pos, line int
	depth     int
	broken    bool
	// fresh marks the first member of a top-level object. What a reader kept of
	// an object that turned out to be none of ours must then be forgotten.
	fresh bool
}

func newScanner(text string) *scanner { return &scanner{text: text, line: 1} }

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	if s.pos < len(s.text) && s.text[s.pos] > ' ' {
		return s.text[s.pos]
	}
	return s.skipSpace()
}

func (s *scanner) skipSpace() byte {
	for lineStart := false; s.pos < len(s.text); s.pos++ {
		switch c := s.text[s.pos]; c {
		case '\n':
			s.line++
			lineStart = true
		case ' ', '\t':
		case '"', '}', ']', ',':
			return c
		default:
			if !lineStart || c == '{' && !s.atMarkup() {
				return c
			}
			rest := s.restOfLine()
			if c == '#' || !isNoise(strings.TrimSpace(rest)) {
				return c
			}
			if entryKey.MatchString(rest) {
				s.stop(s.line, "a log line or a prompt has run together with the JSON here; delete it")
				return 0
			}
			s.pos += len(rest) - 1
		}
	}
	return 0
}

func (s *scanner) restOfLine() string {
	rest, _, _ := strings.Cut(s.text[s.pos:], "\n")
	return rest
}

// stop records a fault that nothing can be read beyond.
func (s *scanner) stop(line int, message string) {
	if !s.broken {
		s.faultf(line, "%s", message)
	}
	s.broken, s.pos = true, len(s.text)
}

// expected reports a syntax error at the current position.
func (s *scanner) expected(what string) {
	if s.broken {
		return
	}
	rest := s.text[s.pos:]
	if strings.TrimSpace(rest) == "" {
		last := 1 + strings.Count(strings.TrimRight(s.text, " \t\n"), "\n")
		s.stop(last, "the file ends in the middle of its JSON; it was cut short, or a bracket is not closed")
		return
	}
	column := 1 + utf8.RuneCountInString(s.text[strings.LastIndexByte(s.text[:s.pos], '\n')+1:s.pos])
	found := s.restOfLine()
	message := fmt.Sprintf("bad JSON at column %d: expected %s, found %s", column, what, quote(found[:min(len(found), 24)]))
	if r, _ := utf8.DecodeRuneInString(rest); strings.ContainsRune("'‘’“”„", r) {
		message += `; JSON takes only straight double quotes`
	}
	s.stop(s.line, message)
}

// open enters an object or an array, and reports whether it has a first member.
func (s *scanner) open(closer byte) bool {
	if s.depth++; s.depth > maxDepth {
		s.stop(s.line, fmt.Sprintf("the JSON is nested deeper than the limit of %d levels", maxDepth))
		return false
	}
	if s.pos++; s.peek() == closer {
		s.pos++
		s.depth--
		return false
	}
	return true
}

// next reports whether another member follows the one that was just read.
func (s *scanner) next(closer byte) bool {
	switch s.peek() {
	case ',':
		s.pos++
		return true
	case closer:
		s.pos++
		s.depth--
	default:
		s.expected(`"," or "` + string(closer) + `"`)
	}
	return false
}

// key reads a member's name and its colon.
func (s *scanner) key() string {
	if s.peek() != '"' {
		s.expected("a key in double quotes")
		return ""
	}
	key := s.quoted()
	if s.peek() != ':' {
		s.expected(`":"`)
		return ""
	}
	s.pos++
	return key
}

// quoted reads the string that starts at the current position.
func (s *scanner) quoted() string {
	text, start, escaped := s.text, s.pos, false
	for i := start + 1; i < len(text); i++ {
		switch c := text[i]; {
		case c > '"' && c != '\\':
		case c == '"' && !escaped:
			s.pos = i + 1
			return text[start+1 : i]
		case c == '"':
			var value string
			if json.Unmarshal([]byte(text[start:i+1]), &value) != nil {
				s.expected("a string with valid escapes")
				return ""
			}
			s.pos = i + 1
			return value
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			s.pos = i
			s.expected("the closing quote of a string")
			return ""
		}
	}
	s.pos = len(text)
	s.expected("the closing quote of a string")
	return ""
}

// skip passes over any value, and returns its text.
func (s *scanner) skip() string {
	c := s.peek()
	start := s.pos
	switch c {
	case '"':
		s.quoted()
	case '{':
		for more := s.open('}'); more; more = s.next('}') {
			s.key()
			s.skip()
		}
	case '[':
		for more := s.open(']'); more; more = s.next(']') {
			s.skip()
		}
	default:
		end := start
		for end < len(s.text) && (isLetter(s.text[end]) || isDigit(s.text[end]) || strings.IndexByte("+-.", s.text[end]) >= 0) {
			end++
		}
		if end == len(s.text) {
			s.pos = end
		}
		if end == len(s.text) || !json.Valid([]byte(s.text[start:end])) {
			s.expected("a value")
			return ""
		}
		s.pos = end
	}
	return s.text[start:s.pos]
}

// compact passes over any value, and appends it to out without the spaces and
// log lines between its tokens.
func (s *scanner) compact(out []byte) []byte {
	c := s.peek()
	if c != '{' && c != '[' {
		return append(out, s.skip()...)
	}
	closer := c + ('}' - '{')
	out = append(out, c)
	for more := s.open(closer); more; {
		if c == '{' {
			out = append(appendString(out, s.key()), ':')
		}
		out = s.compact(out)
		if more = s.next(closer); more {
			out = append(out, ',')
		}
	}
	return append(out, closer)
}

// mismatch passes over a value of the wrong type, and reports it.
func (s *scanner) mismatch(key, want string) {
	line := s.line
	found := s.skip()
	switch {
	case s.broken:
	case len(found) > 2 && found[0] == '"' && isDigit(found[1]) && strings.Contains(want, "number"):
		s.faultf(line, "%q must be %s, without quotes; found %s", key, want, quote(strings.Trim(found, `"`)))
	default:
		s.faultf(line, "%q must be %s; found %s", key, want, quote(found))
	}
}

// null passes over the next value if it is null, which stands for "absent".
func (s *scanner) null() bool {
	if s.peek() == 'n' && strings.HasPrefix(s.text[s.pos:], "null") {
		s.pos += len("null")
		return true
	}
	return false
}

// array enters the value of key, and reports whether it has a first element.
func (s *scanner) array(key string) bool {
	if s.null() {
		return false
	}
	if s.peek() != '[' {
		s.mismatch(key, "a list")
		return false
	}
	return s.open(']')
}

// isObject reports whether the next element of key's list is an object, and
// passes over it if not.
func (s *scanner) isObject(key string) bool {
	if s.peek() != '{' {
		s.mismatch(key, "a list of objects")
		return false
	}
	return true
}

func (s *scanner) string(key string) string {
	if s.peek() != '"' {
		s.mismatch(key, "a string")
		return ""
	}
	return s.quoted()
}

func (s *scanner) bool(key string) bool {
	s.peek()
	for _, word := range []string{"true", "false", "null"} {
		if strings.HasPrefix(s.text[s.pos:], word) {
			s.pos += len(word)
			return word == "true"
		}
	}
	s.mismatch(key, "true or false")
	return false
}

// integer reads a whole number of at most the given magnitude.
func (s *scanner) integer(key, want string, most uint64) int64 {
	text, sign := s.text, int64(1)
	c := s.peek()
	start := s.pos
	if c == '-' {
		sign, start = -1, start+1
	}
	var n uint64
	end := start
	for ; end < len(text) && isDigit(text[end]); end++ {
		n = n*10 + uint64(text[end]-'0')
	}
	const mostDigits = 19 // no more fit in n
	digits := end - start
	if digits == 0 || digits > mostDigits || n > most || digits > 1 && text[start] == '0' ||
		end < len(text) && (text[end] == '.' || text[end]|0x20 == 'e') {
		s.mismatch(key, want)
		return 0
	}
	s.pos = end
	return sign * int64(n)
}

func (s *scanner) int32(key string) int32 {
	return int32(s.integer(key, "a whole number of 32 bits", math.MaxInt32))
}

// brokers reads a list of broker ids.
func (s *scanner) brokers(key string) []int32 {
	s.scratch = s.scratch[:0]
	for more := s.array(key); more; more = s.next(']') {
		if len(s.scratch) == maxList {
			s.stop(s.line, fmt.Sprintf("%q is longer than the limit of %d brokers", key, maxList))
			return nil
		}
		s.scratch = append(s.scratch, int32(s.integer(key, "a list of whole numbers of 32 bits", math.MaxInt32)))
	}
	return s.list(s.scratch)
}

// optionalBrokers is brokers with nil for an empty list.
func (s *scanner) optionalBrokers(key string) []int32 {
	if list := s.brokers(key); len(list) > 0 {
		return list
	}
	return nil
}

// A keySet holds the keys that an object has shown, each as one bit.
type keySet uint32

// mark adds a key to seen. A second value for it is a fault: there is no telling
// which was meant.
func (s *scanner) mark(seen *keySet, bit keySet, key string) {
	if *seen&bit != 0 {
		s.faultf(s.line, "%q is given twice in one object; keep one", key)
	}
	*seen |= bit
}

// require reports those of the first keys, from the lowest bit up, that an
// object lacks.
func (s *scanner) require(line int, topic string, seen keySet, keys ...string) {
	for i, key := range keys {
		switch {
		case seen&(1<<i) != 0 || s.broken:
		case topic == "":
			s.faultf(line, "an entry has no %q", key)
		default:
			s.faultf(line, "the entry for topic %s has no %q", quote(topic), key)
		}
	}
}
