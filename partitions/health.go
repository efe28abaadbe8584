package partitions

import "slices"

// A Status is the replication state of a partition.
type Status string

// The statuses. Exactly one holds for each partition.
const (
	OK              Status = "ok"
	UnderReplicated Status = "under-replicated" // fewer replicas are in sync than its factor
	Offline         Status = "offline"          // no live leader
)

// A LeaderState says whether the right broker leads a partition. It is
// independent of the [Status].
type LeaderState string

// The leader states.
const (
	LeaderOK    LeaderState = "ok"           // the first replica on a live broker leads
	LeaderWrong LeaderState = "wrong-leader" // another replica leads
	LeaderNone  LeaderState = "none"         // the partition is offline
)

// Health is what [Classify] finds.
type Health struct {
	Status      Status      `json:"status"`
	LeaderState LeaderState `json:"leader_state"`
	// InSync counts the replicas that the ISR lists and whose broker is live.
	InSync int `json:"in_sync"`
	// BelowMinISR reports that writes with acks=all fail. Min ISR is capped at the
	// number of replicas, unless Partition.MinISRCapped is false. Where the snapshot
	// cannot tell, it is false: see [Partition.BelowMinISRKnown].
	BelowMinISR bool `json:"below_min_isr"`
	// Electable reports that the first replica is in sync and does not lead.
	Electable bool `json:"electable"`
}

// Classify tells the health of p, given the live brokers. It allocates nothing.
//
// A partition without a live leader is Offline whatever its ISR says, since
// Kafka can keep a dead broker listed there. Replicas that a reassignment is
// adding, and observers, are not missed when they are out of sync.
func Classify(p Partition, live BrokerSet) Health {
	var h Health
	factor, firstLive := 0, NoLeader
	for i, id := range p.Replicas {
		if !slices.Contains(p.Adding, id) && !slices.Contains(p.Observers, id) {
			factor++
		}
		if !live[id] {
			continue
		}
		if firstLive == NoLeader {
			firstLive = id
		}
		if p.InSync(id, live) {
			h.InSync++
			h.Electable = h.Electable || i == 0 && id != p.Leader
		}
	}

	if p.Leader < 0 || !live[p.Leader] {
		h.Status, h.LeaderState, h.BelowMinISR = Offline, LeaderNone, p.MinISR > 0
		return h
	}
	h.Status, h.LeaderState = OK, LeaderOK
	h.BelowMinISR = h.InSync < p.minInSync(len(p.Replicas))
	if h.InSync < factor {
		h.Status = UnderReplicated
	}
	if p.Leader != firstLive {
		h.LeaderState = LeaderWrong
	}
	return h
}

// InSync reports whether a broker is live and has a replica of p that is in the
// ISR. A leader that the ISR does not list is not in sync, since Kafka counts only
// the ISR towards min ISR.
func (p Partition) InSync(broker int32, live BrokerSet) bool {
	return live[broker] && slices.Contains(p.ISR, broker) && slices.Contains(p.Replicas, broker)
}

// minInSync returns how many of so many replicas are known to be needed in sync
// for a write with acks=all.
func (p Partition) minInSync(replicas int) int {
	if p.MinISRCapped != nil && !*p.MinISRCapped {
		return int(p.MinISR)
	}
	return min(int(p.MinISR), replicas)
}

// BelowMinISRKnown reports whether a false [Health.BelowMinISR] can be relied on.
// It cannot if min ISR is unknown, or if min ISR is above the number of replicas
// and it is unknown whether Kafka caps it.
func (p Partition) BelowMinISRKnown() bool {
	return p.MinISR > 0 && (int(p.MinISR) <= len(p.Replicas) || p.MinISRCapped != nil)
}

// Needs returns the brokers that may hold the last whole copy of an offline
// partition: its ISR if that is not empty, else its eligible leaders, else all of
// its replicas. Of those it returns the ones that are down. If none is, the fault
// lies in a live broker's disk or listener, and it returns them all.
func (p Partition) Needs(live BrokerSet) []int32 {
	for _, list := range [][]int32{p.ISR, p.Eligible, p.Replicas} {
		down := slices.DeleteFunc(slices.Clone(list), func(id int32) bool { return live[id] })
		if len(down) > 0 {
			return down
		}
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
