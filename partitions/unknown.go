package partitions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// known returns the brokers that are live, are fenced or hold a replica.
func (s Snapshot) known() BrokerSet {
	known := s.Live()
	for _, b := range s.Fenced {
		known[b.ID] = true
	}
	for i := range s.Partitions {
		for _, id := range s.Partitions[i].Replicas {
			if !known[id] {
				known[id] = true
			}
		}
	}
	return known
}

func (s Snapshot) unknownBroker(id int32) string {
	ids := slices.Sorted(maps.Keys(s.Live()))
	if len(ids) == 0 || len(ids) > 20 {
		return fmt.Sprintf("there is no broker %d among the %d live ones", id, len(ids))
	}
	return fmt.Sprintf("there is no broker %d; the live brokers are %s", id, spell.IDs(ids))
}

// unknownOrStopped is unknownBroker for a request that makes sense of a stopped,
// empty broker too. Only the list of fenced brokers rules such a broker out.
func (s Snapshot) unknownOrStopped(id int32) string {
	if s.Fenced != nil {
		return s.unknownBroker(id)
	}
	return fmt.Sprintf("%s; %d is mistyped, or is a stopped broker that holds nothing; only brokers of Kafka 4.0 and later can tell the two apart", s.unknownBroker(id), id)
}

// maxSuggestions bounds the time spent on input in which every name is wrong.
const maxSuggestions = 20

// topicNames words the errors for topics that a snapshot does not have.
type topicNames struct {
	sorted, deleting []string
	said             map[string]string
}

func newTopicNames(s Snapshot) topicNames {
	return topicNames{s.Topics(), s.Deleting, map[string]string{}}
}

func (t topicNames) has(name string) bool {
	_, found := slices.BinarySearch(t.sorted, name)
	return found
}

func (t topicNames) unknown(name string) string {
	if text, ok := t.said[name]; ok {
		return text
	}
	text := fmt.Sprintf("unknown topic %q", name)
	if slices.Contains(t.deleting, name) {
		text = fmt.Sprintf("topic %q is being deleted", name)
	} else if len(t.said) < maxSuggestions {
		if near := nearest(name, t.sorted); near != "" {
			text += fmt.Sprintf("; did you mean %q?", near)
		}
	}
	t.said[name] = text
	return text
}

// nearest returns the name that the fewest edits turn word into, ignoring
// letter case, or "" if none is alike.
func nearest(word string, names []string) string {
	const longestTopic = 249
	if len(word) > longestTopic {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", longestTopic+1
	row := make([]int, len(word)+1)
	for _, name := range names {
		if gap := len(name) - len(word); max(gap, -gap) >= least {
			continue
		}
		lower := strings.ToLower(name)
		d := editDistance(word, lower, row)
		alike := d <= max(2, len(word)/2) || len(word) > 2 && strings.Contains(lower, word)
		if alike && d < least {
			best, least = name, d
		}
	}
	return best
}

// editDistance is Levenshtein's. row is scratch space, one longer than a.
func editDistance(a, b string, row []int) int {
	for i := range row {
		row[i] = i
	}
	for j := range len(b) {
		diagonal := row[0]
		row[0] = j + 1
		for i := range len(a) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[i+1] = row[i+1], min(diagonal, row[i]+1, row[i+1]+1)
		}
	}
	return row[len(a)]
}
