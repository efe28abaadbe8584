package kafkatest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Writes remembers the records that the cluster acknowledged at acks=all.
type Writes struct {
	cluster *Cluster
	client  *kgo.Client
	size    int
	stop    func() // ends the background producer, if there is one

	mu      sync.Mutex
	acked   map[position]uint64 // the seed of the value at each position
	reused  []position          // acknowledged twice, so the first record is gone
	lastErr error
}

type position struct {
	topic     string
	partition int32
	offset    int64
}

func (p position) String() string {
	return fmt.Sprintf("%s-%d offset %d", p.topic, p.partition, p.offset)
}

func (c *Cluster) newWrites(t testing.TB, size int) *Writes {
	t.Helper()
	return &Writes{cluster: c, size: size, stop: func() {}, acked: map[position]uint64{}, client: c.Client(t,
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(max(256<<10, 2*size))),
		kgo.MaxBufferedBytes(32<<20),
		kgo.MetadataMinAge(250*time.Millisecond),
	)}
}

// Fill writes records values of size bytes, which do not compress, dealing them
// over the topic's partitions in turn. It returns when all are acknowledged.
func (c *Cluster) Fill(t testing.TB, topic string, records, size int) *Writes {
	t.Helper()
	w := c.newWrites(t, size)
	count := len(c.Partitions(t, topic))
	do(t, "filling "+topic, func(ctx context.Context) error {
		for i := range records {
			w.client.Produce(ctx, w.record(topic, i%count), w.note)
		}
		if err := w.client.Flush(ctx); err != nil {
			return err
		}
		if got := w.Acked(); got != records {
			return fmt.Errorf("%d of %d records acknowledged: %w", got, records, w.lastErr)
		}
		return nil
	})
	return w
}

// StartProducer writes twenty small records a second to each partition of the
// topics until [Writes.Stop], [Writes.Verify] or the end of the test. It returns
// after the first acknowledgement.
func (c *Cluster) StartProducer(t testing.TB, topics ...string) *Writes {
	t.Helper()
	return c.StartProducerAt(t, 2000, topics...)
}

// StartProducerAt is [Cluster.StartProducer] with records so large that each
// partition gets bytesPerSec of values.
func (c *Cluster) StartProducerAt(t testing.TB, bytesPerSec int, topics ...string) *Writes {
	t.Helper()
	const recordsPerSec = 20
	w := c.newWrites(t, bytesPerSec/recordsPerSec)
	counts := map[string]int{}
	for _, topic := range topics {
		counts[topic] = len(c.Partitions(t, topic))
	}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		tick := time.NewTicker(time.Second / recordsPerSec)
		defer tick.Stop()
		for ctx.Err() == nil {
			for topic, count := range counts {
				for p := range count {
					w.client.TryProduce(context.Background(), w.record(topic, p), w.note)
				}
			}
			<-tick.C
		}
	})
	w.stop = sync.OnceFunc(func() {
		cancel()
		wg.Wait()
		// Records for an offline or deleted partition never finish. They were
		// not acknowledged, so nothing is owed for them.
		flush, done := context.WithTimeout(context.Background(), 2*time.Second)
		defer done()
		_ = w.client.Flush(flush)
		w.client.Close()
	})
	t.Cleanup(w.stop)
	Eventually(t, func() error {
		if w.Acked() == 0 {
			return errors.New("the producer has no acknowledgement")
		}
		return nil
	})
	return w
}

func (w *Writes) record(topic string, partition int) *kgo.Record {
	seed := rand.Uint64()
	return &kgo.Record{
		Topic: topic, Partition: int32(partition),
		Key: binary.BigEndian.AppendUint64(nil, seed), Value: w.value(seed),
	}
}

func (w *Writes) value(seed uint64) []byte {
	var key [32]byte
	binary.BigEndian.PutUint64(key[:], seed)
	value := make([]byte, w.size)
	_, _ = rand.NewChaCha8(key).Read(value) // never fails
	return value
}

func (w *Writes) note(r *kgo.Record, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.lastErr = err
		return
	}
	at := position{r.Topic, r.Partition, r.Offset}
	if _, taken := w.acked[at]; taken {
		w.reused = append(w.reused, at)
	}
	w.acked[at] = binary.BigEndian.Uint64(r.Key)
}

// Acked returns the number of records acknowledged so far.
func (w *Writes) Acked() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.acked)
}

// Stop ends the background producer.
func (w *Writes) Stop() { w.stop() }

// Verify stops the producer and fails the test unless every acknowledged record
// reads back, byte for byte, at its offset. Naming topics leaves the others out.
func (w *Writes) Verify(t testing.TB, topics ...string) {
	t.Helper()
	do(t, "reading records back", func(ctx context.Context) error { return w.verify(ctx, topics, false) })
}

// VerifyRetained is [Writes.Verify] less the records that retention has deleted.
func (w *Writes) VerifyRetained(t testing.TB, topics ...string) {
	t.Helper()
	do(t, "reading records back", func(ctx context.Context) error { return w.verify(ctx, topics, true) })
}

func (w *Writes) verify(ctx context.Context, topics []string, retainedOnly bool) error {
	w.stop()
	want, err := w.owed(topics)
	if err != nil {
		return err
	}
	from := map[string]map[int32]kgo.Offset{}
	for at := range want {
		if from[at.topic] == nil {
			from[at.topic] = map[int32]kgo.Offset{}
		}
		from[at.topic][at.partition] = kgo.NewOffset().AtStart()
	}
	cl, err := w.cluster.newClient(kgo.ConsumePartitions(from),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.FetchMaxWait(250*time.Millisecond))
	if err != nil {
		return err
	}
	defer cl.Close()

	var starts kadm.ListedOffsets
	err = poll(ctx, func() (err error) {
		var names []string
		for topic := range from {
			names = append(names, topic)
		}
		starts, err = kadm.NewClient(cl).ListStartOffsets(ctx, names...)
		if err != nil {
			return err
		}
		return starts.Error()
	})
	if err != nil {
		return err
	}
	for at := range want {
		if start, _ := starts.Lookup(at.topic, at.partition); at.offset < start.Offset {
			if !retainedOnly {
				return fmt.Errorf("%v was acknowledged, and the log now starts at %d", at, start.Offset)
			}
			delete(want, at)
		}
	}
	return w.consume(ctx, cl, want)
}

// owed returns the acknowledged records of the topics; none means all.
func (w *Writes) owed(topics []string) (map[position]uint64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	selected := func(at position) bool { return len(topics) == 0 || slices.Contains(topics, at.topic) }
	if i := slices.IndexFunc(w.reused, selected); i >= 0 {
		return nil, fmt.Errorf("%v was acknowledged for two records", w.reused[i])
	}
	want := map[position]uint64{}
	for at, seed := range w.acked {
		if selected(at) {
			want[at] = seed
		}
	}
	if len(want) == 0 {
		return nil, errors.Join(errors.New("no record was acknowledged, so nothing can be checked"), w.lastErr)
	}
	return want, nil
}

func (w *Writes) consume(ctx context.Context, cl *kgo.Client, want map[position]uint64) error {
	for len(want) > 0 {
		fetches := cl.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			at := position{r.Topic, r.Partition, r.Offset}
			if seed, ok := want[at]; ok && !bytes.Equal(r.Value, w.value(seed)) {
				return fmt.Errorf("%v holds another record than the one acknowledged", at)
			}
			delete(want, at)
		}
		if ctx.Err() != nil {
			for at := range want {
				return fmt.Errorf("%d acknowledged records are missing, among them %v", len(want), at)
			}
		}
	}
	return nil
}
