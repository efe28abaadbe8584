package main

import (
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
)

func TestRates(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		"50": 50, "50B": 50, "50MiB": 50 << 20, "50 MiB/s": 50 << 20, "50M": 50 << 20, "50mib": 50 << 20, "1.5Gi": 3 << 29,
		"50MB": 50e6, "50mb": 50e6, "8kB/s": 8000, "off": reassign.Unthrottled, "auto": reassign.AutoThrottle,
		"": refused, "0": refused, "-1": refused, "0.1": refused, "50Mb": refused, "50Mbps": refused, "1e6": refused,
		"fast": refused, "99999999999999999999G": refused,
	} {
		var rate rateFlag
		if err := rate.Set(text); int64(rate) != want || (err != nil) != (want == refused) {
			t.Errorf("%q is %d (%v), want %d", text, rate, err, want)
		}
	}
}

func TestBadRetentionFlags(t *testing.T) {
	for _, given := range [][]string{{"logs"}, {"logs=5"}, {"=5m"}, {"logs=0s"}, {"logs=-1h"}, {"log*=5m"}, {"a,b=5m"}, {"a=5m", "a=6m"}} {
		f := moveFlags{shrink: given}
		if err := f.parseRetention(); cli.ExitCode(err) != cli.ExitInvalid {
			t.Errorf("%q gives %v", given, err)
		}
	}
}
