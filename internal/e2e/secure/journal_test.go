package secure_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

func TestRightsToTheJournal(t *testing.T) {
	c := use(t)
	c.CreateTopic(t, "shop.orders", [][]int32{{0}})
	u := newUser(t, c, "keeper")
	u.allow("topic", "shop.", describe)
	u.allow("cluster", "", alter)
	there, back := planFile(t, "shop.orders", 1), planFile(t, "shop.orders", 0)
	const apply, topic = "apply --yes --throttle off", reassign.JournalTopic

	want(t, u.run(apply, there), 0, "the local journal is used, since this user may not describe")
	want(t, u.run("journal init"), 1, "Describe on topic "+topic)
	u.allow("topic", topic, describe)
	want(t, u.run("journal init"), 1, "Create on topic "+topic)
	u.allow("topic", topic, kmsg.ACLOperationCreate, kmsg.ACLOperationWrite, kmsg.ACLOperationRead)
	want(t, u.run("journal init"), 0)

	reader := newUser(t, c, "reader")
	reader.allow("topic", "shop.", describe)
	reader.allow("cluster", "", alter)
	reader.allow("topic", topic, describe)
	want(t, reader.run(apply, back), 1, "Read on topic "+topic)
	want(t, reader.run("get partitions"), 0)
	reader.allow("topic", topic, kmsg.ACLOperationRead)
	want(t, reader.run("history"), 0, "apply: 1 partition of shop.orders")
	want(t, reader.run(apply, back), 1, "Write on topic "+topic)
	c.WaitReplicas(t, "shop.orders", []int32{1})

	want(t, u.run(apply, back), 0)
	c.WaitReplicas(t, "shop.orders", []int32{0})
}
