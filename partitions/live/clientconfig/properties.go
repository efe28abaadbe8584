package clientconfig

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A property is the last assignment to a key.
type property struct {
	key, value string
	line       int // 0 if the key is absent
}

func (p property) set() bool { return p.value != "" }

// errorf returns an error that starts with the line and the key.
func (p property) errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if p.line == 0 {
		return fmt.Errorf("%s: %w", p.key, err)
	}
	return fmt.Errorf("line %d: %s: %w", p.line, p.key, err)
}

var mayHoldSecret = regexp.MustCompile(`(?i)password|jaas|-----BEGIN|[=@]`)

// shown quotes a value that is not meant to be secret. A stray backslash or quote
// can pull a password into any value, so one that looks that way is held back.
func shown(value string) string {
	if mayHoldSecret.MatchString(value) {
		return "(not shown, since it may hold a secret; look for a stray backslash or quote)"
	}
	return `"` + value + `"`
}

// decode returns the text of a file. Like Java, it reads ISO-8859-1, except where
// a byte-order mark or the zero bytes of UTF-16 say otherwise.
func decode(data []byte) (string, error) {
	fallback := charmap.ISO8859_1.NewDecoder()
	switch {
	case len(data) < 2:
	case data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is not text; name the file of client properties, which in turn names the key stores")
	}
	return string(text), nil
}

const blanks = " \t\f"

var (
	lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	// escapedPair also matches an escaped backslash, to step over it.
	escapedPair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// parseProperties reads the format of java.util.Properties. Values are trimmed,
// as Kafka trims them.
//
// It joins continued lines itself and hands the library one assignment at a time,
// since the library keeps no line numbers, ends a continued line at CRLF, and
// quotes the input in its errors.
func parseProperties(data []byte) (map[string]property, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	all := map[string]property{}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	var errs []error
	for next := 0; next < len(lines); {
		number := next + 1
		if first := strings.TrimLeft(lines[next], blanks); first == "" || first[0] == '#' || first[0] == '!' {
			next++
			continue
		}
		var joined strings.Builder
		for continued := true; continued && next < len(lines); next++ {
			line := strings.TrimLeft(lines[next], blanks)
			continued = (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
			if continued {
				line = line[:len(line)-1]
			}
			joined.WriteString(line)
		}
		line := escapedPair.ReplaceAllStringFunc(joined.String(), joinPair)
		if line == "" || line[0] == '=' || line[0] == ':' {
			continue // no key
		}
		one, err := loader.LoadBytes([]byte(line))
		if err != nil {
			errs = append(errs, fmt.Errorf(`line %d: \u is not followed by four hex digits; write a backslash as \\`, number))
			continue
		}
		for key, value := range one.Map() {
			all[key] = property{key, strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }), number}
		}
	}
	return all, errors.Join(errs...)
}

// joinPair turns two escaped UTF-16 surrogates into their character.
func joinPair(match string) string {
	if match == `\\` {
		return match
	}
	high, _ := strconv.ParseUint(match[2:6], 16, 16) // escapedPair has checked the digits
	low, _ := strconv.ParseUint(match[8:], 16, 16)
	return string(utf16.DecodeRune(rune(high), rune(low)))
}

// latin1 returns the bytes that decode made text from, if there are any such.
func latin1(text string) (string, bool) {
	raw, err := charmap.ISO8859_1.NewEncoder().String(text)
	return raw, err == nil
}
