package sizing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// A Measurement is what one partition took.
type Measurement struct {
	Options Options `json:"options"` // with the defaults filled in
	Topic   string  `json:"topic"`   // the scratch topic
	Leader  int32   `json:"leader"`  // the broker that took the load

	Write Throughput `json:"write"` // of acknowledged records
	Read  Throughput `json:"read"`
	// Capped means that writes reached nine tenths of [Options.MaxWriteRate]. The
	// cap then set the write rate, and a partition may take more.
	Capped       bool    `json:"capped"`
	WriteLatency Latency `json:"write_latency"`
}

// Throughput is the outcome of one phase. Bytes are those of the records' values,
// before compression.
type Throughput struct {
	Records       int           `json:"records"`
	Elapsed       time.Duration `json:"elapsed_ns"`
	RecordsPerSec float64       `json:"records_per_sec"`
	BytesPerSec   float64       `json:"bytes_per_sec"`
}

func throughput(records, size int, elapsed time.Duration) Throughput {
	rate := float64(records) / max(elapsed, time.Microsecond).Seconds()
	return Throughput{records, elapsed, rate, rate * float64(size)}
}

// A Phase is a part of the load test.
type Phase string

// The phases, in order.
const (
	PhaseWrite Phase = "write"
	PhaseRead  Phase = "read"
)

// Progress says how far a phase has come.
type Progress struct {
	Topic       string
	Phase       Phase
	Done, Total int // records
}

// Measure creates a scratch topic of one partition, writes to it, reads it back
// and deletes it. The topic is named "evenkeel-size-" and a random suffix, and no
// other is touched. It needs the ACLs Create, Write, Read and Delete on that prefix.
//
// The load goes through clients of Measure's own, which take from cl only how to
// connect. A record that fails, or half a minute without progress, ends the test.
//
// The topic is deleted however Measure returns, also after ctx ends, which can
// take a minute more if the cluster does not answer. If it stays, the error names
// it. A phase that finished is in the result even then.
func Measure(ctx context.Context, cl *kgo.Client, opts Options) (m Measurement, err error) {
	route, err := wire.Find(ctx, cl)
	if err != nil {
		return m, err
	}
	m.Options, err = opts.Resolve(len(route.Metadata.Brokers))
	if err != nil {
		return m, err
	}
	topic := newScratch(cl)
	if err := topic.check(ctx, route); err != nil {
		return m, err
	}
	m.Topic = topic.name
	defer func() { err = errors.Join(err, topic.remove(ctx)) }()
	if err := topic.create(ctx, m.Options); err != nil {
		return m, err
	}
	m.Leader, err = topic.awaitReady(ctx, route, m.Options)
	if err != nil {
		return m, err
	}

	l := load{connection(cl), topic.name, m.Options}
	m.Write, m.WriteLatency, err = l.write(ctx)
	if err != nil {
		return m, err
	}
	m.Capped = opts.MaxWriteRate > 0 && m.Write.RecordsPerSec >= 0.9*opts.MaxWriteRate
	m.Read, err = l.read(ctx)
	return m, err
}

// connection returns how cl reaches its brokers. Its other options stay behind: a
// copy of its group or transactional id would unseat the caller's own client.
func connection(cl *kgo.Client) []kgo.Opt {
	seeds, _ := cl.OptValue(kgo.SeedBrokers).([]string)
	opts := []kgo.Opt{kgo.SeedBrokers(seeds...), kgo.MetadataMinAge(100 * time.Millisecond)}
	// The dialer holds the TLS settings, by whichever option they were given.
	if dial, ok := cl.OptValue(kgo.Dialer).(func(context.Context, string, string) (net.Conn, error)); ok {
		opts = append(opts, kgo.Dialer(dial))
	} else {
		opts = append(opts, kgo.Dialer(func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("this release of franz-go does not give out the client's dialer")
		}))
	}
	if mechanisms, ok := cl.OptValue(kgo.SASL).([]sasl.Mechanism); ok {
		opts = append(opts, kgo.SASL(mechanisms...))
	}
	if id, ok := cl.OptValue(kgo.ClientID).(string); ok {
		opts = append(opts, kgo.ClientID(id))
	}
	if versions, ok := cl.OptValue(kgo.MaxVersions).(*kversion.Versions); ok {
		opts = append(opts, kgo.MaxVersions(versions))
	}
	return opts
}

const (
	progressEvery = 200 * time.Millisecond
	stallLimit    = 30 * time.Second
)

// A load runs the two phases on a topic.
type load struct {
	connection []kgo.Opt
	topic      string
	Options
}

// watch runs a phase, which must return once its context ends. Meanwhile it
// reports done, and ends the phase if that stands still.
func (l load) watch(ctx context.Context, phase Phase, done *atomic.Int64, run func(context.Context) error) error {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := stallLimit
	if l.MaxWriteRate > 0 && phase == PhaseWrite {
		patience += seconds(1 / l.MaxWriteRate)
	}
	report := func() int64 {
		n := done.Load()
		if l.OnProgress != nil {
			l.OnProgress(Progress{l.topic, phase, int(n), l.Records})
		}
		return n
	}
	seen, since := report(), time.Now()
	ended := make(chan error, 1)
	go func() { ended <- run(running) }()
	tick := time.NewTicker(progressEvery)
	defer tick.Stop()
	for {
		select {
		case err := <-ended:
			n := report()
			if err != nil {
				return fmt.Errorf("the %s test stopped after %d of %d records: %w", phase, n, l.Records, cmp.Or(ctx.Err(), context.Cause(running), err))
			}
			return nil
		case <-tick.C:
			n := report()
			if n != seen {
				seen, since = n, time.Now()
			} else if time.Since(since) > patience {
				cancel(fmt.Errorf("no progress for %s; is a broker down, or are too few replicas in sync?", patience))
			}
		}
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
