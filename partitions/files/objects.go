package files

import "slices"

// A member says how to read one key of a JSON object into a T.
type member[T any] struct {
	key  string
	need presence
	read func(s *scanner, key string, into *T)
}

// A presence says whether an object must have a key.
type presence bool

const (
	required presence = true
	optional presence = false
)

// An object describes one kind of JSON object in a list.
type object[T any] struct {
	members []member[T] // at most 64
	// topic gives the topic to name in a fault. It may be nil.
	topic func(*T) string
	// unknown is told of each other key, whose value is then passed over. It may be nil.
	unknown func(key string)
}

// A keySet holds positions in a list of keys, each as one bit.
type keySet uint64

// each reads the list of objects that is the value of key. It calls keep for each
// one that has no fault, with its line. keep must copy what it keeps.
func (o object[T]) each(s *scanner, key string, keep func(value *T, line int)) {
	value := new(T)
	for more := s.array(key); more; more = s.more() {
		if !s.isObject(key) {
			continue
		}
		*value = *new(T)
		line, ok := o.read(s, value)
		if ok {
			keep(value, line)
		}
	}
}

// read reads the object that comes next. It returns its line, and whether it has
// no fault. A key that is given twice is one, since either value may be meant.
func (o object[T]) read(s *scanner, into *T) (line int, ok bool) {
	before := s.count()
	s.token()
	line = s.line()
	var seen keySet
	for at := 0; s.more(); at++ {
		key := s.quoted()
		if at >= len(o.members) || o.members[at].key != key { // most files have the keys in this order
			at = slices.IndexFunc(o.members, func(m member[T]) bool { return m.key == key })
		}
		if at < 0 {
			if o.unknown != nil && !s.broken {
				o.unknown(key)
			}
			s.skip()
			continue
		}
		if seen&(1<<at) != 0 {
			s.faultf(s.line(), "%q is given twice in one object; keep one", key)
		}
		seen |= 1 << at
		o.members[at].read(s, key, into)
	}
	for at, m := range o.members {
		switch {
		case m.need == optional || seen&(1<<at) != 0 || s.broken:
		case o.topic == nil || o.topic(into) == "":
			s.faultf(line, "an entry has no %q", m.key)
		default:
			s.faultf(line, "the entry for topic %s has no %q", quote(o.topic(into)), m.key)
		}
	}
	return line, s.count() == before && !s.broken
}
