package clientconfig

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// A login is the one entry of sasl.jaas.config, or of a JAAS file's KafkaClient.
type login struct {
	from    property // what errors name
	module  string
	options map[string]string
}

// option returns an option as a property on the login's line.
func (l login) option(name string) property { return property{name, l.options[name], l.from.line} }

func (l login) isOn(name string) bool { return strings.EqualFold(l.options[name], "true") }

// withPrefix returns the options that start with prefix, by the rest of their names.
func (l login) withPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range l.options {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

// tlsSettings returns the options prefix+"ssl.*" as a file of their own.
func (l login) tlsSettings(prefix string) File {
	const location = "ssl.truststore.location" // messages name it even if it is not set
	props := map[string]property{location: l.option(prefix + location)}
	for rest := range l.withPrefix(prefix + "ssl.") {
		props["ssl."+rest] = l.option(prefix + "ssl." + rest)
	}
	return File{props: props}
}

// login reads sasl.jaas.config, or else the JAAS file that Kafka's tools would.
func (f File) login() (l login, err error) {
	from := f.get("sasl.jaas.config")
	var tokens []token
	switch path := javaProperty("java.security.auth.login.config"); {
	case from.set():
		tokens, err = jaasTokens(from.value)
	case path != "":
		from = property{key: "KafkaClient in the JAAS file " + path}
		tokens, err = clientSection(path)
	default:
		err = errors.New("it is not set, and KAFKA_OPTS names no JAAS file; " + jaasForm)
	}
	if err == nil {
		l, err = parseEntry(tokens)
	}
	if err != nil {
		return login{}, from.errorf("%w", err)
	}
	l.from = from
	return l, nil
}

// javaProperty returns what KAFKA_OPTS, which Kafka's scripts pass to Java, sets with -D.
func javaProperty(name string) (value string) {
	for word := range strings.FieldsSeq(os.Getenv("KAFKA_OPTS")) {
		if rest, ok := strings.CutPrefix(word, "-D"+name+"="); ok {
			value = rest
		}
	}
	return value
}

// clientSection returns what stands between the braces of "KafkaClient { … };".
func clientSection(path string) ([]token, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	tokens, err := jaasTokens(strings.TrimPrefix(string(data), "\ufeff"))
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].text != "KafkaClient" || tokens[i].sign != '{' {
			continue
		}
		if length := slices.Index(tokens[i:], token{sign: '}'}); length > 0 {
			return tokens[i+1 : i+length], nil
		}
	}
	return nil, errors.New("there is no such section")
}

const jaasForm = `write it as: MODULE required username="…" password="…"; with \ at the end of each line but the last`

// parseEntry reads "MODULE FLAG key=value ...;". Its errors quote none of the text.
func parseEntry(tokens []token) (login, error) {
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
