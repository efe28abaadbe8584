package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// maxSize bounds the properties and each store. A bundle of every public
// authority takes about 200 KiB.
const maxSize = 4 << 20

// A File is a file of client properties. The zero value is no file, and plaintext.
type File struct {
	path  string
	props map[string]property
}

// Read reads the properties at path, which may be a pipe. It opens no key store.
func Read(path string) (File, error) {
	data, err := readLimited(path)
	if err != nil {
		return File{}, err
	}
	props, err := parseProperties(data)
	return File{path, props}, err
}

// readLimited returns errors that leave the path for the caller to name.
func readLimited(path string) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxSize+1))
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return nil, failed.Err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	return data, err
}

// withoutPanic calls a library that panics on some damaged input.
func withoutPanic(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	return call()
}

var errDamaged = errors.New("the data is damaged")

func (f File) get(key string) property {
	p := f.props[key]
	p.key = cmp.Or(p.key, key)
	return p
}

// inOrder returns the properties by line.
func (f File) inOrder() []property {
	return slices.SortedFunc(maps.Values(f.props), func(a, b property) int { return cmp.Compare(a.line, b.line) })
}

// BootstrapServers returns the brokers that the file names, or "".
func (f File) BootstrapServers() (string, error) {
	p := f.get("bootstrap.servers")
	if strings.ContainsAny(p.value, `=@"'$#;`) {
		return "", p.errorf("it must be HOST:PORT, or several with commas, and nothing else")
	}
	return p.value, nil
}

func (f File) protocol() string {
	return cmp.Or(strings.ToUpper(f.get("security.protocol").value), "PLAINTEXT")
}

// Empty reports whether the file sets nothing, which Kafka takes for plaintext.
func (f File) Empty() bool { return len(f.props) == 0 }

func (f File) usesTLS() bool { return f.protocol() == "SSL" || f.protocol() == "SASL_SSL" }

func (f File) usesSASL() bool { return f.protocol() == "SASL_PLAINTEXT" || f.protocol() == "SASL_SSL" }

// Options opens the stores that the file names, and returns the options that set
// up TLS and SASL. It dials nothing: tokens and tickets are fetched when a client
// connects. The error has a line for each fault.
func (f File) Options() ([]kgo.Opt, error) {
	if err := cmp.Or(f.checkProtocol(), f.checkSupported()); err != nil {
		return nil, err
	}
	var (
		opts            []kgo.Opt
		tlsErr, saslErr error
	)
	if f.usesTLS() {
		var d dialer
		d, tlsErr = f.dialer()
		opts = append(opts, kgo.Dialer(d.dial))
	}
	if f.usesSASL() {
		var m sasl.Mechanism
		m, saslErr = f.mechanism()
		opts = append(opts, kgo.SASL(m))
	}
	if err := errors.Join(tlsErr, saslErr); err != nil {
		return nil, err
	}
	return opts, nil
}

var (
	aboutSecurity = regexp.MustCompile(`(?i)ssl|sasl|security`)
	likeKey       = regexp.MustCompile(`^[\w.-]+$`)
)

// checkProtocol takes a missing security.protocol for plaintext, as Kafka does,
// only if nothing in the file suggests that more was meant.
func (f File) checkProtocol() error {
	const choices = "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL"
	if p := f.get("security.protocol"); p.line > 0 {
		if !f.usesTLS() && !f.usesSASL() && !strings.EqualFold(p.value, "PLAINTEXT") {
			return p.errorf("it must be %s, with no quotes, comment or no-break space on the line", choices)
		}
		return nil
	}
	for _, p := range f.inOrder() {
		if !likeKey.MatchString(p.key) {
			return fmt.Errorf("line %d is not a Java property, key=value, and no line sets security.protocol", p.line)
		}
		if aboutSecurity.MatchString(p.key) || strings.Contains(p.value, "security.protocol") {
			return fmt.Errorf("line %d is about security, but security.protocol is not set, which would mean plaintext; set it to %s", p.line, choices)
		}
	}
	return nil
}

// unsupported says where to turn for what this package cannot do.
func unsupported(p property, what string) error {
	return p.errorf("%s is not supported; from Go, the evenkeel library takes any franz-go client", what)
}

// checkSupported refuses the settings that would change who we are or whom we
// trust, and that we cannot honour.
func (f File) checkSupported() error {
	foreign := map[string]string{} // librdkafka's names, and Java's for them
	if f.usesSASL() {
		foreign["sasl.mechanisms"], foreign["sasl.username"] = "sasl.mechanism", "sasl.jaas.config"
	}
	if f.usesTLS() {
		foreign["ssl.ca.location"], foreign["ssl.certificate.location"] = "ssl.truststore.location", "ssl.keystore.location"
	}
	var errs []error
	for _, p := range f.inOrder() {
		switch java := foreign[p.key]; {
		case !p.set():
		case f.usesTLS() && p.key == "ssl.engine.factory.class":
			errs = append(errs, unsupported(p, "a Java class"))
		case java != "" && !f.get(java).set():
			errs = append(errs, p.errorf("this is librdkafka's name; Kafka's Java tools and this one take %s", java))
		case f.get("config.providers").set() && strings.Contains(p.value, "${") && (strings.HasPrefix(p.key, "ssl.") || strings.HasPrefix(p.key, "sasl.")):
			errs = append(errs, p.errorf("config providers are not supported; write the value in place of ${…}"))
		}
	}
	return errors.Join(errs...)
}
