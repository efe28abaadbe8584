package spell_test

import (
	"errors"
	"fmt"
	"io"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

func ExampleIDs() {
	fmt.Println(spell.IDs([]int32{1, 2, 3}))
	fmt.Println(spell.JoinIDs([]int32{1, 2}, " or "))
	// Output:
	// 1,2,3
	// 1 or 2
}

func ExampleAndMore() {
	fmt.Println(spell.AndMore("orders-0", 0))
	fmt.Println(spell.AndMore("orders-0", 3))
	// Output:
	// orders-0
	// orders-0 and 3 more
}

func ExampleSome() {
	fmt.Println(spell.Some([]int32{1, 2}, 2))
	fmt.Println(spell.Some([]int32{1, 2, 3}, 2))
	// Output:
	// 1, 2
	// 1, 2 and 1 more
}

func ExampleFirst() {
	fmt.Printf("%q\n", spell.First([]string{"a", "b", "c"}, 1))
	// Output: ["a" "and 2 more"]
}

func ExampleFirstErrors() {
	err := spell.FirstErrors([]error{errors.New("denied"), io.EOF}, 1)
	fmt.Println(err)
	fmt.Println(errors.Is(err, io.EOF))
	// Output:
	// denied
	// and 1 more
	// true
}
