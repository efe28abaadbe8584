package schedule

import (
	"iter"
	"math/bits"
	"slices"
)

// A Set holds positions in a schedule, one bit each. Its last word is never zero,
// so an empty set has no length. Only Add and Remove change a set.
type Set []uint64

// SetOf returns the set of the positions.
func SetOf(positions ...int) (s Set) {
	for _, i := range positions {
		s.Add(i)
	}
	return s
}

// Has reports whether i is in the set.
func (s Set) Has(i int) bool { return i/64 < len(s) && s[i/64]&(1<<(i%64)) != 0 }

// Add puts i in the set.
func (s *Set) Add(i int) { s.addWord(i/64, 1<<(i%64)) }

func (s *Set) addWord(at int, word uint64) {
	if short := at + 1 - len(*s); short > 0 {
		*s = append(*s, make(Set, short)...)
	}
	(*s)[at] |= word
}

// Remove takes i out of the set.
func (s *Set) Remove(i int) {
	if s.Has(i) {
		(*s)[i/64] &^= 1 << (i % 64)
		*s = s.trimmed()
	}
}

func (s Set) trimmed() Set {
	for len(s) > 0 && s[len(s)-1] == 0 {
		s = s[:len(s)-1]
	}
	return s
}

// Count returns the number of positions.
func (s Set) Count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// End returns one more than the last position.
func (s Set) End() int {
	if len(s) == 0 {
		return 0
	}
	return (len(s)-1)*64 + bits.Len64(s[len(s)-1])
}

// word returns positions 64×at to 64×at+63, as bits.
func (s Set) word(at int) uint64 {
	if at < len(s) {
		return s[at]
	}
	return 0
}

// Minus returns the positions that are in none of the others.
func (s Set) Minus(others ...Set) Set {
	rest := slices.Clone(s)
	for _, other := range others {
		for at := range min(len(rest), len(other)) {
			rest[at] &^= other[at]
		}
	}
	return rest.trimmed()
}

// Union returns the positions that are in either set.
func (s Set) Union(other Set) Set {
	both := slices.Clone(s)
	for at, word := range slices.Backward(other) {
		both.addWord(at, word)
	}
	return both
}

// Intersect returns the positions that are in both sets.
func (s Set) Intersect(other Set) Set {
	both := slices.Clone(s[:min(len(s), len(other))])
	for at := range both {
		both[at] &= other[at]
	}
	return both.trimmed()
}

// Overlaps reports whether a position is in both sets. It looks from the end, which
// is where the moves that have yet to start are.
func (s Set) Overlaps(other Set) bool {
	for at, word := range slices.Backward(other) {
		if word&s.word(at) != 0 {
			return true
		}
	}
	return false
}

// All yields the positions, rising.
func (s Set) All() iter.Seq[int] { return s.Select(0, s.End(), new([]Set)) }

// Select yields the positions from from up to to that are in none of the closed
// sets, rising. The caller may close further sets as it goes. It tests 64 positions
// at a time, so passing over a closed set costs next to nothing.
func (s Set) Select(from, to int, closed *[]Set) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := from; i < min(to, len(s)*64); i++ {
			rest := s[i/64]
			for k := 0; rest != 0 && k < len(*closed); k++ {
				rest &^= (*closed)[k].word(i / 64)
			}
			rest >>= i % 64
			if rest == 0 {
				i |= 63
				continue
			}
			i += bits.TrailingZeros64(rest)
			if i >= to || !yield(i) {
				return
			}
		}
	}
}
