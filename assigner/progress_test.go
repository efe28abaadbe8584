package assigner_test

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/internal/clustergen"
)

func TestProgress(t *testing.T) {
	s := clustergen.Small[0].Snapshot(1)
	for balance, want := range map[assigner.Balance][]assigner.Stage{
		assigner.BalanceBrokers: {assigner.StageReplicas, assigner.StageLeaders},
		assigner.BalanceLeaders: {assigner.StageLeaders},
		assigner.BalanceDisk:    {assigner.StageLoad, assigner.StageLeaders},
	} {
		var stages []assigner.Stage
		var excesses []int
		assign(t, s, assigner.Options{Balance: balance, OnProgress: func(p assigner.Progress) {
			stages, excesses = append(stages, p.Stage), append(excesses, p.Excess)
		}})
		if got := slices.Compact(stages); !slices.Equal(got, want) {
			t.Errorf("%s: the stages are %v, want %v", balance, got, want)
		}
		if slices.Max(excesses) == 0 || excesses[len(excesses)-1] != 0 {
			t.Errorf("%s: the excesses %v do not come down to 0", balance, excesses)
		}
	}
}

func TestCancelInMidSolve(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last assigner.Stage
	_, err := assigner.Assign(ctx, clustergen.Small[0].Snapshot(1), assigner.Options{OnProgress: func(p assigner.Progress) {
		last = p.Stage
		if p.Excess > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || last != assigner.StageReplicas {
		t.Errorf("got %v in the stage %s", err, last)
	}
}

func TestCountsAreTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	s := clustergen.Shape{Racks: []int{5, 4, 2}, Empty: []int{1, 1, 1}, Partitions: 8000, Factors: []int{2, 3, 4}, Grown: true, RackBlind: true}.Snapshot(1)
	for _, balance := range exactBalances {
		runtime.GOMAXPROCS(1)
		one := assign(t, s, assigner.Options{Balance: balance})
		runtime.GOMAXPROCS(8)
		if many := assign(t, s, assigner.Options{Balance: balance}); !reflect.DeepEqual(one.Plan, many.Plan) {
			t.Errorf("%s: one core and eight give different plans", balance)
		}
	}
}
