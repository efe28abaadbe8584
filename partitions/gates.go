package partitions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Healthy says whether no partition is offline, under-replicated or below its min
// ISR. A partial view never yields a yes, and nor does a cluster whose controller
// did not answer or that does not tell its ISRs. It cannot judge topics that Kafka
// hides from the user.
//
// Before Kafka 3.7, a partition with fewer replicas than its min ISR refuses every
// write with acks=all. The answer for one is Never, or Unknown if the release is.
// A min ISR that is unknown gives a note, and does not block.
func Healthy(s Snapshot, opts GateOptions) Verdict {
	f := findings{except: opts.ExceptTopics}
	f.needTrueView(s)
	f.needISRs(s)
	if gap, lacks := s.Lacks(PartReassignments); lacks {
		f.Notes = append(f.Notes, "running reassignments could not be checked: "+gap.Reason)
	}
	if len(s.Brokers)+len(s.Partitions) == 0 {
		f.unseen("no broker is live, and no partition is listed")
	} else if s.MayHideTopics && len(s.Partitions) == 0 {
		const blind = "no topic is listed: there is none, or the user needs the ACL Describe on the topics"
		if _, lacks := s.Lacks(PartReassignments); lacks { // as for a user with no right at all
			f.unseen(blind)
		} else {
			f.Notes = append(f.Notes, blind)
		}
	}
	live, mayBeUp := s.Live(), s.MayBeUp()
	for _, p := range s.Partitions {
		switch h := Classify(p, live); h.Status {
		case Offline:
			needs, remedy := p.Needs(live), "bring back"
			if slices.ContainsFunc(needs, func(id int32) bool { return mayBeUp[id] }) {
				remedy = "check"
			}
			f.block(BlockerOffline, NotYet, p.ID(), "is offline; %s broker %s", remedy, spell.IDs(needs))
		case UnderReplicated:
			missing := slices.DeleteFunc(lists.Minus(p.Origin(), p.Observers), func(id int32) bool { return p.InSync(id, live) })
			f.block(BlockerUnderReplicated, NotYet, p.ID(), "is under-replicated; not in sync: %s", spell.IDs(missing))
		case OK:
			f.needMinISR(p, h)
		}
	}
	if slices.ContainsFunc(s.Partitions, mayHaveTooFewReplicas) {
		f.Notes = append(f.Notes, "min ISR could not be checked"+s.why(PartMinISR, NoLeader)+"; "+uncappedRule)
	}
	return f.verdict()
}

const uncappedRule = "before Kafka 3.7, a partition with fewer replicas than its min ISR refuses writes with acks=all"

// mayHaveTooFewReplicas reports whether p's min ISR is unknown, and Kafka is not known to cap it.
func mayHaveTooFewReplicas(p Partition) bool {
	return p.MinISR == 0 && (p.MinISRCapped == nil || !*p.MinISRCapped)
}

// needMinISR judges a partition that misses no replica.
func (f *findings) needMinISR(p Partition, h Health) {
	needed := p.minInSync(len(p.Replicas))
	switch {
	case needed > len(p.Replicas):
		f.block(BlockerBelowMinISR, Never, p.ID(), "refuses writes with acks=all, since its min ISR of %d is above its replication factor of %d; raise the factor, or lower min.insync.replicas", p.MinISR, len(p.Replicas))
	case h.BelowMinISR:
		f.block(BlockerBelowMinISR, NotYet, p.ID(), "has %d in sync, below its min ISR of %d", h.InSync, needed)
	case p.MinISR > 0 && !p.BelowMinISRKnown():
		f.block(BlockerUnseen, Unknown, p.ID(), "refuses writes with acks=all if Kafka is older than 3.7, since its min ISR of %d is above its replication factor of %d; ask the brokers, which tell their release", p.MinISR, len(p.Replicas))
	}
}

