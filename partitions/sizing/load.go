package sizing

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// linger is the default of Kafka's own producer since 4.0.
const linger = 5 * time.Millisecond

// maxBuffered bounds the memory that small records take while they wait.
const maxBuffered = 200_000

func (l load) producer() (*kgo.Client, error) {
	codec, _ := l.Compression.codec()
	opts := []kgo.Opt{
		kgo.DefaultProduceTopic(l.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(l.BatchBytes)), kgo.ProducerLinger(linger),
		kgo.MaxBufferedBytes(maxBatchBytes), kgo.MaxBufferedRecords(maxBuffered),
		kgo.UnknownTopicRetries(-1), // a broker may not have heard of the topic yet
	}
	if l.Acks == AcksLeader {
		opts = append(opts, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5))
	}
	return kgo.NewClient(slices.Concat(l.connection, opts)...)
}

// payloads returns a source of record values. They share one buffer, in which
// random ones do not repeat within a batch.
func (o Options) payloads() func() []byte {
	pool, at := o.Payload, 0
	if pool == nil {
		pool = make([]byte, 2*o.BatchBytes)
		_, _ = rand.Read(pool) // it never fails
	}
	return func() []byte {
		if at+o.RecordBytes > len(pool) {
			at = 0
		}
		at += o.RecordBytes
		return pool[at-o.RecordBytes : at]
	}
}

// write times the records from the first that is sent to the last that is
// acknowledged. One more goes first, untimed, to set up the connection.
func (l load) write(ctx context.Context) (Throughput, Latency, error) {
	cl, err := l.producer()
	if err != nil {
		return Throughput{}, Latency{}, err
	}
	defer cl.Close()
	var (
		acked     atomic.Int64
		latencies histogram // the client calls back from one goroutine at a time
		elapsed   time.Duration
		next      = l.payloads()
	)
	err = l.watch(ctx, PhaseWrite, &acked, func(ctx context.Context) error {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		answered := make(chan struct{}, 1)
		await := func() error { // not Flush, which also returns for records that failed
			select {
			case <-answered:
			case <-ctx.Done():
			}
			return context.Cause(ctx)
		}
		cl.Produce(ctx, &kgo.Record{Value: next()}, func(_ *kgo.Record, err error) {
			if err != nil {
				fail(err)
			}
			answered <- struct{}{}
		})
		if err := await(); err != nil {
			return err
		}

		start := time.Now()
		pace := pacer{rate: l.MaxWriteRate}
		for range l.Records {
			sent := time.Since(start)
			wait := pace.wait(sent)
			if wait > 0 && sleep(ctx, wait) == nil {
				sent = time.Since(start)
			}
			if ctx.Err() != nil {
				break
			}
			cl.Produce(ctx, &kgo.Record{Value: next()}, func(_ *kgo.Record, err error) {
				if err != nil {
					fail(err)
					return
				}
				now := time.Since(start)
				latencies.add(now - sent)
				if acked.Add(1) == int64(l.Records) {
					elapsed = now
					answered <- struct{}{}
				}
			})
		}
		return await()
	})
	if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) {
		err = fmt.Errorf("%w; keep the batch size and the record size under the brokers' message.max.bytes", err)
	}
	if err != nil {
		return Throughput{}, Latency{}, err
	}
	return throughput(l.Records, l.RecordBytes, elapsed), latencies.summary(), nil
}

// A pacer spaces records out so that their rate never passes its own.
type pacer struct {
	rate float64 // 0 is no limit
	due  float64 // in seconds from the start
}

// maxCatchUp bounds the burst after a stall, in seconds' worth of records.
const maxCatchUp = 0.1

// wait returns how long the next record must be held back.
func (p *pacer) wait(now time.Duration) time.Duration {
	if p.rate == 0 {
		return 0
	}
	p.due = max(p.due+1/p.rate, now.Seconds()-maxCatchUp)
	return seconds(p.due) - now
}

// read times the records from the consumer's start to the last that it hands over.
func (l load) read(ctx context.Context) (Throughput, error) {
	cl, err := kgo.NewClient(l.connection...)
	if err != nil {
		return Throughput{}, err
	}
	defer cl.Close()
	// Each fetch is a megabyte of garbage. In a program that holds little else, the
	// collector would run every few fetches and be timed with them. This is never
	// written to, and only spaces the collections out.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	var (
		got     atomic.Int64
		elapsed time.Duration
	)
	err = l.watch(ctx, PhaseRead, &got, func(ctx context.Context) error {
		if err := l.awaitReadable(ctx, cl); err != nil {
			return err
		}
		start := time.Now()
		cl.AddConsumePartitions(map[string]map[int32]kgo.Offset{l.topic: {0: kgo.NewOffset().At(1)}})
		for n := 0; n < l.Records; got.Store(int64(n)) {
			fetches := cl.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return err
			}
			n = min(n+fetches.NumRecords(), l.Records) // without idempotence, a retry writes twice
		}
		elapsed = time.Since(start)
		return nil
	})
	if err != nil {
		return Throughput{}, err
	}
	return throughput(l.Records, l.RecordBytes, elapsed), nil
}

// awaitReadable waits until the followers have what only the leader acknowledged,
// or their copying would be timed as reading.
func (l load) awaitReadable(ctx context.Context, cl *kgo.Client) error {
	for {
		listed, err := kadm.NewClient(cl).ListEndOffsets(ctx, l.topic)
		if end, found := listed.Lookup(l.topic, 0); err == nil && found && end.Err == nil && end.Offset > int64(l.Records) {
			return nil
		}
		if err := sleep(ctx, pollEvery); err != nil {
			return err
		}
	}
}
