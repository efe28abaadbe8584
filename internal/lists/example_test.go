package lists_test

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
)

func Example() {
	from, to := []int32{3, 1, 2}, []int32{2, 4, 3}
	fmt.Println(lists.Minus(from, to), lists.Shared(from, to), lists.Minus(from, from) == nil)
	fmt.Println(lists.SameSet(from, to), lists.SameSet(from, []int32{1, 2, 3}))
	fmt.Println(lists.Distinct([]int32{2, 1, 2}))
	// Output:
	// [1] [3 2] true
	// false true
	// [1 2]
}
