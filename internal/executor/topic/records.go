package topic

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

const (
	// formatVersion is that of a record's header.
	formatVersion = 1
	// partBytes keeps a request under Kafka's usual limit of a megabyte.
	partBytes = 512 << 10
	// maxDocumentBytes bounds what a damaged record can make us allocate.
	maxDocumentBytes = 1 << 30
)

// A Record is one of the partition's. A nil Value is a tombstone.
type Record struct {
	Offset int64
	Key    string
	Value  []byte
}

// A header is the first line of a record's value. The rest is its part of the
// document, which is compressed with gzip as a whole.
type header struct {
	Version  int    `json:"version"`
	Offset   int64  `json:"offset"` // where the record must land in order to count
	Write    string `json:"write"`  // the same in every try of one Save
	Document string `json:"document"`
	Part     int    `json:"part"`
	Parts    int    `json:"parts"`
	Deletes  bool   `json:"deletes,omitempty"`
}

// A write is one Save.
type write struct {
	id, document string
	parts        [][]byte
	deletes      bool
}

func newWrite(document string, data []byte) (write, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write(data)
	err = errors.Join(err, zip.Close())
	return write{rand.Text(), document, slices.Collect(slices.Chunk(packed.Bytes(), partBytes)), data == nil}, err
}

// records returns one try of the write, for a log that ends at the given offset.
func (w write) records(end int64) ([]Record, error) {
	var records []Record
	for i, part := range w.parts {
		h := header{formatVersion, end + int64(i), w.id, w.document, i, len(w.parts), w.deletes}
		line, err := json.Marshal(h)
		if err != nil {
			return nil, err
		}
		records = append(records, Record{h.Offset, rand.Text(), slices.Concat(line, []byte("\n"), part)})
	}
	return records, nil
}

// A document is the last write of a key that counts.
type document struct {
	write  string
	offset int64    // of its last record, which is its version
	keys   []string // of its records
	packed []byte
}

func (d document) version() string {
	if d.write == "" {
		return ""
	}
	return strconv.FormatInt(d.offset, 10)
}

func (d document) data() ([]byte, error) {
	if d.write == "" {
		return nil, nil
	}
	zip, err := gzip.NewReader(bytes.NewReader(d.packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(zip, maxDocumentBytes))
}

// A replay is what the records up to some offset amount to. It does no I/O.
type replay struct {
	next      int64 // the first offset that it has not seen
	documents map[string]document
	// partial is a write whose further parts may still come.
	partial document
	// obsolete has the records that no reader needs and that have no tombstone yet, with their offsets.
	obsolete map[string]int64
	// skipped counts the times that compaction had removed records before they were read.
	skipped int

	// awaited is the write whose outcome a Save is looking for. landed is its last offset, or -1.
	awaited string
	landed  int64
}

func newReplay() *replay {
	return &replay{documents: map[string]document{}, obsolete: map[string]int64{}, landed: -1}
}

// skipTo passes over offsets that hold no record.
func (r *replay) skipTo(offset int64) {
	if offset > r.next {
		r.next = offset
		r.skipped++
		r.drop(&r.partial)
	}
}

// apply takes in the next record. What is no record of ours is void, as is one that
// did not land where it says.
func (r *replay) apply(record Record) error {
	line, part, _ := bytes.Cut(record.Value, []byte("\n"))
	var h header
	ours := json.Unmarshal(line, &h) == nil && h.Write != ""
	if ours && h.Version != formatVersion {
		return fmt.Errorf("%w: the record at offset %d of %s has format version %d, from a newer evenkeel", journal.ErrDamaged, record.Offset, Name, h.Version)
	}
	r.skipTo(record.Offset)
	r.next++

	counts := ours && h.Offset == record.Offset
	if !counts || h.Write != r.partial.write || h.Part != len(r.partial.keys) {
		r.drop(&r.partial)
	}
	switch {
	case record.Value == nil:
		r.forget(record.Key)
	case !counts || h.Part != len(r.partial.keys):
		r.obsolete[record.Key] = record.Offset
	default:
		r.partial = document{h.Write, record.Offset, append(r.partial.keys, record.Key), append(r.partial.packed, part...)}
		if h.Part == h.Parts-1 {
			r.complete(h)
		}
	}
	return nil
}

func (r *replay) complete(h header) {
	if h.Write == r.awaited {
		r.landed = h.Offset
	}
	r.drop(new(r.documents[h.Document]))
	delete(r.documents, h.Document)
	if h.Deletes {
		r.drop(&r.partial)
		return
	}
	r.documents[h.Document], r.partial = r.partial, document{}
}

// drop empties a document, and marks its records as obsolete.
func (r *replay) drop(d *document) {
	for _, key := range d.keys {
		r.obsolete[key] = d.offset
	}
	*d = document{}
}

// forget takes in a tombstone. If it is for a document that seems current, compaction
// has removed the record that deleted that document before it was read.
func (r *replay) forget(key string) {
	for name, d := range r.documents {
		if slices.Contains(d.keys, key) {
			r.drop(&d)
			delete(r.documents, name)
		}
	}
	delete(r.obsolete, key)
}

// tombstones returns those of the oldest obsolete records. The order matters: the
// record that deletes a document must not go before the document does.
func (r *replay) tombstones() (records []Record) {
	const most = 1000
	oldestFirst := slices.SortedFunc(maps.Keys(r.obsolete), func(a, b string) int { return cmp.Compare(r.obsolete[a], r.obsolete[b]) })
	for _, key := range oldestFirst[:min(len(oldestFirst), most)] {
		if key != "" { // a compacted topic takes no record without a key
			records = append(records, Record{Key: key})
		}
	}
	return records
}
