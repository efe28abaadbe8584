package reassign_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestHistory(t *testing.T) {
	simulate(t, "names each run, so that it can be rolled back", func(b *bench) {
		ctx, first, second := b.t.Context(), b.Add("a", 1000, 0, 1), b.Add("b", slow, 0)
		b.opts.By = "ana@host"
		b.mustApply(planOf(change(first, 2, 1)))
		b.step(planOf(change(second, 1)))
		_, err := b.ex().Cancel(ctx, reassign.Which{}, b.opts)
		b.wantErr(err, nil)
		plan, err := b.ex().PlanOf(ctx, 1)
		b.wantErr(err, nil)
		_, err = b.ex().Rollback(ctx, plan, b.opts)
		b.wantErr(err, nil)
		b.wantOn(first, 0, 1)
		b.step(planOf(change(second, 2)))

		history, err := b.ex().History(ctx)
		b.wantErr(err, nil)
		if diff := cmp.Diff([]reassign.PastRun{
			{Number: 1, By: "ana@host", Partitions: 1, Topics: []string{"a"}, Bytes: 1000, Done: 1},
			{Number: 2, By: "ana@host", Partitions: 1, Topics: []string{"b"}, Bytes: slow, Cancelled: true},
			{Number: 3, By: "ana@host", Partitions: 1, Topics: []string{"a"}, Bytes: 1000, Done: 1, Rollback: true},
			{Number: 4, By: "ana@host", Partitions: 1, Topics: []string{"b"}, Bytes: slow},
		}, history.Runs, cmpopts.IgnoreTypes(time.Time{})); diff != "" {
			b.t.Fatal(diff)
		}
		if ended, last := history.Runs[0], history.Runs[3]; !ended.Ended.After(ended.Began) || !last.Ended.IsZero() || last.Began.IsZero() {
			b.t.Errorf("the times are in %+v and %+v", ended, last)
		}
		_, err = b.ex().PlanOf(ctx, 9)
		b.wantErr(err, partitions.ErrInvalid, "no run 9")
	})
	simulate(t, "has the runs of the first release", func(b *bench) {
		r := resume(b, "run-finished", true)
		history, err := r.executor.History(r.ctx)
		if b.wantErr(err, nil); len(history.Runs) != 1 || history.Runs[0].Partitions != 3 || history.Runs[0].Done != -1 {
			b.t.Errorf("got %+v", history)
		}
	})
}

func TestEventsForMachines(t *testing.T) {
	simulate(t, "have their facts as fields", func(b *bench) {
		var log bytes.Buffer
		logger, show := slog.New(slog.NewJSONHandler(&log, nil)), b.opts.OnEvent
		ctx, stop := context.WithCancel(b.t.Context())
		b.opts.OnEvent = func(e reassign.Event) {
			logger.Info(e.Message, "", e)
			if show(e); b.steps == 80 {
				stop()
			}
		}
		b.opts.MaxMoves = 1
		p, err := b.ex().Apply(ctx, planOf(change(b.Add("a", 1, 0), 2), change(b.Add("a", 2_000_000, 0), 1), change(b.Add("a", 5, 0), 1)), b.opts)
		b.wantErr(err, context.Canceled)
		for _, want := range []string{
			`"msg":"0 to 1","event":"started","topic":"a","partition":1,"from":[0],"to":[1],"bytes":2000000}`,
			`"event":"ended","topic":"a","partition":0,"from":[0],"to":[2],"bytes":1,"state":"done"}`,
			`"bytes_per_sec":1000,"seconds_left":1922,"brokers":[{"broker":1,"bytes":2000005,"bytes_copied":78000},{"broker":2,"bytes":1,"bytes_copied":1}]}`,
		} {
			if !strings.Contains(log.String(), want) {
				b.t.Errorf("the log lacks %s; it ends with %s", want, log.Bytes()[log.Len()-400:])
			}
		}
		b.wantErr(wantOutcome(p.Results, nil, "a-0 done, a-1 moving, a-2 not-started", nil), nil)
	})
	simulate(t, "do not announce what was done before", func(b *bench) {
		running, waiting := b.Add("a", 3000, 0), b.Add("a", 1, 0)
		plan := planOf(change(running, 1), change(waiting, 1))
		b.opts.MaxMoves = 1
		b.step(plan)
		b.theirs(waiting, 1)
		b.Tick()
		b.events = nil
		b.mustApply(plan)
		if all := strings.Join(b.events, "\n"); strings.Contains(all, "started") {
			b.t.Error(all)
		}
	})
}

func TestAnEventKeepsItsEncoding(t *testing.T) {
	got, err := json.Marshal(reassign.Event{Kind: reassign.EventNote, Message: "m"})
	const want = `{"Kind":"note","ID":{"topic":"","partition":0},"Message":"m","State":"","Progress":{"finished":false,"partitions":0,"waiting":0,"moving":0,"done":0,"undone":0,"bytes":0,"bytes_copied":0}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestARunThatIsNamedIsNotBegunAnew(t *testing.T) {
	simulate(t, "after a cancel", func(b *bench) {
		id := b.Add("a", slow, 0)
		plan := planOf(change(id, 1))
		b.step(plan)
		_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
		b.wantErr(err, nil)
		_, err = b.ex().Step(b.t.Context(), plan, reassign.Options{OnlyRun: 1})
		b.wantErr(err, reassign.ErrCancelled)
		b.wantOn(id, 0)
	})
}
