// Autobalance keeps a cluster's load even. It measures traffic without pause. When a
// broker has been more than 15% off its share for several samples, it plans to 10%
// within a budget of bytes and the rules. It only reports that plan, unless -act is
// given. It does nothing while the cluster is unhealthy, and serves Prometheus metrics.
//
//	autobalance -brokers localhost:9092 -act
//
// Two copies can run at once if they share a journal; see 'evenkeel journal init'.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

// The gap between the two keeps traffic that wavers from moving partitions to and fro.
const triggerPercent, targetPercent = 15, 10

// name marks this program's runs in the journal, and is the lock that its copies share.
const name = "autobalance"

var (
	passes  = promauto.NewCounterVec(prometheus.CounterOpts{Name: "evenkeel_autobalance_passes_total", Help: "Passes, by what came of them."}, []string{"outcome"})
	offBy   = promauto.NewGaugeVec(prometheus.GaugeOpts{Name: "evenkeel_autobalance_samples_off", Help: "Samples in a row in which a broker was over 15% off."}, []string{"broker"})
	planned = promauto.NewGauge(prometheus.GaugeOpts{Name: "evenkeel_autobalance_planned_bytes", Help: "What the last plan copies."})
)

type balancer struct {
	client  *kgo.Client
	local   reassign.Journal
	request assigner.Options
	run     reassign.Options
	sample  time.Duration
	samples int
	act     bool

	off     map[int32]int // by broker, the samples in a row in which it was off
	lastRun int           // samples count only since this one ended
}

// pass takes one sample, and acts on it. The outcome is a word for the log and the metrics.
func (b *balancer) pass(ctx context.Context) (outcome string, err error) {
	off := b.off
	b.off = nil // unless this sample counts too
	journal, warnings, err := reassign.FindJournal(ctx, b.client, b.local)
	if err != nil {
		return "", err
	}
	for _, text := range warnings {
		slog.Warn(text)
	}
	ex := reassign.New(reassign.Brokers(b.client), journal)
	changed, err := b.noteLastRun(ctx, ex)
	if err != nil {
		return "", err
	}
	if changed {
		off = nil
	}
	snap, err := live.Read(ctx, b.client, live.Options{Traffic: b.sample})
	if err != nil {
		return "", err
	}
	status, err := ex.Status(ctx)
	switch {
	case err != nil:
		return "", err
	case partitions.Healthy(snap, partitions.GateOptions{}).Answer != partitions.Yes:
		return "unhealthy", nil
	case status.Run != nil && status.Run.By == name && b.act: // its copy may have died
		return b.apply(ctx, ex, journal, status.Run.Plan, status.Run.Number)
	case status.Run != nil || partitions.Summarize(snap).Reassigning > 0:
		return "busy", nil
	case len(status.Held) > 0 && b.act: // a broker was down when a run ended, and kept its throttle
		_, err := ex.Apply(ctx, partitions.Plan{}, b.run)
		if err != nil {
			return "", err
		}
	}

	request := b.request
	request.Demoted = status.Demoted
	outside, err := excess(snap, partitions.Plan{}, request, triggerPercent)
	b.off, outcome = map[int32]int{}, "even"
	longest := 0
	for broker := range outside {
		b.off[broker], outcome = off[broker]+1, "uneven"
		longest = max(longest, b.off[broker])
	}
	if err != nil || longest < b.samples {
		return outcome, err
	}
	plan, err := planIfWorthIt(ctx, snap, request)
	switch {
	case err != nil || plan == nil:
		return "no-better-plan", err
	case !b.act:
		return "planned", nil
	}
	return b.apply(ctx, ex, journal, *plan, 0)
}

// noteLastRun reports whether a run has ended since it was last called.
func (b *balancer) noteLastRun(ctx context.Context, ex *reassign.Executor) (changed bool, err error) {
	history, err := ex.History(ctx)
	before := b.lastRun
	for _, r := range history.Runs {
		if !r.Ended.IsZero() {
			b.lastRun = r.Number
		}
	}
	return b.lastRun != before, err
}

// excess returns, for each broker that the plan leaves outside a band of that tolerance,
// how far outside it is, in shares.
func excess(snap partitions.Snapshot, plan partitions.Plan, request assigner.Options, percent float64) (map[int32]float64, error) {
	request.TolerancePercent = percent
	bands, err := assigner.Bands(snap, plan, request)
	loads, outside := map[int32]partitions.Load{}, map[int32]float64{}
	for _, broker := range partitions.Measure(snap, plan).Brokers {
		loads[broker.ID] = broker.After
	}
	for _, band := range bands {
		amount := band.Measure.Of(loads[band.Broker])
		if over := max(band.Low-amount, amount-band.High); over > 0 {
			outside[band.Broker] += float64(over) / math.Max(1, float64(band.Low+band.High)/2)
		}
	}
	return outside, err
}

