package partitions_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestParseBytesAndRates(t *testing.T) {
	const refused = -1
	for text, want := range map[string][2]int64{ // as a size, and as a rate
		"1": {1, 1}, "8kB": {8000, 8000}, "1.5 Gi": {3 << 29, 3 << 29}, "1024PiB": {1 << 60, 1 << 60},
		"0": {0, refused}, "0.5": {0, refused}, "2K/s": {refused, 2048},
		"": {refused, refused}, "-1": {refused, refused}, "50Mb": {refused, refused}, "1025PiB": {refused, refused}, "off": {refused, refused},
	} {
		for i, parse := range []func(string) (int64, error){partitions.ParseBytes, partitions.ParseBytesPerSec} {
			got, err := parse(text)
			if errors.Is(err, partitions.ErrInvalid) {
				got = refused
			}
			if got != want[i] {
				t.Errorf("%q as a %s is %d (%v), want %d", text, []string{"size", "rate"}[i], got, err, want[i])
			}
		}
	}
}

func ExampleParseBytes() {
	fmt.Println(partitions.ParseBytes("1.5KiB"))
	fmt.Println(partitions.ParseBytes("2 MB"))
	// Output:
	// 1536 <nil>
	// 2000000 <nil>
}

func ExampleParseBytesPerSec() {
	fmt.Println(partitions.ParseBytesPerSec("50MiB/s"))
	fmt.Println(partitions.ParseBytesPerSec("50Mb/s"))
	// Output:
	// 52428800 <nil>
	// 0 a small b could mean bits; give bytes, such as 50MiB or 50MB
}
