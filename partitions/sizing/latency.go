package sizing

import (
	"math/bits"
	"time"
)

// Latency is the time from handing a record to the producer to its
// acknowledgement. Percentiles are at most 1% high.
//
// With no cap on the rate, most of it is spent queueing in the producer. For the
// latency that an application will see, cap the rate at that application's.
type Latency struct {
	P50  time.Duration `json:"p50_ns"`
	P95  time.Duration `json:"p95_ns"`
	P99  time.Duration `json:"p99_ns"`
	P999 time.Duration `json:"p999_ns"`
	Max  time.Duration `json:"max_ns"`
}

// precision is the number of bits that a bucket keeps after a value's first.
const precision = 7

// A histogram takes any number of durations in constant space.
type histogram struct {
	buckets [64 << precision]int64
	count   int64
	max     time.Duration
}

func (h *histogram) add(d time.Duration) {
	shift := max(0, bits.Len64(uint64(d))-precision-1)
	h.buckets[shift<<precision+int(d>>shift)]++
	h.count++
	h.max = max(h.max, d)
}

// percentile returns the top of the bucket that the given share of values reaches.
func (h *histogram) percentile(perMille int64) time.Duration {
	left := (h.count*perMille + 999) / 1000
	for i, n := range &h.buckets {
		left -= n
		if left <= 0 {
			shift := max(0, i>>precision-1)
			return min(h.max, time.Duration(i-shift<<precision+1)<<shift-1)
		}
	}
	return h.max
}

func (h *histogram) summary() Latency {
	return Latency{h.percentile(500), h.percentile(950), h.percentile(990), h.percentile(999), h.max}
}
