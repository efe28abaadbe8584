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
func IDs(list []int32) string {
	words := make([]string, len(list))
	for i, id := range list {
		words[i] = strconv.Itoa(int(id))
	}
	return strings.Join(words, ",")
}

// More stands for the items that a message leaves out: "and 3 more".
func More(count int) string { return fmt.Sprintf("and %d more", count) }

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
