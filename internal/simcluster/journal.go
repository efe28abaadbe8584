package simcluster

import (
	"context"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// A Doc is one document of the journal.
type Doc struct {
	Data    []byte
	Version string
}

// Load implements [reassign.Journal].
func (s *Cluster) Load(_ context.Context, key string) ([]byte, string, error) {
	if s.killed() {
		return nil, "", ErrKilled
	}
	return s.Docs[key].Data, s.Docs[key].Version, nil
}

// Save implements [reassign.Journal].
func (s *Cluster) Save(_ context.Context, key string, data []byte, version string) (next string, err error) {
	if s.Docs[key].Version != version {
		return "", reassign.ErrConflict
	}
	err = s.Call("Save", func() {
		s.Largest = max(s.Largest, len(data))
		delete(s.Docs, key)
		if data != nil {
			next = strconv.Itoa(s.Changes)
			s.Docs[key] = Doc{data, next}
		}
	})
	return next, err
}
