package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A kcatListing gathers what kcat -L printed, as text or as JSON.
type kcatListing struct {
	*report
	brokers            []partitions.Broker
	partitions         []partitions.Partition
	brokerLines, lines []int32
	partial            string // why some partitions may be missing, or ""
}

// addBroker takes an address as kcat prints it, with no brackets around IPv6.
func (l *kcatListing) addBroker(line int, id int32, address string) {
	colon := strings.LastIndexByte(address, ':')
	port, ok := parseInt32(address[colon+1:])
	if colon < 0 || !ok {
		l.faultf(line, "broker %d: %s is not a host and a port", id, quote(address))
		return
	}
	l.brokers = append(l.brokers, partitions.Broker{ID: id, Host: strings.Clone(address[:colon]), Port: port})
	l.brokerLines = append(l.brokerLines, int32(line))
	l.checkEarly(len(l.brokers), l.check)
}

// addPartition takes the error that kcat printed beside the partition, or "".
func (l *kcatListing) addPartition(line int, p partitions.Partition, failure string) {
	// Old brokers answer so when they leave the brokers that are down out of the lists.
	if strings.Contains(strings.ToLower(failure), "replica not available") {
		l.lacks("kcat was not told all the replicas of %s", p.ID())
	}
	if len(p.Replicas) == 0 {
		l.lacks("kcat lists %s without replicas", p.ID())
		return
	}
	p.Internal = partitions.IsInternal(p.Topic)
	l.partitions, l.lines = append(l.partitions, p), append(l.lines, int32(line))
	l.checkEarly(len(l.lines), l.check)
}

// topicFailed records the error that kcat printed beside a topic.
func (l *kcatListing) topicFailed(topic, failure string) {
	l.lacks("kcat could not list topic %s: %s", topic, quote(failure))
}

// lacks makes the listing a partial view. The first reason stands.
func (l *kcatListing) lacks(format string, args ...any) {
	if l.partial == "" {
		l.partial = fmt.Sprintf(format, args...)
	}
}

func (l *kcatListing) check(r *report) {
	r.checkSnapshot(partitions.Snapshot{Brokers: l.brokers, Partitions: l.partitions}, l.brokerLines, l.lines)
}

// snapshot checks the listing as a whole, once all is read.
func (l *kcatListing) snapshot() (partitions.Snapshot, []string, error) {
	l.check(l.report)
	if len(l.brokers) == 0 && l.count() == 0 {
		l.faultf(0, "the output of kcat lists no broker; save all of it")
	}
	if err := l.err(); err != nil {
		return partitions.Snapshot{}, nil, err
	}
	s := partitions.Snapshot{Brokers: l.brokers, Partitions: l.partitions, MayHideTopics: true}
	slices.SortFunc(s.Brokers, func(a, b partitions.Broker) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(s.Partitions, func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	if l.partial != "" {
		s.Gaps = append(s.Gaps, partitions.Gap{Part: partitions.PartPartitions, Reason: l.partial})
	}
	// A reassignment ends as soon as all replicas are in sync. Until then, kcat shows
	// the replica that it adds like one that is behind, or like an observer.
	behind := slices.IndexFunc(s.Partitions, func(p partitions.Partition) bool { return len(lists.Minus(p.Replicas, p.ISR)) > 0 })
	if behind >= 0 {
		reason := fmt.Sprintf("%s has a replica out of sync, and kcat does not show whether it is moving; kafka-topics --describe does", s.Partitions[behind].ID())
		s.Gaps = append(s.Gaps, partitions.Gap{Part: partitions.PartReassignments, Reason: reason})
	}
	s.Gaps = append(s.Gaps,
		partitions.Gap{Part: partitions.PartRacks, Reason: "kcat does not tell them"},
		partitions.Gap{Part: partitions.PartMinISR, Reason: "kcat does not tell it"},
		partitions.Gap{Part: partitions.PartSizes, Reason: "kcat does not tell them"})
	return s, l.notes, nil
}
