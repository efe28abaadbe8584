package spell

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxListed is how many items a message names, unless it has a reason for another limit.
const MaxListed = 10

// IDs spells a list of brokers as Kafka's tools do: 1,2,3.
func IDs(list []int32) string { return JoinIDs(list, ",") }

// JoinIDs spells a list of brokers with another separator, such as " or ".
func JoinIDs(list []int32, separator string) string {
	return string(AppendIDs(make([]byte, 0, 32), list, separator))
}

// AppendIDs appends what [JoinIDs] returns, for writers that reuse a buffer.
func AppendIDs(text []byte, list []int32, separator string) []byte {
	for i, id := range list {
		if i > 0 {
			text = append(text, separator...)
		}
		text = strconv.AppendInt(text, int64(id), 10)
	}
	return text
}

// More stands for the items that a message leaves out: "and 3 more".
func More(count int) string { return fmt.Sprintf("and %d more", count) }

// AndMore follows what a sentence names with [More], if it leaves any others out.
func AndMore(named string, others int) string {
	if others <= 0 {
		return named
	}
	return named + " " + More(others)
}

// Some lists the first items up to a limit within a sentence: "a, b and 3 more".
func Some[T any](items []T, limit int) string {
	words := make([]string, min(len(items), limit))
	for i := range words {
		words[i] = fmt.Sprint(items[i])
	}
	return AndMore(strings.Join(words, ", "), len(items)-limit)
}

// First returns the first items up to a limit, followed by [More] if any are left out.
func First(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(slices.Clone(items[:limit]), More(len(items)-limit))
}

// FirstErrors joins the errors. Its text has only the [First] of them, one to a
// line, but it matches them all.
func FirstErrors(errs []error, limit int) error {
	if len(errs) <= limit {
		return errors.Join(errs...)
	}
	return shortened{errs, limit}
}

type shortened struct {
	errs  []error
	limit int
}

func (s shortened) Unwrap() []error { return s.errs }
func (s shortened) Error() string {
	return errors.Join(s.errs[:s.limit]...).Error() + "\n" + More(len(s.errs)-s.limit)
}
