package journaltest

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// A call is a Load or a Save, with what it returned.
type call struct {
	key     string
	saves   bool
	value   string // that was saved or loaded; "" is no document
	expects string // the value whose version the Save was given
	err     error
}

// model is a register whose values never repeat, but for "". A Save that failed with no
// conflict may have been made at any later time, or never.
var model = porcupine.NondeterministicModel{
	Init: func() []any { return []any{""} },
	Step: func(state, input, _ any) []any {
		c, now := input.(call), state.(string)
		var next []any
		switch {
		case !c.saves && c.value == now, errors.Is(c.err, reassign.ErrConflict) && c.expects != now:
			return []any{now}
		case !c.saves, errors.Is(c.err, reassign.ErrConflict):
			return nil
		case c.err != nil:
			next = append(next, now)
		}
		if c.expects == now {
			next = append(next, c.value)
		}
		return next
	},
}

// Counts say how the Saves of a race went.
type Counts struct{ Saved, Conflicts, Unknown int }

// Race has one writer for each journal load and save two keys until meanwhile returns.
// One Save in ten deletes, and one in bigEvery is a document of several records. The
// test fails unless the history of each key is linearizable.
func Race(t *testing.T, journals []reassign.Journal, pause time.Duration, bigEvery int, meanwhile func()) Counts {
	t.Helper()
	var (
		clock   atomic.Int64
		stop    atomic.Bool
		writers sync.WaitGroup
		mu      sync.Mutex
		history = map[string][]porcupine.Operation{}
		counts  Counts
	)
	record := func(writer int, began int64, c call) {
		mu.Lock()
		defer mu.Unlock()
		op := porcupine.Operation{ClientId: writer, Input: c, Call: began, Return: clock.Add(1)}
		switch {
		case !c.saves:
		case c.err == nil:
			counts.Saved++
		case errors.Is(c.err, reassign.ErrConflict):
			counts.Conflicts++
		default:
			counts.Unknown++
			op.Return = math.MaxInt64
		}
		history[c.key] = append(history[c.key], op)
	}
	filler := make([]byte, 1200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(filler) // it cannot fail
	for writer, j := range journals {
		writers.Go(func() {
			rng := rand.New(rand.NewPCG(uint64(writer), 0))
			for n := 0; !stop.Load(); n++ {
				time.Sleep(time.Duration(rng.Int64N(int64(pause))))
				key, began := []string{"a", "b"}[rng.IntN(2)], clock.Add(1)
				data, version, err := j.Load(t.Context(), key)
				if err != nil {
					continue
				}
				loaded, rest, _ := bytes.Cut(data, []byte("\n"))
				if len(rest) > 0 && !bytes.Equal(rest, filler) {
					t.Errorf("document %s is torn", loaded)
				}
				record(writer, began, call{key: key, value: string(loaded)})

				c := call{key: key, saves: true, value: fmt.Sprint(writer, "/", n), expects: string(loaded)}
				data = []byte(c.value + "\n")
				switch {
				case rng.IntN(10) == 0 && version != "":
					c.value, data = "", nil
				case rng.IntN(bigEvery) == 0:
					data = append(data, filler...)
				}
				began = clock.Add(1)
				_, c.err = j.Save(t.Context(), key, data, version)
				record(writer, began, c)
			}
		})
	}
	func() {
		defer writers.Wait()
		defer stop.Store(true)
		meanwhile()
	}()
	for key, operations := range history {
		if !porcupine.CheckOperations(model.ToModel(), operations) {
			t.Errorf("the %d calls for key %s are not linearizable", len(operations), key)
		}
	}
	return counts
}
