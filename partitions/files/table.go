package files

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// noValue fills a cell that is empty.
const noValue = "-"

var (
	// clusterComment carries a plan's cluster id through its table.
	clusterComment = regexp.MustCompile(`^"?#\s*cluster_id:\s*("(?:[^"\\]|\\.)*"|[^\s",;]+)`)
	// rivalHeading matches an unknown column that may be the one that was meant.
	rivalHeading = regexp.MustCompile(`(?i)replica|broker|log.?dir|target|proposed|new|^to$`)
	// rowStart matches a topic, a partition and the start of a list.
	rowStart = regexp.MustCompile(`[\w.-]*[A-Za-z][\w.-]*[\s|│;,"]+\d+[\s|│;,"\[]+\d`)
	rowCount = regexp.MustCompile(`^\(\d+ rows?\)$`)
)

type tableReader struct {
	report
	store
	heading
	plan partitions.Plan
	high []partitions.Change // rows above the headings
}

func readTable(text string, h heading) (partitions.Plan, []string, error) {
	in := tableReader{heading: h, plan: partitions.Plan{Partitions: []partitions.Change{}}}
	in.checkHeading()
	if err := in.err(); err != nil {
		return partitions.Plan{}, nil, err
	}
	for l := range in.linesOf(text) {
		switch {
		case isComment(l.text):
			in.comment(l)
		case l.number < h.line:
			in.above(l)
		case l.number > h.line && !isBorder(l.text):
			in.below(l)
		}
	}
	in.checkHighRows()
	in.checkPlan(in.plan)
	if err := in.err(); err != nil {
		return in.plan, nil, err
	}
	return in.plan, in.notes, nil
}

func (in *tableReader) checkHeading() {
	for i, name := range in.names {
		switch c := in.columns[i]; {
		case c != otherColumn && slices.Contains(in.columns[:i], c):
			in.faultf(in.line, "two columns are headed %s; keep one", quote(name))
		case c == otherColumn && rivalHeading.MatchString(name):
			in.faultf(in.line, "the column %s is not known, and may be meant as part of the plan; the plan goes under Replicas and Log Dirs, so rename or delete it", quote(name))
		case c == otherColumn && name != "":
			in.notef("the column %s is not known and was passed over", quote(name))
		}
	}
}

func (in *tableReader) comment(l line) {
	if l.number > in.line && in.columns[0] == otherColumn && len(l.text) > 1 && isDigit(l.text[1]) {
		if _, fault := in.row(l); fault == "" {
			in.faultf(l.number, "this may be a comment, or a row whose first cell is %s; delete the #, or put a space after it", quote(l.text[:2])+"...")
		}
	}
	m := clusterComment.FindStringSubmatch(l.text)
	if m == nil {
		return
	}
	id := strings.Clone(m[1])
	if unquoted, err := strconv.Unquote(id); err == nil && id[0] == '"' {
		id = unquoted
	}
	if in.plan.ClusterID != "" && in.plan.ClusterID != id {
		in.faultf(l.number, "a second cluster id, %s, is given; keep one", quote(id))
	}
	in.plan.ClusterID = id
}

// above passes over the text above the headings, unless it is a plan itself.
func (in *tableReader) above(l line) {
	if isNoise(l.text) {
		return
	}
	if strings.Contains(l.text, `"partitions"`) {
		in.faultf(l.number, "the file holds a plan as JSON, and another as a table on line %d; keep only one", in.line)
	} else if c, fault := in.row(l); fault == "" {
		in.high = append(in.high, c)
	}
}

// checkHighRows tells a row that sorting put above the headings from a title,
// such as "Wave 2 2026".
func (in *tableReader) checkHighRows() {
	if len(in.high) == 0 {
		return
	}
	planned := map[string]bool{}
	for _, c := range in.plan.Partitions {
		planned[c.Topic] = true
	}
	for _, c := range in.high {
		if isSound(c) && (planned[c.Topic] || len(c.Replicas) > 1 || c.From != nil) {
			in.add(partitions.Problem{ID: c.ID(), Line: c.Line, Message: "this row is above the headings; move it below them, or start it with #"})
		} else {
			in.notef("line %d looks like a row, but is above the headings and was passed over", c.Line)
		}
	}
}

