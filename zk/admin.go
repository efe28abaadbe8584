package zk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// maxZnodeBytes is half of what a server takes by default.
const maxZnodeBytes = 512 << 10

// controller is who would act on a request under /admin.
type controller struct {
	present  bool
	migrated bool
	epoch    int32 // the version of its epoch's znode, which every new controller raises
}

func (c *Cluster) controller(ctx context.Context) (controller, error) {
	// First, so that a takeover after any of these reads spoils a write's check.
	epoch, _, err := c.get(ctx, epochPath)
	if err != nil {
		return controller{}, err
	}
	_, migrated, err := c.get(ctx, migrationPath)
	if err != nil {
		return controller{}, err
	}
	z, present, err := c.get(ctx, controllerPath)
	if err != nil {
		return controller{}, err
	}
	var body struct {
		KRaftEpoch *int32 `json:"kraftControllerEpoch"`
	}
	// Before 0.8.1 it is a bare broker id.
	if json.Unmarshal(z.data, &body) == nil && body.KRaftEpoch != nil && *body.KRaftEpoch >= 0 {
		migrated = true
	}
	return controller{present, migrated, epoch.version}, nil
}

// writable returns the controller, unless the cluster has moved to KRaft.
func (c *Cluster) writable(ctx context.Context) (controller, error) {
	if err := c.catchUp(ctx); err != nil {
		return controller{}, err
	}
	ctl, err := c.controller(ctx)
	if err == nil && ctl.migrated {
		err = failf(errMigrated, "the cluster at %s has moved to KRaft: what ZooKeeper holds is stale, and nothing is written there; go through the brokers instead", c.addr())
	}
	return ctl, err
}

// post creates the admin znode at path with as many of the entries as fit, and
// returns their number. It never replaces a znode that is there: that, and a
// cluster with no controller, match reassign.ErrBusy.
func (c *Cluster) post(ctx context.Context, path string, entries []adminEntry) (int, error) {
	ctl, err := c.writable(ctx)
	if err != nil {
		return 0, err
	}
	if !ctl.present {
		return 0, failf(reassign.ErrBusy, "the cluster at %s has no controller", c.addr())
	}
	data, n, err := encodeBatch(entries)
	if err != nil {
		return 0, err
	}
	switch err := c.transact(ctx,
		&zookeeper.CheckVersionRequest{Path: c.chroot + epochPath, Version: ctl.epoch},
		c.creation(path, data),
	); {
	case err == nil:
		return n, nil
	case errors.Is(err, zookeeper.ErrNodeExists):
		return 0, failf(reassign.ErrBusy, "an earlier request is still in %s", c.chroot+path)
	case errors.Is(err, zookeeper.ErrBadVersion):
		return 0, failf(reassign.ErrBusy, "the cluster at %s is changing its controller", c.addr())
	default:
		return 0, c.explain(ctx, "creating", path, err)
	}
}

// creation leaves the znode open to all, since the controller must rewrite and
// delete it under whatever name it has.
func (c *Cluster) creation(path string, data []byte) *zookeeper.CreateRequest {
	return &zookeeper.CreateRequest{Path: c.chroot + path, Data: data, Acl: zookeeper.WorldACL(zookeeper.PermAll)}
}

// transact makes all of the client's operations or none. It is never repeated.
func (c *Cluster) transact(ctx context.Context, ops ...any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	results, err := await(ctx, func() ([]zookeeper.MultiResponse, error) { return c.conn.Multi(ops...) })
	for _, r := range results {
		if r.Error != nil {
			return r.Error // the first is the cause
		}
	}
	return err
}

// encodeBatch returns a znode of the first n entries, which is at least one.
func encodeBatch(entries []adminEntry) (data []byte, n int, err error) {
	size := len(`{"version":1,"partitions":[]}`)
	for ; n < len(entries); n++ {
		entry, err := json.Marshal(entries[n])
		if err != nil {
			return nil, 0, err
		}
		size += len(entry) + 1
		if size > maxZnodeBytes {
			break
		}
	}
	if n == 0 {
		return nil, 0, failf(errInvalid, "a request for one partition does not fit a znode")
	}
	data, err = json.Marshal(adminZnode{Version: 1, Partitions: entries[:n]})
	if err != nil {
		return nil, 0, fmt.Errorf("encoding a request: %w", err)
	}
	return data, n, nil
}
