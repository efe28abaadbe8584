package assigner

import (
	"errors"
	"maps"
	"slices"

	"github.com/evenkeel-kafka/evenkeel/internal/load"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Of returns how much of the measure a broker with that load carries. With no measure, that is its replicas.
func (m Measure) Of(l partitions.Load) int64 {
	switch m {
	case MeasureDisk:
		return l.Bytes
	case MeasureIn:
		return l.BytesIn
	case MeasureOut:
		return l.BytesOut
	case MeasureLeaders:
		return int64(l.PreferredLeaders)
	}
	return int64(l.Replicas)
}

// A Band is what one broker should carry of one measure: its share, give or take
// the tolerance. Low and High are both within it.
type Band struct {
	Measure          Measure
	Broker           int32
	Low, High        int64
	TolerancePercent float64
}

// Bands returns the bands by which [BalanceLoad] would judge the brokers of s once a
// valid plan is carried out. request is what the plan was made for, or as much of
// that as is known. If it asks for [BalanceDisk], disk has that balance's tolerance.
//
// A broker has no band if it is cordoned, or the request or the plan empties it. A
// measure has none if sizes are missing, or traffic is too light to be balanced.
// Where there are no shares at all, as in a partial view or with replicas left on a
// broker that is down, the error is the one that [Assign] would give.
func Bands(s partitions.Snapshot, plan partitions.Plan, request Options) ([]Band, error) {
	after, opts := judgedRequest(s, plan, request)
	r, err := newRequest(after, opts)
	if errors.Is(err, ErrMixedRacks) {
		opts.IgnoreRacks = true
		r, err = newRequest(after, opts)
	}
	if err != nil || len(r.parts) == 0 {
		return nil, err
	}
	r.snapshot = s // which directories share a volume is told from what they hold now
	problem := r.loadProblem(newModel(r), BalanceLoad)
	problem.Balanced[load.Disk] = len(r.unsized()) == 0

	var bands []Band
	add := func(p load.Problem, tolerance float64) {
		for _, l := range p.Limits(tolerance) {
			bands = append(bands, Band{measures[l.Measure], r.targets[l.Broker].ID, int64(l.Low), int64(l.High), 100 * tolerance})
		}
	}
	if request.Balance == BalanceDisk {
		disk := *problem
		disk.Balanced = [load.Measures]bool{load.Disk: problem.Balanced[load.Disk]}
		add(disk, request.tolerance(BalanceDisk))
		problem.Balanced[load.Disk] = false
	}
	add(*problem, problem.Tolerance)
	return bands, nil
}

// judgedRequest returns the cluster after a plan, and the request to balance its load
// over the brokers that are to stay.
func judgedRequest(s partitions.Snapshot, plan partitions.Plan, request Options) (partitions.Snapshot, Options) {
	opts := Options{
		Balance: BalanceLoad, MaxDiskPercent: 100, Rules: request.Rules, Demoted: request.Demoted, IgnoreRacks: request.IgnoreRacks,
		Topics: request.Topics, Match: request.Match, ExceptTopics: request.ExceptTopics, Brokers: request.Brokers,
		Remove: slices.Concat(request.Remove, slices.Sorted(maps.Keys(request.Replace))),
	}
	if request.Balance == BalanceLoad || request.Balance == BalanceLeaders {
		opts.TolerancePercent = request.TolerancePercent
	}
	after := s.After(plan)
	for _, b := range partitions.Measure(s, plan).Brokers {
		if b.Before.Replicas == 0 || b.After.Replicas > 0 || slices.Contains(opts.Brokers, b.ID) {
			continue
		}
		opts.Remove = append(opts.Remove, b.ID)
		// A broker that is down and empty stays known, since the rules may name it.
		if b.Down && !slices.ContainsFunc(s.Fenced, func(fenced partitions.Broker) bool { return fenced.ID == b.ID }) {
			after.Fenced = append(slices.Clone(after.Fenced), partitions.Broker{ID: b.ID})
		}
	}
	return after, opts
}
