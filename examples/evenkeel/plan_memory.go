package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// hugeCluster is the number of partitions from which planning takes about a gigabyte.
const hugeCluster = 1_000_000

// memoryPercent is the memory that planning a regular cluster needs, against its snapshot's.
const memoryPercent = 185

// limitGarbage keeps Go from letting garbage pile up beside a huge snapshot, unless the
// user has set its collector. The limit is soft: a plan that needs more is only slower.
func limitGarbage(snap partitions.Snapshot) (restore func()) {
	if len(snap.Partitions) < hugeCluster || os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	runtime.GC() // of the file's text
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	before := debug.SetMemoryLimit(int64(memory.HeapAlloc) * memoryPercent / 100)
	return func() { debug.SetMemoryLimit(before) }
}
