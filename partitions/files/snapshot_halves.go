package files

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// leastHalved is the fewest bytes of partitions that are worth a second goroutine.
const leastHalved = 1 << 17

// A secondHalf reads the later half of a long list of partitions, while the first
// reader is still in the earlier one. Where it starts is a guess. Its partitions count
// only if the first reader ends a partition just there, and it has met no fault.
// Otherwise the first reader goes on alone, so the result does not depend on the guess.
//
// The zero value has not started, and its methods then do nothing.
type secondHalf struct {
	from       int // in the text: just after a closing brace
	running    sync.WaitGroup
	unwanted   atomic.Bool
	reader     snapshotReader
	partitions []partitions.Partition
}

// start begins to read, unless the rest of the text is short. To save a copy, it puts
// its partitions in the unused capacity of the first reader's list.
func (h *secondHalf) start(first *snapshotReader) {
	rest := first.text[first.pos:]
	brace := strings.IndexByte(rest[len(rest)/2:], '}')
	if h.from > 0 || len(rest) < leastHalved || brace < 0 {
		return
	}
	firstHalf, list := rest[:len(rest)/2+brace+1], first.snapshot.Partitions
	// Each partition opens a brace, so those of the first half cannot reach this index.
	free := len(list) + strings.Count(firstHalf, "{")
	if free > cap(list) {
		return
	}
	h.from, h.partitions = first.pos+len(firstHalf), list[free:free]
	h.reader = snapshotReader{scanner: newScanner(first.text)}
	h.running.Go(h.read)
}

func (h *secondHalf) read() {
	in := &h.reader
	in.beginInList(h.from)
	object, p := in.partitionObject(), new(partitions.Partition)
	for in.peek() == '{' && !h.unwanted.Load() {
		*p = partitions.Partition{}
		line, ok := object.read(in.scanner, p)
		if !ok {
			return
		}
		h.partitions, in.lines = append(h.partitions, *p), append(in.lines, int32(line))
	}
}

// stop ends the reading, once the first reader has left the list.
func (h *secondHalf) stop() {
	h.unwanted.Store(true)
	h.running.Wait()
}

// waitIfReached waits once the first reader has come to the second half, since the
// two would then write to the same memory.
func (h *secondHalf) waitIfReached(first *snapshotReader) {
	if first.pos >= h.from {
		h.running.Wait()
	}
}

// joinIfReached hands the partitions to the first reader and moves it past them, if the guess was right.
func (h *secondHalf) joinIfReached(first *snapshotReader) {
	if first.pos != h.from || h.reader.count() > 0 {
		return
	}
	before := len(first.lines)
	first.snapshot.Partitions, first.lines = append(first.snapshot.Partitions, h.partitions...), append(first.lines, h.reader.lines...)
	for rows := before + 1; rows <= len(first.lines) && !first.full(); rows++ {
		first.checkFirst(rows)
	}
	first.continueFrom(h.reader.scanner)
}
