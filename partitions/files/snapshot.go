package files

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// ReadSnapshot reads what [WriteSnapshot] wrote, or the output of kafka-topics
// --describe from any release. The result passes [partitions.Snapshot.Check].
//
// Describe output tells no racks, sizes or empty brokers, and the snapshot's
// gaps say so; see [WithBrokers]. A broker counts as live if it leads a
// partition, or is in the ISR of one that has a leader. Output without the
// topics' own lines, as the filtering options print it, is a partial view.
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
		return readDescribe(text)
	case docs[0].kind() != snapshotKind && !in.sawState && !in.broken:
		if otherKind(text) == describeKind { // a ticket may hold a plan beside it
			return readDescribe(text)
		}
		return s, nil, refuse(0, "this is %s, not a snapshot; a snapshot has brokers, and a leader and an ISR for each partition", docs[0].kind())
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
		const leastBytes = len(`{"topic":"t","partition":0,"replicas":[0],"leader":0,"isr":[]}`)
		if in.snapshot.Partitions == nil {
			n := min(strings.Count(in.text[in.pos:], "{"), (len(in.text)-in.pos)/leastBytes)
			in.snapshot.Partitions, in.lines = make([]partitions.Partition, 0, n), make([]int32, 0, n)
		}
		for more := in.array(key); more; more = in.next(']') {
			if in.isObject(key) {
				in.partition()
			}
		}
	case key == "brokers":
		in.snapshot.Brokers, in.brokerLines = []partitions.Broker{}, nil
		for more := in.array(key); more; more = in.next(']') {
			if in.isObject(key) {
				in.broker()
			}
		}
	case isSnapshotKey(key):
		line := in.line
		object := in.compact([]byte(`{"` + key + `":`))
		if !in.broken {
			in.decode(line, append(object, '}'), &in.snapshot)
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
func (in *snapshotReader) decode(line int, data []byte, into any) bool {
	err := json.Unmarshal(data, into)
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
	line := in.line
	data := in.compact(nil)
	if in.broken || !in.decode(line, data, &b) {
		return
	}
	if b.ID == nil {
		in.faultf(line, `a broker has no "id"`)
		return
	}
	b.Broker.ID = *b.ID
	in.snapshot.Brokers, in.brokerLines = append(in.snapshot.Brokers, b.Broker), append(in.brokerLines, int32(line))
}

func (in *snapshotReader) partition() {
	var p partitions.Partition
	var seen keySet
	line, before := in.line, in.count()
	for more := in.open('}'); more; more = in.next('}') {
		var bit keySet
		key := in.key()
		switch key {
		case "topic":
			bit, p.Topic = 1<<0, in.topic(in.string(key))
		case "partition":
			bit, p.Partition = 1<<1, in.int32(key)
		case "replicas":
			bit, p.Replicas = 1<<2, in.brokers(key)
		case "leader":
			bit, p.Leader, in.sawState = 1<<3, in.int32(key), true
		case "isr":
			bit, p.ISR, in.sawState = 1<<4, in.brokers(key), true
		case "adding_replicas":
			bit, p.Adding = 1<<5, in.optionalBrokers(key)
		case "removing_replicas":
			bit, p.Removing = 1<<6, in.optionalBrokers(key)
		case "observers":
			bit, p.Observers = 1<<7, in.optionalBrokers(key)
		case "eligible_leaders":
			bit, p.Eligible = 1<<11, in.optionalBrokers(key)
		case "constrained":
			bit, p.Constrained = 1<<12, in.bool(key)
		case "replication_factor":
			bit = 1 << 13
			if !in.null() {
				p.Factor = in.int32(key)
			}
		case "internal":
			bit, p.Internal = 1<<8, in.bool(key)
		case "min_isr":
			bit = 1 << 9
			if !in.null() {
				p.MinISR = in.int32(key)
			}
		case "min_isr_capped":
			bit = 1 << 14
			if !in.null() {
				p.MinISRCapped = new(in.bool(key))
			}
		case "size_bytes":
			bit = 1 << 10
			if !in.null() {
				p.SizeBytes = in.size(in.integer(key, "a whole number", math.MaxInt64))
			}
		case "write_rate":
			bit = 1 << 15
			if !in.null() {
				p.WriteRate = in.size(in.integer(key, "a whole number", math.MaxInt64))
			}
		case "read_rate":
			bit = 1 << 16
			if !in.null() {
				p.ReadRate = in.size(in.integer(key, "a whole number", math.MaxInt64))
			}
		default:
			in.skip()
		}
		in.mark(&seen, bit, key)
	}
	in.require(line, p.Topic, seen, "topic", "partition", "replicas", "leader", "isr")
	if in.count() == before {
		in.snapshot.Partitions, in.lines = append(in.snapshot.Partitions, p), append(in.lines, int32(line))
	}
}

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
	in.checkSnapshot(in.snapshot, in.brokerLines, in.lines)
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