// SafeToStop says whether stopping these brokers together leaves every partition
// online and at its min ISR, and the KRaft controllers their majority. A
// partition with neither its leader nor an in-sync replica on them does not block.
// The answer is Never if fewer than min ISR of a blocking partition's replicas lie
// elsewhere. A running reassignment can end at any moment, so its partition must
// also bear the stop without the replicas that it is losing.
//
// The answer is at best Unknown for a partial view, for describe output, where a
// min ISR that matters is unknown, where the server does not tell its ISRs, and
// where the brokers hold, or may hold, a topic that the snapshot hides. A broker
// that is listed as live and did not answer for its log directories may have just
// died, and is not counted on.
//
// No broker, or an unknown one, is an error that matches [ErrInvalid].
func SafeToStop(s Snapshot, brokers []int32, opts GateOptions) (Verdict, error) {
	known := s.known()
	for _, v := range s.Quorum {
		known[v.ID] = true
	}
	stopping, err := s.gateBrokers(brokers, known)
	if opts.AssumeMinISR < 0 {
		err = errors.Join(err, invalid.Errorf("the min ISR to assume is %d, and must be at least 1", opts.AssumeMinISR))
	}
	if err != nil {
		return Verdict{}, err
	}
	f, live := findings{except: opts.ExceptTopics}, s.Live()
	f.needWholeCluster(s)
	f.needISRs(s)
	f.needLogDirs(s, slices.DeleteFunc(slices.Clone(stopping), func(id int32) bool { return !live[id] }), false)
	f.keepQuorum(s, stopping)
	if gap, lacks := s.Lacks(PartReassignments); lacks {
		f.Notes = append(f.Notes, "running reassignments could not be checked: "+gap.Reason)
	}

	stop := stop{stopping, live, s.silent()}
	var unknown []ID
	for _, p := range s.Partitions {
		// A leader serves its partition even when the ISR does not list it.
		serves := func(id int32) bool { return p.InSync(id, live) || id == p.Leader && live[id] }
		if !slices.ContainsFunc(stopping, serves) {
			continue
		}
		if p.MinISR == 0 {
			p.MinISR = opts.AssumeMinISR
		}
		blocks := stop.judge(&f, p)
		// Min ISR may be as high as the number of replicas, so it matters wherever
		// an in-sync replica stops.
		switch {
		case blocks || p.MinISR > 0:
		case f.excepted(p.Topic):
			f.block(BlockerMinISRUnknown, Unknown, p.ID(), "its min ISR is unknown")
		default:
			unknown = append(unknown, p.ID())
		}
	}
	if len(unknown) > 0 {
		which := spell.AndMore(slices.MinFunc(unknown, ID.Compare).String(), len(unknown)-1)
		f.block(BlockerMinISRUnknown, Unknown, ID{}, "the min ISR of %s is unknown%s", which, s.why(PartMinISR, NoLeader))
	}

	x := newIndex(s.Partitions)
	for _, dir := range s.LogDirs {
		for _, log := range dir.Unlisted {
			// A copy of a listed partition is on its way out, and nothing counts on it.
			if slices.Contains(stopping, dir.Broker) && !log.Future && x.find(log.ID()) < 0 {
				f.block(BlockerUnseen, Unknown, log.ID(), "is on broker %d's disk, but %s", dir.Broker, hiddenOrDeleted)
			}
		}
	}
	return f.verdict(), nil
}

const hiddenOrDeleted = "the metadata does not list it: it was just deleted, or the user needs the ACL Describe on its topic"

// A stop is a set of brokers that are to stop together.
type stop struct {
	brokers      []int32
	live, silent BrokerSet
}

