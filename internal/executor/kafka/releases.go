package kafka

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// MoveRules are those of a broker that answers, whose release stands for the controller's.
func (b Brokers) MoveRules(ctx context.Context) (cluster.MoveRules, error) {
	route, err := wire.Find(ctx, b.client)
	if err != nil {
		return cluster.MoveRules{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	release, err := wire.ReleaseOf(ctx, route)
	if release.KRaft && release.AtLeast(4, 3) {
		return cluster.MoveRules{WaitsIfFactorLowers: true, RefusesCordoned: release.AtLeast(4, 4)}, err
	}
	return cluster.MoveRules{WaitsForKept: !release.KRaft || release.AtLeast(3, 8)}, err
}
