package pace

import (
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

const (
	// Headroom is the least by which a rate starts above what new records take.
	Headroom = 1 << 20
	// Floor is the lowest rate that trouble leads to.
	Floor = 128 << 10
	// RiseEvery is the time between rises once there has been trouble. Kafka averages a
	// throttle over about so long, so a small rise shows its effect no sooner.
	RiseEvery = 10 * time.Second
)

// A Rate is one broker's throttle, with what the policy remembers of it. The zero
// value has yet to start.
type Rate struct {
	BytesPerSec int64 `json:"rate"`
	// Since is the time of the last change, or of the last check that was not calm.
	Since time.Time `json:"since"`
	// Peak is the fastest that the broker has lately copied. Kafka copies in bursts,
	// so one check can see nothing at all.
	Peak int64 `json:"peak,omitempty"`
	// TooHigh is what the broker was using at the last trouble while it copied, or 0.
	TooHigh int64 `json:"too_high,omitempty"`
	// Troubled says that the rate has not risen since that trouble.
	Troubled bool `json:"troubled,omitempty"`
}

// Conditions are what a step knows of a broker.
type Conditions struct {
	Now time.Time
	Max int64 // the rate that is never passed
	// Needs is what the new records of its moving partitions take of the rate. A copy
	// gains only with more.
	Needs int64
	// Check is nil in a step between two checks.
	Check *Check
}

// A Check is what has happened at a broker since the check before.
type Check struct {
	Verdict
	Copying bool  // it is sending or receiving a copy, so that calm says something of its rate
	Gained  int64 // by those copies, in bytes a second
}

// Next returns the broker's rate from now on. The reason is empty if its BytesPerSec
// is as before.
func (r Rate) Next(c Conditions) (next Rate, reason string) {
	if c.Check != nil {
		r.Peak = max(c.Check.Gained, r.Peak-r.Peak/8)
	}
	enough := c.Needs + max(Headroom, c.Needs/2)
	switch {
	case r.BytesPerSec == 0 && c.Needs == 0:
		return r.change(enough, c, "every broker starts low")
	case r.BytesPerSec == 0:
		return r.change(enough, c, newRecords(c.Needs))
	case c.Check != nil && c.Check.Trouble != "":
		// A rate far above what the link carries could be halved many times to no effect.
		used := r.BytesPerSec
		if r.Peak > 0 {
			used = min(used, c.Needs+r.Peak)
		}
		if c.Check.Copying {
			r.TooHigh = used
		}
		lower := used - used/4 // one of Kafka's bursts can cause a lag at a rate that is almost right
		if r.Troubled || c.Check.LeftISR {
			lower = used / 2
		}
		r.Since, r.Troubled = c.Now, true
		return r.change(min(r.BytesPerSec, max(Floor, lower)), c, c.Check.Trouble)
	case r.BytesPerSec > c.Max:
		return r.change(c.Max, c, "that is the most allowed")
	case r.BytesPerSec < c.Needs+c.Needs/8 && !r.Troubled:
		return r.change(enough, c, newRecords(c.Needs))
	case c.Check == nil:
		return r, ""
	case c.Check.Unsettled:
		r.Since = c.Now
		return r, ""
	case !c.Check.Copying, c.Now.Sub(r.Since) < CheckEvery, c.Now.Sub(r.Since) < RiseEvery && (r.TooHigh > 0 || r.Troubled):
		return r, ""
	}
	higher := r.BytesPerSec + min(r.BytesPerSec, c.Max-r.BytesPerSec)
	if r.BytesPerSec/2 >= r.TooHigh { // that trouble had another cause, or the link has more to spare now
		r.TooHigh = 0
	}
	if r.TooHigh > 0 {
		higher = min(higher, max(r.TooHigh-r.TooHigh/4, r.BytesPerSec+r.BytesPerSec/8))
	}
	r.Troubled = false
	return r.change(max(higher, c.Needs+c.Needs/4), c, "the other partitions keep up")
}

func (r Rate) change(to int64, c Conditions, reason string) (Rate, string) {
	if to > c.Max {
		to, reason = c.Max, reason+", and that is the most allowed"
	}
	if to == r.BytesPerSec {
		return r, ""
	}
	r.BytesPerSec, r.Since = to, c.Now
	return r, reason
}

func newRecords(needs int64) string {
	return "new records of its moving partitions take " + spell.Bytes(needs) + "/s"
}
