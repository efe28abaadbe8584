package assigner_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/clustergen"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// five has a broker's disk, bytes in, replicas, bytes out and leaders.
type five [5]float64

// loadsOf adds up the loads by their definition, and not by the planner's code.
func loadsOf(parts []partitions.Partition) map[int32]five {
	loads := map[int32]five{}
	for _, p := range parts {
		written := float64(*p.WriteRate)
		for place, id := range p.Replicas {
			l := loads[id]
			l[0], l[1], l[2] = l[0]+float64(*p.SizeBytes), l[1]+written, l[2]+1
			if place == 0 {
				l[3], l[4] = l[3]+float64(*p.ReadRate)+written*float64(len(p.Replicas)-1), l[4]+1
			}
			loads[id] = l
		}
	}
	return loads
}

// furthest returns how far the worst target is from its share, as a fraction. A
// count that is next to its share is not off at all.
func furthest(parts []partitions.Partition, targets, demoted []int32) (worst float64) {
	loads := loadsOf(parts)
	for k := range 5 {
		var total float64
		sharing := targets
		for _, id := range targets {
			total += loads[id][k]
		}
		if k >= 3 {
			sharing = slices.DeleteFunc(slices.Clone(targets), func(id int32) bool { return slices.Contains(demoted, id) })
		}
		share := total / float64(len(sharing))
		for _, id := range sharing {
			off := math.Abs(loads[id][k] - share)
			if isCount := k == 2 || k == 4; share > 0 && (!isCount || off >= 1) {
				worst = max(worst, off/share)
			}
		}
	}
	return worst
}

func targetsOf(s partitions.Snapshot, removed []int32) (ids []int32) {
	for _, b := range s.Brokers {
		if !slices.Contains(removed, b.ID) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// rated gives each partition a write rate in MiB a second, and one reader.
func rated(parts []partitions.Partition, mib ...int64) []partitions.Partition {
	for i := range parts {
		parts[i].WriteRate, parts[i].ReadRate = new(mib[i]<<20), new(mib[i]<<20)
	}
	return parts
}

func TestLoadEndsInTheBandNearItsFloor(t *testing.T) {
	long(t)
	for _, shape := range clustergen.Busy {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(shape.Name, "/", seed), func(t *testing.T) {
				t.Parallel()
				s, opts := shape.Snapshot(seed), assigner.Options{Remove: shape.Remove, Balance: assigner.BalanceLoad}
				result := assign(t, s, opts)
				after, targets := s.After(result.Plan), targetsOf(s, shape.Remove)
				if off := furthest(after.Partitions, targets, nil); off > 0.1 || result.FloorBytes == nil {
					t.Fatalf("a broker ends %.1f%% from its share, with floor %v and warnings %v", 100*off, result.FloorBytes, result.Warnings)
				}
				if ratio := float64(result.Impact.Bytes) / float64(*result.FloorBytes); !(ratio >= 1 && ratio <= 1.08) {
					t.Errorf("copies %.3f times the floor", ratio)
				}
				if over := overCeiling(s, result.Plan, len(targets)); len(over) > 0 {
					t.Errorf("raised above the topic's ceiling: %v", over)
				}
				if again := assign(t, after, opts); len(again.Plan.Partitions) > 0 {
					t.Errorf("planning again changes %d partitions", len(again.Plan.Partitions))
				}
			})
		}
	}
}

// busyScene is a random scene with rates, and sometimes a demoted broker or a selection.
func busyScene(seed uint64, maxBrokers, maxPartitions int) scene {
	sc, r := randomScene(seed, maxBrokers, maxPartitions), rand.New(rand.NewPCG(seed, 9))
	for i := range sc.Partitions {
		p := &sc.Partitions[i]
		p.SizeBytes, p.WriteRate, p.ReadRate = new((4+r.Int64N(6))<<30), new((4+r.Int64N(6))<<20), new(r.Int64N(9)<<20)
	}
	sc.opts.Balance, sc.opts.TolerancePercent = assigner.BalanceLoad, float64(10+20*r.IntN(4))
	if len(sc.targets) > 2 && r.IntN(4) == 0 {
		sc.opts.Demoted = []int32{sc.targets[0].ID}
	}
	if r.IntN(4) == 0 {
		sc.opts.Topics = []string{"t0"}
	}
	return sc
}

