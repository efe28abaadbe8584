package partitions

import (
	"maps"
	"slices"
)

// A BrokerLoad is what a broker holds and serves at present.
type BrokerLoad struct {
	ID   int32 `json:"id"`
	Down bool  `json:"down,omitempty"`
	// Load has the BytesOut of the partitions that the broker leads now, whether
	// or not it is their preferred leader.
	Load
	Leaders int `json:"leaders"` // partitions that it leads now
	// UnratedIn and UnratedOut count the partitions that BytesIn and BytesOut leave
	// out, wholly or in part, because a rate is unknown.
	UnratedIn  int `json:"unrated_in,omitempty"`
	UnratedOut int `json:"unrated_out,omitempty"`
}

// BrokerLoads returns the present load of each broker that is live, is fenced or
// holds a replica, sorted by id. A broker that is down leads nothing and has no traffic.
//
// It is for finding the broker that is hot now, where [Measure] tells how the
// cluster will settle. A replica that a reassignment is adding or removing counts
// until the move ends, so a broker that is being drained does not look empty.
func (s Snapshot) BrokerLoads() []BrokerLoad {
	live, brokers := s.Live(), map[int32]*BrokerLoad{}
	for id := range s.known() {
		brokers[id] = &BrokerLoad{ID: id, Down: !live[id]}
	}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		for place, id := range p.Replicas {
			brokers[id].addReplica(p, place)
		}
	}
	loads := make([]BrokerLoad, 0, len(brokers))
	for _, id := range slices.Sorted(maps.Keys(brokers)) {
		loads = append(loads, *brokers[id])
	}
	return loads
}

// addReplica counts the replica of p at the given place in its list.
func (b *BrokerLoad) addReplica(p *Partition, place int) {
	load := p.ReplicaLoad(place, len(p.Replicas))
	load.BytesOut = 0 // it follows the leader, and not the place
	if b.Down {
		load.BytesIn = 0
		b.add(load, 1)
		return
	}
	b.add(load, 1)
	if p.WriteRate == nil {
		b.UnratedIn++
	}
	if b.ID == p.Leader {
		b.Leaders++
		b.BytesOut += p.ReplicaLoad(0, len(p.Replicas)).BytesOut
		if p.WriteRate == nil || p.ReadRate == nil {
			b.UnratedOut++
		}
	}
}
