package assigner

import "github.com/evenkeel-kafka/evenkeel/partitions"

// A WarningKind says what a [Warning] is about.
type WarningKind string

// The kinds of warning, in the order in which a result lists them.
const (
	// WarningOffline names partitions that were left out, and the brokers to
	// bring back. The plan does only part of what was asked.
	WarningOffline WarningKind = "offline"
	// WarningConstrained names topics that were left out, since they have
	// observers or placement constraints.
	WarningConstrained WarningKind = "constrained"
	// WarningMoving names changed partitions that are still being reassigned, so
	// that the plan cannot start yet. One that has Brokers names selected
	// partitions whose moves cannot end, since those brokers are down.
	WarningMoving WarningKind = "moving"
	// WarningLowersFactor names topics of which some partition ends with fewer replicas.
	WarningLowersFactor WarningKind = "lowers-factor"
	// WarningCordoned names brokers that were given no new replica for their cordon,
	// and the partitions on them that were left out.
	WarningCordoned WarningKind = "cordoned"
	// WarningUnusedRule names a rule that counts for no topic.
	WarningUnusedRule WarningKind = "unused-rule"
	// WarningPinned names topics that the request would change, but for their
	// rule, and the brokers to be emptied on which they stay.
	WarningPinned WarningKind = "pinned"
	// WarningRuleBreach names selected partitions that still break their rules after the plan.
	WarningRuleBreach WarningKind = "rule-breach"
	// WarningNotEmptied names removed or replaced brokers that keep replicas, or
	// may keep some that a partial view does not show. It says the same of a log
	// directory that was to be emptied.
	WarningNotEmptied WarningKind = "not-emptied"
	// WarningLogDirs says that [BalanceLogDirs] had no directories to even out, or
	// names brokers whose disks have no known size.
	WarningLogDirs WarningKind = "log-dirs"
	// WarningRacksUnknown says that the source did not tell the brokers' racks.
	WarningRacksUnknown WarningKind = "racks-unknown"
	// WarningRackFault names partitions that break the rack rule after a replacement,
	// or that a plan given to [Review] spreads worse.
	WarningRackFault WarningKind = "rack-fault"
	// WarningSmallRack names brokers that the rack rule makes hold more than the rest.
	WarningSmallRack WarningKind = "small-rack"
	// WarningEmptyBroker names targets that stay empty because of the selection.
	WarningEmptyBroker WarningKind = "empty-broker"
	// WarningPiledTopic names topics that stay on a few brokers, which
	// [BalanceTopics] would mend.
	WarningPiledTopic WarningKind = "piled-topic"
	// WarningUnevenBytes names brokers that end over 25%, and 64 MiB, from their
	// share of bytes, which [BalanceDisk] would mend.
	WarningUnevenBytes WarningKind = "uneven-bytes"
	// WarningUnknownRates names partitions that [BalanceLoad] took to be idle.
	WarningUnknownRates WarningKind = "unknown-rates"
	// WarningUnevenTraffic names brokers whose bytes in or out end outside the
	// tolerance of [BalanceLoad], which was not asked for.
	WarningUnevenTraffic WarningKind = "uneven-traffic"
	// WarningTooLarge names partitions that each are more than a broker's share.
	WarningTooLarge WarningKind = "too-large"
	// WarningOutsideTolerance names brokers that a balance left outside its tolerance.
	WarningOutsideTolerance WarningKind = "outside-tolerance"
	// WarningDiskFull names brokers whose disks the plan fills past the limit, so
	// that the executor will refuse it.
	WarningDiskFull WarningKind = "disk-full"
)

// A Warning is something to know before carrying out a plan. Its lists are
// whole, even where the message gives only their start.
type Warning struct {
	Kind       WarningKind     `json:"kind"`
	Message    string          `json:"message"`
	Brokers    []int32         `json:"brokers,omitempty"`
	Topics     []string        `json:"topics,omitempty"`
	Partitions []partitions.ID `json:"partitions,omitempty"`
}

// loadsAfter returns what each broker holds once the plan is carried out, by id.
func loadsAfter(result Result) map[int32]partitions.Load {
	after := map[int32]partitions.Load{}
	for _, b := range result.Impact.Brokers {
		after[b.ID] = b.After
	}
	return after
}
