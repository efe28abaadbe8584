package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// number spells a count that is not negative, with commas: "200,000".
func number(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(int64(n)) + " " + noun
}

// roundBytes spells a size that is likely to be whole: "50 MiB".
func roundBytes(n int64) string { return strings.Replace(spell.Bytes(n), ".0 ", " ", 1) }

// duration spells seconds in their two largest units. It rounds down, so that "at least" stays true.
func duration(seconds int64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch {
	case seconds == 0:
		return "Seconds"
	case seconds < minute:
		return fmt.Sprintf("%d s", seconds)
	case seconds < hour:
		return fmt.Sprintf("%d min", seconds/minute)
	case seconds < 2*day:
		return fmt.Sprintf("%d h %d min", seconds/hour, seconds%hour/minute)
	}
	return fmt.Sprintf("%d days %d h", seconds/day, seconds%day/hour)
}

// markup matches all that Markdown, or a site that shows it, could take for more than
// text: a link, a mention, a list or an emoji. Underscores are left to be escaped.
var markup = regexp.MustCompile(`[^\w .,;:%()'"=/-]|:\S|(?i:www\.)|^\W|^\d+[.)]`)

// markdownText makes a name or a message show as it is, in a code span if it must.
func markdownText(text string) string {
	if !markup.MatchString(text) {
		return strings.ReplaceAll(text, "_", `\_`)
	}
	text = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	return fence + " " + text + " " + fence
}

// markdownCell is markdownText in a table, where a bar ends the cell even in a code span.
func markdownCell(text string) string { return strings.ReplaceAll(markdownText(text), "|", `\|`) }
