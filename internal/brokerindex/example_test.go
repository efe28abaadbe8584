package brokerindex_test

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/brokerindex"
)

func ExampleIndex() {
	var index brokerindex.Index
	for _, id := range []int32{1001, 0, 1001, 2_000_000_000, -1, 65535, 65536} {
		index.Add(id)
	}
	for _, id := range []int32{-1, 0, 7, 1001, 65535, 65536, 70000, 2_000_000_000} {
		if position, found := index.Of(id); found {
			fmt.Println("broker", id, "is at", position)
		}
	}
	// Output:
	// broker -1 is at 3
	// broker 0 is at 1
	// broker 1001 is at 0
	// broker 65535 is at 4
	// broker 65536 is at 5
	// broker 2000000000 is at 2
}
