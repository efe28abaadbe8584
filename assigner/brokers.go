package assigner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// checkBrokers checks the brokers that the options name.
func (r *request) checkBrokers() error {
	var errs []error
	var names []string
	newOnes := slices.Sorted(maps.Values(r.Replace))
	for _, id := range slices.Concat(r.Brokers, r.Remove, slices.Sorted(maps.Keys(r.Replace)), newOnes) {
		if name := fmt.Sprint(id); !r.live[id] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if _, err := r.snapshot.BrokerIDs(names...); err != nil {
		return err
	}
	cordoned := r.snapshot.Cordoned()
	for _, id := range slices.Concat(r.Brokers, newOnes) {
		switch _, replaced := r.Replace[id]; {
		case replaced || slices.Contains(r.Remove, id):
			errs = append(errs, invalid.Errorf("broker %d is to take replicas and also to be emptied; name it only once", id))
		case !r.live[id]:
			errs = append(errs, invalid.Errorf("broker %d is down and cannot take replicas; start it, or leave it out", id))
		case cordoned[id]:
			errs = append(errs, invalid.Errorf("broker %d is cordoned and takes no new replica; lift the cordon, or leave it out", id))
		}
	}
	return errors.Join(errs...)
}

// leaving reports whether the request takes the selected replicas off a broker.
func (r *request) leaving(id int32) bool {
	_, replaced := r.Replace[id]
	return replaced || slices.Contains(r.Remove, id) || len(r.Brokers) > 0 && !slices.Contains(r.Brokers, id)
}

// chooseTargets returns the brokers that are to hold the planned replicas, sorted
// by id, and without their racks if those are ignored.
func (r *request) chooseTargets() []partitions.Broker {
	var targets []partitions.Broker
	for _, b := range r.snapshot.Brokers {
		if !r.leaving(b.ID) && !r.cordoned[b.ID] {
			b.Rack = r.rackName[b.ID]
			targets = append(targets, b)
		}
	}
	slices.SortFunc(targets, func(a, b partitions.Broker) int { return cmp.Compare(a.ID, b.ID) })
	return targets
}

func (r *request) checkRacks() error {
	var rackless []int32
	for _, b := range r.targets {
		if b.Rack == "" {
			rackless = append(rackless, b.ID)
		}
	}
	if len(rackless) > 0 && len(rackless) < len(r.targets) {
		return requestError{fmt.Sprintf("only some brokers have a rack: there is none for %s; set broker.rack there, or ignore racks", named("broker", rackless)), ErrMixedRacks}
	}
	return nil
}

// checkDown refuses to decide by itself that a broker that is down is gone for good.
func (r *request) checkDown() error {
	down := partitions.BrokerSet{}
	var stuck []partitions.ID
	for _, p := range r.parts {
		var staying []int32
		replicas := p.Target()
		for _, id := range replicas {
			// A target is live. Asking that first is only quicker.
			if _, target := r.index.Of(id); !target && !r.live[id] && !r.leaving(id) {
				staying = append(staying, id)
			}
		}
		if len(staying) > max(0, len(replicas)-r.factor(p)) {
			stuck = append(stuck, p.ID())
			for _, id := range staying {
				down[id] = true
			}
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	ids, verb := slices.Sorted(maps.Keys(down)), "is down and holds"
	if len(ids) > 1 {
		verb = "are down and hold"
	}
	return requestError{fmt.Sprintf("%s %s replicas of %s; bring back, remove or replace each such broker", named("broker", ids), verb, some(stuck)), ErrBrokerDown}
}
