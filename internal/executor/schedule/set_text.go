package schedule

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	bitmapPrefix = "bits:"
	maxPosition  = 1 << 28 // bounds what a damaged journal can make us allocate
)

// MarshalText writes ranges, such as "0-41,44", or where that is long a bitmap. So
// a set never takes more than a bit and a third for each move.
func (s Set) MarshalText() ([]byte, error) {
	edges, carry := make(Set, len(s)+1), uint64(0) // where a range begins, and just after it ends
	for at := range edges {
		word := s.word(at)
		edges[at], carry = word^(word<<1|carry), word>>63
	}
	var text []byte
	for i := range edges.trimmed().All() {
		switch {
		case len(text) > 200:
			bitmap, err := binary.Append(nil, binary.LittleEndian, []uint64(s))
			return base64.StdEncoding.AppendEncode([]byte(bitmapPrefix), bytes.TrimRight(bitmap, "\x00")), err
		case s.Has(i):
			text = strconv.AppendInt(append(text, ','), int64(i), 10)
		case i > 1 && s.Has(i-2):
			text = strconv.AppendInt(append(text, '-'), int64(i-1), 10)
		}
	}
	return bytes.TrimPrefix(text, []byte(",")), nil
}

// UnmarshalText reads either form.
func (s *Set) UnmarshalText(text []byte) error {
	*s = nil
	if encoded, ok := bytes.CutPrefix(text, []byte(bitmapPrefix)); ok {
		bitmap, err := base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return err
		}
		words := make([]uint64, (len(bitmap)+7)/8)
		_, err = binary.Decode(append(bitmap, make([]byte, 7)...), binary.LittleEndian, words)
		*s = Set(words).trimmed()
		return err
	}
	next := 0
	for _, span := range strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' }) {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || first < next || last < first || last > maxPosition {
			return fmt.Errorf("%q is not a range of moves", span)
		}
		for at := last / 64; at >= first/64; at-- {
			low, high := max(first-at*64, 0), min(last-at*64, 63)
			s.addWord(at, uint64(math.MaxUint64)>>(63-high+low)<<low)
		}
		next = last + 1
	}
	return nil
}
