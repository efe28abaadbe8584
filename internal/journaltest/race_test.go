package journaltest

import (
	"errors"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

func TestTheModelTellsGoodHistoriesFromBad(t *testing.T) {
	lost := errors.New("no answer")
	for name, c := range map[string]struct {
		calls []call
		want  bool
	}{
		"one wins":               {[]call{{saves: true, value: "x"}, {saves: true, value: "y", err: reassign.ErrConflict}, {value: "x"}}, true},
		"both win":               {[]call{{saves: true, value: "x"}, {saves: true, value: "y"}}, false},
		"a loser shows":          {[]call{{saves: true, value: "x"}, {saves: true, value: "y", err: reassign.ErrConflict}, {value: "y"}}, false},
		"a winner is told no":    {[]call{{saves: true, value: "x", err: reassign.ErrConflict}}, false},
		"a write is lost":        {[]call{{saves: true, value: "x"}, {value: ""}}, false},
		"an unknown one is made": {[]call{{saves: true, value: "x", err: lost}, {value: "x"}}, true},
		"or is not":              {[]call{{saves: true, value: "x", err: lost}, {value: ""}}, true},
	} {
		var history []porcupine.Operation
		for i, each := range c.calls {
			history = append(history, porcupine.Operation{Input: each, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if got := porcupine.CheckOperations(model.ToModel(), history); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
