package cli_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// None of these tests makes a client, so no address is dialled.
func sessionWithConfigs(t *testing.T, src cli.Source, envAddr, envConfig string) *cli.Session {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv(cli.EnvBrokerAddr, envAddr)
	t.Setenv(cli.EnvCommandConfig, envConfig)
	for name, text := range map[string]string{
		"flag": "bootstrap.servers=flag-file.invalid", "env": "bootstrap.servers=env-file.invalid",
		"tls": "security.protocol=SSL", "iam": "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := cli.NewSession(cli.Streams{Err: io.Discard})
	s.Source = src
	return &s
}

func TestResolveOrder(t *testing.T) {
	for _, tc := range []struct {
		flags              cli.Source
		envAddr, envConfig string
		want               cli.Source
	}{
		{cli.Source{}, "", "", cli.Source{}},
		{cli.Source{BrokerAddr: "flag.invalid", CommandConfig: "flag"}, "env.invalid", "env", cli.Source{BrokerAddr: "flag.invalid", CommandConfig: "flag"}},
		{cli.Source{BrokerAddr: "flag.invalid"}, "env.invalid", "env", cli.Source{BrokerAddr: "flag.invalid", CommandConfig: "env"}},
		{cli.Source{CommandConfig: "flag"}, "env.invalid", "env", cli.Source{BrokerAddr: "flag-file.invalid", CommandConfig: "flag"}},
		{cli.Source{CommandConfig: "tls"}, "env.invalid", "env", cli.Source{BrokerAddr: "env.invalid", CommandConfig: "tls"}},
		{cli.Source{}, "env.invalid", "env", cli.Source{BrokerAddr: "env.invalid", CommandConfig: "env"}},
		{cli.Source{}, "", "env", cli.Source{BrokerAddr: "env-file.invalid", CommandConfig: "env"}},
		{cli.Source{Sample: true}, "env.invalid", "missing", cli.Source{Sample: true}},
		{cli.Source{ZKAddr: "zk.invalid"}, "env.invalid", "env", cli.Source{ZKAddr: "zk.invalid"}},
	} {
		s := sessionWithConfigs(t, tc.flags, tc.envAddr, tc.envConfig)
		// Twice, as for each line of a shell.
		if err := errors.Join(s.Resolve(), s.Resolve()); err != nil || s.Source != tc.want {
			t.Errorf("%+v with %q and %q: got %+v, %v; want %+v", tc.flags, tc.envAddr, tc.envConfig, s.Source, err, tc.want)
		}
	}
}

func TestClientOptionsRefusals(t *testing.T) {
	for want, src := range map[string]cli.Source{
		"missing: ":             {BrokerAddr: "a.invalid", CommandConfig: "missing"},
		"iam: sasl.jaas.config": {BrokerAddr: "a.invalid", CommandConfig: "iam"},
		"asks for TLS":          {BrokerAddr: "SASL_SSL://a.invalid"},
		"no user or password":   {BrokerAddr: "me:fake@a.invalid"},
	} {
		_, err := sessionWithConfigs(t, src, "", "").ClientOptions()
		if cli.ExitCode(err) != cli.ExitInvalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "fake") {
			t.Errorf("%+v: got %v, want %q", src, err, want)
		}
	}
}

func TestEmptyClientPropertiesAreNotSilent(t *testing.T) {
	s := sessionWithConfigs(t, cli.Source{BrokerAddr: "a.invalid", CommandConfig: os.DevNull}, "", "")
	var warnings strings.Builder
	s.Err = &warnings
	if _, err := s.ClientOptions(); err != nil || !strings.Contains(warnings.String(), "plaintext") {
		t.Errorf("warned %q, %v", &warnings, err)
	}
}

func TestClientPropertiesAreReadOnce(t *testing.T) {
	s := sessionWithConfigs(t, cli.Source{CommandConfig: "flag"}, "", "")
	if err := errors.Join(s.Resolve(), os.Remove("flag")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.ClientOptions(); err != nil {
		t.Error(err)
	}
	s.Source = cli.Source{CommandConfig: "missing"}
	if err := s.Resolve(); !errors.Is(err, partitions.ErrInvalid) {
		t.Errorf("a missing file gave %v", err)
	}
}
