package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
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

// Set takes what [partitions.ParseBytesPerSec] takes, "off" and "auto".
func (r *rateFlag) Set(text string) error {
	switch strings.ToLower(text) {
	case "off":
		*r = rateFlag(reassign.Unthrottled)
		return nil
	case "auto":
		*r = rateFlag(reassign.AutoThrottle)
		return nil
	}
	rate, err := partitions.ParseBytesPerSec(text)
	if err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	*r = rateFlag(rate)
	return nil
}

// A maxRateFlag is a [rateFlag] that takes only a number.
type maxRateFlag int64

func (r *maxRateFlag) String() string { return strconv.FormatInt(int64(*r), 10) }
func (*maxRateFlag) Type() string     { return "RATE" }

func (r *maxRateFlag) Set(text string) error {
	rate, err := partitions.ParseBytesPerSec(text)
	*r = maxRateFlag(rate)
	return err
}

func addMaxThrottleFlag(cmd *cobra.Command, rate *int64) {
	cmd.Flags().Var((*maxRateFlag)(rate), "max-throttle", "the highest rate that auto gives a broker (default 200MiB, or that of the unfinished run)")
}

// checkMaxThrottle refuses a maximum that would have no effect.
func checkMaxThrottle(rate, most int64) error {
	if most != 0 && rate != reassign.AutoThrottle {
		return cli.Invalidf("--max-throttle bounds the automatic throttle; give auto as the throttle too")
	}
	return nil
}

// spellRate echoes a rate, so that one without its unit is noticed. most is the
// maximum of an automatic one.
func spellRate(rate, most int64) string {
	switch {
	case rate == reassign.AutoThrottle:
		return "auto, up to " + spellRate(most, 0)
	case rate == reassign.Unthrottled:
		return "off"
	case rate < 1024:
		return fmt.Sprintf("%d bytes per second per broker", rate)
	}
	return fmt.Sprintf("%s/s (%d bytes per second) per broker", render.Bytes(rate), rate)
}
