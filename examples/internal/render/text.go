package render

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// A Palette colours text if it is true, and leaves it alone otherwise.
type Palette bool

func (p Palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold is for headings.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim is for what matters least.
func (p Palette) Dim(text string) string { return p.paint("2", text) }

// Red is for what is broken.
func (p Palette) Red(text string) string { return p.paint("31", text) }

// Green is for what is well.
func (p Palette) Green(text string) string { return p.paint("32", text) }

// Yellow is for what needs attention.
func (p Palette) Yellow(text string) string { return p.paint("33", text) }

// Bytes spells a size in binary units, such as "512 B" or "5.3 GiB".
func Bytes(n int64) string { return spell.Bytes(n) }

// Count spells a number with its noun, which takes an s unless there is one.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Safe replaces what could steer a terminal. Line ends and tabs stay.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
