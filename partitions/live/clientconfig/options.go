package clientconfig

import (
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

// Options returns the options for the file at path: TLS, SASL, and the seed
// brokers if the file sets bootstrap.servers. Append [kgo.SeedBrokers] to use
// other brokers. An empty path is no file, and gives no options.
//
// It dials nothing. An error names the file and line, and matches
// partitions.ErrInvalid.
func Options(path string) ([]kgo.Opt, error) {
	if path == "" {
		return nil, nil
	}
	opts, err := readOptions(path)
	if err != nil {
		return nil, invalid.Errorf("%s: %v", path, err)
	}
	return opts, nil
}

func readOptions(path string) ([]kgo.Opt, error) {
	f, err := Read(path)
	if err != nil {
		return nil, err
	}
	opts, err := f.Options()
	if err != nil {
		return nil, err
	}
	list, err := f.BootstrapServers()
	if err != nil {
		return nil, err
	}
	if list == "" {
		return opts, nil
	}
	seeds, err := f.SeedBrokers(list)
	if err != nil {
		return nil, err
	}
	return append(opts, kgo.SeedBrokers(seeds...)), nil
}

// SeedBrokers splits a list of brokers in the form of bootstrap.servers. It
// refuses an address such as SSL://HOST:PORT if the file does not turn TLS on.
func (f File) SeedBrokers(list string) ([]string, error) {
	if strings.Contains(list, "@") {
		return nil, invalid.Errorf("a broker address takes no user or password; put them in the file for --command-config")
	}
	seeds := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(seeds) == 0 {
		return nil, invalid.Errorf("broker address %q names no host; pass HOST:PORT", list)
	}
	for i, seed := range seeds {
		// Kafka's tools take a listener's name before the host, and ignore it.
		name, addr, found := strings.Cut(seed, "://")
		if !found {
			continue
		}
		if !f.usesTLS() && strings.HasSuffix(strings.ToUpper(name), "SSL") {
			return nil, invalid.Errorf("%s asks for TLS, which only security.protocol in the file for --command-config turns on", seed)
		}
		seeds[i] = addr
	}
	return seeds, nil
}
