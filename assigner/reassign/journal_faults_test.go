package reassign_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// A flakyJournal fails some of its calls, which it counts from 1.
type flakyJournal struct {
	*bench
	calls, from, to int
	lands           bool // a Save that fails is made all the same
}

func (j *flakyJournal) fails() bool {
	j.calls++
	return j.calls >= j.from && j.calls <= j.to
}

func (j *flakyJournal) Load(ctx context.Context, key string) ([]byte, string, error) {
	if j.fails() {
		return nil, "", errors.New("timed out")
	}
	return j.sim.Load(ctx, key)
}

func (j *flakyJournal) Save(ctx context.Context, key string, data []byte, version string) (string, error) {
	if !j.fails() {
		return j.sim.Save(ctx, key, data, version)
	}
	if j.lands {
		_, _ = j.sim.Save(ctx, key, data, version) // its answer is lost
	}
	return "", errors.New("timed out")
}

func TestApplyOutlastsAFailingJournal(t *testing.T) {
	for _, lands := range []bool{false, true} {
		// One failure may come at any call, and an outage at any after the first step.
		for length, first := range map[int]int{1: 1, 9: 14} {
			for from, reached := first, true; reached; from++ {
				simulate(t, fmt.Sprint(lands, length, from), func(b *bench) {
					id, j := b.Add("a", 2000, 0), &flakyJournal{bench: b, from: from, to: from + length - 1, lands: lands}
					b.Fail = func(request string) error {
						if request == "Submit" && !bytes.Contains(b.Docs["state.sim"].Data, []byte(`"sent":"0"`)) {
							b.Faultf("the move was sent before the journal had it")
						}
						return nil
					}
					p, err := reassign.New(b.sim, j).Apply(b.t.Context(), planOf(change(id, 1)), b.opts)
					reached = j.calls >= from
					if b.wantErr(err, nil); p.Done != 1 || b.Submitted != 1 {
						b.t.Errorf("got %+v after %d reassignments", p, b.Submitted)
					}
					b.wantSettings(nil)
				})
			}
		}
	}
	simulate(t, "and undoes a cut at once", func(b *bench) {
		plan := planOf(change(b.Add("a", 4096, 0), 1))
		b.OldData, b.opts.Allow.DeleteRecords, b.opts.ShrinkRetention = true, true, map[string]time.Duration{"a": time.Hour}
		back := time.Now().Add(time.Minute)
		b.Fail = func(request string) error {
			if time.Until(back) < 55*time.Second && b.Configs[onTopic("a", retention)] != "" {
				b.Faultf("retention is cut %s before the journal is back", time.Until(back))
			}
			if request == "Save" && b.steps > 0 && time.Now().Before(back) {
				return errors.New("full")
			}
			return nil
		}
		b.mustApply(plan)
		b.wantSettings(nil)
	})
}

func TestDamageThatIsValidJSON(t *testing.T) {
	misspell := func(doc []byte) []byte { return bytes.Replace(doc, []byte(`"held"`), []byte(`"hold"`), 1) }
	for name, c := range map[string]struct {
		edit func([]byte) []byte
		want error
	}{
		"a misspelt key":       {misspell, reassign.ErrDamaged},
		"with no checksum":     {func(doc []byte) []byte { return misspell(reassign.WithoutChecksum(doc)) }, reassign.ErrDamaged},
		"another value":        {func(doc []byte) []byte { return bytes.Replace(doc, []byte(`"before":"5"`), []byte(`"before":"6"`), 1) }, reassign.ErrDamaged},
		"a checksum taken out": {reassign.WithoutChecksum, nil},
		"indented": {func(doc []byte) []byte {
			var indented bytes.Buffer
			_ = json.Indent(&indented, doc, "", "  ") // a failure leaves it empty, which is damage
			return indented.Bytes()
		}, nil},
	} {
		simulate(t, name, func(b *bench) {
			midRun(b, b.sim)
			doc := b.Docs["state.sim"]
			b.Docs["state.sim"] = simDoc{Data: c.edit(doc.Data), Version: doc.Version}
			_, err := b.ex().Cancel(b.t.Context(), reassign.Which{}, b.opts)
			b.wantErr(err, c.want)
		})
	}
}

func TestChangesOutsideARunAreJournalled(t *testing.T) {
	for _, writable := range []bool{true, false} {
		for request, c := range map[string]struct {
			do     func(*bench) error
			logged string
		}{
			"Cancel": {func(b *bench) error {
				_, err := b.ex().Cancel(b.t.Context(), reassign.Which{All: true}, b.opts)
				b.wantOn(b.Parts[0].ID(), 0)
				return err
			}, `"cancelled":[{"topic":"a","partition":0,"replicas":[0],"from":[1]}]`},
			"Configure": {func(b *bench) error {
				err := b.ex().ClearThrottles(b.t.Context(), []reassign.Setting{{Key: leaderRate, Value: "5"}})
				b.wantSettings(nil)
				return err
			}, `"value":"5"`},
		} {
			simulate(t, fmt.Sprint(request, writable), func(b *bench) {
				b.theirs(b.Add("a", slow, 0), 1)
				b.Configs[onBroker(0, leaderRate)] = "5"
				b.Fail = func(name string) error {
					if log := string(b.Docs["log.sim"].Data); name == request && writable && !strings.Contains(log, c.logged) {
						b.Faultf("before the change, the log has %q", log)
					}
					if name == "Save" && !writable {
						return errors.New("read-only")
					}
					return nil
				}
				b.wantErr(c.do(b), nil)
			})
		}
	}
}
