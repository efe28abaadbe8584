// Drain shows how a Kubernetes operator embeds evenkeel. Executor.DrainStep takes a
// broker one step towards empty, returns within seconds, and remembers nothing but
// the journal. The program calls it once, and exits with 0 when the broker is empty,
// 3 to be called again, and 1 on an error.
//
//	until drain -brokers localhost:9092 -broker 3; do sleep 5; done
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

func main() {
	seeds := flag.String("brokers", "", "the cluster's brokers, as `HOST:PORT`[,...] (default: the file's bootstrap.servers, or localhost:9092)")
	config := flag.String("command-config", "", "a `FILE` of Kafka client properties, for TLS and SASL")
	broker := flag.Int("broker", -1, "the `ID` of the broker to drain")
	dir := flag.String("state-dir", "", "unless the cluster has a journal, keep it in `DIR` instead of $XDG_STATE_HOME/evenkeel")
	opts := reassign.Options{OnEvent: logWarnings}
	flag.Int64Var(&opts.ThrottleBytesPerSec, "throttle", 0, "`BYTES` per second and broker (default 50 MiB)")
	flag.Parse()
	if *broker < 0 || *broker > math.MaxInt32 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, clientOpts := context.Background(), must(clientconfig.Options(*config))
	if *seeds != "" {
		clientOpts = append(clientOpts, kgo.SeedBrokers(strings.Split(*seeds, ",")...))
	}
	client := must(kgo.NewClient(clientOpts...))
	journal, warnings, err := reassign.FindJournal(ctx, client, must(reassign.NewFileJournal(*dir)))
	if err != nil {
		log.Fatal(err)
	}
	for _, text := range warnings {
		log.Print(text)
	}

	p := must(reassign.New(reassign.Brokers(client), journal).DrainStep(ctx, int32(*broker), opts))
	client.Close()
	switch {
	case p.Finished:
		fmt.Printf("broker %d is empty\n", *broker)
		return
	case p.Partitions == 0 && p.Blocked != "":
		fmt.Printf("waiting: %s", p.Blocked)
	case p.Blocked != "":
		fmt.Printf("%d of %d partitions done, %d moving; blocked: %s", p.Done, p.Partitions, p.Moving, p.Blocked)
	default:
		fmt.Printf("%d of %d partitions done, %d moving", p.Done, p.Partitions, p.Moving)
	}
	fmt.Printf("; call again in %s\n", p.RetryAfter)
	os.Exit(3)
}

func logWarnings(e reassign.Event) {
	if e.Kind == reassign.EventWarning {
		log.Print(e.Message)
	}
	for _, t := range e.Progress.ThrottlesLeft {
		log.Printf("%s keeps %s=%s; 'evenkeel throttle clear' removes it", t.Resource, t.Key, t.Value)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
