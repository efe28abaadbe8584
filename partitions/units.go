package partitions

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// maxBytes is the largest size or rate that is taken. It leaves room to add a few up.
const maxBytes = 1 << 60

var (
	bytesForm   = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kKmMgGtTpP])(i?)([bB]?)|B)?$`)
	errNotBytes = invalid.Errorf("give a number of bytes, with a unit such as 500GiB or 2TB")
)

// ParseBytes reads a size such as "500GiB", "1.5 TB" or "4096". KiB to PiB, or
// only their letter, are powers of 1024, and kB to PB are powers of 1000. A
// fraction of a byte is dropped, so the result may be zero.
//
// It refuses a negative size, one above 1024 PiB, and a unit such as "Mb" that
// could mean bits. The error matches [ErrInvalid], and does not repeat the text.
func ParseBytes(text string) (int64, error) {
	bytes, err := parseBytes(text)
	switch {
	case err != nil:
		return 0, err
	case bytes > maxBytes:
		return 0, invalid.Errorf("that is more than any cluster holds")
	}
	return int64(bytes), nil
}

// ParseBytesPerSec reads a rate such as "50MiB/s" or "50MB". It takes what
// [ParseBytes] takes, with or without "/s". It also refuses less than one byte a
// second, since a throttle of zero would select the default.
func ParseBytesPerSec(text string) (int64, error) {
	rate, err := parseBytes(strings.TrimSuffix(text, "/s"))
	switch {
	case errors.Is(err, errNotBytes):
		return 0, invalid.Errorf("give bytes per second, with a unit such as 50MiB or 50MB")
	case err != nil:
		return 0, err
	case rate < 1 || rate > maxBytes:
		return 0, invalid.Errorf("give at least one byte per second and a rate that a network could carry")
	}
	return int64(rate), nil
}

func parseBytes(text string) (float64, error) {
	match := bytesForm.FindStringSubmatch(text)
	if match == nil {
		return 0, errNotBytes
	}
	prefix, binary, suffix := match[2], match[3] != "", match[4]
	if suffix == "b" && prefix == strings.ToUpper(prefix) {
		return 0, invalid.Errorf("a small b could mean bits; give bytes, such as 50MiB or 50MB")
	}
	bytes, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		return 0, errNotBytes
	}
	base := 1024.0
	if suffix != "" && !binary {
		base = 1000
	}
	if prefix != "" {
		for range strings.Index("kmgtp", strings.ToLower(prefix)) + 1 {
			bytes *= base
		}
	}
	return bytes, nil
}