// judge reports whether p blocks. With min ISR unknown it looks only for p going offline.
func (st stop) judge(f *findings, p Partition) bool {
	needed := func(replicas []int32) int { return max(1, p.minInSync(len(replicas))) }
	left, aside := 0, ""
	for _, id := range lists.Minus(p.Replicas, st.brokers) {
		switch {
		case !p.InSync(id, st.live):
		case st.silent[id]:
			aside += fmt.Sprintf("; broker %d does not answer, and is not counted", id)
		default:
			left++
		}
	}
	if left >= needed(p.Replicas) {
		// A move ends only once the new replicas are in sync.
		after := slices.DeleteFunc(lists.Minus(p.Target(), st.brokers), func(id int32) bool {
			return st.silent[id] || !p.InSync(id, st.live) && !slices.Contains(p.Adding, id)
		})
		if len(p.Removing) == 0 || len(after) >= needed(p.Target()) {
			return false
		}
		kind, text := BlockerOffline, "would go offline"
		if len(after) > 0 {
			kind, text = BlockerBelowMinISR, fmt.Sprintf("would have %d in sync, below its min ISR of %d,", len(after), needed(p.Target()))
		}
		f.block(kind, NotYet, p.ID(), "%s if its move off broker %s ended first%s", text, spell.IDs(p.Removing), aside)
		return true
	}

	kind, text := BlockerOffline, "would go offline"
	if left > 0 {
		kind, text = BlockerBelowMinISR, fmt.Sprintf("would have %d in sync, below its min ISR of %d", left, needed(p.Replicas))
	}
	hopeless := func(replicas []int32) bool {
		left := len(lists.Minus(replicas, st.brokers))
		return left < len(replicas) && left < needed(replicas) // a list without these brokers never blocks
	}
	switch elsewhere := lists.Minus(p.Replicas, st.brokers); {
	case !hopeless(p.Replicas) || !hopeless(p.Target()): // a running move may yet mend it
		if behind := slices.DeleteFunc(slices.Clone(elsewhere), func(id int32) bool { return p.InSync(id, st.live) }); len(behind) > 0 {
			text += "; not in sync: " + spell.IDs(behind)
		}
		f.block(kind, NotYet, p.ID(), "%s%s", text, aside)
	case len(elsewhere) == 0:
		f.block(kind, Never, p.ID(), "%s; it has no replica elsewhere", text)
	default:
		f.block(kind, Never, p.ID(), "%s; it needs %d replicas elsewhere and has %d", text, needed(p.Replicas), len(elsewhere))
	}
	return true
}

func (f *findings) keepQuorum(s Snapshot, stopping []int32) {
	if gap, lacks := s.Lacks(PartQuorum); lacks {
		// Without a controller, nobody would hand the brokers' partitions on.
		f.block(BlockerQuorum, Unknown, ID{}, "the controllers' majority could not be checked: %s", gap.Reason)
		return
	}
	if len(s.Quorum) == 0 {
		f.Notes = append(f.Notes, "the KRaft controllers' majority could not be checked: the source does not list them")
		return
	}
	elsewhere, left, majority := 0, 0, len(s.Quorum)/2+1
	for _, v := range s.Quorum {
		if !slices.Contains(stopping, v.ID) {
			elsewhere++
			if v.CaughtUp {
				left++
			}
		}
	}
	if left < majority {
		answer := NotYet
		if elsewhere < majority {
			answer = Never
		}
		f.block(BlockerQuorum, answer, ID{}, "%d of the %d KRaft controllers would be running and caught up, and a majority is %d", left, len(s.Quorum), majority)
	}
}

// Empty says whether these brokers hold no replica, not even of an internal
// topic, and none is on its way to them. A replica that is still on their disks
// blocks, whether or not the metadata lists it.
//
// The answer is at best Unknown for a partial view, for describe output, where
// running reassignments are unknown, and where the snapshot may hide topics and
// lacks the brokers' log directories.
//
// The disks of a broker that is down cannot be read, so ask before stopping it.
//
// No broker, or an unknown one, is an error that matches [ErrInvalid]. A broker
// that is down and holds nothing is unknown, unless Snapshot.Fenced lists it.
func Empty(s Snapshot, brokers []int32, opts GateOptions) (Verdict, error) {
	brokers, err := s.gateBrokers(brokers, s.known())
	if err != nil {
		return Verdict{}, err
	}
	f := findings{except: opts.ExceptTopics}
	f.needWholeCluster(s)
	f.needLogDirs(s, brokers, true)
	if gap, lacks := s.Lacks(PartReassignments); lacks {
		f.unseen("running reassignments are unknown: %s", gap.Reason)
	}
	for _, topic := range s.Deleting {
		if !f.excepted(topic) {
			f.unseen("topic %s is being deleted, and where its replicas lie is unknown", topic)
		}
	}
	for _, p := range s.Partitions {
		for _, id := range p.Replicas {
			switch {
			case !slices.Contains(brokers, id):
			case slices.Contains(p.Adding, id):
				f.block(BlockerReplica, NotYet, p.ID(), "is on its way to broker %d", id)
			case slices.Contains(p.Removing, id):
				f.block(BlockerReplica, NotYet, p.ID(), "is still moving off broker %d", id)
			default:
				f.block(BlockerReplica, NotYet, p.ID(), "has a replica on broker %d", id)
			}
		}
	}
	x := newIndex(s.Partitions)
	for _, dir := range s.LogDirs {
		for _, log := range dir.Unlisted {
			switch {
			case !slices.Contains(brokers, dir.Broker):
			case x.find(log.ID()) < 0:
				f.block(BlockerReplica, NotYet, log.ID(), "is on broker %d's disk, but %s", dir.Broker, hiddenOrDeleted)
			default:
				f.block(BlockerReplica, NotYet, log.ID(), "is still on broker %d's disk", dir.Broker)
			}
		}
	}
	return f.verdict(), nil
}

