package sizing

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// A Demand is what a topic must carry. Rates are in records per second.
type Demand struct {
	Target    float64 `json:"target"`     // of the whole topic
	WriteRate float64 `json:"write_rate"` // of one partition
	ReadRate  float64 `json:"read_rate"`  // of one partition

	// HeadroomPercent raises the target: 20 sizes for 1.2 times as much.
	HeadroomPercent float64 `json:"headroom_percent,omitempty"`
	// Consumers is the least count, so that each member of a group has a partition.
	Consumers int `json:"consumers,omitempty"`
	// Brokers, if not 0, is the size of the cluster, for [Result.Suggested].
	Brokers int `json:"brokers,omitempty"`
}

// A Bound is what decides a count.
type Bound string

// The bounds. When writes and reads need the same count, the slower binds, and
// consumers bind only when they need more than both.
const (
	BoundWrites    Bound = "writes"
	BoundReads     Bound = "reads"
	BoundConsumers Bound = "consumers"
)

// A Result is a partition count, and how it came about.
type Result struct {
	Partitions int   `json:"partitions"`
	BoundBy    Bound `json:"bound_by"`
	ForWrites  int   `json:"for_writes"`
	ForReads   int   `json:"for_reads"`
	// Suggested is the least multiple of the broker count that is not below
	// Partitions, so that every broker leads as many. It is 0 without that count.
	Suggested int `json:"suggested,omitempty"`
}

// Count returns the fewest partitions that meet d. It counts in decimals, so 10%
// on top of 100 at 10 a partition is 11, and not 12. Its errors match
// [partitions.ErrInvalid].
func Count(d Demand) (Result, error) {
	if err := d.check(); err != nil {
		return Result{}, err
	}
	factor := decimal(d.HeadroomPercent)
	factor.Quo(factor, big.NewRat(100, 1)).Add(factor, big.NewRat(1, 1))
	target := factor.Mul(factor, decimal(d.Target))

	writes, reads := divideUp(target, decimal(d.WriteRate)), divideUp(target, decimal(d.ReadRate))
	count, bound := writes, BoundWrites
	if d.ReadRate < d.WriteRate {
		count, bound = reads, BoundReads
	}
	if int64(d.Consumers) > count {
		count, bound = int64(d.Consumers), BoundConsumers
	}
	var suggested int64
	if d.Brokers > 0 {
		suggested = int64(d.Brokers) * divideUp(big.NewRat(count, 1), big.NewRat(int64(d.Brokers), 1))
	}
	if count > math.MaxInt32 || suggested > math.MaxInt32 {
		return Result{}, invalid.Errorf("that is more partitions than a topic can have; are all three rates in records per second?")
	}
	return Result{int(count), bound, int(writes), int(reads), int(suggested)}, nil
}

func (d Demand) check() error {
	var errs []error
	for _, rate := range []struct {
		name  string
		value float64
	}{{"target", d.Target}, {"write rate", d.WriteRate}, {"read rate", d.ReadRate}} {
		if !finite(rate.value) || rate.value <= 0 {
			errs = append(errs, invalid.Errorf("the %s is %v; it must be a number of records per second above zero", rate.name, rate.value))
		}
	}
	if !finite(d.HeadroomPercent) || d.HeadroomPercent < 0 {
		errs = append(errs, invalid.Errorf("the headroom is %v; it must be a percentage of zero or more", d.HeadroomPercent))
	}
	if d.Consumers < 0 || d.Brokers < 0 {
		errs = append(errs, invalid.Errorf("the numbers of consumers and brokers must not be negative"))
	}
	return errors.Join(errs...)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// decimal returns the shortest decimal that reads as x, which must be finite.
func decimal(x float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	return r
}

// divideUp returns a/b rounded up. All that is too large for a count is alike to it.
func divideUp(a, b *big.Rat) int64 {
	q := new(big.Rat).Quo(a, b)
	if q.Cmp(big.NewRat(math.MaxInt32, 1)) > 0 {
		return math.MaxInt32 + 1
	}
	n := new(big.Int).Quo(q.Num(), q.Denom()).Int64()
	if !q.IsInt() {
		n++
	}
	return n
}
