package sizing

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// Acks says who must have a record before it counts as written. Kafka's acks=0
// is not offered, since it acknowledges nothing.
type Acks string

// The values of Kafka's acks.
const (
	AcksAll    Acks = "all" // every in-sync replica, with an idempotent producer
	AcksLeader Acks = "1"
)

// Compression is the producer's codec.
type Compression string

// The values of Kafka's compression.type.
const (
	CompressionNone   Compression = "none"
	CompressionGzip   Compression = "gzip"
	CompressionSnappy Compression = "snappy"
	CompressionLZ4    Compression = "lz4"
	CompressionZstd   Compression = "zstd"
)

func (c Compression) codec() (codec kgo.CompressionCodec, known bool) {
	codec, known = map[Compression]kgo.CompressionCodec{
		CompressionNone: kgo.NoCompression(), CompressionGzip: kgo.GzipCompression(), CompressionSnappy: kgo.SnappyCompression(),
		CompressionLZ4: kgo.Lz4Compression(), CompressionZstd: kgo.ZstdCompression(),
	}[c]
	return codec, known
}

// Options describe a load test. The zero value writes a million random records of
// 1 KiB as fast as the cluster acknowledges them, which loads it in earnest.
type Options struct {
	Records     int `json:"records"`      // 0 selects a million
	RecordBytes int `json:"record_bytes"` // 0 selects 1,024
	// BatchBytes is the producer's batch.size. 0 selects 1,000,000, or room for one
	// record if that is more.
	BatchBytes int `json:"batch_bytes"`

	ReplicationFactor int         `json:"replication_factor"` // 0 selects 3, or every broker if there are fewer
	Acks              Acks        `json:"acks"`               // "" selects all
	Compression       Compression `json:"compression"`        // "" selects none

	// MaxWriteRate caps the writes, in records per second. 0 is no cap. Reads are
	// never capped.
	MaxWriteRate float64 `json:"max_write_rate,omitempty"`

	// Payload is a sample of real data, which records are cut from in turn. One
	// that is smaller than a batch repeats in it, and compresses too well. Without
	// one, records are random and do not compress.
	Payload []byte `json:"-"`

	// OnProgress may be nil. It is called as each phase starts and ends, and a few
	// times a second between, never concurrently.
	OnProgress func(Progress) `json:"-"`
}

const (
	batchOverhead = 512      // more than the headers of a batch and one record
	maxBatchBytes = 32 << 20 // also the producer's buffer, as in Kafka's own
	// retention lets the data expire if the process is killed before it can delete it.
	retention = 24 * time.Hour
)

// Resolve checks o and fills in its defaults, for a cluster with that many live
// brokers. [Measure] calls it; call it first to show what Measure will do. Its
// errors match [partitions.ErrInvalid].
func (o Options) Resolve(brokers int) (Options, error) {
	o.Records = cmp.Or(o.Records, 1_000_000)
	o.RecordBytes = cmp.Or(o.RecordBytes, 1024)
	o.BatchBytes = cmp.Or(o.BatchBytes, max(1_000_000, min(o.RecordBytes, maxBatchBytes-batchOverhead)+batchOverhead))
	o.ReplicationFactor = cmp.Or(o.ReplicationFactor, min(3, brokers))
	o.Acks, o.Compression = cmp.Or(o.Acks, AcksAll), cmp.Or(o.Compression, CompressionNone)

	var errs []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, invalid.Errorf(format, args...))
		}
	}
	need(o.Records > 0 && o.Records <= math.MaxInt32, "the number of records is %d; it must be from 1 to %d", o.Records, math.MaxInt32)
	fits := o.RecordBytes > 0 && o.RecordBytes <= maxBatchBytes-batchOverhead
	need(fits, "the record size is %d; it must be from 1 to %d bytes", o.RecordBytes, maxBatchBytes-batchOverhead)
	need(!fits || o.BatchBytes >= o.RecordBytes+batchOverhead && o.BatchBytes <= maxBatchBytes,
		"the batch size is %d; for these records it must be from %d to %d bytes", o.BatchBytes, o.RecordBytes+batchOverhead, maxBatchBytes)
	need(o.ReplicationFactor > 0 && o.ReplicationFactor <= brokers,
		"the replication factor is %d; it must be from 1 to the number of live brokers, %d", o.ReplicationFactor, brokers)
	need(o.Acks == AcksAll || o.Acks == AcksLeader, "acks is %q; it must be all or 1, since only acknowledged records count", o.Acks)
	_, known := o.Compression.codec()
	need(known, "the compression is %q; it must be none, gzip, snappy, lz4 or zstd", o.Compression)
	need(finite(o.MaxWriteRate) && o.MaxWriteRate >= 0, "the cap is %v; it must be a number of records per second", o.MaxWriteRate)
	need(!(o.MaxWriteRate > 0) || float64(o.Records)/o.MaxWriteRate <= (retention/2).Seconds(),
		"at %v a second, %d records take more than %.0f hours; raise the cap or write fewer", o.MaxWriteRate, o.Records, (retention / 2).Hours())
	need(o.Payload == nil || len(o.Payload) >= o.RecordBytes, "the payload has %d bytes, which is less than one record of %d", len(o.Payload), o.RecordBytes)
	return o, errors.Join(errs...)
}

func (o Options) totalBytes() int64 { return int64(o.Records) * int64(o.RecordBytes) }