func isSound(c partitions.Change) bool {
	return len(partitions.Plan{Partitions: []partitions.Change{c}}.Check()) == 0
}

// endsInRow reports whether a line of noise has a row at its end.
func (in *tableReader) endsInRow(l line) bool {
	const tries = 8
	for _, at := range rowStart.FindAllStringIndex(l.text, tries) {
		if c, fault := in.row(line{raw: l.text[at[0]:], ended: true}); fault == "" && isSound(c) {
			return true
		}
	}
	return false
}

func (in *tableReader) below(l line) {
	c, fault := in.row(l)
	if fault == "" {
		in.plan.Partitions = append(in.plan.Partitions, c)
		in.checkEarly(len(in.plan.Partitions), func(r *report) { r.checkPlan(in.plan) })
		return
	}
	if h, again := parseHeading(l); again && (!h.loose || !isNoise(l.text)) {
		in.faultf(l.number, "a second table starts here, with nothing to tell it from the one on line %d; keep only one, or delete these headings to join them", in.line)
	} else if named := strings.Trim(c.Topic, ".") != ""; named || !isNoise(l.text) && !rowCount.MatchString(l.text) {
		in.add(partitions.Problem{ID: c.ID(), Line: l.number, Message: fault})
	} else if in.endsInRow(l) {
		in.faultf(l.number, "a log line or a prompt has run together with a row; delete it")
	}
}

// cells splits a row, less its comment. A spreadsheet does not quote a #, so
// among separated cells it may be no comment at all.
func (in *tableReader) cells(raw string) (cells []string, fault string) {
	text := cutComment(raw)
	cells, closed := in.split(text)
	if !closed {
		return cells, "a quote is not closed"
	}
	last := len(cells) - 1
	if len(text) == len(raw) || in.separator == 0 || last >= len(in.columns) {
		return cells, ""
	}
	whole, closed := in.split(raw)
	hides := closed && len(whole) > len(cells) && len(whole) >= len(in.columns)
	after := strings.TrimSpace(raw[len(text):])[1:]
	switch {
	case hides && in.columns[last] == otherColumn && in.names[last] != "":
		return whole, ""
	case hides && len(whole) == len(in.columns) && slices.ContainsFunc(whole[last+1:], func(s string) bool { return s != "" }),
		in.columns[last] == logDirsColumn && strings.Contains(cells[last], "/") && after != "" && after[0] != ' ' && after[0] != '!':
		return cells, `a # here may start a comment or be part of its cell; put the cell in quotes, or the comment on a line of its own`
	}
	return cells, ""
}

// spills reports whether the replicas run on into the next cell, as a list does
// that has lost its quotes.
func (in *tableReader) spills(cells []string) bool {
	next := slices.Index(in.columns, replicasColumn) + 1
	if next >= min(len(cells), len(in.columns)) || in.columns[next] != otherColumn {
		return false
	}
	_, single := parseInt32(cells[next-1])
	_, number := parseInt32(cells[next])
	return single && number && (in.names[next] == "" || len(cells) > len(in.columns))
}

// row reads a line as a row, or says why it is none. The change has a topic if
// the line got as far as naming a partition.
func (in *tableReader) row(l line) (c partitions.Change, fault string) {
	cells, fault := in.cells(l.raw)
	var cell [otherColumn + 1]string
	for i, text := range cells[:min(len(cells), len(in.columns))] {
		cell[in.columns[i]] = text
	}
	topic := strings.Trim(cell[topicColumn], `"`)
	number, numbered := parseInt32(strings.TrimSuffix(strings.Trim(cell[partitionColumn], `"`), ".0"))
	switch {
	case !numbered && (cell[partitionColumn] == "" || !strings.ContainsAny(cell[replicasColumn], "0123456789")):
		return c, quote(l.text) + " is not a row of topic, partition and replicas; start a comment with #"
	case !isTopicName(topic):
		return c, quote(topic) + " is not a topic name; " + topicNameRule
	case !numbered:
		return c, quote(cell[partitionColumn]) + " is not a partition number"
	}
	c = partitions.Change{Topic: in.topic(topic), Partition: number, Line: l.number}
	switch extra := cells[min(len(cells), len(in.columns)):]; {
	case fault != "":
		return c, fault
	case in.mayShift(cells):
		return c, fmt.Sprintf("has %d cells under %d words of headings; delete the columns that are not part of the plan", len(cells), len(in.columns))
	case in.spills(cells):
		return c, `the replicas run on into the next cell; put the list in one cell, as "1,2,3"`
	case slices.ContainsFunc(extra, func(text string) bool { return text != "" }):
		if in.separator == ',' {
			return c, `has more cells than there are columns; put a list in quotes, as "1,2,3"`
		}
		return c, "has more cells than there are columns; join a list with commas, as 1,2,3"
	case !l.ended && len(cells) < len(in.columns):
		return c, "the file ends in the middle of this row; it was cut short; if the row is whole, add a line end"
	}
	return c, in.lists(&c, cell)
}

