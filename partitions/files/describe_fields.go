package files

import "strings"

// A field is one of the "Name: value" pairs of describe output that we use.
type field int

const (
	topicField field = iota
	partitionField
	leaderField
	replicasField
	isrField
	addingField
	removingField
	observersField
	liveObserversField
	offlineField
	eligibleField
	lastEligibleField
	countField
	factorField
	configsField
	deletionField
	unknownField
)

// fieldNames are matched in any letter case, and without their spaces.
var fieldNames = [unknownField]string{
	"Topic", "Partition", "Leader", "Replicas", "Isr", "AddingReplicas", "RemovingReplicas",
	"Observers", "LiveObservers", "Offline", "Elr", "LastKnownElr",
	"PartitionCount", "ReplicationFactor", "Configs", "MarkedForDeletion",
}

// fields are those of one line.
type fields struct {
	values   [unknownField]string
	seen     keySet
	repeated bool // a field is there twice, as when two lines were joined
}

func (f *fields) has(name field) bool { return f.seen&(1<<name) != 0 }

func fieldNamed(name string) field {
	for i, known := range fieldNames {
		if len(known) == len(name) && strings.EqualFold(known, name) {
			return field(i)
		}
	}
	return unknownField
}

// splitFields finds the fields of a line. Tabs may have become spaces, or a
// spreadsheet's separators, so it goes by the names before the colons.
func splitFields(text string) fields {
	var f fields
	open, start := unknownField, 0 // the field whose value began at start
	for at := 0; at < len(text); at++ {
		if text[at] != ':' {
			continue
		}
		from := at
		for from > start && (isLetter(text[from-1]) || isDigit(text[from-1]) || strings.IndexByte("_-.()", text[from-1]) >= 0) {
			from--
		}
		if !isLetter(text[from]) || from > start && !strings.ContainsRune(" \t,;\"|>", rune(text[from-1])) {
			continue
		}
		name := fieldNamed(text[from:at])
		if open == configsField && name != deletionField && name != topicField {
			continue // a setting's value may hold anything
		}
		name, from = f.qualify(name, text, start, from, at, open)
		if open != unknownField {
			f.values[open] = text[start:from]
		}
		if name != unknownField {
			f.repeated = f.repeated || f.has(name)
			f.seen |= 1 << name
		}
		open, start = name, at+1
	}
	if open != unknownField {
		f.values[open] = text[start:]
	}
	padding := " \t|"
	if strings.ContainsAny(f.values[topicField], `,;"`) {
		padding += `,;"`
	}
	for i, value := range f.values {
		if value == "" {
			continue
		}
		value = strings.Trim(value, padding)
		if known, rest, _ := strings.Cut(value, "\t"); field(i) != topicField && rest != "" && isLetter(rest[0]) {
			value = strings.Trim(known, padding) // the rest is a field without a name
		}
		f.values[i] = value
	}
	return f
}

// wordStart returns where the letters before end begin, but not before least.
func wordStart(text string, least, end int) int {
	for end > least && isLetter(text[end-1]) {
		end--
	}
	return end
}

// qualify settles a name of several words, such as "Adding Replicas" or a
// vendor's "Last Known Leader", whose last word is text[from:colon]. It returns
// the field, and where its name starts.
func (f *fields) qualify(name field, text string, start, from, colon int, open field) (field, int) {
	if open == topicField || open == leaderField { // their values can be words themselves
		value := strings.TrimLeft(text[start:from], " \t")
		end := strings.IndexAny(value, " \t")
		if end < 0 {
			return name, from
		}
		start = from - len(value) + end
	}
	first := from
	for first-1 > start && text[first-1] == ' ' {
		word := wordStart(text, start, first-1)
		if word == first-1 || word > start && !strings.ContainsRune(" \t,;\"|", rune(text[word-1])) {
			break
		}
		first = word
		if colon-first < 40 {
			if joined := fieldNamed(strings.ReplaceAll(text[first:colon], " ", "")); joined != unknownField {
				return joined, first
			}
		}
	}
	// After an unknown field, the words before the name may be that field's value.
	if first < from && name != topicField && (open != unknownField || name != unknownField && f.has(name)) {
		return unknownField, first
	}
	return name, first
}
