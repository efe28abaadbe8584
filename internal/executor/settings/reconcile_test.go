package settings

import (
	"strconv"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
)

func TestAReadThatShowsTheLatestRateConfirmsIt(t *testing.T) {
	name, shown := OnBroker(1, LeaderRate), map[string]string{}
	var records []Override
	step := func(rate int, lands bool) {
		value := strconv.Itoa(rate)
		records = Reconcile(records, Wants{name: {value}}, map[cluster.Resource]cluster.Settings{name.Resource: {Own: shown}}, "").Overrides
		if lands {
			shown[name.Key] = value
		}
	}
	for rate := range 20 {
		step(rate, true)
	}
	step(100, false)
	step(101, true)
	if !records[0].Unconfirmed() {
		t.Errorf("with two values that no read has shown, %+v is confirmed", records[0])
	}
	step(101, true)
	if records[0].Unconfirmed() {
		t.Errorf("%+v is still unconfirmed", records[0])
	}
}
