package spell

import (
	"fmt"
	"math"
)

// PercentAbove spells how far an amount is above a positive base, such as "2.2%". It
// rounds up, so that "at most" stays true of it.
func PercentAbove(amount, base int64) string {
	tenths := math.Ceil(float64(amount-base) * 1000 / float64(base))
	return fmt.Sprintf("%.1f%%", tenths/10)
}
