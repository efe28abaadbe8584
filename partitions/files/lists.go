package files

import (
	"strconv"
	"strings"
)

// A store hands out the small values of a large file from a few large blocks,
// and keeps one copy of each topic's name. None of them holds on to the file.
type store struct {
	ids    []int32
	sizes  []int64
	topics map[string]string
	last   string
	// scratch is where a list is gathered before it is kept.
	scratch []int32
}

const maxBlock = 1 << 15

// list returns a copy that can be appended to without harm to its neighbours.
func (s *store) list(ids []int32) []int32 {
	if len(ids) == 0 {
		return []int32{}
	}
	if len(ids) > cap(s.ids)-len(s.ids) {
		s.ids = make([]int32, 0, max(len(ids), min(2*cap(s.ids)+64, maxBlock)))
	}
	start := len(s.ids)
	s.ids = append(s.ids, ids...)
	return s.ids[start:len(s.ids):len(s.ids)]
}

func (s *store) size(n int64) *int64 {
	if len(s.sizes) == cap(s.sizes) {
		s.sizes = make([]int64, 0, min(2*cap(s.sizes)+16, maxBlock))
	}
	s.sizes = append(s.sizes, n)
	return &s.sizes[len(s.sizes)-1]
}

func (s *store) topic(name string) string {
	if name == s.last {
		return s.last
	}
	kept, ok := s.topics[name]
	if !ok {
		if s.topics == nil {
			s.topics = map[string]string{}
		}
		kept = strings.Clone(name)
		s.topics[kept] = kept
	}
	s.last = kept
	return kept
}

// parseIDs reads brokers as people write them: 1,2,3 or [1, 2, 3] or 1 2 3.
func (s *store) parseIDs(text string) (ids []int32, ok bool) {
	for _, pair := range []string{`""`, "[]"} {
		if len(text) > 1 && text[0] == pair[0] && text[len(text)-1] == pair[1] {
			text = strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	s.scratch = s.scratch[:0]
	for text != "" {
		end := strings.IndexAny(text, ",; \t")
		if end < 0 {
			end = len(text)
		}
		id, ok := parseInt32(text[:end])
		if !ok || len(s.scratch) == maxList {
			return nil, false
		}
		s.scratch = append(s.scratch, id)
		text = strings.TrimLeft(text[end:], " \t")
		if text != "" && (text[0] == ',' || text[0] == ';') {
			text = strings.TrimLeft(text[1:], " \t")
			if text == "" {
				return nil, false
			}
		}
	}
	return s.list(s.scratch), true
}

// parseInt32 refuses leading zeros, since they are the mark of a spreadsheet
// that took a list for one number and grouped its digits: 1,002.
func parseInt32(text string) (int32, bool) {
	if len(text) > len("-2147483648") || len(text) > 1 && (text[0] == '0' || text[0] == '+') {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int32(n), err == nil
}
