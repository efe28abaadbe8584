package clientconfig

import (
	"errors"
	"slices"
	"strings"
)

// A login is the one entry of sasl.jaas.config.
type login struct {
	module  string
	options map[string]string
}

const jaasForm = `write it as: MODULE required username="…" password="…"; with \ at the end of each line but the last`

// parseJAAS reads "MODULE FLAG key=value ...;". Its errors quote none of the text.
func parseJAAS(text string) (login, error) {
	tokens, err := jaasTokens(text)
	if err != nil {
		return login{}, err
	}
	end := slices.Index(tokens, token{sign: ';'})
	switch {
	case end < 0:
		return login{}, errors.New("it does not end with a semicolon; " + jaasForm)
	case end < len(tokens)-1:
		return login{}, errors.New("there is text after the semicolon; a client takes one login module, and a value with a semicolon needs quotes")
	case end < 2 || tokens[0].sign != 0 ||
		!slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(tokens[1].text)):
		return login{}, errors.New(`it does not start with a login module and "required"; ` + jaasForm)
	}
	l := login{module: tokens[0].text, options: map[string]string{}}
	for option := range slices.Chunk(tokens[2:end], 3) {
		if len(option) < 3 || option[0].sign != 0 || option[1].sign != '=' || option[2].sign != 0 {
			return login{}, errors.New(`an option is not of the form key="value"; put straight quotes around each value, and write a quote inside one as \\"`)
		}
		l.options[option[0].text] = option[2].text
	}
	return l, nil
}

// A token is a word or a quoted string, or else a sign.
type token struct {
	text string
	sign byte
}

// jaasTokens splits text as Kafka does with Java's StreamTokenizer.
func jaasTokens(text string) ([]token, error) {
	var tokens []token
	for text != "" {
		switch c := text[0]; {
		case c <= ' ':
			text = text[1:]
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		case c == '/':
			_, text, _ = strings.Cut(text, "\n")
		case c == '"' || c == '\'':
			value, rest, closed := unquote(text)
			if !closed {
				return nil, errors.New(`a quote is not closed; write a quote inside a value as \\" and a backslash as \\\\`)
			}
			tokens, text = append(tokens, token{text: value}), rest
		case strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") || strings.HasPrefix(text, "â\u0080"): // the last is their UTF-8, read as ISO-8859-1
			return nil, errors.New("it has typographic quotes; use straight ones")
		default:
			n := strings.IndexFunc(text+" ", func(r rune) bool { return !inWord(r) })
			if n == 0 {
				tokens, text = append(tokens, token{sign: c}), text[1:]
			} else {
				tokens, text = append(tokens, token{text: text[:n]}), text[n:]
			}
		}
	}
	return tokens, nil
}

func inWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r >= 0xa0 || strings.ContainsRune("._-$", r)
}

// unquote reads the quoted string at the start of text, which ends with its line.
func unquote(text string) (value, rest string, closed bool) {
	var b strings.Builder
	for i := 1; i < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
		switch c := text[i]; {
		case c == text[0]:
			return b.String(), text[i+1:], true
		case c != '\\' || i+1 == len(text):
			b.WriteByte(c)
		case isOctal(text[i+1]):
			var r rune
			for digits := 0; digits < 3 && r < 0o40 && i+1 < len(text) && isOctal(text[i+1]); digits++ {
				i++
				r = r<<3 | rune(text[i]-'0')
			}
			b.WriteRune(r)
		default:
			i++
			if at := strings.IndexByte("abfnrtv", text[i]); at >= 0 {
				b.WriteByte("\a\b\f\n\r\t\v"[at])
			} else {
				b.WriteByte(text[i])
			}
		}
	}
	return "", "", false
}

func isOctal(c byte) bool { return '0' <= c && c <= '7' }
