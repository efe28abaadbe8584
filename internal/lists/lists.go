package lists

import (
	"cmp"
	"slices"
)

// Filter returns the items that pass, in their order, or nil if none does.
func Filter[T any](list []T, passes func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Minus returns the items of list that are not in drop, in their order.
func Minus[T comparable](list, drop []T) []T {
	return Filter(list, func(item T) bool { return !slices.Contains(drop, item) })
}

// Shared returns the items of list that are in other too, in their order.
func Shared[T comparable](list, other []T) []T {
	return Filter(list, func(item T) bool { return slices.Contains(other, item) })
}

// SameSet reports whether two lists hold the same items, in any order.
func SameSet[T comparable](a, b []T) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}

// Distinct returns the items of a list of any length sorted, each once.
func Distinct[T cmp.Ordered](list []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}