func (in *tableReader) lists(c *partitions.Change, cell [otherColumn + 1]string) (fault string) {
	var ok bool
	if cell[replicasColumn] == "" || cell[replicasColumn] == noValue {
		return "has no replicas; to leave the partition alone, delete its row"
	}
	c.Replicas, ok = in.parseIDs(cell[replicasColumn])
	if !ok {
		return quote(cell[replicasColumn]) + " is not a list of replicas, such as 1,2,3"
	}
	if text := cell[fromColumn]; text != "" && text != noValue {
		c.From, ok = in.parseIDs(text)
		if !ok || len(c.From) == 0 {
			return quote(text) + " under From is not a list of brokers, such as 1,2,3"
		}
	}
	if text := strings.Clone(cell[logDirsColumn]); text != "" && text != noValue && text != `""` {
		c.LogDirs, ok = parseLogDirs(text)
		if ok && len(c.LogDirs) == 1 && len(c.Replicas) > 1 && text[0] == '"' { // the quotes are around the whole list
			c.LogDirs, ok = parseLogDirs(c.LogDirs[0])
		}
		if !ok {
			return quote(text) + " is not a list of log dirs, such as any,/data/2,any"
		}
	}
	return ""
}

// WriteTable writes a plan as a table for people to read and edit, sorted.
// [ReadPlan] gives the same plan back: the cluster id goes in a comment, and From
// in a column of its own.
func WriteTable(w io.Writer, plan partitions.Plan) error { return writeTable(w, plan, "", nil) }

// writeTable ends the headings with a comment, and each row with its entry in comments.
func writeTable(w io.Writer, plan partitions.Plan, heading string, comments map[partitions.ID]string) error {
	ends := append(make([]string, 0, 1+len(plan.Partitions)), heading)
	rows := make([][otherColumn]string, 1, 1+len(plan.Partitions))
	rows[0] = [otherColumn]string{"Topic", "Partition", "Replicas", "Log Dirs", "From"}
	last := logDirsColumn
	for _, c := range sorted(plan.Partitions) {
		if !isTopicName(c.Topic) {
			return refuse(0, "%s is not a topic name; %s", quote(c.Topic), topicNameRule)
		}
		dirs := make([]string, len(c.LogDirs))
		for i, dir := range c.LogDirs {
			dirs[i] = quoteCell(dir)
		}
		if len(c.From) > 0 {
			last = fromColumn
		}
		row := [otherColumn]string{c.Topic, strconv.Itoa(int(c.Partition)), spell.IDs(c.Replicas), strings.Join(dirs, ","), spell.IDs(c.From)}
		for i, text := range row {
			if text == "" {
				row[i] = noValue
			}
		}
		rows, ends = append(rows, row), append(ends, comments[c.ID()])
	}
	const widest = 256 // so that one long cell cannot swell every row
	var widths [otherColumn]int
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], min(len(text), widest))
		}
	}

	out := bufio.NewWriter(w) // it keeps its first error for Flush
	if plan.ClusterID != "" {
		_, _ = fmt.Fprintf(out, "# cluster_id: %s\n", quoteCell(plan.ClusterID))
	}
	for n, row := range rows {
		for i, text := range row[:last] {
			_, _ = fmt.Fprintf(out, "%-*s  ", widths[i], text)
		}
		if ends[n] == "" {
			_, _ = fmt.Fprintln(out, row[last])
		} else {
			_, _ = fmt.Fprintf(out, "%-*s  %s\n", widths[last], row[last], ends[n])
		}
	}
	return out.Flush()
}
