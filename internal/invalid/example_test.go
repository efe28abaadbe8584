package invalid_test

import (
	"errors"
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

func ExampleErrorf() {
	err := invalid.Errorf("there is no broker %d", 7)
	fmt.Println(err)
	fmt.Println(errors.Is(err, invalid.Err))
	// Output:
	// there is no broker 7
	// true
}
