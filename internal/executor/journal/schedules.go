package journal

import (
	"context"
	"errors"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/schedule"
)

type storedSchedule struct {
	Moves []schedule.Move `json:"moves"`
}

type namedSchedule struct {
	name string
	*schedule.Schedule
}

func scheduleKind(name string) Kind[storedSchedule] { return Kind[storedSchedule]("plan-" + name) }

// Schedule loads the schedule that a run names.
func (s *Store) Schedule(ctx context.Context, name string) (*schedule.Schedule, error) {
	if last := s.last.Load(); last != nil && last.name == name {
		return last.Schedule, nil
	}
	d, err := Open(ctx, s, scheduleKind(name))
	if err != nil {
		return nil, err
	}
	if Checksum(d.stored) != name {
		return nil, d.damaged(errors.New("this plan is missing, or was changed"))
	}
	loaded := schedule.New(d.Value.Moves)
	s.last.Store(&namedSchedule{name, loaded})
	return loaded, nil
}

// saveSchedule writes a schedule, and returns its name.
func (s *Store) saveSchedule(ctx context.Context, moves *schedule.Schedule) (string, error) {
	value := storedSchedule{moves.Moves}
	data, err := encode(&value)
	if err != nil {
		return "", err
	}
	name := Checksum(data)
	s.last.Store(&namedSchedule{name, moves})
	return name, Update(ctx, s, scheduleKind(name), func(stored *storedSchedule) { *stored = value })
}

// dropSchedule deletes a schedule. If that fails, only some space is lost.
func (s *Store) dropSchedule(ctx context.Context, name string) {
	key := s.key(string(scheduleKind(name)))
	if _, version, err := s.storage.Load(ctx, key); err == nil {
		_, _ = s.storage.Save(ctx, key, nil, version)
	}
}