// leastBytes tries every plan, and returns the bytes of the cheapest that is within the tolerance.
func (sc scene) leastBytes() (least int64, found bool) {
	parts, targets := slices.Clone(sc.Partitions), targetsOf(sc.Snapshot, sc.opts.Remove)
	demoted := func(id int32) bool { return slices.Contains(sc.opts.Demoted, id) }
	var try func(i int, bytes int64)
	try = func(i int, bytes int64) {
		switch {
		case found && bytes >= least:
			return
		case i == len(parts):
			if furthest(parts, targets, sc.opts.Demoted) <= sc.opts.TolerancePercent/100+1e-12 {
				least, found = bytes, true
			}
			return
		case sc.opts.Topics != nil && parts[i].Topic != sc.opts.Topics[0]:
			try(i+1, bytes)
			return
		}
		had := sc.Partitions[i].Replicas
		for _, set := range sc.validSets(cmp.Or(sc.opts.ReplicationFactor, len(had))) {
			copies := int64(len(slices.DeleteFunc(slices.Clone(set), func(id int32) bool { return slices.Contains(had, id) })))
			for lead := range set {
				parts[i].Replicas = slices.Concat(set[lead:], set[:lead])
				if len(set) == 1 || !demoted(set[lead]) {
					try(i+1, bytes+copies**parts[i].SizeBytes)
				}
			}
		}
	}
	try(0, 0)
	return least, found
}

func TestTheFloorIsNeverAboveTheBestPlan(t *testing.T) {
	var reachable, reached, best, tight int
	for seed := range seeds(150, 1500) {
		sc := busyScene(seed, 4, 5)
		result := assign(t, sc.Snapshot, sc.opts)
		least, exists := sc.leastBytes()
		_, warned := warning(result, assigner.WarningOutsideTolerance)
		off := furthest(sc.After(result.Plan).Partitions, targetsOf(sc.Snapshot, sc.opts.Remove), sc.opts.Demoted)
		inBand := off <= sc.opts.TolerancePercent/100+1e-12
		switch {
		case warned == inBand:
			t.Fatalf("seed %d: a broker ends %.1f%% off, and the warnings are %v", seed, 100*off, result.Warnings)
		case (result.FloorBytes != nil) != inBand:
			t.Fatalf("seed %d: the floor is %v, and the band was reached: %t", seed, result.FloorBytes, inBand)
		case result.FloorBytes != nil && *result.FloorBytes > least:
			t.Fatalf("seed %d: the floor is %d, and a plan copies %d", seed, *result.FloorBytes, least)
		}
		if exists {
			reachable++
		}
		if inBand {
			reached++
		}
		if inBand && result.Impact.Bytes == least {
			best++
		}
		if result.FloorBytes != nil && *result.FloorBytes > least/2 {
			tight++
		}
	}
	t.Logf("%d bands can be reached; %d were, %d for the least bytes; %d floors are over half of those", reachable, reached, best, tight)
	if reached < reachable*95/100 || best < reached*9/10 || tight < reached/4 {
		t.Error("that is too few")
	}
}

