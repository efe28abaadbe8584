package files

import (
	"strings"
	"sync"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// leastHalved is the fewest bytes of partitions that are worth a second goroutine.
const leastHalved = 1 << 17

// A secondHalf reads the later half of a long list of partitions, while the
// snapshotReader is still in the first. Where it starts is a guess. Its partitions count
// only if the snapshotReader ends one just there, and it has met no fault. Otherwise
// the snapshotReader reads on alone, so the result never depends on the guess.
//
// The zero value has not started, and its methods then do nothing.
type secondHalf struct {
	from       int // in the text: just after a closing brace
	running    sync.WaitGroup
	reader     snapshotReader
	partitions []partitions.Partition
}

// start begins to read, unless the rest of the text is short. To save a copy, it fills
// the unused capacity of in's list, from where in would put those partitions.
func (h *secondHalf) start(in *snapshotReader) {
	rest := in.text[in.pos:]
	brace := strings.IndexByte(rest[len(rest)/2:], '}')
	if h.from > 0 || len(rest) < leastHalved || brace < 0 {
		return
	}
	firstHalf, list := rest[:len(rest)/2+brace+1], in.snapshot.Partitions
	mostBefore := len(list) + strings.Count(firstHalf, "{")
	if mostBefore > cap(list) {
		return
	}
	h.from, h.partitions = in.pos+len(firstHalf), list[mostBefore:mostBefore]
	h.reader = snapshotReader{scanner: newScanner(in.text)}
	h.running.Go(h.read)
}

func (h *secondHalf) read() {
	in := &h.reader
	in.beginInList(h.from)
	object := in.partitionObject()
	for p := new(partitions.Partition); in.peek() == '{' && in.count() == 0; *p = (partitions.Partition{}) {
		line, _ := object.read(in.scanner, p)
		h.partitions, in.lines = append(h.partitions, *p), append(in.lines, int32(line))
	}
}

// waitIfReached waits for the second half once in has come to it, since the two
// would then write to the same memory.
func (h *secondHalf) waitIfReached(in *snapshotReader) {
	if in.pos >= h.from {
		h.running.Wait()
	}
}

// join gives in the second half's partitions and moves it past them, if the guess was right.
func (h *secondHalf) join(in *snapshotReader) {
	if in.pos != h.from || h.reader.count() > 0 {
		return
	}
	in.snapshot.Partitions, in.lines = append(in.snapshot.Partitions, h.partitions...), append(in.lines, h.reader.lines...)
	for rows := len(in.lines) - len(h.partitions) + 1; rows <= len(in.lines); rows++ {
		in.checkEarly(rows, in.check)
	}
	in.continueFrom(h.reader.scanner)
}
