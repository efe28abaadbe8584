package files

import (
	"io"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ReadIDs reads the file of kafka-leader-election, and returns each partition once,
// in the file's order:
//
//	{"partitions":[{"topic":"orders","partition":3}]}
//
// Other keys are passed over, as Kafka does, so a plan as JSON is such a file too. A
// snapshot is refused, since it would name every partition. The list may be empty.
// A fault in the file is an [*Error]; any other error is r's.
func ReadIDs(r io.Reader) (ids []partitions.ID, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return nil, nil, err
	}
	const wanted = `{"partitions":[{"topic":"orders","partition":3}]}`
	in := idsReader{scanner: newScanner(text), seen: map[partitions.ID]bool{}}
	docs := in.documents(in.member)
	switch {
	case in.broken, len(docs) == 0 && in.count() > 0:
	case len(docs) == 0:
		return nil, nil, refuse(0, "found no list of partitions, such as %s", wanted)
	case docs[0].kind() != planKind:
		return nil, nil, refuse(docs[0].line, "this is %s, not a list of partitions such as %s", docs[0].kind(), wanted)
	case len(docs) > 1:
		in.faultf(docs[1].line, "a second JSON document starts here; keep only one")
	}
	if err := in.err(); err != nil {
		return nil, nil, err
	}
	return in.ids, in.notes, nil
}

type idsReader struct {
	*scanner
	ids  []partitions.ID
	seen map[partitions.ID]bool
}

func (in *idsReader) member(_ int, key string) bool {
	if key != "partitions" {
		return false
	}
	idObject.each(in.scanner, key, func(id *partitions.ID, _ int) {
		if !in.seen[*id] {
			in.seen[*id], in.ids = true, append(in.ids, *id)
		}
	})
	return true
}

var idObject = object[partitions.ID]{
	topic: func(id *partitions.ID) string { return id.Topic },
	members: []member[partitions.ID]{
		{"topic", required, func(s *scanner, key string, id *partitions.ID) { id.Topic = s.topicName(key) }},
		{"partition", required, func(s *scanner, key string, id *partitions.ID) { id.Partition = s.int32(key) }},
	},
}
