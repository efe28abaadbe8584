package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the most bytes that a reader takes. A snapshot of two million
// partitions is about a quarter of it.
const MaxSize = 1 << 30

const (
	maxDepth = 64   // of nested JSON values
	maxList  = 1000 // brokers in one list
	// maxEntries bounds a list that is held whole before its entries are checked.
	maxEntries = 1_000_000
)

var (
	// lookalikes are what editors, mail and web pages put in place of line ends,
	// of spaces and of nothing.
	lookalikes = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n",
		"\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
		"\ufeff", "", "\u200b", "")
	// terminalCodes are the colours, titles and paste modes in a terminal's log.
	terminalCodes = regexp.MustCompile(`\x1b(\[[0-9;]{0,30}[mK]|\[\?2004[hl]|\][012];[^\x07\x1b\n]{0,250}\x07)`)
)

// readText returns all of r as UTF-8 with plain line ends and spaces.
func readText(r io.Reader) (string, error) { return readUpTo(r, MaxSize) }

func readUpTo(r io.Reader, limit int64) (string, error) {
	tooLarge := func() error { return refuse(0, "the file is larger than the limit of %d MiB", limit>>20) }
	size := sizeOf(r)
	if size > limit {
		return "", tooLarge()
	}
	limited := &io.LimitedReader{R: r, N: limit + 1}
	in := bufio.NewReader(limited)
	head, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	var decoded io.Reader = in
	if order, wide := utf16Order(head); wide {
		decoded = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(in)
		size /= 2
	} else if bytes.IndexByte(head, 0) >= 0 {
		return "", refuse(0, "the file is not text in UTF-8 or UTF-16; unpack it if it is compressed, or save it as CSV if it is a workbook")
	}
	blocks, err := readBlocks(decoded, size)
	if err != nil {
		return "", err
	}
	if limited.N == 0 {
		return "", tooLarge()
	}

	text := strings.Join(blocks, "")
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", refuse(1+strings.Count(text[:at], "\n"), "a zero byte; the file is damaged, or UTF-16 was appended to it, as by PowerShell's >>")
	}
	for _, first := range []byte{'\r', 0xc2, 0xe2, 0xe3, 0xef} { // far faster than a pass that finds nothing
		if strings.IndexByte(text, first) >= 0 {
			text = lookalikes.Replace(text)
			break
		}
	}
	if strings.IndexByte(text, '\x1b') >= 0 {
		text = terminalCodes.ReplaceAllLiteralString(text, "")
	}
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file mark of Windows' copy command
	if strings.TrimSpace(text) == "" {
		return "", refuse(0, "the file is empty")
	}
	return text, nil
}

// readBlocks reads all of r, in one block if it is no longer than expected. A
// buffer that grew would copy a long pipe many times before it could be refused.
func readBlocks(r io.Reader, expected int64) ([]string, error) {
	const least, most = 1 << 12, 1 << 24
	var blocks []string
	for size := max(expected+1, least); ; size = min(2*size, most) {
		var block strings.Builder
		block.Grow(int(size))
		_, err := io.CopyN(&block, r, size)
		blocks = append(blocks, block.String())
		if errors.Is(err, io.EOF) {
			return blocks, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// sizeOf returns the size of a file or a buffer, or 0 for any other reader.
func sizeOf(r io.Reader) int64 {
	if buffer, ok := r.(interface{ Len() int }); ok {
		return int64(buffer.Len())
	}
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

// utf16Order knows UTF-16 by its byte-order mark, or by two ASCII characters.
func utf16Order(head []byte) (order unicode.Endianness, wide bool) {
	if len(head) < 2 {
		return order, false
	}
	var b [4]byte
	n := copy(b[:], head)
	switch {
	case b[0] == 0xff && b[1] == 0xfe:
		return unicode.LittleEndian, n < 4 || b[2] != 0 || b[3] != 0 // else it is UTF-32
	case b[0] == 0xfe && b[1] == 0xff:
		return unicode.BigEndian, true
	case b[0] != 0 && b[2] != 0:
		return unicode.LittleEndian, n == 4 && b[1] == 0 && b[3] == 0
	}
	return unicode.BigEndian, b[0] == 0 && b[2] == 0 && b[1] != 0 && b[3] != 0
}

// A line is one line of a file, trimmed.
type line struct {
	number int
	text   string
	raw    string // with the spaces around it
	ended  bool   // by a line end, rather than by the end of the file
}

// lines yields the lines that are not blank.
func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for number := 1; text != ""; number++ {
			l := line{number: number}
			l.raw, text, l.ended = strings.Cut(text, "\n")
			l.text = strings.TrimSpace(l.raw)
			if l.text != "" && !yield(l) {
				return
			}
		}
	}
}

// linesOf yields the lines that are not blank, until the report is full.
func (r *report) linesOf(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for l := range lines(text) {
			if r.full() || !yield(l) {
				return
			}
		}
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// isTopicName reports whether Kafka allows the name.
func isTopicName(name string) bool {
	const longest = 249
	if name == "" || name == "." || name == ".." || len(name) > longest {
		return false
	}
	for i := range len(name) {
		if c := name[i]; !isLetter(c) && !isDigit(c) && c != '.' && c != '_' && c != '-' {
			return false
		}
	}
	return true
}

const topicNameRule = "a name has up to 249 letters, digits, dots, underscores and hyphens"