// planIfWorthIt returns nil if the best plan gains little, as when one partition is too large for any broker.
func planIfWorthIt(ctx context.Context, snap partitions.Snapshot, request assigner.Options) (*partitions.Plan, error) {
	result, err := assigner.Assign(ctx, snap, request)
	if err != nil {
		return nil, err
	}
	now, errNow := excess(snap, partitions.Plan{}, request, targetPercent)
	then, errThen := excess(snap, result.Plan, request, targetPercent)
	gain := 0.0
	for _, broker := range snap.Brokers {
		gain += now[broker.ID] - then[broker.ID]
	}
	planned.Set(float64(result.Impact.Bytes))
	slog.Info("planned", "partitions", result.Impact.Partitions, "bytes", result.Impact.Bytes, "worst", result.Worst, "warnings", result.Warnings)
	if err := errors.Join(errNow, errThen); err != nil || len(then) > 0 && 100*gain < triggerPercent-targetPercent {
		return nil, err
	}
	return &result.Plan, nil
}

// apply carries a plan out, unless another copy is doing so, or has since the samples were taken.
func (b *balancer) apply(ctx context.Context, ex *reassign.Executor, journal reassign.Journal, plan partitions.Plan, resumes int) (outcome string, err error) {
	b.off = nil
	unlock, err := journal.(reassign.Locker).Lock(ctx, name+"."+plan.ClusterID) // both kinds of journal are Lockers
	if errors.Is(err, reassign.ErrLocked) {
		return "busy", nil
	}
	if err != nil {
		return "", err
	}
	defer unlock()
	if changed, err := b.noteLastRun(ctx, ex); changed || err != nil {
		return "busy", err
	}
	opts := b.run
	opts.OnlyRun = resumes
	_, err = ex.Apply(ctx, plan, opts)
	return "applied", err
}

func main() {
	b := balancer{request: assigner.Options{Balance: assigner.BalanceLoad, TolerancePercent: targetPercent}, run: reassign.Options{By: name, OnEvent: logEvent}}
	seeds := flag.String("brokers", "", "the cluster's brokers, as `HOST:PORT`[,...] (default: the file's bootstrap.servers, or localhost:9092)")
	config := flag.String("command-config", "", "a `FILE` of Kafka client properties, for TLS and SASL")
	listen := flag.String("listen", "localhost:9309", "the `ADDRESS` to serve /metrics on")
	dir := flag.String("state-dir", "", "unless the cluster has a journal, keep it in `DIR` instead of $XDG_STATE_HOME/evenkeel")
	rules := flag.String("rules", "", "a `FILE` of rules that say where topics belong")
	budget := flag.String("max-bytes", "100GiB", "the most that one plan may copy, as a `SIZE`")
	throttle := flag.String("throttle", "50MiB", "the `RATE` of copying, per broker and second")
	flag.DurationVar(&b.sample, "sample", time.Minute, "how long one sample of traffic takes")
	flag.IntVar(&b.samples, "samples", 5, "how many samples in a row a broker must be off")
	flag.BoolVar(&b.act, "act", false, "move partitions, and do not only report")
	flag.Parse()
	if flag.NArg() > 0 || b.samples < 1 || b.sample < time.Second {
		flag.Usage()
		os.Exit(2)
	}
	b.request.MaxBytes, b.run.ThrottleBytesPerSec = must(partitions.ParseBytes(*budget)), must(partitions.ParseBytesPerSec(*throttle))
	if *rules != "" {
		b.request.Rules = must(readRules(*rules))
		b.run.Rules = b.request.Rules
	}
	opts := must(clientconfig.Options(*config))
	if *seeds != "" {
		opts = append(opts, kgo.SeedBrokers(strings.Split(*seeds, ",")...))
	}
	b.client, b.local = must(kgo.NewClient(opts...)), must(reassign.NewFileJournal(*dir))
	defer b.client.Close()
	listener := must(net.Listen("tcp", *listen))
	slog.Info(fmt.Sprintf("serving http://%s/metrics", listener.Addr()))
	go func() {
		log.Fatal((&http.Server{Handler: promhttp.Handler(), ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
	}()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for ctx.Err() == nil {
		pause := time.After(b.sample) // for a pass that fails before its sample
		outcome, err := b.pass(ctx)
		if err != nil {
			outcome = "failed"
			slog.Error(err.Error())
		}
		slog.Info("pass", "outcome", outcome, "samples_off", b.off)
		passes.WithLabelValues(outcome).Inc()
		offBy.Reset()
		for broker, samples := range b.off {
			offBy.WithLabelValues(fmt.Sprint(broker)).Set(float64(samples))
		}
		select {
		case <-pause:
		case <-ctx.Done():
		}
	}
}

func readRules(path string) (partitions.Rules, error) {
	rules, warnings, err := files.ReadRules(bytes.NewReader(must(os.ReadFile(path))))
	for _, text := range warnings {
		slog.Warn(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

func logEvent(e reassign.Event) {
	if e.Kind != reassign.EventProgress || e.Progress.Finished {
		slog.Info(e.Message, "", e)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
