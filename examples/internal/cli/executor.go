package cli

import (
	"context"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
)

// Executor returns an executor for the session's live cluster, with the cluster's
// journal if it has one, and otherwise with that in the state directory.
func (s *Session) Executor(ctx context.Context) (*reassign.Executor, error) {
	cluster, err := s.clusterForMoves(ctx)
	if err != nil {
		return nil, err
	}
	journal, err := s.journal(ctx)
	if err != nil {
		return nil, err
	}
	return reassign.New(cluster, journal), nil
}

// ExecutorWithoutJournal is [Session.Executor] for what can be done when the journal cannot be read.
func (s *Session) ExecutorWithoutJournal(ctx context.Context) (*reassign.Executor, error) {
	cluster, err := s.clusterForMoves(ctx)
	return reassign.New(cluster, nil), err
}

func (s *Session) clusterForMoves(ctx context.Context) (reassign.Cluster, error) {
	if s.Source.ZKAddr != "" {
		return s.ZooKeeperForMoves(ctx)
	}
	client, err := s.Client()
	if err != nil {
		return nil, err
	}
	return reassign.Brokers(client), nil
}
