package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/internal/wire"
)

// Name is that of the journal's topic.
const Name = cluster.JournalTopic

// ErrNoTopic is documented in package reassign.
var ErrNoTopic = errors.New("the cluster has no journal topic")

var errOffline = errors.New("its partition has no leader")

const requestTimeout = 5 * time.Second

// A Partition is the [Log] on a cluster. It makes its own requests, so that the
// client's settings for producing and consuming do not count, and so that no record
// is sent twice. It is for one caller at a time.
type Partition struct {
	client *kgo.Client

	leader  *kgo.Broker // nil after a failure
	epoch   int32
	topicID [16]byte // zero before Kafka 2.8
}

// NewPartition returns the partition of the cluster behind the client.
func NewPartition(client *kgo.Client) *Partition { return &Partition{client: client} }

// codeError makes the codes that no further try can mend match the cluster's errors.
func codeError(code int16, operation string) error {
	err := wire.Err(code, operation+" on topic "+Name)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return cluster.Also(err, cluster.ErrDenied)
	}
	if errors.Is(err, kerr.NotEnoughReplicas) {
		return fmt.Errorf("it is below its min ISR, and takes no write until another of its brokers is back: %w", err)
	}
	return err
}

// Describe returns the topic's metadata. If the user may not describe it, Kafka does
// not tell whether it exists, and the error matches [cluster.ErrDenied].
func Describe(ctx context.Context, to kmsg.Requestor) (kmsg.MetadataResponseTopic, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req := kmsg.NewPtrMetadataRequest()
	req.Topics, req.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: new(Name)}}, false
	resp, err := req.RequestWith(ctx, to)
	switch {
	case err != nil:
		return kmsg.MetadataResponseTopic{}, err
	case len(resp.Brokers) == 0:
		return kmsg.MetadataResponseTopic{}, errors.New("the cluster lists no live broker; it may still be starting")
	}
	at := slices.IndexFunc(resp.Topics, func(t kmsg.MetadataResponseTopic) bool { return t.Topic != nil && *t.Topic == Name })
	if at < 0 || resp.Topics[at].ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return kmsg.MetadataResponseTopic{}, cluster.Also(ErrNoTopic, cluster.ErrRefused)
	}
	return resp.Topics[at], codeError(resp.Topics[at].ErrorCode, "Describe")
}

func (p *Partition) findLeader(ctx context.Context) error {
	route, err := wire.Find(ctx, p.client)
	if err != nil {
		return err
	}
	t, err := Describe(ctx, route)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(t.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == 0 })
	if at < 0 {
		return errOffline
	}
	partition, recreated := t.Partitions[at], p.topicID != t.TopicID && p.topicID != [16]byte{}
	if partition.Leader < 0 {
		return fmt.Errorf("%w; its replicas are on broker %s", errOffline, spell.IDs(partition.Replicas))
	}
	p.leader, p.epoch, p.topicID = p.client.Broker(int(partition.Leader)), partition.LeaderEpoch, t.TopicID
	if recreated {
		return errStartOver
	}
	return nil
}

// A request hides its type from the client, which would give a produce request its
// own acks. Without a topic id, it keeps to the versions that name the topic.
type request struct {
	kmsg.Request
	byName bool
}

func (r request) MaxVersion() int16 {
	const lastByName = 12 // of both Produce and Fetch
	if r.byName {
		return min(r.Request.MaxVersion(), lastByName)
	}
	return r.Request.MaxVersion()
}

