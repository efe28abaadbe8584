package files

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// The columns of a file of rates, in the order that a file without headings has them.
const (
	rateTopic = iota
	ratePartition
	rateWrite
	rateRead
)

var rateHeadings = [...]string{"topic", "partition", "write_rate", "read_rate"}

// ReadRates reads a CSV file with the columns topic, partition, write_rate and
// read_rate, for [partitions.WithRates]. Rates are bytes a second, and are rounded.
// An empty rate is unknown. A row with no partition is its topic's total.
//
// Headings match in any order and letter case, and need only name the topic and one
// of the rates. Other columns are passed over, but without a partition column, one
// that could hold partitions is a fault. A file without headings has all four columns.
// Semicolons or tabs may part the cells, and a decimal comma is then read too.
//
// A fault in the file is an [*Error]; any other error is r's.
func ReadRates(r io.Reader) (rates []partitions.Rate, notes []string, err error) {
	text, err := readText(r)
	if err != nil {
		return nil, nil, err
	}
	in, found := findRatesHeading(text)
	if !found {
		return nil, nil, refuse(0, "no line has the headings %s; put them above the rows", strings.Join(rateHeadings[:], ","))
	}
	rows := in.rows(text)
	in.checkPartitionColumn(rows)
	rates = in.rates(rows, newNumberStyle(in.separator, rows))
	if in.count() == 0 && len(rates) == 0 {
		in.faultf(0, "the file has headings and no rates")
	}
	if err := in.err(); err != nil {
		return nil, nil, err
	}
	return rates, in.notes, nil
}

// rates reads the numbers of the rows, and leaves out those with a fault.
func (r *report) rates(rows []ratesRow, numbers numberStyle) (rates []partitions.Rate) {
	lineOf := make(map[partitions.ID]int, len(rows))
	for _, row := range rows {
		rate, fault := row.rate(numbers)
		id := partitions.ID{Topic: rate.Topic, Partition: rate.Partition}
		switch earlier := lineOf[id]; {
		case r.full():
			return nil
		case fault != "":
			r.faultf(row.line, "%s", fault)
		case earlier > 0:
			r.faultf(row.line, "repeats the topic and partition of line %d; give each one row, with its mean or its peak", earlier)
		default:
			rates, lineOf[id] = append(rates, rate), row.line
		}
	}
	return rates
}

type ratesReader struct {
	report
	heading                        // its line is 0 if the file has none
	place   [len(rateHeadings)]int // of each column among a row's cells, or -1
}

type ratesRow struct {
	line  int
	cells [len(rateHeadings)]string // of the known columns
	all   []string
}

// rateSeparators has 0, for runs of spaces, last.
var rateSeparators = []byte{',', ';', '\t', '|', 0}

// findRatesHeading returns a reader for the first line of headings, or else for a file
// that starts with a row.
func findRatesHeading(text string) (*ratesReader, bool) {
	var bare *ratesReader
	first := true
	for l := range lines(text) {
		if isComment(l.text) {
			continue
		}
		mayHead := strings.Contains(strings.ToLower(l.text), "rate")
		for _, separator := range rateSeparators {
			if !first && !mayHead || separator != 0 && strings.IndexByte(l.text, separator) < 0 {
				continue
			}
			in := &ratesReader{heading: heading{separator: separator}}
			in.names, _ = in.split(l.raw)
			if in.takeHeadings(l.number) {
				return in, true
			}
			if first && bare == nil && len(in.names) == len(rateHeadings) && isRateLike(in.names[rateWrite]) {
				bare = &ratesReader{heading: in.heading, place: [...]int{rateTopic, ratePartition, rateWrite, rateRead}}
			}
		}
		first = first && (isBorder(l.text) || isNoise(l.text))
	}
	return bare, bare != nil
}

func isRateLike(cell string) bool { return cell == "" || isDigit(cell[0]) }

