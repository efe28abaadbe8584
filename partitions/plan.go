package partitions

import "slices"

// AnyLogDir in [Change.LogDirs] leaves the choice of directory to the broker.
const AnyLogDir = "any"

// A Plan gives partitions new replica lists. As JSON it is Kafka's reassignment
// format, with two keys added that Kafka's tool ignores.
type Plan struct {
	ClusterID  string   `json:"cluster_id,omitempty"` // if set, no other cluster takes the plan
	Partitions []Change `json:"partitions"`
}

// A Change is what a plan asks for one partition.
type Change struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Replicas  []int32 `json:"replicas"` // the preferred leader first
	// LogDirs is empty, or has an absolute path or AnyLogDir for each replica.
	LogDirs []string `json:"log_dirs,omitempty"`
	// From is the list that the plan was made against, if known. It catches a
	// stale plan, and is where a rollback goes.
	From []int32 `json:"from,omitempty"`
	// Line is where a file gave this change, for messages; 0 if unknown.
	Line int `json:"-"`
}

// ID returns the name of the partition.
func (c Change) ID() ID { return ID{c.Topic, c.Partition} }

// After returns the cluster as it would be with the plan carried out and its
// preferred leaders elected: every live replica of a planned partition is in
// sync, unless the partition is offline. Changes to partitions that s does not
// have are passed over; [Validate] reports them.
//
// Log directories gain and lose the replicas, and their volumes the bytes. A new
// replica for which the plan names none goes to the one with the fewest, as in Kafka.
func (s Snapshot) After(plan Plan) Snapshot {
	x, live := newIndex(s.Partitions), s.Live()
	s.LogDirs = s.logDirsAfter(plan, x)
	s.Partitions = slices.Clone(s.Partitions)
	for _, c := range plan.Partitions {
		at := x.find(c.ID())
		if at < 0 {
			continue
		}
		p := &s.Partitions[at]
		p.Replicas, p.Adding, p.Removing, p.Factor = c.Replicas, nil, nil, 0
		if !live[p.Leader] {
			continue
		}
		p.ISR = slices.DeleteFunc(slices.Clone(c.Replicas), func(id int32) bool { return !live[id] })
		p.Leader = NoLeader
		if len(p.ISR) > 0 {
			p.Leader = p.ISR[0]
		}
	}
	return s
}
