package files

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A column is one of a plan table's.
type column int

const (
	topicColumn column = iota
	partitionColumn
	replicasColumn
	logDirsColumn
	fromColumn
	otherColumn
)

// A heading is the line that names a table's columns.
type heading struct {
	line      int
	separator byte // 0 for runs of spaces and tabs
	bordered  bool // a separator stands before the first cell
	tabbed    bool // single tabs part the words, so two in a row may hold an empty cell
	loose     bool // plain words, of which some name no column
	columns   []column
	names     []string
}

var (
	bars = strings.NewReplacer("│", "|", "┃", "|", "║", "|", "┆", "|", "┊", "|")
	// logDirsHeading is the one heading that is two words.
	logDirsHeading = regexp.MustCompile(`(?i)\blog +(dirs?|director(y|ies))\b`)
)

// headingKey is a heading without its letter case, spaces and punctuation.
func headingKey(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" \t_-*\"", r) }), ""))
}

func columnNamed(name string) column {
	switch headingKey(name) {
	case "topic":
		return topicColumn
	case "partition":
		return partitionColumn
	case "replicas":
		return replicasColumn
	case "log", "logdir", "logdirs", "logdirectory", "logdirectories":
		return logDirsColumn
	case "from":
		return fromColumn
	}
	return otherColumn
}

// findHeading returns the first headings. Loose ones may be a sentence, so they
// count only in a file that holds no other plan.
func findHeading(text string) (heading, bool) {
	var loose heading
	for l := range lines(text) {
		switch h, ok := parseHeading(l); {
		case ok && !h.loose:
			return h, true
		case ok && !loose.loose:
			loose = h
		}
	}
	return loose, loose.loose && !strings.Contains(text, `"partitions"`)
}

func parseHeading(l line) (heading, bool) {
	const longest = 2000
	if len(l.text) > longest || len(l.text) < len("topic partition replicas") || l.text[0] == '{' || isComment(l.text) {
		return heading{}, false
	}
	if lower := strings.ToLower(l.text); !strings.Contains(lower, "replicas") || !strings.Contains(lower, "topic") || strings.Contains(lower, "replicas:") {
		return heading{}, false
	}
	text := bars.Replace(cutComment(l.raw))
	if strings.HasPrefix(strings.TrimSpace(text), "||") { // Jira doubles the bars of headings alone
		text = strings.ReplaceAll(text, "||", "|")
	}
	var loose heading
	for _, separator := range []byte{0, '|', '\t', ';', ','} {
		h := heading{line: l.number, separator: separator, bordered: separator == '|' && strings.HasPrefix(strings.TrimSpace(text), "|")}
		var ok bool
		switch {
		case separator == 0:
			h.names, ok = splitWords(logDirsHeading.ReplaceAllString(text, "log"))
		case separator == '\t' && loose.loose && strings.Contains(l.text, "\t\t"): // aligned by hand
		case strings.IndexByte(text, separator) >= 0:
			h.names, ok = h.split(text)
		}
		var seen keySet
		for _, name := range h.names {
			h.columns = append(h.columns, columnNamed(name))
			seen |= 1 << columnNamed(name)
		}
		const needed = 1<<topicColumn | 1<<partitionColumn | 1<<replicasColumn
		switch {
		case !ok || seen&needed != needed:
		case separator == 0 && seen&(1<<otherColumn) != 0:
			loose = h
			loose.loose = true
		default:
			// Without From, no cell can be taken for the one before it.
			h.tabbed = separator == 0 && seen&(1<<fromColumn) != 0 && h.partedByTabs(text)
			return h, true
		}
	}
	return loose, loose.loose
}

// partedByTabs reports whether a line has just the tabs to part its cells.
func (h heading) partedByTabs(text string) bool {
	gaps := len(h.columns) - 1
	return strings.Count(text, "\t") == gaps || strings.Count(strings.TrimRight(text, " \t"), "\t") == gaps
}

// mayShift reports whether a row's cells could stand under the wrong headings:
// among plain words, one heading or cell of an unknown column may be two words.
func (h heading) mayShift(cells []string) bool {
	return h.loose && len(cells) != len(h.columns) &&
		slices.ContainsFunc(h.columns[slices.Index(h.columns, otherColumn):], func(c column) bool { return c != otherColumn })
}

// split cuts a line into cells. It returns false if a quote is left open.
func (h heading) split(text string) ([]string, bool) {
	if h.tabbed && h.partedByTabs(text) {
		h.separator = '\t'
	}
	if h.separator == '|' {
		text = strings.TrimSpace(bars.Replace(text))
	}
	if h.separator == 0 || strings.IndexByte(text, h.separator) < 0 {
		return splitWords(text)
	}
	if h.bordered {
		text = strings.TrimPrefix(text, "|")
	}
	var cells []string
	start, quoted := 0, false
	for i := 0; i <= len(text) && len(cells) <= maxList; i++ {
		switch {
		case i == len(text) || text[i] == h.separator && !quoted:
			cell := strings.TrimSpace(text[start:i])
			if n := len(cell); n > 1 && cell[0] == '"' && cell[n-1] == '"' && h.separator != '|' {
				cell = strings.TrimSpace(strings.ReplaceAll(cell[1:n-1], `""`, `"`))
			}
			cells, start = append(cells, cell), i+1
		case text[i] == '"':
			quoted = !quoted
		}
	}
	return cells, !quoted
}

// splitWords cuts at spaces and tabs, except in quotes, in brackets and beside
// a comma.
func splitWords(text string) ([]string, bool) {
	cells := make([]string, 0, otherColumn)
	text = strings.TrimSpace(text)
	start, quoted, bracketed := 0, false, false
	for i := 0; i < len(text) && len(cells) <= maxList; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '[' && i == start || c == ']':
			bracketed = c == '['
		case (c == ' ' || c == '\t') && !bracketed:
			next := len(text) - len(strings.TrimLeft(text[i:], " \t"))
			if text[i-1] != ',' && text[next] != ',' {
				cells, start = append(cells, text[start:i]), next
			}
			i = next - 1
		}
	}
	return append(cells, text[start:]), !quoted
}

// isBorder reports whether a line only draws, or is a spreadsheet's empty row.
func isBorder(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !strings.ContainsRune(`+-=_~*|:,;"`, r) && !unicode.IsSpace(r) && (r < '─' || r > '╿')
	})
}

// parseLogDirs reads a list of paths, each bare or in quotes as Go writes them.
func parseLogDirs(text string) ([]string, bool) {
	if n := len(text); n > 1 && text[0] == '[' && text[n-1] == ']' {
		text = text[1 : n-1]
	}
	var dirs []string
	for more := true; more; {
		var dir string
		text = strings.TrimSpace(text)
		if strings.HasPrefix(text, `"`) {
			literal, err := strconv.QuotedPrefix(text)
			if err != nil {
				return nil, false
			}
			dir, _ = strconv.Unquote(literal) // QuotedPrefix has checked it
			text, more = strings.CutPrefix(strings.TrimSpace(text[len(literal):]), ",")
			if !more && text != "" {
				return nil, false
			}
		} else {
			dir, text, more = strings.Cut(text, ",")
			dir = strings.TrimSpace(dir)
			if strings.EqualFold(dir, "any") {
				dir = "any"
			}
		}
		dirs = append(dirs, dir)
		if len(dirs) > maxList {
			return nil, false
		}
	}
	return dirs, true
}

// quoteCell quotes text if the table's reader would not give it back as it is.
func quoteCell(text string) string {
	plain := text != "" && text != noValue && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`",;|#[]`, r)
	})
	if plain {
		return text
	}
	return strconv.Quote(text)
}
