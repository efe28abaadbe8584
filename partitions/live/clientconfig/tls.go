package clientconfig

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"
	"time"
)

// dialTimeout covers the handshake too. It is below the ten seconds in which a
// broker must be found, so that a silent one is reported as a failed handshake.
const dialTimeout = 8 * time.Second

// A dialer makes TLS connections, and verifies brokers as Java does.
type dialer struct {
	roots                  *x509.CertPool // nil is the system's
	identities             []tls.Certificate
	checkHost              bool
	minVersion, maxVersion uint16
}

func (f File) dialer() (d dialer, err error) {
	var trustErr, keyErr, hostErr, versionErr error
	d.roots, trustErr = f.authorities()
	d.identities, keyErr = f.identities()

	p, given := f.props["ssl.endpoint.identification.algorithm"]
	d.checkHost = !given || p.set()
	if p.set() && !strings.EqualFold(p.value, "https") {
		hostErr = p.errorf("it must be https, or empty with no quotes to turn off the check of host names")
	}

	d.minVersion, d.maxVersion = tls.VersionTLS12, tls.VersionTLS13
	if p := f.get("ssl.enabled.protocols"); p.set() {
		if !strings.Contains(p.value, "TLSv1.2") {
			d.minVersion = tls.VersionTLS13
		}
		if !strings.Contains(p.value, "TLSv1.3") {
			d.maxVersion = tls.VersionTLS12
		}
		if d.minVersion > d.maxVersion {
			versionErr = p.errorf("it must list TLSv1.2 or TLSv1.3")
		}
	}
	return d, errors.Join(trustErr, keyErr, hostErr, versionErr)
}

// A handshakeError is a failure of TLS on a connection that was accepted.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

func (d dialer) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(raw, d.config(host))
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, handshakeError{err}
	}
	return conn, nil
}

func (d dialer) config(host string) *tls.Config {
	return &tls.Config{
		ServerName:   host,
		Certificates: d.identities,
		MinVersion:   d.minVersion,
		MaxVersion:   d.maxVersion,
		// The built-in check cannot leave out the host name alone, so verify
		// takes its place.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return d.verify(state.PeerCertificates, host) },
	}
}

// verify always checks the chain, and checks the host name unless that is off.
func (d dialer) verify(chain []*x509.Certificate, host string) error {
	if len(chain) == 0 {
		return errors.New("the server sent no certificate")
	}
	opts := x509.VerifyOptions{Roots: d.roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain[1:] {
		opts.Intermediates.AddCert(cert)
	}
	leaf := *chain[0]
	if _, err := leaf.Verify(opts); err != nil || !d.checkHost {
		return err
	}
	// Java still reads the common name when there is no DNS name, and many
	// brokers' certificates have only that. Name constraints do not cover it, so
	// it counts only under the user's own authorities.
	if len(leaf.DNSNames) == 0 && d.roots != nil && net.ParseIP(host) == nil {
		named := x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
		if named.VerifyHostname(host) == nil {
			return nil
		}
	}
	return leaf.VerifyHostname(host)
}
