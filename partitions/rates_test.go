package partitions_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// rated has orders-0 to orders-2 with no rates, and payments-0 with measured ones.
func rated() partitions.Snapshot {
	return partitions.Snapshot{
		Partitions: []partitions.Partition{
			{Topic: "orders"}, {Topic: "orders", Partition: 1}, {Topic: "orders", Partition: 2},
			{Topic: "payments", WriteRate: new(int64(7)), ReadRate: new(int64(8))},
		},
		Gaps: []partitions.Gap{{Part: partitions.PartReadRates, Reason: "denied"}},
	}
}

// rate takes -9 for unknown.
func rate(topic string, partition int32, write, read int64) partitions.Rate {
	known := func(n int64) *int64 {
		if n == -9 {
			return nil
		}
		return &n
	}
	return partitions.Rate{Topic: topic, Partition: partition, WriteRate: known(write), ReadRate: known(read), Line: 4}
}

func ratesOf(s partitions.Snapshot) string {
	var text strings.Builder
	for _, p := range s.Partitions {
		for i, n := range []*int64{p.WriteRate, p.ReadRate} {
			if n != nil {
				fmt.Fprint(&text, *n)
			}
			text.WriteByte("/ "[i])
		}
	}
	return fmt.Sprint(text.String(), s.Gaps)
}

func TestWithRates(t *testing.T) {
	const whole = partitions.WholeTopic
	for want, rates := range map[string][]partitions.Rate{
		"33/0 33/0 34/0 7/8 []":  {rate("orders", whole, 100, 0)},
		"5/10 90/10 5/10 1/8 []": {rate("orders", 1, 90, -9), rate("orders", whole, 100, 30), rate("payments", 0, 1, -9)},
		"1/ 2/ 3/4 7/8 [{read_rates none is given for orders-0 and 1 more [] false}]": {
			rate("orders", whole, 5, -9), rate("orders", 0, 1, -9), rate("orders", 1, 2, -9), rate("orders", 2, 3, 4),
		},
	} {
		before := rated()
		s, err := partitions.WithRates(before, rates)
		if got := ratesOf(s); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if ratesOf(before) != ratesOf(rated()) {
			t.Errorf("the input became %s", ratesOf(before))
		}
	}
}

func TestRatesThatDoNotFit(t *testing.T) {
	const whole = partitions.WholeTopic
	for want, rates := range map[string][]partitions.Rate{
		`line 4: unknown topic "order"; did you mean "orders"?`:   {rate("order", 0, 1, 1), rate("order", 1, 1, 1)},
		"line 4: orders-3: is not among the cluster's partitions": {rate("orders", 3, 1, 1)},
		"line 4: the total of orders is given twice":              {rate("orders", whole, 1, 1), rate("orders", whole, 1, 1)},
		"line 4: orders-0: has a negative rate":                   {rate("orders", 0, 1, -1)},
		"line 4: the total of orders is less than the rates of its partitions, and leaves nothing for orders-1": {
			rate("orders", whole, 10, 10), rate("orders", 0, 11, 1),
		},
	} {
		if _, err := partitions.WithRates(rated(), rates); !errors.Is(err, partitions.ErrInvalid) || err.Error() != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleWithRates() {
	s := partitions.Snapshot{Partitions: []partitions.Partition{{Topic: "orders", Partition: 0}, {Topic: "orders", Partition: 1}}}
	s, err := partitions.WithRates(s, []partitions.Rate{
		{Topic: "orders", Partition: partitions.WholeTopic, WriteRate: new(int64(5000)), ReadRate: new(int64(15000))},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, p := range s.Partitions {
		fmt.Println(p.ID(), *p.WriteRate, *p.ReadRate)
	}
	// Output:
	// orders-0 2500 7500
	// orders-1 2500 7500
}
