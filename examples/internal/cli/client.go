package cli

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
	"github.com/evenkeel-kafka/evenkeel/zk"
)

// connections holds one client for each source that a session has used.
type connections struct {
	mu        sync.Mutex
	brokers   map[Source]*kgo.Client
	ensembles map[string]*zk.Cluster
	closers   []func()

	configMu sync.Mutex
	configs  map[string]clientconfig.File
}

func (c *connections) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, closer := range c.closers {
		closer()
	}
	c.brokers, c.ensembles, c.closers = nil, nil, nil
}

// Client returns the session's client for its brokers. The session closes it.
func (s *Session) Client() (*kgo.Client, error) {
	s.conns.mu.Lock()
	defer s.conns.mu.Unlock()
	if client := s.conns.brokers[s.Source]; client != nil {
		return client, nil
	}
	client, err := s.NewClient()
	if err != nil {
		return nil, err
	}
	if s.conns.brokers == nil {
		s.conns.brokers = map[Source]*kgo.Client{}
	}
	s.conns.brokers[s.Source] = client
	s.conns.closers = append(s.conns.closers, client.Close)
	return client, nil
}

// NewClient returns another client with more options, for the caller to close.
func (s *Session) NewClient(extra ...kgo.Opt) (*kgo.Client, error) {
	opts, err := s.ClientOptions()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(append(opts, extra...)...)
	if err != nil {
		return nil, Invalidf("broker address %q: %w", s.Source.BrokerAddr, err)
	}
	return client, nil
}

// ClientOptions returns what a client needs to reach the session's brokers.
func (s *Session) ClientOptions() ([]kgo.Opt, error) {
	if s.Source.BrokerAddr == "" && s.Source.ZKAddr != "" {
		return nil, Invalidf("this cannot be done through ZooKeeper; pass --broker-addr HOST:PORT instead")
	}
	if s.Source.BrokerAddr == "" {
		return nil, Invalidf("this command needs a running cluster; pass --broker-addr HOST:PORT")
	}
	if err := s.checkSource(); err != nil {
		return nil, err
	}
	config, err := s.clientConfig()
	if err != nil {
		return nil, err
	}
	opts, err := config.Options()
	if err != nil {
		return nil, InFile(s.Source.CommandConfig, err)
	}
	seeds, err := config.SeedBrokers(s.Source.BrokerAddr)
	if err != nil {
		return nil, err
	}
	return append(opts, kgo.SeedBrokers(seeds...), kgo.ClientID("evenkeel")), nil
}
