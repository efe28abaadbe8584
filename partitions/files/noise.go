package files

import (
	"regexp"
	"strings"
)

const logLevel = `(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|SEVERE)`

// noise matches the start of a line that a shell, the JVM or a logger wrote.
// No pattern may match a row with a slip in it, or that row would be lost.
var noise = regexp.MustCompile(`^(` + strings.Join([]string{
	// Shell prompts, and the rest of a command that took several lines.
	`(\([^)]*\) ?)?(\[[^\]]*[@ ][^\]]*\]|[\w.-]+@[\w.-]+([: ][^$#%>]*)?|(ba|z|k)?sh-[\d.]+|[~/]\S*)? ?[$#%]( |$)`,
	`[\w.-]+@[\w.-]+(:[^$#>]*)?[$#>]`,
	`(I have no name!@)?[\w.-]+:([~/]\S*|\S+ [\w.-]+) ?[$#]( |$)`,
	`(PS( [^>]*)?|[A-Za-z]:\\[^>]*)>`,
	`[❯➜λ]( |$)`,
	`(> +)?--[a-z][a-z-]+([ =]+[^\d\s]|$)`,
	`([+>]+ )?(\S*[/\\])?kafka-(topics|reassign-partitions)(\.sh|\.bat)? +(--|\\$|: )`,
	// What PowerShell adds to a program's standard error.
	`At (line:|\S+:)\d+ char:\d+$`,
	`\+ +(~+$|(CategoryInfo|FullyQualifiedErrorId) +:)`,
	// Log lines.
	`\[?\d{2,4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d`,
	`\[?\d\d:\d\d:\d\d`,
	`[A-Z][a-z]{2} \d\d?, \d{4} \d\d?:\d\d`,
	`\[\d+[.,]\d+s\]\[`,
	`(\d+ +)?(\[[^\]]*\] *)+` + logLevel + `\b`,
	`\[` + logLevel + ` *\]`,
	logLevel + `(:| +[A-Za-z\[(][^\s]* +[^\d\s])`,
	`\{"(@?timestamp|timeMillis|instant|level)":`,
	`(?i:warning|note): `,
	`%[0-7]\|\d+\.\d+\|`, // librdkafka, as in kcat
	`(SLF4J(\(\w\))?|log4j):`,
	`[a-z]\w*(\.\w+)* =($| \D| \S+$)`, // a client lists its settings
	`\((org\.apache|kafka)\.[\w.$]+\)$`,
	// The JVM, and what starts it.
	`Picked up \w+:`,
	`(OpenJDK|Java HotSpot).* warning:`,
	`[ef]?grep: warning:`,
	`Default(ed|ing) container `,
	`If you don't see a command prompt`,
	`pod "[\w.-]+" deleted`,
	`(Shared c|C)onnection to \S+ closed`,
	// Stack traces.
	`Exception in thread "`,
	`(Caused by|Suppressed): `,
	`([a-z]\w*\.)+[A-Z][\w$]*(Exception|Error)(:|$)`,
	`at [\w.$/<>@-]+\(`,
	`\.\.\. \d+ more$`,
	// What a ticket puts around pasted text.
	"(```|~~~)\\w*$",
	`\{(code|noformat|quote|panel|color)(:[^}"]*)?\}$`,
}, "|") + `)`)

// isNoise reports whether a trimmed line is known not to be part of any format.
func isNoise(text string) bool {
	const enough = 300
	text = text[:min(len(text), enough)]
	// Lines of bare numbers abound in indented JSON, and are cheap to rule out.
	if strings.Trim(text, "0123456789,[] ") == "" {
		return false
	}
	// A spreadsheet pads a line with separators, and quotes it if it has any.
	cell := strings.TrimRight(text, ",;")
	if len(cell) > 1 && cell[0] == '"' && (cell[len(cell)-1] == '"' || len(text) == enough) {
		cell = strings.TrimSpace(strings.ReplaceAll(strings.TrimSuffix(cell[1:], `"`), `""`, `"`))
	}
	return noise.MatchString(text) || cell != text && noise.MatchString(cell)
}

// isMarkup tells a ticket's {code} from JSON, in a line that starts with a brace.
func isMarkup(text string) bool {
	return len(text) > 1 && isLetter(text[1]) && isNoise(strings.TrimSpace(text))
}

// isNoiseInJSON is isNoise for a line that may be within a JSON document. It
// leaves alone whatever starts as JSON does, and comments.
func isNoiseInJSON(raw string) bool {
	for i := range len(raw) {
		switch raw[i] {
		case ' ', '\t':
		case '"', '}', ']', ',', '#':
			return false
		case '{':
			return isMarkup(raw[i:])
		default:
			return isNoise(strings.TrimSpace(raw))
		}
	}
	return false
}

// dropNoise empties the lines of noise from the given position on, so that JSON
// can be decoded across them and every line keeps its number. A line that has a
// key of an entry stays, since a row would be lost with it. A text without noise
// is not copied.
func dropNoise(text string, from int) string {
	var clean strings.Builder
	copied, at := 0, from
	for raw := range strings.SplitSeq(text[from:], "\n") {
		if isNoiseInJSON(raw) && !entryKey.MatchString(raw) {
			clean.Grow(len(text) - clean.Len())
			clean.WriteString(text[copied:at])
			copied = at + len(raw)
		}
		at += len(raw) + 1
	}
	if copied == 0 {
		return text
	}
	clean.WriteString(text[copied:])
	return clean.String()
}

func isComment(text string) bool {
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, "//") || strings.HasPrefix(text, `"#`)
}

// cutComment drops a comment from the end of a line. It starts at a # that
// follows a space, outside quotes.
func cutComment(text string) string {
	if !strings.Contains(text, "#") {
		return text
	}
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == '#' && !quoted && i > 0 && (text[i-1] == ' ' || text[i-1] == '\t'):
			return strings.TrimRight(text[:i], " \t")
		}
	}
	return text
}
