package files

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ReadSnapshot reads what [WriteSnapshot] wrote, the output of kafka-topics
// --describe from any release, or that of kcat -L as text or JSON. The result passes [partitions.Snapshot.Check].
//
// Describe output tells no racks, sizes or empty brokers, and the snapshot's
// gaps say so; see [WithBrokers]. A broker counts as live if it leads a
// partition, or is in the ISR of one that has a leader. Output without the
// topics' own lines, as the filtering options print it, is a partial view.
//
// kcat lists the live brokers, and tells no racks, sizes or min ISR. Running
// reassignments are a gap too, unless every replica is in sync.
//
// A fault in the file is an [*Error]; any other error is r's.
func ReadSnapshot(r io.Reader) (s partitions.Snapshot, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return s, nil, err
	}
	in := snapshotReader{scanner: newScanner(text)}
	docs := in.documents(in.member)
	switch {
	case len(docs) == 0:
		return readListing(text)
	case docs[0].kind() == kcatKind:
		return readKcatJSON(text)
	case docs[0].kind() != snapshotKind && !in.sawState && (!in.broken || in.full()):
		if other := otherKind(text); other == describeKind || other == kcatKind { // a ticket may hold a plan beside it
			return readListing(text)
		}
		return s, nil, notASnapshot(docs[0].kind())
	case len(docs) > 1:
		in.faultf(docs[1].line, "a second JSON document starts here; a file holds one snapshot")
	}
	if !in.broken {
		for _, key := range []string{"brokers", "partitions"} {
			if !docs[0].keys[key] {
				in.faultf(0, "the snapshot has no %q", key)
			}
		}
		in.finish()
	}
	if err := in.err(); err != nil {
		return s, nil, err
	}
	return in.snapshot, in.notes, nil
}

// notASnapshot refuses a file of another kind.
func notASnapshot(other kind) error {
	switch other {
	case rpkKind:
		return refuse(0, "this is %s, which has no ISR; use the output of kafka-topics --describe or of kcat -L, or read the cluster itself", other)
	case logDirsKind:
		return refuse(0, "this is %s, which --log-dirs FILE takes, to add sizes to a snapshot", other)
	default:
		return refuse(0, "this is %s, not a snapshot; a snapshot has brokers, and a leader and an ISR for each partition", other)
	}
}

// A snapshotReader reads partitions itself, since they are nearly all of a file,
// and leaves the other members to encoding/json.
type snapshotReader struct {
	*scanner
	snapshot    partitions.Snapshot
	lines       []int32 // of each partition
	brokerLines []int32
	sawState    bool // a partition had a leader or an ISR, so this is no plan
}

func (in *snapshotReader) member(nth int, key string) bool {
	if in.fresh && nth == 0 {
		in.snapshot = partitions.Snapshot{}
	}
	switch {
	case nth > 0:
		return false
	case key == "partitions":
		in.partitions(key)
	case key == "brokers":
		in.snapshot.Brokers, in.brokerLines = []partitions.Broker{}, nil
		for more := in.array(key); more; more = in.more() {
			if in.isObject(key) {
				in.broker()
			}
		}
	case isSnapshotKey(key):
		value, line := in.skipUpTo(maxEntries)
		if !in.broken {
			in.decode(line, `{"`+key+`":`+value+`}`, &in.snapshot)
		}
	default:
		return false
	}
	return true
}

// isSnapshotKey reports whether Snapshot has a field with exactly this JSON name.
func isSnapshotKey(key string) bool {
	for field := range reflect.TypeFor[partitions.Snapshot]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
			return true
		}
	}
	return false
}

// decode unmarshals well-formed JSON, and reports a value of the wrong type.
func (in *snapshotReader) decode(line int, text string, into any) bool {
	err := json.Unmarshal([]byte(text), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		in.faultf(line, "%s cannot be the %s that is given", quote(wrong.Field), oneLine(wrong.Value))
	} else if err != nil {
		in.faultf(line, "%s", oneLine(err.Error()))
	}
	return err == nil
}

func (in *snapshotReader) broker() {
	var b struct {
		partitions.Broker
		ID *int32 `json:"id"`
	}
	text, line := in.skip()
	if in.broken || !in.decode(line, text, &b) {
		return
	}
	if b.ID == nil {
		in.faultf(line, `a broker has no "id"`)
		return
	}
	b.Broker.ID = *b.ID
	in.snapshot.Brokers, in.brokerLines = append(in.snapshot.Brokers, b.Broker), append(in.brokerLines, int32(line))
	in.checkEarly(len(in.brokerLines), in.check)
}

func (in *snapshotReader) check(r *report) { r.checkSnapshot(in.snapshot, in.brokerLines, in.lines) }

// skippedReason marks a skipped part in a file without the key "skipped". It
// belongs to the file format, and must not follow the wording of the sources.
const skippedReason = "not asked for"

