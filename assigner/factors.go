package assigner

import (
	"cmp"
	"errors"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// factor returns how many replicas p is to have.
func (r *request) factor(p *partitions.Partition) int {
	return cmp.Or(r.ReplicationFactor, max(r.MinReplicationFactor, p.ReplicationFactor()))
}

func (r *request) checkFactors() error {
	var short, unsafe []string
	most, lowered, minISR := 0, 0, int32(0)
	for _, p := range r.parts {
		factor := r.factor(p)
		if factor > len(r.targets) && len(r.Replace) == 0 {
			short, most = appendTopic(short, p.Topic), max(most, factor)
		}
		if factor < int(p.MinISR) && factor < len(p.Target()) {
			unsafe, lowered, minISR = appendTopic(unsafe, p.Topic), factor, max(minISR, p.MinISR)
		}
	}
	var errs []error
	if len(short) > 0 {
		errs = append(errs, invalid.Errorf("too few brokers for %s: a replication factor of %d needs %d brokers, and %d would be left to hold replicas; add brokers, or lower the factor",
			named("topic", short), most, most, len(r.targets)))
	}
	if len(unsafe) > 0 {
		errs = append(errs, invalid.Errorf("replication factor %d is below min ISR %d of %s; lower min.insync.replicas first",
			lowered, minISR, named("topic", unsafe)))
	}
	return errors.Join(errs...)
}
