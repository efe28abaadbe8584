// Healthservice shows how a service embeds evenkeel. It exposes the health of a
// cluster's partitions as Prometheus metrics on /metrics, and answers /readyz with
// 200 only while none is offline, under-replicated or below its min ISR.
//
//	healthservice -brokers localhost:9092 -listen localhost:9308 [-command-config client.properties]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

var (
	up          = prometheus.NewDesc("evenkeel_up", "1 if the cluster answered this scrape.", nil, nil)
	stale       = prometheus.NewDesc("evenkeel_stale", "1 if a replica that is behind can look in sync: no controller answered, or the server does not tell.", nil, nil)
	brokers     = prometheus.NewDesc("evenkeel_brokers", "Live brokers.", nil, nil)
	byStatus    = prometheus.NewDesc("evenkeel_partitions", "Partitions by status.", []string{"topic", "status"}, nil)
	wrongLeader = prometheus.NewDesc("evenkeel_partitions_wrong_leader", "Partitions not led by their first live replica.", []string{"topic"}, nil)
	belowMinISR = prometheus.NewDesc("evenkeel_partitions_below_min_isr", "Partitions that refuse writes with acks=all.", []string{"topic"}, nil)
	reassigning = prometheus.NewDesc("evenkeel_partitions_reassigning", "Partitions that are being moved.", []string{"topic"}, nil)
)

// A service reads the cluster for each request, so it never reports stale health.
type service struct {
	read func(context.Context) (partitions.Snapshot, error)
}

func (service) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{up, stale, brokers, byStatus, wrongLeader, belowMinISR, reassigning} {
		out <- desc
	}
}

func (s service) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	snap, err := s.read(context.Background())
	if err != nil {
		log.Print(err)
		gauge(up, 0)
		return
	}
	gauge(up, 1)
	_, noController := snap.Lacks(partitions.PartController)
	_, noISR := snap.Lacks(partitions.PartISR)
	gauge(stale, map[bool]int{true: 1}[noController || noISR])
	gauge(brokers, len(snap.Brokers))
	// What could not be read is left out, since a zero would say that all is well.
	_, noMinISR := snap.Lacks(partitions.PartMinISR)
	_, noMoves := snap.Lacks(partitions.PartReassignments)
	for _, t := range partitions.Summarize(snap).Topics {
		gauge(byStatus, len(t.OK), t.Topic, string(partitions.OK))
		gauge(byStatus, len(t.UnderReplicated), t.Topic, string(partitions.UnderReplicated))
		gauge(byStatus, len(t.Offline), t.Topic, string(partitions.Offline))
		gauge(wrongLeader, len(t.WrongLeader), t.Topic)
		if !noMinISR && !noISR || len(t.BelowMinISR) > 0 {
			gauge(belowMinISR, len(t.BelowMinISR), t.Topic)
		}
		if !noMoves {
			gauge(reassigning, len(t.Reassigning), t.Topic)
		}
	}
}

func (s service) ready(w http.ResponseWriter, r *http.Request) {
	snap, err := s.read(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	verdict := partitions.Healthy(snap, partitions.GateOptions{})
	if verdict.Answer != partitions.Yes {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, verdict.Answer)
	for _, blocker := range verdict.Blockers[:min(len(verdict.Blockers), 100)] {
		fmt.Fprintln(w, blocker)
	}
}

func (s service) handler() http.Handler {
	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(s)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", s.ready)
	return mux
}

func main() {
	seeds := flag.String("brokers", "", "the cluster's brokers, as `HOST:PORT`[,...] (default: the file's bootstrap.servers, or localhost:9092)")
	config := flag.String("command-config", "", "a `FILE` of Kafka client properties, for TLS and SASL")
	listen := flag.String("listen", "localhost:9308", "the `ADDRESS` to serve on")
	flag.Parse()
	opts, err := clientconfig.Options(*config)
	if err != nil {
		log.Fatal(err)
	}
	if *seeds != "" {
		opts = append(opts, kgo.SeedBrokers(strings.Split(*seeds, ",")...))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		log.Fatal(err)
	}
	s := service{func(ctx context.Context) (partitions.Snapshot, error) {
		ctx, cancel := context.WithTimeout(ctx, 9*time.Second) // Prometheus waits for ten
		defer cancel()
		return live.Read(ctx, client, live.Options{SkipSizes: true})
	}}
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving on http://%s", listener.Addr())
	log.Fatal((&http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}
