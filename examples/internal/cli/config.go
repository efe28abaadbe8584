package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

// The variables that stand in for --broker-addr and --command-config.
const (
	EnvBrokerAddr    = "EVENKEEL_BROKER_ADDR"
	EnvCommandConfig = "EVENKEEL_COMMAND_CONFIG"
)

// SetCommandConfig is the setter of --command-config. It refuses an empty path,
// often an unset shell variable, which would otherwise mean plaintext.
func (src *Source) SetCommandConfig(path string) error {
	if path == "" {
		return errors.New("the path is empty")
	}
	src.CommandConfig = path
	return nil
}

// Resolve completes the source from the environment and the client properties.
// Call it once the flags are parsed.
//
// What the command line gives comes first: a source's flag, then bootstrap.servers
// in the file that --command-config names. Then come [EnvBrokerAddr], and
// bootstrap.servers in the file that [EnvCommandConfig] names.
func (s *Session) Resolve() error {
	src := &s.Source
	if src.ZKAddr != "" && src.CommandConfig != "" {
		s.Warnf("--command-config is for brokers; it does not secure the connection to ZooKeeper")
	}
	if s.HasSource() && src.BrokerAddr == "" {
		return nil
	}
	if err := s.brokersFromConfig(); err != nil {
		return err
	}
	if src.CommandConfig == "" {
		src.CommandConfig = os.Getenv(EnvCommandConfig)
	}
	if src.BrokerAddr != "" {
		return nil
	}
	src.BrokerAddr = os.Getenv(EnvBrokerAddr)
	if err := s.brokersFromConfig(); err != nil {
		return err
	}
	// A variable is easily forgotten, and the next command may change the cluster.
	// An address with @ may hold a password, and is refused later.
	if src.BrokerAddr != "" && !strings.Contains(src.BrokerAddr, "@") && IsTerminal(s.Err) {
		s.Infof("%s", s.ErrColors().Dim("Cluster, from the environment: "+render.Safe(src.BrokerAddr)))
	}
	return nil
}

// brokersFromConfig fills in a missing address from the client properties.
func (s *Session) brokersFromConfig() error {
	if s.Source.BrokerAddr != "" {
		return nil
	}
	config, err := s.clientConfig()
	if err != nil {
		return err
	}
	s.Source.BrokerAddr, err = config.BootstrapServers()
	return InFile(s.Source.CommandConfig, err)
}

// clientConfig reads each file once, since it may be a pipe from a secret store.
func (s *Session) clientConfig() (clientconfig.File, error) {
	path := s.Source.CommandConfig
	s.conns.configMu.Lock()
	defer s.conns.configMu.Unlock()
	if config, known := s.conns.configs[path]; known || path == "" {
		return config, nil
	}
	config, err := clientconfig.Read(path)
	if err != nil {
		return clientconfig.File{}, InFile(path, err)
	}
	if config.Empty() { // scripts pass one on purpose, but a pipe that failed leaves one too
		s.Warnf("%s sets nothing, so the connection is plaintext", path)
	}
	if s.conns.configs == nil {
		s.conns.configs = map[string]clientconfig.File{}
	}
	s.conns.configs[path] = config
	return config, nil
}

// Explain puts a failed handshake with the session's brokers in words. It returns
// any other error as it is.
func (s *Session) Explain(err error) error {
	s.conns.configMu.Lock()
	config := s.conns.configs[s.Source.CommandConfig]
	s.conns.configMu.Unlock()
	return config.Explain(err)
}

// Report is [Streams.Report] with failed handshakes explained.
func (s *Session) Report(err error) int { return s.Streams.Report(s.Explain(err)) }
