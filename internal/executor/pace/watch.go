package pace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const (
	// CheckEvery is the time between two readings, and so the lag that counts as
	// trouble. By default a follower leaves its ISR after 30 seconds.
	CheckEvery = 5 * time.Second
	// A reading covers the whole cluster, so a large one is read less often.
	checkPerPartition = 50 * time.Microsecond
)

// A Reading shows the whole cluster at one time.
type Reading struct {
	View *cluster.View // nil if it could not be read
	Err  error         // why not
	// Ends is nil if the cluster does not show them.
	Ends cluster.EndOffsets
}

// Replicas returns, by live broker, the partitions whose ends a [Reading] needs: those
// that have followers, and a replica on one of the given brokers.
func Replicas(v *cluster.View, brokers []int32) map[int32][]partitions.ID {
	wanted, byBroker := partitions.BrokerSet{}, map[int32][]partitions.ID{}
	for _, b := range brokers {
		wanted[b] = true
	}
	for _, p := range v.Snapshot.Partitions {
		if len(p.Replicas) < 2 || !slices.ContainsFunc(p.Replicas, func(b int32) bool { return wanted[b] }) {
			continue
		}
		for _, b := range lists.Minus(p.Replicas, v.Down(p.Replicas)) {
			byBroker[b] = append(byBroker[b], p.ID())
		}
	}
	return byBroker
}

// A Watch is what is kept of one reading for the next. Its size follows the number
// of brokers, and not that of partitions. The zero value has had no reading.
type Watch struct {
	At        time.Time          `json:"at"`
	Every     time.Duration      `json:"every"`
	Followers map[int32]Follower `json:"followers,omitempty"` // by live broker
}

// A Follower is how a broker keeps up with the partitions that others lead.
type Follower struct {
	// OutOfSync counts its replicas that are, and Usual is the least that it has been.
	// Only more than that can be the run's doing.
	OutOfSync int `json:"out,omitempty"`
	Usual     int `json:"usual,omitempty"`
	// Its replicas that are furthest behind, in their ISR and outside it.
	Inside  Mark `json:"inside,omitzero"`
	Outside Mark `json:"outside,omitzero"`
}

// A Mark is where a replica and its leader were. The zero value marks none.
type Mark struct {
	partitions.ID
	End    int64 `json:"end"`
	Behind int64 `json:"behind"` // the leader's end, in offsets
}

// A Verdict is how the partitions that are not moving fare at one broker. The zero
// value is calm.
type Verdict struct {
	// Trouble, if not empty, names one that is falling behind there.
	Trouble string
	LeftISR bool // the trouble is more than a lag
	// Unsettled says that one is still catching up, or that too little could be read.
	Unsettled bool
}

// Verdicts are by broker.
type Verdicts struct {
	byBroker map[int32]Verdict
	unknown  bool
}

// Of returns the verdict on a broker.
func (vs Verdicts) Of(broker int32) Verdict {
	v := vs.byBroker[broker]
	v.Unsettled = v.Unsettled || vs.unknown
	return v
}

// add judges both ends of a replica's link, since either may be the full one. They are
// at least unsettled.
func (vs Verdicts) add(leader, follower int32, v Verdict) {
	for _, b := range []int32{leader, follower} {
		was := vs.byBroker[b]
		vs.byBroker[b] = Verdict{Trouble: cmp.Or(was.Trouble, v.Trouble), LeftISR: was.LeftISR || v.LeftISR, Unsettled: true}
	}
}

// Due reports that it is time for the next reading.
func (w Watch) Due(now time.Time) bool { return now.Sub(w.At).Abs() >= w.Every }

// Next takes in a reading. Partitions that are moving are passed over, as are the
// replicas of brokers that are down, which no rate would help.
func (w Watch) Next(r Reading, now time.Time, moving func(partitions.ID) bool) (Watch, Verdicts) {
	verdicts := Verdicts{byBroker: map[int32]Verdict{}, unknown: r.View == nil || w.Followers == nil}
	if r.View == nil {
		return Watch{At: now, Every: max(CheckEvery, w.Every), Followers: w.Followers}, verdicts
	}
	followers, outOfSync := survey(r, moving)
	for _, b := range slices.Sorted(maps.Keys(followers)) {
		f, was := followers[b], w.Followers[b]
		f.Usual = min(f.OutOfSync, was.Usual)
		if w.Followers == nil {
			f.Usual = f.OutOfSync
		} else if f.OutOfSync > was.OutOfSync {
			for _, p := range outOfSync[b] {
				verdicts.add(p.Leader, b, Verdict{Trouble: fmt.Sprintf("broker %d has left the ISR of %s", b, p.ID()), LeftISR: true})
			}
		}
		if f.OutOfSync == f.Usual {
			f.Outside = Mark{}
		}
		followers[b] = f
		for _, mark := range []Mark{was.Inside, was.Outside} {
			verdicts.judge(r, b, mark, now.Sub(w.At))
		}
		if ends, asked := r.Ends[b]; asked && ends == nil {
			verdicts.add(b, b, Verdict{})
		}
	}
	every := max(CheckEvery, checkPerPartition*time.Duration(len(r.View.Snapshot.Partitions)))
	return Watch{At: now, Every: every, Followers: followers}, verdicts
}

// survey returns each live broker as a follower, and the partitions in which it is out of sync.
func survey(r Reading, moving func(partitions.ID) bool) (map[int32]Follower, map[int32][]partitions.Partition) {
	v, followers, outOfSync := r.View, map[int32]Follower{}, map[int32][]partitions.Partition{}
	for b := range v.Live {
		followers[b] = Follower{}
	}
	for _, p := range v.Snapshot.Partitions {
		if p.Reassigning() || moving(p.ID()) || !v.Live[p.Leader] {
			continue
		}
		for _, b := range p.Replicas {
			if b == p.Leader || !v.Live[b] || slices.Contains(p.Observers, b) {
				continue
			}
			f := followers[b]
			furthest := &f.Inside
			if !p.InSync(b, v.Live) {
				f.OutOfSync++
				furthest, outOfSync[b] = &f.Outside, append(outOfSync[b], p)
			}
			if mark, known := r.mark(p, b); known && mark.Behind > furthest.Behind {
				*furthest = mark
			}
			followers[b] = f
		}
	}
	return followers, outOfSync
}

func (r Reading) mark(p partitions.Partition, follower int32) (Mark, bool) {
	own, known := r.Ends[follower][p.ID()]
	leaders, leadersKnown := r.Ends[p.Leader][p.ID()]
	return Mark{ID: p.ID(), End: own, Behind: leaders - own}, known && leadersKnown
}

// judge looks at a marked replica again. It lags if it has yet to reach the place
// where its leader was then. That holds for any size of record and rate of writes.
func (vs Verdicts) judge(r Reading, follower int32, then Mark, elapsed time.Duration) {
	p, _ := r.View.Partition(then.ID)
	now, known := r.mark(p, follower)
	switch {
	case !known, now.End >= then.End+then.Behind:
	case now.End < then.End, now.Behind <= 0: // its log was truncated, or its topic replaced
	case now.End == then.End && !p.InSync(follower, r.View.Live): // it is not fetching at all, as on a failed disk
	case now.Behind < then.Behind:
		vs.add(p.Leader, follower, Verdict{})
	default:
		vs.add(p.Leader, follower, Verdict{Trouble: fmt.Sprintf("%s lags by over %s on broker %d", p.ID(), elapsed.Truncate(time.Second), follower)})
	}
}
