package files

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const curlyQuotes = "‘’‚“”„"

// parseYAML returns the root of the one document in text.
func parseYAML(text string) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, refuse(0, "the file is empty, but for comments")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxFault(text, err)
		case len(document.Content) == 0 || isBlank(document.Content[0]): // a "---" with nothing after it
		case root != nil:
			return nil, refuse(document.Line, `a second document begins; take out the "---", and join the two`)
		default:
			root = document.Content[0]
		}
	}
}

func isBlank(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Value == "" }

// yamlError matches the parser's errors, which have no fields.
var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// syntaxFault words a parser's error. The parser's line is where the enclosing list
// or mapping begins, or near it, so a likely cause from there on is named instead.
func syntaxFault(text string, err error) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	near, _ := strconv.Atoi(parts[1]) // the parser gives none for the first line
	cause := oneLine(parts[2])
	for l := range lines(text) {
		content, _, _ := strings.Cut(l.raw, "#")
		indent := l.raw[:len(l.raw)-len(strings.TrimLeft(l.raw, " \t-"))]
		switch {
		case !utf8.ValidString(l.raw) || strings.ContainsFunc(l.text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
			return refuse(l.number, "the line is not plain text in UTF-8; save the file as UTF-8")
		case strings.HasPrefix(l.text, "```"):
			return refuse(l.number, "the line is a code fence, which is not YAML; take it out")
		case l.number < near:
		case strings.Contains(indent, "\t"):
			return refuse(l.number, "the line is indented with a tab, which YAML forbids; use spaces")
		case strings.ContainsAny(content, curlyQuotes):
			return refuse(l.number, "the line has curly quotes; type straight ones")
		}
	}
	advice := "check the indentation, brackets and quotes here and below, and that the file was not cut short"
	if strings.Contains(cause, "escape") || strings.Contains(cause, "anchor") || strings.Contains(cause, "alphabetic") {
		advice = `put a pattern in single quotes, such as '^acme\.'`
	}
	return refuse(near, "this is not valid YAML: %s; %s", cause, advice)
}

// endsInOpenValue reports whether text stops within its last value, as a file does
// that was cut short. A closing bracket or quote, or a line end, rules that out.
func endsInOpenValue(root *yaml.Node, text string) (line int, open bool) {
	last := root
	for len(last.Content) > 0 && last.Style&yaml.FlowStyle == 0 {
		last = last.Content[len(last.Content)-1]
	}
	return last.Line, last.Kind == yaml.ScalarNode && last.ShortTag() != "!!bool" && strings.HasSuffix(text, " "+last.Value)
}

// A yamlReader takes values from a YAML tree, and reports what has the wrong shape.
type yamlReader struct{ report }

// resolve follows an alias, so that a list with an anchor can serve several times.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// mapping returns the values of a mapping by key. It takes each of the given keys once.
func (in *yamlReader) mapping(node *yaml.Node, keys ...string) map[string]*yaml.Node {
	values, lineOf := map[string]*yaml.Node{}, map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := resolve(pair[0]); {
		case !slices.Contains(keys, key.Value):
			in.faultf(key.Line, "unknown key %s; the keys here are %s", quote(key.Value), strings.Join(keys, ", "))
		case values[key.Value] != nil:
			in.faultf(key.Line, `%s repeats line %d; keep one, or begin a new rule with "-"`, key.Value, lineOf[key.Value])
		default:
			values[key.Value], lineOf[key.Value] = resolve(pair[1]), key.Line
		}
	}
	return values
}

// list returns the sound items of a list of distinct scalars. A nil node has none.
func (in *yamlReader) list(key, example string, node *yaml.Node) (items []*yaml.Node) {
	switch {
	case node == nil:
		return nil
	case isBlank(node) || node.Kind == yaml.SequenceNode && len(node.Content) == 0:
		in.faultf(node.Line, "%s is empty; list at least one, or leave the key out to allow any", key)
		return nil
	case node.Kind != yaml.SequenceNode:
		in.faultf(node.Line, "%s takes a list in brackets, such as %s", key, example)
		return nil
	case len(node.Content) > maxList:
		in.faultf(node.Line, "%s has more than %d items", key, maxList)
		return nil
	}
	seen := map[string]bool{}
	for _, written := range node.Content {
		switch item := resolve(written); {
		case item.Kind != yaml.ScalarNode:
			in.faultf(written.Line, "%s takes a plain list, such as %s", key, example)
		case !in.hasText("an item of "+key, item):
		case seen[item.Value]:
			in.faultf(written.Line, "%s lists %s twice; check that another was not meant", key, quote(item.Value))
		default:
			items, seen[item.Value] = append(items, item), true
		}
	}
	return items
}

// hasText reports whether a scalar holds the text that its author sees, and faults it if not.
func (in *yamlReader) hasText(what string, node *yaml.Node) bool {
	switch {
	case node.Style&yaml.TaggedStyle != 0:
		in.faultf(node.Line, `%s begins with "!", which is a tag in YAML, and does not negate; take it out`, what)
	case node.Value == "" || node.ShortTag() == "!!null":
		in.faultf(node.Line, "%s is empty or null; give it a value, in quotes if that is the name", what)
	case strings.ContainsAny(node.Value, curlyQuotes):
		in.faultf(node.Line, "%s has curly quotes; type straight ones", quote(node.Value))
	case !printable(node.Value):
		in.faultf(node.Line, "%s has a line end or a control character; write it on one line, in single quotes", quote(node.Value))
	default:
		return true
	}
	return false
}