func TestLoadProperties(t *testing.T) {
	for seed := range seeds(30, 300) {
		sc := busyScene(seed, 10, 60)
		result := assign(t, sc.Snapshot, sc.opts)
		if err := partitions.Validate(sc.Snapshot, result.Plan).Err(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		after := sc.After(result.Plan)
		for _, p := range after.Partitions {
			selected := sc.opts.Topics == nil || p.Topic == sc.opts.Topics[0]
			if selected && (!obeysRacks(sc.targets, p.Replicas) || len(p.Replicas) > 1 && slices.Contains(sc.opts.Demoted, p.Replicas[0])) {
				t.Fatalf("seed %d: %s ends on %v, with %v demoted", seed, p.ID(), p.Replicas, sc.opts.Demoted)
			}
		}
		if again := assign(t, after, sc.opts).Plan; len(again.Partitions) > 0 {
			t.Fatalf("seed %d: planning again gives %v", seed, again.Partitions)
		}
		shuffled, r := sc.Snapshot, rand.New(rand.NewPCG(seed, 8))
		shuffled.Brokers, shuffled.Partitions = shuffle(r, sc.Brokers), shuffle(r, sc.Partitions)
		if !reflect.DeepEqual(result, assign(t, shuffled, sc.opts)) {
			t.Fatalf("seed %d: shuffling the input changes the result", seed)
		}
	}
}

func TestLoadIsTheSameOnOneCore(t *testing.T) {
	s, opts := clustergen.Busy[1].Snapshot(1), assigner.Options{Balance: assigner.BalanceLoad}
	want := assign(t, s, opts)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !reflect.DeepEqual(want, assign(t, s, opts)) {
		t.Error("the result differs")
	}
}

func TestAHotLeaderCostsNoCopy(t *testing.T) {
	s := cluster("--", rated(sized(topic("t", "12", "12", "21", "21"), 1, 1, 1, 1), 9, 9, 1, 1))
	result := assign(t, s, assigner.Options{Balance: assigner.BalanceLoad})
	if im := result.Impact; im.Moves != 0 || im.LeaderChanges != 2 || result.Worst != assigner.MeasureOut || len(result.Warnings) > 0 {
		t.Errorf("%d moves and %d leader changes for %s, with warnings %v", im.Moves, im.LeaderChanges, result.Worst, result.Warnings)
	}
	for _, balance := range append(exactBalances, assigner.BalanceDisk) {
		if w, _ := warning(assign(t, s, assigner.Options{Balance: balance}), assigner.WarningUnevenTraffic); !slices.Equal(w.Brokers, []int32{1, 2}) {
			t.Errorf("%s warns of brokers %v, want both", balance, w.Brokers)
		}
	}
}

func TestTrivialAndUnknownRates(t *testing.T) {
	s := cluster("--", sized(topic("t", "1", "1", "2", "2"), 1, 1, 1, 1))
	result := assign(t, s, assigner.Options{Balance: assigner.BalanceLoad})
	if w, _ := warning(result, assigner.WarningUnknownRates); len(w.Partitions) != 4 {
		t.Errorf("the warning of unknown rates names %v", w.Partitions)
	}
	for rate, moves := range map[int64]int{99 << 10: 0, 100 << 10: 2} {
		for i, written := range []int64{rate, rate, 0, 0} {
			s.Partitions[i].WriteRate, s.Partitions[i].ReadRate = new(written), new(int64(0))
		}
		result = assign(t, s, assigner.Options{Balance: assigner.BalanceLoad})
		if result.Impact.Moves != moves || len(result.Warnings) > 0 {
			t.Errorf("at %d bytes a second: %d moves, want %d; warnings %v", rate, result.Impact.Moves, moves, result.Warnings)
		}
	}
}

func TestTheRestIsBalancedAroundAPartitionThatIsTooLarge(t *testing.T) {
	long(t)
	s := clustergen.Busy[0].Snapshot(1)
	opts := assigner.Options{Balance: assigner.BalanceLoad}
	usual := assign(t, s, opts)
	hot := &s.Partitions[0]
	hot.ReadRate = new(2 * usual.Impact.Brokers[0].After.BytesOut)
	result := assign(t, s, opts)
	if w, _ := warning(result, assigner.WarningTooLarge); !slices.Equal(w.Partitions, []partitions.ID{hot.ID()}) || result.FloorBytes != nil {
		t.Errorf("names %v, with floor %v", w.Partitions, result.FloorBytes)
	}
	if result.Impact.Bytes > usual.Impact.Bytes*11/10 {
		t.Errorf("copies %d bytes, against %d without that partition", result.Impact.Bytes, usual.Impact.Bytes)
	}
	after := s.After(result.Plan)
	if again := assign(t, after, opts); len(again.Plan.Partitions) > 0 {
		t.Errorf("planning again changes %d partitions", len(again.Plan.Partitions))
	}
	var others []float64
	for id, l := range loadsOf(after.Partitions) {
		if id != after.Partitions[0].Replicas[0] {
			others = append(others, l[3])
		}
	}
	if spread := slices.Max(others) / slices.Min(others); spread > 1.35 {
		t.Errorf("the other brokers' bytes out differ %.2f-fold", spread)
	}
}

func TestASmallRackIsNamed(t *testing.T) {
	s := clustergen.Shape{Racks: []int{4, 4, 2}, Partitions: 600, Traffic: true}.Snapshot(1)
	result := assign(t, s, assigner.Options{Balance: assigner.BalanceLoad})
	if w, _ := warning(result, assigner.WarningOutsideTolerance); !strings.Contains(w.Message, "rack-3") || result.FloorBytes != nil {
		t.Errorf("the warning is %q, and the floor %v", w.Message, result.FloorBytes)
	}
	byRack := map[string][]float64{}
	for _, b := range result.Impact.Brokers {
		byRack[b.Rack] = append(byRack[b.Rack], float64(b.After.Bytes))
	}
	for rack, bytes := range byRack {
		if slices.Max(bytes) > slices.Min(bytes)*1.1/0.9 {
			t.Errorf("%s is not even within itself: %v", rack, bytes)
		}
	}
}

func TestBudget(t *testing.T) {
	long(t)
	s := clustergen.Busy[0].Snapshot(1)
	for _, tolerance := range []float64{30, 60} {
		floor := *assign(t, s, assigner.Options{Balance: assigner.BalanceLoad, TolerancePercent: tolerance}).FloorBytes
		opts := assigner.Options{Balance: assigner.BalanceLoad, MaxBytes: floor * 105 / 100}
		result := assign(t, s, opts)
		if off := 100 * furthest(s.After(result.Plan).Partitions, targetsOf(s, nil), nil); off > tolerance || result.Impact.Bytes > opts.MaxBytes {
			t.Errorf("with the budget for %g%%, ends %.1f%% off for %d of %d bytes", tolerance, off, result.Impact.Bytes, opts.MaxBytes)
		}
		if w, _ := warning(result, assigner.WarningOutsideTolerance); !strings.Contains(w.Message, "budget") || result.FloorBytes != nil {
			t.Errorf("the warning is %q, and the floor %v", w.Message, result.FloorBytes)
		}
	}
}

func TestNoPlanPassesItsBudget(t *testing.T) {
	for seed := range seeds(20, 200) {
		sc := busyScene(seed, 8, 40)
		none := sc.opts
		none.Balance = assigner.BalanceNone
		forced := assign(t, sc.Snapshot, none).Impact.Bytes
		sc.opts.MaxBytes = max(1, forced+int64(seed%3)*10<<30)
		for _, sc.opts.Balance = range []assigner.Balance{assigner.BalanceLoad, assigner.BalanceDisk} {
			if bytes := assign(t, sc.Snapshot, sc.opts).Impact.Bytes; bytes > sc.opts.MaxBytes {
				t.Fatalf("seed %d, %s: copies %d of %d bytes", seed, sc.opts.Balance, bytes, sc.opts.MaxBytes)
			}
			if forced == 0 {
				continue
			}
			short := sc.opts
			short.MaxBytes = forced - 1
			_, err := assigner.Assign(t.Context(), sc.Snapshot, short)
			if !errors.Is(err, partitions.ErrInvalid) || !strings.Contains(err.Error(), fmt.Sprint(forced)) {
				t.Fatalf("seed %d, %s: one byte short of %d: %v", seed, sc.opts.Balance, forced, err)
			}
		}
	}
}

// withDisks gives brokers 1, 2 and so on one log directory each, which holds their replicas and nothing else.
func withDisks(s partitions.Snapshot, gib ...int64) partitions.Snapshot {
	for i, b := range partitions.Measure(s, partitions.Plan{}).Brokers {
		s.LogDirs = append(s.LogDirs, partitions.LogDir{Broker: b.ID, Path: "/data", TotalBytes: gib[i] << 30, UsableBytes: gib[i]<<30 - b.Before.Bytes})
	}
	return s
}

func TestDiskSharesFollowTheDisks(t *testing.T) {
	s := withDisks(cluster("--", sized(topic("t", "1", "1", "1", "1", "1", "1", "1", "1"), 1, 1, 1, 1, 1, 1, 1, 1)), 10, 30)
	if got := assign(t, s, assigner.Options{Balance: assigner.BalanceDisk}).Impact.Brokers[1].After.Bytes >> 30; got != 6 {
		t.Errorf("the disk that is three times as large gets %d of 8 GiB", got)
	}
}

func TestForcedMovesThatDoNotFit(t *testing.T) {
	s := withDisks(cluster("--", sized(topic("t", "1", "2"), 5, 4)), 10, 10)
	for _, balance := range []assigner.Balance{assigner.BalanceLoad, assigner.BalanceDisk} {
		opts := assigner.Options{Balance: balance, Remove: []int32{1}}
		if _, err := assigner.Assign(t.Context(), s, opts); !errors.Is(err, partitions.ErrInvalid) || !strings.Contains(err.Error(), "broker 2 past 85%") {
			t.Errorf("%s: %v", balance, err)
		}
		opts.MaxDiskPercent = 90
		if moves := assign(t, s, opts).Impact.Moves; moves != 1 {
			t.Errorf("%s, with a limit of 90%%: %d moves", balance, moves)
		}
	}
	for _, opts := range []assigner.Options{{Remove: []int32{1}}, {Replace: map[int32]int32{1: 2}}} {
		if w, _ := warning(assign(t, s, opts), assigner.WarningDiskFull); !slices.Equal(w.Brokers, []int32{2}) {
			t.Errorf("%+v: the full disks are %v", opts, w.Brokers)
		}
	}
}

func TestNoDiskIsFilledPastTheLimit(t *testing.T) {
	for seed := range seeds(20, 200) {
		sc, r := busyScene(seed, 8, 60), rand.New(rand.NewPCG(seed, 10))
		var gib []int64
		for _, b := range partitions.Measure(sc.Snapshot, partitions.Plan{}).Brokers {
			gib = append(gib, 1+b.Before.Bytes>>30+r.Int64N(200))
		}
		s := withDisks(sc.Snapshot, gib...)
		result, err := assigner.Assign(t.Context(), s, sc.opts)
		if err != nil {
			sc.opts.Balance = assigner.BalanceNone
			if _, full := warning(assign(t, s, sc.opts), assigner.WarningDiskFull); !full {
				t.Fatalf("seed %d: %v, but the forced moves can fit", seed, err)
			}
			continue
		}
		for i, b := range result.Impact.Brokers {
			if b.After.Bytes > b.Before.Bytes && b.After.Bytes*100 > 85*gib[i]<<30 {
				t.Fatalf("seed %d: broker %d grows to %d GiB of %d", seed, b.ID, b.After.Bytes>>30, gib[i])
			}
		}
	}
}

func TestReportedDiskCases(t *testing.T) {
	gib := func(s partitions.Snapshot, balance assigner.Balance) (all []int64) {
		for _, b := range assign(t, s, assigner.Options{Balance: balance}).Impact.Brokers {
			all = append(all, b.After.Bytes>>30)
		}
		return all
	}
	if got := gib(load(t, "reported/disk-one-skewed-topic.json"), assigner.BalanceDisk); slices.Max(got) > 140 || slices.Min(got) < 130 {
		t.Errorf("one skewed topic ends as %v GiB", got)
	}
	unequal := load(t, "reported/disk-unequal-racks.json")
	// The report has 229 GiB for a plan by counts. How full such a plan ends is chance, as it ignores sizes.
	if got := gib(unequal, assigner.BalanceDisk); slices.Max(got) > 229 {
		t.Errorf("unequal racks end as %v GiB", got)
	}
	small := load(t, "reported/plan-overfills-small-disk.json")
	for _, balance := range append(exactBalances[:2:2], assigner.BalanceDisk, assigner.BalanceLoad) {
		result := assign(t, small, assigner.Options{Balance: balance})
		over := slices.ContainsFunc(result.Impact.Brokers, func(b partitions.BrokerImpact) bool {
			return b.After.Bytes*100 > 85*small.Disks()[b.ID].TotalBytes
		})
		_, warned := warning(result, assigner.WarningDiskFull)
		if want := slices.Contains(exactBalances, balance); over != want || warned != want {
			t.Errorf("%s: a disk is overfilled: %t; the plan warns: %t", balance, over, warned)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, shape := range clustergen.Large {
		b.Run(shape.Name, func(b *testing.B) {
			shape.Traffic = true
			s := shape.Snapshot(1)
			b.ReportAllocs()
			for b.Loop() {
				result, err := assigner.Assign(b.Context(), s, assigner.Options{Remove: shape.Remove, Balance: assigner.BalanceLoad})
				if err != nil {
					b.Fatal(err)
				}
				if result.FloorBytes != nil {
					b.ReportMetric(float64(result.Impact.Bytes)/float64(*result.FloorBytes), "bytes/floor")
				}
			}
		})
	}
}

// Broker 1 leads 196% of its share in topics that are not selected.
func TestABrokerThatIsOverloadedByOtherTopicsGetsNoMore(t *testing.T) {
	s := cluster("---", rated(sized(topic("other", "1"), 1), 80),
		rated(sized(topic("t", "2", "2", "2", "2", "3", "3", "3", "3"), 1, 1, 1, 1, 1, 1, 1, 1), 5, 5, 5, 5, 5, 5, 5, 5))
	opts := assigner.Options{Topics: []string{"t"}, Balance: assigner.BalanceLoad}
	if b := assign(t, s, opts).Impact.Brokers[0]; b.After.BytesOut > b.Before.BytesOut {
		t.Errorf("its bytes out rise from %d to %d", b.Before.BytesOut, b.After.BytesOut)
	}
	for _, opts := range []assigner.Options{{Topics: opts.Topics, Balance: assigner.BalanceNone}, {Balance: assigner.BalanceLeaders}} {
		if w, _ := warning(assign(t, s, opts), assigner.WarningUnevenTraffic); !slices.Contains(w.Brokers, 1) {
			t.Errorf("%s warns of the traffic on %v", opts.Balance, w.Brokers)
		}
	}
}

func TestASmallBudgetIsSpent(t *testing.T) {
	long(t)
	s := clustergen.Busy[0].Snapshot(1)
	for _, match := range []*regexp.Regexp{nil, regexp.MustCompile("[0-2]$")} {
		const budget = 20 << 30
		if bytes := assign(t, s, assigner.Options{Balance: assigner.BalanceLoad, Match: match, MaxBytes: budget}).Impact.Bytes; bytes < budget*9/10 {
			t.Errorf("topics %v: copies %d of %d bytes", match, bytes, budget)
		}
	}
}

func TestSizesThatWouldOverflowAreRefused(t *testing.T) {
	s := cluster("--", sized(topic("t", "1", "1"), 1<<32, 1<<32))
	if _, err := assigner.Assign(t.Context(), s, assigner.Options{}); !errors.Is(err, partitions.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestARunningMoveTakesRoom(t *testing.T) {
	arriving := sized(topic("big", "12"), 7)
	arriving[0].Adding, arriving[0].Removing = []int32{2}, []int32{1}
	s := cluster("---", arriving, sized(topic("t", "3"), 3))
	s.LogDirs = []partitions.LogDir{{Broker: 2, Path: "/data", TotalBytes: 10 << 30, UsableBytes: 10 << 30}}
	opts := assigner.Options{Topics: []string{"t"}, Brokers: []int32{2}}
	if w, _ := warning(assign(t, s, opts), assigner.WarningDiskFull); !slices.Equal(w.Brokers, []int32{2}) {
		t.Errorf("the full disks are %v", w.Brokers)
	}
	opts.Balance = assigner.BalanceDisk
	if _, err := assigner.Assign(t.Context(), s, opts); !errors.Is(err, partitions.ErrInvalid) {
		t.Errorf("the disk balance: %v", err)
	}
}
