package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/pace"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/settings"
	"github.com/evenkeel-kafka/evenkeel/internal/lists"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A script is a data file that is being played.
type script struct {
	t     *testing.T
	line  int
	out   []string // what the line has led to
	fault error    // a change of phase that the table forbids

	// These are what reads show.
	now        time.Time
	brokers    []int32
	demoted    []int32
	partitions map[partitions.ID]partitions.Partition
	dirs       map[int32]map[string]cluster.LogDir
	settings   map[cluster.Resource]map[string]string
	oldRecords map[string]map[int32]cluster.Offsets
	commands   Commands

	// These hold for the next step alone.
	answers map[string]error
	crash   bool

	proposal Proposal
	cuts     []settings.Cut
	opts     Options
	state    State
}

func newScript(t *testing.T) *script {
	return &script{
		t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		partitions: map[partitions.ID]partitions.Partition{},
		settings:   map[cluster.Resource]map[string]string{},
		proposal:   Proposal{Digest: "plan", DefaultRate: settings.Unthrottled},
		opts: Options{
			Limits:      Limits{MaxIn: math.MaxInt, MaxOut: math.MaxInt, MaxMoves: math.MaxInt},
			DiskPercent: 100, StallTimeout: 10 * time.Minute, Configurable: true,
		},
	}
}

// shortKeys are the files' names for Kafka's settings.
var shortKeys = map[string]string{
	settings.LeaderList: "leader-list", settings.FollowerList: "follower-list", settings.Retention: "retention",
	settings.LeaderRate: "leader-rate", settings.FollowerRate: "follower-rate", settings.DirRate: "dir-rate",
}

var answerErrors = map[string]error{
	"busy": cluster.ErrBusy, "refused": cluster.ErrRefused, "denied": cluster.ErrDenied,
	"invalid": errors.New("invalid request"), "timeout": context.DeadlineExceeded,
}

// do carries out one line.
func (s *script) do(verb string, words []string) {
	var args []string
	named := map[string]string{}
	for _, word := range words {
		if key, value, found := strings.Cut(word, "="); found {
			named[key] = value
		} else {
			args = append(args, word)
		}
	}
	arg := func(k int) string {
		if k >= len(args) {
			s.t.Fatalf("line %d: %s needs more words", s.line, verb)
		}
		return args[k]
	}
	take := func(key string) string {
		defer delete(named, key)
		return named[key]
	}

	switch verb {
	case "brokers":
		s.brokers = s.list(arg(0))
	case "demoted":
		s.demoted = s.list(arg(0))
	case "partition":
		s.setPartition(s.id(arg(0)), s.list(arg(1)), take)
	case "deleted":
		delete(s.partitions, s.id(arg(0)))
	case "dir":
		s.setDir(int32(s.number(arg(0))), arg(1), take)
	case "setting":
		for key, short := range shortKeys {
			if value := take(short); value != "" {
				s.edit(settings.Name{Resource: s.resource(arg(0)), Key: key}.Edit(cluster.OpSet, value))
			}
		}
	case "old-records":
		id := s.id(arg(0))
		old := withEntry(s.oldRecords[id.Topic], id.Partition, cluster.Offsets{Start: s.number(take("start"))})
		s.oldRecords = withEntry(s.oldRecords, id.Topic, old)
	case "options":
		s.setOptions(take)
	case "move":
		id := s.id(arg(0))
		s.proposal.Plan.Partitions = append(s.proposal.Plan.Partitions, partitions.Change{
			Topic: id.Topic, Partition: id.Partition, Replicas: s.list(arg(1)), LogDirs: split(take("dirs")),
		})
	case "cut":
		s.addCut(arg(0), s.number(take("ms")), s.seconds(take("wait")))
	case "begin":
		s.begin()
	case "cancel":
		s.command()
		for _, word := range args {
			_, i := s.state.Run.Schedule.Find(s.id(word))
			s.commands.Cancel.Add(i)
		}
		s.commands.BelowMinISR = take("allow") == "below-min-isr"
	case "throttle":
		s.command()
		s.commands.Rate, s.commands.RateAt = s.rate(arg(0)), s.commands.Count
	case "answer":
		s.answers = withEntry(s.answers, arg(0)+" "+arg(1), choose(s, answerErrors, arg(2)))
	case "crash":
		s.crash = true
	case "step":
		s.now = s.now.Add(s.seconds(take("after")))
		s.step()
		if len(s.answers) > 0 {
			s.printf("unused answers: %v", s.answers)
		}
		s.answers, s.crash = nil, false
	default:
		s.t.Fatalf("line %d: unknown verb %q", s.line, verb)
	}
	if len(named) > 0 {
		s.t.Fatalf("line %d: %s does not take %v", s.line, verb, named)
	}
}

func (s *script) setPartition(id partitions.ID, replicas []int32, take func(string) string) {
	p := partitions.Partition{
		Topic: id.Topic, Partition: id.Partition, Replicas: replicas, ISR: s.list(take("isr")),
		Adding: s.list(take("adding")), Removing: s.list(take("removing")), MinISR: int32(s.number(cmp.Or(take("min-isr"), "1"))),
	}
	if len(p.ISR) == 0 {
		p.ISR = lists.Minus(replicas, p.Adding)
	}
	p.Leader = cmp.Or(int32(s.number(take("leader"))), p.ISR[0])
	s.partitions[id] = p
}

