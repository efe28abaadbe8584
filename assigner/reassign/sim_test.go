package reassign_test

import (
	"context"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/internal/simcluster"
)

const (
	leaderList   = simcluster.LeaderList
	followerList = simcluster.FollowerList
	leaderRate   = simcluster.LeaderRate
	followerRate = simcluster.FollowerRate
	dirRate      = simcluster.DirRate
	retention    = simcluster.Retention
	diskBytes    = simcluster.DiskBytes
)

var (
	errKilled = simcluster.ErrKilled
	onTopic   = simcluster.OnTopic
	onBroker  = simcluster.OnBroker
)

type simDoc = simcluster.Doc

// A sim is the simulated cluster and journal, with the ability to cut retention.
type sim struct {
	*simcluster.Cluster
	brokers int32 // they are numbered from 0
}

func newSim(brokers int32) *sim { return &sim{simcluster.New(brokers), brokers} }

func (s *sim) clone() *sim { return &sim{s.Clone(), s.brokers} }

func (s *sim) Expiring(context.Context, string, time.Time) (old map[int32]reassign.Offsets, err error) {
	err = s.Call("Expiring", func() {
		if s.OldData {
			old = map[int32]reassign.Offsets{0: {Start: 0, FirstKept: 50, End: 100}}
		}
	})
	return old, err
}

func (s *sim) Committed(context.Context, string) (map[string]map[int32]int64, error) {
	return map[string]map[int32]int64{"behind": {0: 49}, "ahead": {0: 50}}, s.Call("Committed", func() {})
}
