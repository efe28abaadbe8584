package reassign

import (
	"regexp"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
)

// The abilities that only this module's clusters have.
type (
	Offsets          = cluster.Offsets
	Expirer          = expirer
	Authorizer       = authorizer
	ZooKeeperCluster = zooKeeperCluster
)

// WithoutChecksum returns a document as the first release would have written it.
func WithoutChecksum(stored []byte) []byte {
	return regexp.MustCompile(`,"checksum":"\w+"`).ReplaceAll(stored, nil)
}