// ask sends the leader one request, and has read look at the answer.
func ask[Response kmsg.Response](ctx context.Context, p *Partition, build func() kmsg.Request, read func(Response) error) error {
	if p.leader == nil {
		if err := p.findLeader(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+time.Second)
	defer cancel()
	resp, err := p.leader.Request(ctx, request{build(), p.topicID == [16]byte{}})
	if typed, ok := resp.(Response); ok && err == nil {
		err = read(typed)
	}
	if err != nil {
		p.leader = nil
	}
	return err
}

var errNoAnswer = errors.New("the broker's answer left it out")

// End implements [Log]. A new leader refuses to answer until it knows of every record
// that the last one acknowledged, which a fetch would not wait for.
func (p *Partition) End(ctx context.Context) (end int64, err error) {
	err = ask(ctx, p, func() kmsg.Request {
		const latest = -1
		req, partition := kmsg.NewPtrListOffsetsRequest(), kmsg.NewListOffsetsRequestTopicPartition()
		partition.CurrentLeaderEpoch, partition.Timestamp = p.epoch, latest
		req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: Name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
		return req
	}, func(resp *kmsg.ListOffsetsResponse) error {
		if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
			return errNoAnswer
		}
		end = resp.Topics[0].Partitions[0].Offset
		return codeError(resp.Topics[0].Partitions[0].ErrorCode, "Describe")
	})
	return end, err
}

// Fetch implements [Log].
func (p *Partition) Fetch(ctx context.Context, offset int64) (records []Record, next int64, err error) {
	err = ask(ctx, p, func() kmsg.Request {
		req, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
		partition.CurrentLeaderEpoch, partition.FetchOffset, partition.PartitionMaxBytes = p.epoch, offset, 4<<20
		req.Topics = []kmsg.FetchRequestTopic{{Topic: Name, TopicID: p.topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
		return req
	}, func(resp *kmsg.FetchResponse) error {
		if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
			return cmp.Or(codeError(resp.ErrorCode, "Read"), errNoAnswer)
		}
		answer := &resp.Topics[0].Partitions[0]
		if answer.ErrorCode == kerr.OffsetOutOfRange.Code && offset == 0 {
			return fmt.Errorf("%w: the first records of %s were deleted, which its own settings never do; delete the topic, and create it anew", journal.ErrDamaged, Name)
		}
		if err := codeError(answer.ErrorCode, "Read"); err != nil {
			return err
		}
		var fetched kgo.FetchPartition
		fetched, next = kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, Topic: Name}, answer, kgo.DefaultDecompressor(), nil)
		for _, r := range fetched.Records {
			records = append(records, Record{r.Offset, string(r.Key), r.Value})
		}
		return fetched.Err
	})
	return records, next, err
}

// Append implements [Log].
func (p *Partition) Append(ctx context.Context, records []Record) (offset int64, err error) {
	if p.client.OptValue(kgo.RequiredAcks) == kgo.NoAck() {
		return 0, cluster.Also(errors.New("a client with kgo.NoAck reads no answer to a write; give the journal another"), cluster.ErrRefused)
	}
	err = ask(ctx, p, func() kmsg.Request {
		const allInSync = -1
		req := kmsg.NewPtrProduceRequest()
		req.Acks, req.TimeoutMillis = allInSync, int32(requestTimeout.Milliseconds())
		req.Topics = []kmsg.ProduceRequestTopic{{Topic: Name, TopicID: p.topicID, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch(records)}}}}
		return req
	}, func(resp *kmsg.ProduceResponse) error {
		if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
			return errNoAnswer
		}
		offset = resp.Topics[0].Partitions[0].BaseOffset
		return codeError(resp.Topics[0].Partitions[0].ErrorCode, "Write")
	})
	return offset, err
}

// batch encodes records as Kafka's record batch, with no producer id.
func batch(records []Record) []byte {
	now := time.Now().UnixMilli()
	b := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, LastOffsetDelta: int32(len(records) - 1), FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: int32(len(records)),
	}
	for i, record := range records {
		r := kmsg.Record{OffsetDelta: int32(i), Key: []byte(record.Key), Value: record.Value}
		r.Length = int32(len(r.AppendTo(nil)) - 1) // a length of 0 takes one byte, and does not count itself
		b.Records = r.AppendTo(b.Records)
	}
	const afterLength, afterCRC = 12, 21 // each covers what follows it
	encoded := b.AppendTo(nil)
	b.Length, b.CRC = int32(len(encoded)-afterLength), int32(crc32.Checksum(encoded[afterCRC:], crc32.MakeTable(crc32.Castagnoli)))
	return b.AppendTo(nil)
}
