package assigner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/evenkeel-kafka/evenkeel/internal/brokerindex"
	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A request is Options checked against a snapshot. It does not change once
// newRequest has returned it. The model and the placers know a target by its
// position in targets, not by its id.
type request struct {
	Options
	selection
	snapshot partitions.Snapshot
	live     partitions.BrokerSet
	brokers  map[int32]partitions.Broker // the live ones by id, with their true racks
	rackName map[int32]string            // by broker id; empty if racks are ignored

	targets []partitions.Broker // sorted by id
	index   brokerindex.Index   // from id to target
	// cordoned has the brokers that would be targets but for their cordon.
	cordoned partitions.BrokerSet
	rules    targetRules
	retry    diskRetry
}

func newRequest(s partitions.Snapshot, opts Options) (*request, error) {
	if err := checkSnapshot(s, opts); err != nil {
		return nil, err
	}
	r := &request{Options: opts, snapshot: s, live: s.Live(), brokers: map[int32]partitions.Broker{}, rackName: map[int32]string{}}
	r.Balance = cmp.Or(opts.Balance, BalanceBrokers)
	if len(opts.EmptyLogDirs) > 0 {
		r.Balance = BalanceLogDirs
	}
	r.MaxDiskPercent = cmp.Or(opts.MaxDiskPercent, partitions.DefaultDiskPercent)
	topics, selectionErr := selectedTopics(s, opts)
	if err := errors.Join(checkOptions(opts), checkLeadersOnly(opts), checkLogDirsOnly(opts), r.checkBrokers(), selectionErr); err != nil {
		return nil, err
	}

	r.IgnoreRacks = opts.IgnoreRacks || opts.Balance == BalanceLeaders || r.Balance == BalanceLogDirs
	for _, b := range s.Brokers {
		r.brokers[b.ID] = b
		if !r.IgnoreRacks {
			r.rackName[b.ID] = b.Rack
		}
	}
	r.cordoned = s.Cordoned()
	maps.DeleteFunc(r.cordoned, func(id int32, _ bool) bool { return r.leaving(id) || !r.live[id] })
	r.targets = r.chooseTargets()
	for _, target := range r.targets {
		r.index.Add(target.ID)
	}
	rules, err := r.newTargetRules()
	if err != nil {
		return nil, err
	}
	r.rules = rules
	r.selection = r.selectPartitions(topics)

	if r.Balance == BalanceLeaders || r.Balance == BalanceLogDirs {
		return r, nil // they give no broker a replica, so they need no room for any
	}
	if err := r.checkRacks(); err != nil {
		return nil, err
	}
	if err := r.checkCordons(); err != nil {
		return nil, err
	}
	return r, errors.Join(cmp.Or(r.checkRules(), r.checkFactors()), r.checkDown())
}

// checkSnapshot refuses a snapshot that is malformed, or shows too little for opts.
func checkSnapshot(s partitions.Snapshot, opts Options) error {
	if err := s.Check(); err != nil {
		return err
	}
	if err := checkTotals(s); err != nil {
		return err
	}
	if gap, lacks := s.Lacks(partitions.PartReassignments); lacks {
		return fmt.Errorf("cannot plan without knowing the running reassignments, which would look like extra replicas: %s", gap.Reason)
	}
	if gap, lacks := s.Lacks(partitions.PartPartitions); lacks && !opts.selects() {
		return invalid.Errorf("cannot plan the whole cluster from a partial view (%s); select topics, or use a full snapshot", gap.Reason)
	} else if lacks && (opts.Balance.weighsBytes() || opts.Balance == BalanceLogDirs) {
		return invalid.Errorf("the %s balance needs all the bytes on each broker, and this is a partial view (%s); use a full snapshot, or another balance", opts.Balance, gap.Reason)
	}
	return nil
}

// checkTotals refuses sizes and rates whose sums would overflow.
func checkTotals(s partitions.Snapshot) error {
	const limit = 1 << 62
	var total float64
	for i := range s.Partitions {
		p := &s.Partitions[i]
		for _, number := range [...]*int64{p.SizeBytes, p.WriteRate, p.ReadRate} {
			if number != nil {
				total += float64(*number) * float64(max(len(p.Replicas), len(s.Brokers)))
			}
		}
		if total > limit {
			return invalid.Errorf("the sizes and rates up to partition %s are more than any cluster has; check their units, which are bytes", p.ID())
		}
	}
	return nil
}