// finish checks the snapshot as a whole.
func (in *snapshotReader) finish() {
	for i, gap := range in.snapshot.Gaps {
		in.snapshot.Gaps[i].Reason = oneLine(gap.Reason) // it may quote any error
		in.snapshot.Gaps[i].Skipped = gap.Skipped || gap.Reason == skippedReason
	}
	names := in.snapshot
	names.Brokers, names.Partitions = nil, nil // Check covers these
	var unprintable []string
	eachString(reflect.ValueOf(names), func(name string) {
		if !printable(name) {
			unprintable = append(unprintable, name)
		}
	})
	slices.Sort(unprintable) // some are from maps
	for _, name := range slices.Compact(unprintable) {
		in.faultf(0, "%s holds a control character", quote(name))
	}
	in.check(&in.report)
}

func eachString(v reflect.Value, visit func(string)) {
	switch k := v.Kind(); {
	case k == reflect.String:
		visit(v.String())
	case k == reflect.Pointer && !v.IsNil():
		eachString(v.Elem(), visit)
	case k == reflect.Slice:
		for i := range v.Len() {
			eachString(v.Index(i), visit)
		}
	case k == reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			eachString(entry.Key(), visit)
			eachString(entry.Value(), visit)
		}
	case k == reflect.Struct:
		for i := range v.NumField() {
			eachString(v.Field(i), visit)
		}
	}
}

// checkSnapshot records what Check finds, each fault on the line of the broker
// or partition that has it.
func (r *report) checkSnapshot(s partitions.Snapshot, brokerLines, partitionLines []int32) {
	err := s.Check()
	if err == nil {
		return
	}
	before := r.count()
	record := func(line int32, err error) {
		for _, fault := range unjoin(err) {
			r.faultf(int(line), "%s", fault)
		}
	}
	brokers := map[int32]int32{}
	for i, line := range brokerLines {
		if r.full() {
			return
		}
		id := s.Brokers[i].ID
		if first, twice := brokers[id]; twice {
			r.faultf(int(line), "broker %d is listed twice, first on line %d", id, first)
			continue
		}
		brokers[id] = line
		record(line, partitions.Snapshot{Brokers: s.Brokers[i : i+1]}.Check())
	}
	seen := map[partitions.ID]int32{}
	for i, line := range partitionLines {
		if r.full() {
			return
		}
		id := s.Partitions[i].ID()
		if first, twice := seen[id]; twice && printable(id.Topic) {
			r.faultf(int(line), "%s is listed twice, first on line %d", id, first)
			continue
		}
		seen[id] = line
		record(line, partitions.Snapshot{Partitions: s.Partitions[i : i+1]}.Check())
	}
	if r.count() == before {
		record(0, err)
	}
}

// WithBrokers returns s with what a file could not tell: racks, and brokers that
// hold nothing yet.
//
// A given broker that is live in s takes the given rack, if there is one. One
// that s does not know is added as live. One that holds replicas and is down
// stays down. The gap in racks closes once every live broker has one; the list
// of brokers stays, or becomes, a gap, since no cluster has vouched for it.
//
// An error matches [partitions.ErrInvalid].
func WithBrokers(s partitions.Snapshot, brokers []partitions.Broker) (partitions.Snapshot, error) {
	if err := (partitions.Snapshot{Brokers: brokers}).Check(); err != nil {
		return partitions.Snapshot{}, err
	}
	holds := partitions.BrokerSet{}
	for i := range s.Partitions {
		for _, id := range s.Partitions[i].Origin() {
			holds[id] = true
		}
	}
	s.Brokers, s.Gaps = slices.Clone(s.Brokers), slices.Clone(s.Gaps)
	for _, b := range brokers {
		switch at := slices.IndexFunc(s.Brokers, func(have partitions.Broker) bool { return have.ID == b.ID }); {
		case at >= 0 && b.Rack != "":
			s.Brokers[at].Rack = b.Rack
		case at < 0 && !holds[b.ID]:
			s.Brokers = append(s.Brokers, b)
			s.Fenced = slices.DeleteFunc(slices.Clone(s.Fenced), func(f partitions.Broker) bool { return f.ID == b.ID })
			if _, lacks := s.Lacks(partitions.PartBrokers); !lacks {
				s.Gaps = append(s.Gaps, partitions.Gap{Part: partitions.PartBrokers, Reason: "brokers were added by hand"})
			}
		}
	}
	slices.SortFunc(s.Brokers, func(a, b partitions.Broker) int { return int(a.ID) - int(b.ID) })
	if !slices.ContainsFunc(s.Brokers, func(b partitions.Broker) bool { return b.Rack == "" }) {
		s.Gaps = slices.DeleteFunc(s.Gaps, func(g partitions.Gap) bool { return g.Part == partitions.PartRacks })
	}
	return s, nil
}

// unjoin returns the errors that err joins, or else err alone. Nil has none.
func unjoin(err error) []error {
	switch joined := err.(type) { //nolint:errorlint // only the outermost error is taken apart
	case nil:
		return nil
	case interface{ Unwrap() []error }:
		return joined.Unwrap()
	}
	return []error{err}
}
