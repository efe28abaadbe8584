package files

import (
	"encoding/json"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const oneTopicOnly = "kcat was asked for one topic"

// A kcatRow is a partition in the output of kcat -L -J.
type kcatRow struct {
	partitions.Partition
	line    int
	failure string
}

type kcatTopicEntry struct {
	name, failure string
	rows          []kcatRow
}

type kcatBrokerEntry struct {
	id      int32
	address string
}

var (
	kcatBrokerObject = object[kcatBrokerEntry]{members: []member[kcatBrokerEntry]{
		{"id", required, func(s *scanner, key string, b *kcatBrokerEntry) { b.id = s.int32(key) }},
		{"name", required, func(s *scanner, key string, b *kcatBrokerEntry) { b.address = s.string(key) }},
	}}
	kcatTopicObject = object[kcatTopicEntry]{
		topic: func(t *kcatTopicEntry) string { return t.name },
		members: []member[kcatTopicEntry]{
			{"topic", required, func(s *scanner, key string, t *kcatTopicEntry) { t.name = s.topicName(key) }},
			{"error", optional, func(s *scanner, key string, t *kcatTopicEntry) { t.failure = s.optionalString(key) }},
			{"partitions", required, func(s *scanner, key string, t *kcatTopicEntry) {
				kcatRowObject.each(s, key, func(row *kcatRow, line int) {
					row.line = line
					t.rows = append(t.rows, *row)
					if len(t.rows) > maxEntries {
						s.stop(line, tooManyEntries(maxEntries))
					}
				})
			}},
		},
	}
	kcatRowObject = object[kcatRow]{members: []member[kcatRow]{
		{"partition", required, func(s *scanner, key string, r *kcatRow) { r.Partition.Partition = s.int32(key) }},
		{"leader", required, func(s *scanner, key string, r *kcatRow) { r.Leader = s.int32(key) }},
		{"replicas", required, func(s *scanner, key string, r *kcatRow) { r.Replicas = s.kcatBrokers(key) }},
		{"isrs", required, func(s *scanner, key string, r *kcatRow) { r.ISR = s.kcatBrokers(key) }},
		{"error", optional, func(s *scanner, key string, r *kcatRow) { r.failure = s.optionalString(key) }},
	}}
	kcatIDObject = object[int32]{members: []member[int32]{
		{"id", required, func(s *scanner, key string, id *int32) { *id = s.int32(key) }},
	}}
)

// kcatBrokers reads a list such as [{"id":1},{"id":2}].
func (s *scanner) kcatBrokers(key string) []int32 {
	s.scratch = s.scratch[:0]
	kcatIDObject.each(s, key, func(id *int32, _ int) { s.gather(key, *id) })
	return s.list(s.scratch)
}

type kcatJSONReader struct {
	*scanner
	listing   kcatListing
	allTopics bool
}

func readKcatJSON(text string) (partitions.Snapshot, []string, error) {
	in := kcatJSONReader{scanner: newScanner(text)}
	in.listing.report = &in.report
	docs := in.documents(in.member)
	if len(docs) > 1 {
		in.faultf(docs[1].line, "a second JSON document starts here; keep the output of one run")
	}
	if in.broken || len(docs) == 0 {
		return partitions.Snapshot{}, nil, in.err()
	}
	if !docs[0].keys["topics"] {
		in.faultf(docs[0].line, `the output of kcat has no "topics"; save all of it`)
	}
	if !docs[0].keys["query"] {
		in.listing.lacks(`the output of kcat has no "query", which says whether it lists all topics`)
	} else if !in.allTopics {
		in.listing.lacks(oneTopicOnly)
	}
	return in.listing.snapshot()
}

func (in *kcatJSONReader) member(nth int, key string) bool {
	switch {
	case nth > 0:
		return false
	case key == "query":
		var query struct {
			Topic string `json:"topic"`
		}
		value, _ := in.skip()
		err := json.Unmarshal([]byte(value), &query)
		in.allTopics = err == nil && query.Topic == "*"
	case key == "brokers":
		kcatBrokerObject.each(in.scanner, key, func(b *kcatBrokerEntry, line int) { in.listing.addBroker(line, b.id, b.address) })
	case key == "topics":
		kcatTopicObject.each(in.scanner, key, in.addTopic)
	default:
		return false
	}
	return true
}

func (in *kcatJSONReader) addTopic(t *kcatTopicEntry, _ int) {
	if t.failure != "" {
		in.listing.topicFailed(t.name, t.failure)
	}
	for _, row := range t.rows {
		row.Topic = t.name
		in.listing.addPartition(row.line, row.Partition, row.failure)
	}
}
