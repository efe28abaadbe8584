package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSetRoundTrip(t *testing.T) {
	const n = 20_000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, share := range []float64{0, 0.0005, 0.5, 0.9995, 1} {
		var set, read Set
		var want []int
		for i := range n {
			if rng.Float64() < share {
				set.Add(i)
				want = append(want, i)
			}
		}
		text, err := set.MarshalText()
		if err == nil {
			err = read.UnmarshalText(text)
		}
		if err != nil || !slices.Equal(slices.Collect(read.All()), want) || read.Count() != len(want) || len(text) > n/6+10 {
			t.Errorf("a share of %v took %d bytes, and read back as %d of %d: %v", share, len(text), read.Count(), len(want), err)
		}
	}
}