// gateBrokers returns the brokers that a gate was asked about, sorted.
func (s Snapshot) gateBrokers(brokers []int32, known BrokerSet) ([]int32, error) {
	if len(brokers) == 0 {
		return nil, invalid.Errorf("no broker is named")
	}
	brokers = slices.Compact(slices.Sorted(slices.Values(brokers)))
	if _, inferred := s.Lacks(PartBrokers); inferred && brokers[0] >= 0 {
		return brokers, nil // it may well exist, and the answer will not be yes
	}
	var errs []error
	for _, id := range brokers {
		if !known[id] {
			errs = append(errs, invalid.Errorf("%s", s.unknownOrStopped(id)))
		}
	}
	return brokers, errors.Join(errs...)
}

func (s Snapshot) holdsReplica(broker int32) bool {
	return slices.ContainsFunc(s.Partitions, func(p Partition) bool { return slices.Contains(p.Replicas, broker) })
}

// silent returns the live brokers that did not answer for their log directories
// when others did.
func (s Snapshot) silent() BrokerSet {
	if len(s.LogDirs) == 0 {
		return nil
	}
	silent := s.Live()
	for _, dir := range s.LogDirs {
		delete(silent, dir.Broker)
	}
	return silent
}

// why returns the reason for a gap that concerns the broker, in brackets, or "".
func (s Snapshot) why(part Part, broker int32) string {
	for _, g := range s.Gaps {
		if g.Part == part && (len(g.Brokers) == 0 || slices.Contains(g.Brokers, broker)) {
			return " (" + g.Reason + ")"
		}
	}
	return ""
}

func (f *findings) needTrueView(s Snapshot) {
	if gap, lacks := s.Lacks(PartPartitions); lacks {
		f.unseen("this is a partial view of the cluster: %s", gap.Reason)
	}
	if gap, lacks := s.Lacks(PartController); lacks {
		f.unseen("%s, so a dead broker would still look live and in sync", gap.Reason)
	}
}

func (f *findings) needISRs(s Snapshot) {
	if gap, lacks := s.Lacks(PartISR); lacks {
		f.unseen("a replica that is behind would look in sync: %s", gap.Reason)
	}
}

func (f *findings) needWholeCluster(s Snapshot) {
	f.needTrueView(s)
	if _, inferred := s.Lacks(PartBrokers); inferred {
		f.unseen("describe output may leave topics and brokers out; ask the cluster itself")
	}
}

// needLogDirs blocks where only the brokers' disks could show a hidden topic.
// An offline directory serves nothing, so it matters only if its data does.
func (f *findings) needLogDirs(s Snapshot, brokers []int32, offlineToo bool) {
	if !s.MayHideTopics {
		return
	}
	const risk = "so it may hold a topic that this user cannot see"
	live := s.Live()
	for _, id := range brokers {
		read := false
		for _, dir := range s.LogDirs {
			read = read || dir.Broker == id
			if dir.Broker == id && dir.Offline && offlineToo {
				f.unseen("broker %d's log directory %s is offline, %s", id, dir.Path, risk)
			}
		}
		switch {
		case !live[id] && !s.holdsReplica(id):
			f.unseen("broker %d is down with no replica in sight, and there is nothing to take off it; its disks cannot be read, %s", id, risk)
		case !live[id]:
			f.unseen("broker %d is down and its disks cannot be read, %s", id, risk)
		case !read:
			f.unseen("broker %d's log directories were not read%s, %s", id, s.why(PartSizes, id), risk)
		}
	}
}
