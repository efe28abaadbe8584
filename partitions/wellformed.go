package partitions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// maxFaults bounds the error for a snapshot that is wrong throughout.
const maxFaults = 20

// Check reports what makes the snapshot one that no cluster could have given,
// such as a partition that is listed twice. The error matches [ErrInvalid].
func (s Snapshot) Check() error {
	var errs []error
	count := 0
	fault := func(format string, args ...any) {
		count++
		if count <= maxFaults {
			errs = append(errs, invalid.Errorf(format, args...))
		}
	}

	seen := BrokerSet{}
	for _, b := range slices.Concat(s.Brokers, s.Fenced) {
		switch {
		case b.ID < 0:
			fault("broker %d has a negative id", b.ID)
		case seen[b.ID]:
			fault("broker %d is listed twice", b.ID)
		case !printable(b.Host) || !printable(b.Rack):
			fault("broker %d has a control character in its host %q or rack %q", b.ID, b.Host, b.Rack)
		}
		seen[b.ID] = true
	}

	var last *Partition
	for _, at := range newIndex(s.Partitions).order {
		p := &s.Partitions[at]
		sameTopic := last != nil && last.Topic == p.Topic
		if !sameTopic && (p.Topic == "" || !printable(p.Topic)) {
			fault("%q is not a topic name", p.Topic)
			continue
		}
		if sameTopic && last.Partition == p.Partition {
			fault("%s is listed twice", p.ID())
		} else if what := p.fault(); what != "" {
			fault("%s %s", p.ID(), what)
		}
		last = p
	}
	if count > maxFaults {
		errs = append(errs, invalid.Errorf("%s faults", spell.More(count-maxFaults)))
	}
	return errors.Join(errs...)
}

// fault finishes the sentence that says what is wrong with p, or returns "".
func (p *Partition) fault() string {
	if id, twice := repeated(p.Replicas); twice {
		return fmt.Sprintf("lists broker %d twice in its replicas", id)
	}
	switch {
	case p.Partition < 0:
		return "has a negative partition number"
	case len(p.Replicas) == 0:
		return "has no replicas"
	case slices.Min(p.Replicas) < 0:
		return "has a negative broker id in its replicas"
	case p.Leader != NoLeader && !slices.Contains(p.Replicas, p.Leader):
		return fmt.Sprintf("has leader %d, which is not among its replicas %s", p.Leader, spell.IDs(p.Replicas))
	case p.MinISR < 0:
		return "has a negative min ISR"
	case p.SizeBytes != nil && *p.SizeBytes < 0:
		return "has a negative size"
	case orZero(p.WriteRate) < 0 || orZero(p.ReadRate) < 0:
		return "has a negative rate"
	case len(p.Target()) == 0:
		return "is removing all of its replicas"
	}
	for _, list := range [][]int32{p.Adding, p.Removing} {
		for _, id := range list {
			if !slices.Contains(p.Replicas, id) {
				return fmt.Sprintf("is adding or removing broker %d, which is not among its replicas %s", id, spell.IDs(p.Replicas))
			}
		}
	}
	return ""
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}
