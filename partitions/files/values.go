package files

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The methods in this file each read the value of a key as one type. A value of
// another type is a fault, after which reading goes on.

// mismatch passes over a value of the wrong type, and reports it.
func (s *scanner) mismatch(key, want string) {
	found, line := s.skip()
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
	if s.peek() != 'n' {
		return false
	}
	s.token()
	return true
}

// array enters a list, and reports whether it has a first element.
func (s *scanner) array(key string) bool {
	switch s.peek() {
	case '[':
		s.token()
		return s.more()
	case 'n':
		s.token()
	default:
		s.mismatch(key, "a list")
	}
	return false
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

// optionalString is string with "" for null.
func (s *scanner) optionalString(key string) string {
	if s.null() {
		return ""
	}
	return strings.Clone(s.string(key))
}

// topicName reads a string that must be a name that Kafka allows.
func (s *scanner) topicName(key string) string {
	before := s.count()
	name := s.string(key)
	if s.count() == before && !s.broken && !isTopicName(name) {
		s.faultf(s.line(), "%s is not a topic name; %s", quote(name), topicNameRule)
		return ""
	}
	return s.topic(name)
}

// bool takes null for false.
func (s *scanner) bool(key string) bool {
	kind := s.peek()
	if kind != 't' && kind != 'f' && kind != 'n' {
		s.mismatch(key, "true or false")
		return false
	}
	s.token()
	return kind == 't'
}

// integer reads a whole number of at most the given magnitude.
func (s *scanner) integer(key, want string, most int64) int64 {
	if first := s.peek(); !isDigit(first) && first != '-' {
		s.mismatch(key, want)
		return 0
	}
	text := s.value()
	n, err := parseInt64(text)
	if s.broken || err == nil && -most <= n && n <= most {
		return n
	}
	s.faultf(s.line(), "%q must be %s; found %s", key, want, quote(text))
	return 0
}

// parseInt64 tries Atoi first, which is several times as fast on short numbers.
func parseInt64(text string) (int64, error) {
	if n, err := strconv.Atoi(text); err == nil {
		return int64(n), nil
	}
	return strconv.ParseInt(text, 10, 64)
}

func (s *scanner) int32(key string) int32 {
	return int32(s.integer(key, "a whole number of 32 bits", math.MaxInt32))
}

// optionalInt32 is int32 with 0 for null.
func (s *scanner) optionalInt32(key string) int32 {
	if s.null() {
		return 0
	}
	return s.int32(key)
}

func (s *scanner) int64(key string) int64 { return s.integer(key, "a whole number", math.MaxInt64) }

// optionalInt64 is int64 with nil for null.
func (s *scanner) optionalInt64(key string) *int64 {
	if s.null() {
		return nil
	}
	return s.size(s.int64(key))
}

// brokers reads a list of broker ids.
func (s *scanner) brokers(key string) []int32 {
	if s.gatherPlainList() {
		s.value()
		return s.list(s.scratch)
	}
	s.scratch = s.scratch[:0]
	for more := s.array(key); more; more = s.more() {
		s.gather(key, int32(s.integer(key, "a list of whole numbers of 32 bits", math.MaxInt32)))
	}
	return s.list(s.scratch)
}

// gatherPlainList takes the ids from a short list that is written as programs do,
// [1,2,3], and reports whether the next value is one. Such lists are most of a
// file's tokens, and the decoder checks one far faster as a single value.
func (s *scanner) gatherPlainList() bool {
	const longest = 100 // bytes
	text := s.ahead()
	if len(text) < 2 || text[0] != '[' || !isDigit(text[1]) {
		return false
	}
	s.scratch = s.scratch[:0]
	id := int64(0)
	for at := 1; at < min(len(text), longest) && id <= math.MaxInt32; at++ {
		switch c := text[at]; {
		case isDigit(c):
			id = 10*id + int64(c-'0')
		case c == ',' || c == ']':
			s.scratch, id = append(s.scratch, int32(id)), 0
			if c == ']' {
				return true
			}
		default:
			return false
		}
	}
	return false
}

// gather adds a broker to the list that is being read.
func (s *scanner) gather(key string, id int32) {
	if len(s.scratch) == maxList {
		s.stop(s.line(), fmt.Sprintf("%q is longer than the limit of %d brokers", key, maxList))
		return
	}
	s.scratch = append(s.scratch, id)
}

// optionalBrokers is brokers with nil for an empty list.
func (s *scanner) optionalBrokers(key string) []int32 {
	if list := s.brokers(key); len(list) > 0 {
		return list
	}
	return nil
}
