package zk

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Kafka's znodes, under the chroot.
const (
	brokersPath       = "/brokers/ids"
	topicsPath        = "/brokers/topics"
	topicConfigsPath  = "/config/topics"
	brokerConfigsPath = "/config/brokers"
	deletingPath      = "/admin/delete_topics"
	reassignPath      = "/admin/reassign_partitions"
	electionPath      = "/admin/preferred_replica_election"
	clusterIDPath     = "/cluster/id"
	controllerPath    = "/controller"
	epochPath         = "/controller_epoch"
	migrationPath     = "/migration"
)

// brokerZnode is /brokers/ids/N, in versions 1 to 5.
type brokerZnode struct {
	Host      string   `json:"host"` // null without a plaintext listener
	Port      int32    `json:"port"`
	Endpoints []string `json:"endpoints"`
	Rack      string   `json:"rack"`
}

// broker prefers the plaintext listener, and else takes the first.
func (z brokerZnode) broker(name string) (partitions.Broker, error) {
	id, err := strconv.ParseUint(name, 10, 31)
	if err != nil {
		return partitions.Broker{}, errors.New("its name is not a broker id")
	}
	b := partitions.Broker{ID: int32(id), Host: z.Host, Port: z.Port, Rack: z.Rack}
	if z.Host != "" && z.Port > 0 {
		return b, nil
	}
	if len(z.Endpoints) == 0 {
		return b, errors.New("it has neither a host nor an endpoint")
	}
	_, hostPort, _ := strings.Cut(z.Endpoints[0], "://")
	host, portText, err := net.SplitHostPort(hostPort)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return b, fmt.Errorf("endpoint %q is not NAME://HOST:PORT", z.Endpoints[0])
	}
	b.Host, b.Port = host, int32(port)
	return b, nil
}

// topicZnode is /brokers/topics/T, in versions 1 to 3.
type topicZnode struct {
	ID         string            `json:"topic_id"` // from version 3
	Partitions map[int32][]int32 `json:"partitions"`
	Adding     map[int32][]int32 `json:"adding_replicas"`
	Removing   map[int32][]int32 `json:"removing_replicas"`
	Observers  map[int32][]int32 `json:"observers"` // Confluent's
}

// partitions returns the topic's partitions in order, with no leader yet.
func (z topicZnode) partitions(topic string) ([]partitions.Partition, error) {
	if len(z.Partitions) == 0 {
		return nil, errors.New("it lists no partition")
	}
	orNil := func(list []int32) []int32 { return append([]int32(nil), list...) }
	ps := make([]partitions.Partition, 0, len(z.Partitions))
	for n, replicas := range z.Partitions {
		if n < 0 || !validReplicas(replicas) {
			return nil, fmt.Errorf("partition %d has the replicas %v", n, replicas)
		}
		ps = append(ps, partitions.Partition{
			Topic: topic, Partition: n, Replicas: replicas, Leader: partitions.NoLeader, ISR: []int32{},
			Adding: orNil(z.Adding[n]), Removing: orNil(z.Removing[n]), Observers: orNil(z.Observers[n]),
			Internal: partitions.IsInternal(topic),
		})
	}
	slices.SortFunc(ps, func(a, b partitions.Partition) int { return a.ID().Compare(b.ID()) })
	return ps, nil
}

func validReplicas(list []int32) bool {
	sorted := slices.Sorted(slices.Values(list))
	return len(list) > 0 && sorted[0] >= 0 && len(slices.Compact(sorted)) == len(list)
}

// stateZnode is /brokers/topics/T/partitions/P/state.
type stateZnode struct {
	Leader *int32  `json:"leader"`
	ISR    []int32 `json:"isr"`
}

// applyTo sets p's leader and ISR, and reports whether all of them were among its replicas.
func (z stateZnode) applyTo(p *partitions.Partition) (consistent bool) {
	stranger := func(id int32) bool { return !slices.Contains(p.Replicas, id) }
	p.ISR = slices.DeleteFunc(append([]int32{}, z.ISR...), stranger)
	if !stranger(*z.Leader) {
		p.Leader = *z.Leader
	}
	return len(p.ISR) == len(z.ISR) && (*z.Leader < 0 || p.Leader == *z.Leader)
}

// configZnode is /config/topics/T, or /config/brokers/N.
type configZnode struct {
	Config struct {
		MinISR      string `json:"min.insync.replicas"`
		Constraints string `json:"confluent.placement.constraints"`
	} `json:"config"`
}

// adminZnode is a request under /admin. The controller silently drops a
// reassignment that has any other key, so partitions.Change must not be written.
type adminZnode struct {
	Version    int          `json:"version"`
	Partitions []adminEntry `json:"partitions"`
}

type adminEntry struct {
	partitions.ID
	Replicas []int32 `json:"replicas,omitempty"` // not in an election
}

// showMove makes p show a move that /admin/reassign_partitions asks for and the
// topic's znode does not record: the controller has yet to see it, or is older
// than 2.4. Such a controller lists the new replicas at once, without saying
// which they are, so they count as missing until they are in sync.
func showMove(p *partitions.Partition, target []int32) {
	if p.Reassigning() || !validReplicas(target) {
		return
	}
	p.Adding, p.Removing = lists.Minus(target, p.Replicas), lists.Minus(p.Replicas, target)
	if p.Reassigning() {
		p.Replicas = slices.Concat(target, p.Removing)
	}
}
