package pace

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const mib = 1 << 20

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestPolicy(t *testing.T) {
	calm, trouble := &Check{Copying: true}, &Check{Verdict: Verdict{Trouble: "a-0 lags", LeftISR: true}, Copying: true}
	lag := &Check{Verdict: Verdict{Trouble: "a-0 lags"}, Copying: true}
	for name, c := range map[string]struct {
		rate       Rate
		after      time.Duration // RiseEvery if 0
		needs, max int64
		check      *Check
		want       int64
		reason     string
	}{
		"starts low":                        {want: mib, reason: "starts low"},
		"starts above a small need":         {needs: mib, want: 2 * mib, reason: "take 1.0 MiB/s"},
		"starts well above a large need":    {needs: 20 * mib, want: 30 * mib, reason: "take 20.0 MiB/s"},
		"starts no higher than allowed":     {needs: 20 * mib, max: 8 * mib, want: 8 * mib, reason: "most allowed"},
		"follows a need that has grown":     {rate: Rate{BytesPerSec: 8 * mib}, after: 1, needs: 8 * mib, want: 12 * mib, reason: "new records"},
		"but not just after trouble":        {rate: Rate{BytesPerSec: 4 * mib, Troubled: true}, needs: 8 * mib, want: 4 * mib},
		"and again once it is calm":         {rate: Rate{BytesPerSec: 4 * mib, TooHigh: 8 * mib, Troubled: true}, needs: 8 * mib, check: calm, want: 10 * mib, reason: "keep up"},
		"doubles while calm":                {rate: Rate{BytesPerSec: 8 * mib}, check: calm, want: 16 * mib, reason: "keep up"},
		"up to the maximum":                 {rate: Rate{BytesPerSec: 8 * mib}, max: 9 * mib, check: calm, want: 9 * mib, reason: "keep up"},
		"and then is silent":                {rate: Rate{BytesPerSec: 9 * mib}, max: 9 * mib, check: calm, want: 9 * mib},
		"without overflowing":               {rate: Rate{BytesPerSec: math.MaxInt64 - 5}, check: calm, want: math.MaxInt64, reason: "keep up"},
		"waits for the last rise to show":   {rate: Rate{BytesPerSec: 8 * mib}, after: 4 * time.Second, check: calm, want: 8 * mib},
		"and longer after trouble":          {rate: Rate{BytesPerSec: 8 * mib, TooHigh: 9 * mib}, after: 9 * time.Second, check: calm, want: 8 * mib},
		"falls by a quarter at a first lag": {rate: Rate{BytesPerSec: 8 * mib}, after: 1, check: lag, want: 6 * mib, reason: "a-0 lags"},
		"and by half at the next":           {rate: Rate{BytesPerSec: 8 * mib, Troubled: true}, after: 1, check: lag, want: 4 * mib, reason: "a-0 lags"},
		"does not rise unchecked":           {rate: Rate{BytesPerSec: 8 * mib}, want: 8 * mib},
		"nor while idle":                    {rate: Rate{BytesPerSec: 8 * mib}, check: &Check{}, want: 8 * mib},
		"nor while one catches up":          {rate: Rate{BytesPerSec: 8 * mib}, check: &Check{Verdict: Verdict{Unsettled: true}, Copying: true}, want: 8 * mib},
		"halves if an ISR has shrunk":       {rate: Rate{BytesPerSec: 8 * mib}, after: 1, check: trouble, want: 4 * mib, reason: "a-0 lags"},
		"from what was really used":         {rate: Rate{BytesPerSec: 64 * mib, Peak: 8 * mib}, needs: mib, check: trouble, want: 4 * mib, reason: "a-0 lags"},
		"even below the need":               {rate: Rate{BytesPerSec: 8 * mib}, needs: 6 * mib, check: trouble, want: 4 * mib, reason: "a-0 lags"},
		"but not below the floor":           {rate: Rate{BytesPerSec: Floor}, check: trouble, want: Floor},
		"and never up to the floor":         {rate: Rate{BytesPerSec: 100}, max: 100, check: trouble, want: 100},
		"comes back short of the trouble":   {rate: Rate{BytesPerSec: 4 * mib, TooHigh: 8 * mib}, check: calm, want: 6 * mib, reason: "keep up"},
		"and goes on slowly from there":     {rate: Rate{BytesPerSec: 8 * mib, TooHigh: 8 * mib}, check: calm, want: 9 * mib, reason: "keep up"},
		"until it is far past it":           {rate: Rate{BytesPerSec: 16 * mib, TooHigh: 8 * mib}, check: calm, want: 32 * mib, reason: "keep up"},
		"obeys a maximum that was lowered":  {rate: Rate{BytesPerSec: 8 * mib}, after: 1, max: mib, want: mib, reason: "most allowed"},
	} {
		if c.after == 0 {
			c.after = RiseEvery
		}
		if c.max == 0 {
			c.max = math.MaxInt64
		}
		c.rate.Since = start
		got, reason := c.rate.Next(Conditions{Now: start.Add(c.after), Max: c.max, Needs: c.needs, Check: c.check})
		if got.BytesPerSec != c.want || !strings.Contains(reason, c.reason) || (reason == "") != (c.reason == "") {
			t.Errorf("%s: got %d (%q), want %d (%q)", name, got.BytesPerSec, reason, c.want, c.reason)
		}
	}
}

func TestEveryChangeIsWithinBoundsAndHasAReason(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var r Rate
	for n := range 100_000 {
		c := Conditions{Now: start.Add(time.Duration(n) * CheckEvery), Max: 1 << (10 + n/500%25), Needs: rng.Int64N(1 << rng.IntN(28))}
		inTrouble := rng.IntN(8) == 0
		if inTrouble || rng.IntN(2) == 0 {
			c.Check = &Check{Copying: true, Gained: rng.Int64N(1 << rng.IntN(28))}
		}
		if inTrouble {
			c.Check.Trouble = "a-0 lags"
		}
		next, reason := r.Next(c)
		rose := next.BytesPerSec > r.BytesPerSec
		if next.BytesPerSec <= 0 || next.BytesPerSec > c.Max || (reason == "") != (next.BytesPerSec == r.BytesPerSec) || inTrouble && rose && n > 0 {
			t.Fatalf("%+v under %+v becomes %+v (%q)", r, c, next, reason)
		}
		r = next
	}
}

// The model is a link with so much to spare, on which whatever is sent beyond that
// becomes the other partitions' backlog.
func TestItFindsWhatALinkHasToSpare(t *testing.T) {
	for _, spare := range []int64{mib / 2, 3 * mib, 40 * mib, 150 * mib} {
		const checks, seconds = 360, int64(CheckEvery / time.Second)
		clients := spare // so the link carries twice that
		var r Rate
		var backlog, worst, copied int64
		check := &Check{}
		for n := range checks {
			r, _ = r.Next(Conditions{Now: start.Add(time.Duration(n) * CheckEvery), Max: 200 * mib, Check: check})
			used, before := min(r.BytesPerSec, spare+clients*3/4), backlog
			backlog = max(0, backlog+(used-spare)*seconds)
			worst, copied = max(worst, backlog), copied+used*seconds
			check = &Check{Copying: true, Gained: used}
			check.Unsettled = backlog > clients*seconds
			if check.Unsettled && backlog >= before {
				check.Trouble = "a-0 lags"
			}
		}
		if share := float64(copied) / float64(spare*seconds*checks); share < 0.8 || worst/clients > 10 {
			t.Errorf("with %d B/s to spare it used %.0f%% of that, and others lagged by up to %d s", spare, 100*share, worst/clients)
		}
	}
}