// rateColumnNamed returns -1 for a heading that is not known.
func rateColumnNamed(name string) int {
	return slices.IndexFunc(rateHeadings[:], func(known string) bool { return headingKey(known) == headingKey(name) })
}

// takeHeadings finds the columns among the names, and reports whether they are enough.
func (in *ratesReader) takeHeadings(line int) bool {
	in.place = [...]int{-1, -1, -1, -1}
	for i, name := range in.names {
		column := rateColumnNamed(name)
		switch {
		case column >= 0 && in.place[column] >= 0:
			in.faultf(line, "two columns are headed %s; keep one", quote(name))
		case column >= 0:
			in.place[column] = i
		case name != "":
			in.notef("the column %s is not known and was passed over", quote(name))
		}
	}
	enough := in.place[rateTopic] >= 0 && max(in.place[rateWrite], in.place[rateRead]) >= 0
	if enough {
		in.line = line
	}
	return enough
}

// rows returns the lines below the headings that have a cell for each column.
func (in *ratesReader) rows(text string) []ratesRow {
	var rows []ratesRow
	keep := func(row ratesRow) {
		rows = append(rows, row)
		in.checkEarly(len(rows), func(r *report) { r.rates(rows, eitherStyle) })
	}
	for l := range in.linesOf(text) {
		if l.number == in.line || isComment(l.text) || isBorder(l.text) {
			continue
		}
		row, fault := in.row(l)
		switch {
		case l.number < in.line:
			if fault == "" && row.isSound() {
				in.faultf(l.number, "this row is above the headings; move it below them, or start it with #")
			}
		case fault == "" && row.isSound():
			keep(row)
		case isNoise(l.text):
		case fault == "":
			keep(row) // what is wrong with it can depend on the other rows
		default:
			in.faultf(l.number, "%s", fault)
		}
	}
	return rows
}

func (in *ratesReader) row(l line) (row ratesRow, fault string) {
	cells, closed := in.split(cutComment(l.raw))
	switch {
	case !closed:
		return row, "a quote is not closed"
	case len(cells) <= slices.Max(in.place[:]):
		return row, fmt.Sprintf("%s has fewer cells than there are columns; keep the separator of an empty cell, as in orders,,1000,2000", quote(l.text))
	case slices.ContainsFunc(cells[min(len(cells), len(in.names)):], func(cell string) bool { return cell != "" }):
		return row, quote(l.text) + " has more cells than there are columns; write numbers without commas, as 1234.5"
	}
	row.line, row.all = l.number, cells
	for column, at := range in.place {
		if at >= 0 {
			row.cells[column] = cells[at]
		}
	}
	return row, ""
}

// isSound reports whether the row gives a rate, in one style of numbers or another.
func (row ratesRow) isSound() bool {
	r, fault := row.rate(eitherStyle)
	return fault == "" && (r.WriteRate != nil || r.ReadRate != nil)
}

func (row ratesRow) rate(numbers numberStyle) (r partitions.Rate, fault string) {
	r = partitions.Rate{Topic: strings.Clone(row.cells[rateTopic]), Partition: partitions.WholeTopic, Line: row.line}
	if !isTopicName(r.Topic) {
		return r, quote(r.Topic) + " is not a topic name; " + topicNameRule
	}
	if cell := row.cells[ratePartition]; cell != "" && cell != noValue {
		number, ok := parsePartitionCell(cell)
		if !ok {
			return r, quote(cell) + " is not a partition number; leave it empty for the topic's total"
		}
		r.Partition = number
	}
	r.WriteRate, fault = numbers.rate(row.cells[rateWrite])
	if fault != "" {
		return r, "write_rate: " + fault
	}
	r.ReadRate, fault = numbers.rate(row.cells[rateRead])
	if fault != "" {
		return r, "read_rate: " + fault
	}
	return r, ""
}

func parsePartitionCell(cell string) (int32, bool) {
	number, ok := parseInt32(strings.TrimSuffix(cell, ".0"))
	return number, ok && number >= 0
}
