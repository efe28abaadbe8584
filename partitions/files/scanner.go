package files

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner reads the tokens of the JSON documents in a file. The syntax is left
// to jsontext. The scanner adds the line of each token, and turns errors into the
// faults of a report.
//
// After a syntax error, or at the limit on faults, it is broken: it then finds no
// more tokens, so every loop over a list or an object ends.
type scanner struct {
	report
	store
	text   string
	pos    int // the end of what has been read
	broken bool

	decoder *jsontext.Decoder
	origin  int // what to add to the decoder's offsets, to have positions in text

	counted, lineEnds int // text[:counted] has so many line ends

	// fresh marks the first member of a top-level object. What a reader kept of
	// an object that turned out to be none of ours must then be forgotten.
	fresh bool
}

func newScanner(text string) *scanner { return &scanner{text: text} }

// newDecoder leaves repeated keys and invalid UTF-8 to the readers, which can name
// them and carry on.
func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// begin starts to decode a document at the current position.
func (s *scanner) begin() {
	s.origin, s.decoder = s.pos, newDecoder(strings.NewReader(s.text[s.pos:]))
}

// beginInList starts to decode at pos, which is just after an element of a list that
// is a member of a document. A made-up start brings the decoder to that state.
func (s *scanner) beginInList(pos int) {
	const madeUp = `{"":[{}`
	s.origin, s.decoder = pos-len(madeUp), newDecoder(io.MultiReader(strings.NewReader(madeUp), strings.NewReader(s.text[pos:])))
	for s.pos < pos && !s.broken {
		s.token()
	}
}

// continueFrom goes on from where another scanner of the same text has stopped.
func (s *scanner) continueFrom(other *scanner) {
	s.pos, s.origin, s.decoder = other.pos, other.origin, other.decoder
}

// line returns the line of the token that was read last.
func (s *scanner) line() int {
	s.lineEnds += strings.Count(s.text[s.counted:s.pos], "\n")
	s.counted = s.pos
	return 1 + s.lineEnds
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
	s.broken = true
}

// fail stops at an error of the decoder.
func (s *scanner) fail(err error) {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		s.pos = len(strings.TrimRight(s.text, " \t\n"))
		s.stop(s.line(), "the file ends in the middle of its JSON; it was cut short, or a bracket is not closed")
		return
	}
	s.pos = max(s.pos, s.origin+int(syntax.ByteOffset))
	before, found := s.text[strings.LastIndexByte(s.text[:s.pos], '\n')+1:s.pos], s.restOfLine()
	if isNoiseInJSON(s.text[s.pos-len(before) : s.pos+len(found)]) {
		s.stop(s.line(), "a log line or a prompt has run together with the JSON here; delete it")
		return
	}
	message := fmt.Sprintf("bad JSON at column %d: %s, in %s", 1+utf8.RuneCountInString(before), oneLine(syntax.Err.Error()), quote(found[:min(len(found), 24)]))
	first, size := utf8.DecodeRuneInString(s.text[s.pos:])
	switch after := strings.TrimLeft(s.text[s.pos+size:], " \t\n"); {
	case strings.ContainsRune("'‘’“”„", first):
		message += "; JSON takes only straight double quotes"
	case first == ',' && strings.IndexAny(after, "]}") == 0:
		message += "; expected a value after this comma, so add one or delete the comma"
	}
	s.stop(s.line(), message)
}

// ahead returns the text from the next token on. It checks nothing, since the
// decoder does so when that token is read. Asking the decoder for each token's
// kind as well makes reading a snapshot much slower.
func (s *scanner) ahead() string {
	for at := s.pos; at < len(s.text) && !s.broken; at++ {
		if c := s.text[at]; c > ' ' && c != ',' && c != ':' {
			return s.text[at:]
		}
	}
	return ""
}

// peek returns the first byte of the next token, or 0 if there is none.
func (s *scanner) peek() byte {
	if rest := s.ahead(); rest != "" {
		return rest[0]
	}
	return 0
}

// token passes over one token.
func (s *scanner) token() {
	if s.broken {
		return
	}
	_, err := s.decoder.ReadToken()
	if err != nil {
		s.fail(err)
		return
	}
	s.pos = s.origin + int(s.decoder.InputOffset())
}

// value reads a whole value, and returns it as written. The decoder holds all of
// it in memory, so a list or an object that may be long is for skip.
func (s *scanner) value() string {
	if s.broken {
		return ""
	}
	value, err := s.decoder.ReadValue()
	if err != nil {
		s.fail(err)
		return ""
	}
	s.pos = s.origin + int(s.decoder.InputOffset())
	return s.text[s.pos-len(value) : s.pos]
}

// quoted reads a string, such as a key. The result may be a part of the file's text.
func (s *scanner) quoted() string {
	text := s.value()
	switch {
	case text == "":
		return ""
	case strings.IndexByte(text, '\\') < 0:
		return text[1 : len(text)-1]
	}
	value, _ := jsontext.AppendUnquote(nil, text) // only invalid UTF-8 can fail here, and it is replaced
	return string(value)
}

// more reports whether the open list or object has another member, and closes it if not.
func (s *scanner) more() bool {
	s.broken = s.broken || s.full()
	kind := s.peek()
	if kind == '}' || kind == ']' {
		s.token()
		return false
	}
	return !s.broken
}

func tooManyEntries(limit int64) string {
	return fmt.Sprintf("a list is longer than the limit of %d entries", limit)
}

// skip passes over any value, and returns its text and its first line.
func (s *scanner) skip() (text string, line int) { return s.skipUpTo(math.MaxInt64) }

// skipUpTo is skip for a value in which no list or object may have more than
// so many tokens of its own.
func (s *scanner) skipUpTo(longest int64) (text string, line int) {
	if kind := s.peek(); kind != '{' && kind != '[' {
		text = s.value()
		return text, s.line()
	}
	outside := s.decoder.StackDepth()
	s.token()
	start, line := s.pos-1, s.line()
	for !s.broken && s.decoder.StackDepth() > outside {
		depth := s.decoder.StackDepth()
		switch _, length := s.decoder.StackIndex(depth); {
		case depth > maxDepth:
			s.stop(s.line(), fmt.Sprintf("the JSON is nested deeper than the limit of %d levels", maxDepth))
		case length > longest:
			s.stop(s.line(), tooManyEntries(longest))
		}
		s.token()
	}
	return s.text[start:s.pos], line
}
