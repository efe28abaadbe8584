package clientconfig_test

import (
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

func ExampleOptions() {
	opts, err := clientconfig.Options("testdata/example.properties")
	if err != nil {
		log.Fatal(err)
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	fmt.Println(client.OptValue(kgo.SeedBrokers))
	// Output: [127.0.0.1:9093 127.0.0.1:9094]
}
