package partitions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// Check returns the problems that the plan has on any cluster, such as a broker
// that is listed twice. [Validate] includes them.
func (plan Plan) Check() Problems {
	var problems Problems
	seen := make(map[ID]int, len(plan.Partitions))
	for _, c := range plan.Partitions {
		problems = append(problems, c.malformed(seen)...)
	}
	return problems
}

func (c Change) problem(kind ProblemKind, format string, args ...any) Problem {
	return Problem{Kind: kind, ID: c.ID(), Line: c.Line, Message: fmt.Sprintf(format, args...)}
}

// malformed checks c by itself. seen holds the lines of the changes before it.
func (c Change) malformed(seen map[ID]int) Problems {
	var problems Problems
	add := func(format string, args ...any) {
		problems = append(problems, c.problem(ProblemMalformed, format, args...))
	}
	if c.Topic == "" || !printable(c.Topic) {
		add("%q is not a topic name", c.Topic)
	}
	if c.Partition < 0 {
		add("the partition number is negative")
	}
	switch line, twice := seen[c.ID()]; {
	case !twice:
		seen[c.ID()] = c.Line
	case line > 0:
		add("repeats line %d; keep one of them", line)
	default:
		add("is in the plan twice; keep one of them")
	}
	if len(c.Replicas) == 0 {
		add("has no replicas; an empty list does not cancel a move")
	}
	for i, list := range [][]int32{c.Replicas, c.From} {
		name := [...]string{"replicas", "from"}[i]
		if id, twice := repeated(list); twice {
			add("broker %d is listed twice in %s", id, name)
		}
		if len(list) > 0 && slices.Min(list) < 0 {
			add("%d in %s is not a broker id", slices.Min(list), name)
		}
	}
	if len(c.LogDirs) > 0 && len(c.LogDirs) != len(c.Replicas) {
		add("has %d log dirs for %d replicas; give one for each, or none", len(c.LogDirs), len(c.Replicas))
	}
	for _, dir := range c.LogDirs {
		if dir != AnyLogDir && (!absolute(dir) || !printable(dir)) {
			add("log dir %q is neither an absolute path nor %q", dir, AnyLogDir)
		}
	}
	return problems
}

// absolute takes the paths of Unix and of Windows, since the broker's system
// need not be the caller's.
func absolute(dir string) bool {
	return strings.HasPrefix(dir, "/") || strings.HasPrefix(dir, `\\`) || len(dir) > 2 && dir[1] == ':'
}

// Validate returns everything that stands between plan and the cluster s, all at
// once. A change that is done, or on its way, is fine. Staleness is judged on
// sets of replicas, so a list that was only reordered meanwhile is not stale.
// The log directories that a plan names are left to the executor, which asks the
// brokers for them.
func Validate(s Snapshot, plan Plan) Problems { return Rules(nil).Validate(s, plan, nil) }

func validate(s Snapshot, plan Plan, rules ruleSet) Problems {
	if plan.ClusterID != "" && s.ClusterID != "" && plan.ClusterID != s.ClusterID {
		text := fmt.Sprintf("the plan is for cluster %q, and this is cluster %q; check the address, or plan again", plan.ClusterID, s.ClusterID)
		return append(Problems{{Kind: ProblemWrongCluster, Message: text}}, plan.Check()...)
	}
	v := validator{s, s.Live(), s.known(), s.Cordoned(), newRacks(s.Brokers, s.Live()), rules}
	x, topics := newIndex(s.Partitions), newTopicNames(s)
	var problems Problems
	seen := make(map[ID]int, len(plan.Partitions))
	for _, c := range plan.Partitions {
		malformed := c.malformed(seen)
		if len(malformed) > 0 {
			problems = append(problems, malformed...)
			continue
		}
		if at := x.find(c.ID()); at >= 0 {
			problems = append(problems, v.change(s.Partitions[at], c)...)
		} else {
			problems = append(problems, c.unknownPartition(topics))
		}
	}
	return problems
}

func (c Change) unknownPartition(topics topicNames) Problem {
	if topics.has(c.Topic) {
		return c.problem(ProblemUnknownPartition, "topic %s has no partition %d", c.Topic, c.Partition)
	}
	return c.problem(ProblemUnknownPartition, "%s", topics.unknown(c.Topic))
}

