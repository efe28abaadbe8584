package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A positiveFlag is a number above zero, which to the library would mean the default.
type positiveFlag int

func (n *positiveFlag) String() string { return strconv.Itoa(int(*n)) }
func (*positiveFlag) Type() string     { return "N" }

func (n *positiveFlag) Set(text string) error {
	value, err := strconv.Atoi(text)
	if err != nil || value < 1 {
		return errors.New("give a whole number above zero")
	}
	*n = positiveFlag(value)
	return nil
}

// A rateFlag is in bytes per second.
type rateFlag int64

func (r *rateFlag) String() string { return strconv.FormatInt(int64(*r), 10) }
func (*rateFlag) Type() string     { return "RATE" }

// Set takes what [partitions.ParseBytesPerSec] takes, and "off".
func (r *rateFlag) Set(text string) error {
	if strings.EqualFold(text, "off") {
		*r = rateFlag(reassign.Unthrottled)
		return nil
	}
	rate, err := partitions.ParseBytesPerSec(text)
	if err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	*r = rateFlag(rate)
	return nil
}

// spellRate echoes a rate, so that one without its unit is noticed.
func spellRate(rate int64) string {
	switch {
	case rate == reassign.Unthrottled:
		return "off"
	case rate < 1024:
		return fmt.Sprintf("%d bytes per second per broker", rate)
	}
	return fmt.Sprintf("%s/s (%d bytes per second) per broker", render.Bytes(rate), rate)
}
