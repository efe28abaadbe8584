package files

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxRate is a terabyte a second: far above any topic, and low enough to be summed.
const maxRate = 1e12

var (
	decimalNumber = regexp.MustCompile(`^\+?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?$`)
	// mayBeThousands matches 1,234 and 1.234, which are read either way in the world.
	mayBeThousands = regexp.MustCompile(`^\+?[1-9]\d{0,2}[.,]\d{3}$`)
	// noRate is what monitoring and spreadsheets write where they have no value.
	noRate = []string{"", noValue, "nan", "null", "none", "na", "n/a", "#n/a"}
)

// A numberStyle says which marks a file is known to put before decimals.
type numberStyle struct{ point, comma bool }

// eitherStyle is for a row that is judged before the file's style is known.
var eitherStyle = numberStyle{point: true, comma: true}

// newNumberStyle goes by the separator, and by the numbers that can be read only one
// way. A file that shows both marks is taken to show neither.
func newNumberStyle(separator byte, rows []ratesRow) numberStyle {
	style := numberStyle{point: separator == ','}
	for _, row := range rows {
		for _, cell := range row.cells[rateWrite:] {
			if strings.ContainsAny(cell, ".,") && decimalNumber.MatchString(cell) && !mayBeThousands.MatchString(cell) {
				style.point = style.point || strings.Contains(cell, ".")
				style.comma = style.comma || strings.Contains(cell, ",")
			}
		}
	}
	return numberStyle{point: style.point && !style.comma, comma: style.comma && !style.point}
}

// rate reads a cell as whole bytes a second, or as nil if it has no value.
func (style numberStyle) rate(cell string) (rate *int64, fault string) {
	if slices.Contains(noRate, strings.ToLower(cell)) {
		return nil, ""
	}
	if !decimalNumber.MatchString(cell) {
		return nil, quote(cell) + " is not a rate; write bytes a second as a number from 0 up, with no unit and no thousands separator"
	}
	known := style.point && strings.Contains(cell, ".") || style.comma && strings.Contains(cell, ",")
	if !known && mayBeThousands.MatchString(cell) {
		return nil, quote(cell) + " may have thousands or decimals; write it as a whole number, with no separator"
	}
	perSec, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || perSec > maxRate {
		return nil, quote(cell) + " is over a terabyte a second; give a rate, not a counter's total"
	}
	return new(int64(math.Round(perSec))), ""
}