func (s *script) setDir(broker int32, path string, take func(string) string) {
	sizes := func(text string) (found map[partitions.ID]int64) {
		for _, item := range split(text) {
			id, size, _ := strings.Cut(item, ":")
			found = withEntry(found, s.id(id), s.number(size))
		}
		return found
	}
	dir := cluster.LogDir{Path: path, TotalBytes: 1000, Replicas: sizes(take("has")), Arriving: sizes(take("arriving"))}
	dir.UsableBytes = s.number(cmp.Or(take("free"), "800"))
	s.dirs = withEntry(s.dirs, broker, withEntry(s.dirs[broker], path, dir))
}

func (s *script) setOptions(take func(string) string) {
	for key, field := range map[string]*int{"max-moves": &s.opts.MaxMoves, "max-in": &s.opts.MaxIn, "disk-percent": &s.opts.DiskPercent} {
		*field = cmp.Or(int(s.number(take(key))), *field)
	}
	s.proposal.Rates.Rate = cmp.Or(s.rate(take("rate")), s.proposal.Rates.Rate)
	s.proposal.Rates.MaxRate = cmp.Or(s.number(take("max-rate")), s.proposal.Rates.MaxRate)
	if mode := take("mode"); mode != "" {
		s.opts.Mode = choose(s, map[string]Mode{"everything": Everything, "no-starts": NoStarts, "settings-only": SettingsOnly}, mode)
	}
}

func (s *script) addCut(topic string, ms int64, wait time.Duration) {
	cut := settings.Cut{Topic: topic, Ms: ms, Deadline: s.now.Add(wait)}
	for partition, old := range s.oldRecords[topic] {
		cut.Starts = withEntry(cut.Starts, partition, old.Start)
	}
	s.cuts = append(s.cuts, cut)
}

func (s *script) command() {
	s.commands.Run = s.state.Run.Number
	s.commands.Count++
}

// edit changes a setting as a broker would.
func (s *script) edit(e cluster.Edit) {
	items := split(s.settings[e.Resource][e.Key])
	switch e.Op {
	case cluster.OpDelete:
		delete(s.settings[e.Resource], e.Key)
		return
	case cluster.OpSet:
		items = split(e.Value)
	case cluster.OpAppend:
		items = append(items, lists.Minus(split(e.Value), items)...)
	case cluster.OpSubtract:
		items = lists.Minus(items, split(e.Value))
	}
	s.settings[e.Resource] = withEntry(s.settings[e.Resource], e.Key, strings.Join(items, ","))
}

// view shows no more than the query asks for, so that a step which forgets to ask fails.
func (s *script) view(q *Query) *cluster.View {
	var snapshot partitions.Snapshot
	for _, b := range s.brokers {
		snapshot.Brokers = append(snapshot.Brokers, partitions.Broker{ID: b})
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.partitions), partitions.ID.Compare) {
		p := s.partitions[id]
		if !q.Scope.MinISR {
			p.MinISR = 0
		}
		if q.Scope.AllTopics || slices.Contains(q.Scope.Topics, id.Topic) || p.Reassigning() {
			snapshot.Partitions = append(snapshot.Partitions, p)
		}
	}
	v := cluster.NewView(snapshot)
	v.Demoted = s.demoted
	if len(s.dirs) > 0 && len(q.Brokers) > 0 {
		answers := map[int32][]cluster.LogDir{}
		for _, b := range lists.Shared(q.Brokers, s.brokers) {
			for _, path := range slices.Sorted(maps.Keys(s.dirs[b])) {
				answers[b] = append(answers[b], s.dirs[b][path])
			}
		}
		v.SetDirs(answers)
	}
	return v
}

func (s *script) observe(q *Query, seen *Observation) {
	switch q.Part {
	case PartActive:
		seen.Active = s.view(q)
		for _, cut := range q.Cuts {
			seen.OldRecords = withEntry(seen.OldRecords, cut.Topic, s.oldRecords[cut.Topic])
		}
	case PartReading:
		seen.Reading = &pace.Reading{View: s.view(q)}
	case PartCandidates:
		seen.Candidates = s.view(q)
	case PartSettings:
		for _, r := range q.Resources {
			seen.Settings = withEntry(seen.Settings, r, cluster.Settings{Own: maps.Clone(s.settings[r]), Err: s.answer("read", spellResource(r))})
		}
	}
}

func choose[T any](s *script, choices map[string]T, word string) T {
	choice, known := choices[word]
	if !known {
		s.t.Fatalf("line %d: %q is none of %v", s.line, word, slices.Sorted(maps.Keys(choices)))
	}
	return choice
}

func split(text string) []string { return settings.ParseList(&text) }

// number returns 0 for a word that was left out.
func (s *script) number(word string) int64 {
	n, err := strconv.ParseInt(cmp.Or(word, "0"), 10, 64)
	if err != nil {
		s.t.Fatalf("line %d: %v", s.line, err)
	}
	return n
}

func (s *script) rate(word string) int64 {
	if word == "auto" {
		return settings.Auto
	}
	return s.number(word)
}

func (s *script) seconds(word string) time.Duration {
	return time.Duration(s.number(strings.TrimSuffix(word, "s"))) * time.Second
}

func (s *script) list(word string) (brokers []int32) {
	for _, item := range split(word) {
		brokers = append(brokers, int32(s.number(item)))
	}
	return brokers
}

func (s *script) id(word string) partitions.ID {
	topic, partition, _ := strings.Cut(word, "-")
	return partitions.ID{Topic: topic, Partition: int32(s.number(partition))}
}

// resource takes a number for a broker, and any other word for a topic.
func (s *script) resource(word string) cluster.Resource {
	if broker := settings.Number(word); broker >= 0 {
		return cluster.Resource{Broker: int32(broker)}
	}
	return cluster.Resource{Topic: word}
}

func spellResource(r cluster.Resource) string { return cmp.Or(r.Topic, strconv.Itoa(int(r.Broker))) }
