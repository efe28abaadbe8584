package flow

import (
	"iter"
	"math/bits"
)

// A bitset is a set of brokers. Sets that meet in one call have the same length.
type bitset []uint64

func wordsFor(brokers int) int { return (brokers + 63) / 64 }

func newBitset(brokers int, members []int32) bitset {
	s := make(bitset, wordsFor(brokers))
	for _, b := range members {
		s.add(b)
	}
	return s
}

func (s bitset) add(b int32)      { s[b>>6] |= 1 << (b & 63) }
func (s bitset) remove(b int32)   { s[b>>6] &^= 1 << (b & 63) }
func (s bitset) has(b int32) bool { return s[b>>6]&(1<<(b&63)) != 0 }

func (s bitset) intersects(other bitset) bool {
	var both uint64
	for i, word := range s {
		both |= word & other[i]
	}
	return both != 0
}

// all yields the members in order.
func (s bitset) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// A sequence is a fixed pseudo-random one. It scatters ties, and is the same in every run.
type sequence uint64

// next returns a number below n.
func (s *sequence) next(n int) int {
	*s = *s*6364136223846793005 + 1442695040888963407
	return int(uint64(*s) >> 32 * uint64(n) >> 32)
}