// CheckIDs returns an error that names each of the partitions that s does not have.
// It matches [ErrInvalid].
func (s Snapshot) CheckIDs(ids []ID) error {
	if len(ids) == 0 {
		return nil
	}
	x, topics := newIndex(s.Partitions), newTopicNames(s)
	var errs []error
	for _, id := range ids {
		if x.find(id) < 0 {
			errs = append(errs, Change{Topic: id.Topic, Partition: id.Partition}.unknownPartition(topics))
		}
	}
	return spell.FirstErrors(errs, spell.MaxListed)
}

type validator struct {
	snapshot              Snapshot
	live, known, cordoned BrokerSet
	racks                 racks
	rules                 ruleSet
}

func (v validator) change(p Partition, c Change) Problems {
	now := p.Target()
	switch {
	case p.Reassigning() && slices.Equal(now, c.Replicas):
		return nil
	case p.Reassigning():
		return Problems{v.movingElsewhere(p, c)}
	}
	problems := observerProblems(p, c)
	if rule := v.rules.ruleFor(p.Topic); rule != nil {
		problems = append(problems, rule.problems(p, c)...)
	}
	if lists.SameSet(now, c.Replicas) {
		return problems
	}

	if len(c.From) > 0 && !lists.SameSet(now, c.From) {
		problems = append(problems, c.problem(ProblemStale, "is on %s, and the plan was made when it was on %s; plan again", spell.IDs(now), spell.IDs(c.From)))
	}
	if !v.live[p.Leader] {
		problems = append(problems, c.problem(ProblemOffline, "is offline, and a move could drop its only whole copy; bring back broker %s first", spell.IDs(p.Needs(v.live))))
	}
	for _, id := range c.Replicas {
		switch {
		case !v.known[id]:
			problems = append(problems, c.problem(ProblemUnknownBroker, "%s", v.snapshot.unknownBroker(id)))
		case slices.Contains(now, id):
		case !v.live[id]:
			problems = append(problems, c.problem(ProblemBrokerDown, "broker %d is down and cannot take a replica; start it, or plan again", id))
		case v.cordoned[id]:
			problems = append(problems, c.problem(ProblemCordoned, "broker %d is cordoned and takes no new replica; lift the cordon, or plan again", id))
		}
	}
	switch was, will := len(now), len(c.Replicas); {
	case will < was && will < int(p.MinISR):
		problems = append(problems, c.problem(ProblemBelowMinISR, "replication factor %d is below its min ISR of %d; lower min.insync.replicas first", will, p.MinISR))
	case will < was:
		problems = append(problems, c.problem(ProblemLowersFactor, "lowers the replication factor from %d to %d", was, will))
	}
	if v.worsensRacks(p.Topic, now, c.Replicas) {
		problems = append(problems, c.problem(ProblemWorsensRacks, "spreads its replicas worse over racks: %s becomes %s", v.rules.cluster.describe(now), v.rules.cluster.describe(c.Replicas)))
	}
	return problems
}

func (v validator) movingElsewhere(p Partition, c Change) Problem {
	advice := "wait for that move, or cancel it"
	if down := slices.DeleteFunc(slices.Clone(p.Adding), func(id int32) bool { return v.live[id] }); len(down) > 0 {
		advice = fmt.Sprintf("that move cannot end while broker %s is down, so cancel it, then plan again", spell.IDs(down))
	}
	return c.problem(ProblemMovingElsewhere, "is being moved to %s, not to %s; %s", spell.IDs(p.Target()), spell.IDs(c.Replicas), advice)
}

// observerProblems refuses to rely on an observer, which need not have every
// acknowledged record.
func observerProblems(p Partition, c Change) Problems {
	var problems Problems
	if first := c.Replicas[0]; slices.Contains(p.Observers, first) && first != p.Replicas[0] {
		problems = append(problems, c.problem(ProblemObserver, "broker %d is an observer and cannot be the preferred leader; put another replica first", first))
	}
	regular := lists.Minus(c.Replicas, p.Observers)
	if len(regular) < len(c.Replicas) && len(regular) < len(lists.Minus(p.Replicas, p.Observers)) {
		problems = append(problems, c.problem(ProblemObserver, "keeps observer %s and drops a regular replica; drop observers first", spell.IDs(lists.Minus(c.Replicas, regular))))
	}
	return problems
}
