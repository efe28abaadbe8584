package clientconfig

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

type explained struct {
	cause error
	text  string
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// Explain returns err with a failed handshake put in words: which step failed,
// and which property to change. Any other error is returned as it is.
func (f File) Explain(err error) error {
	if _, done := errors.AsType[explained](err); done || err == nil {
		return err
	}
	cause, finding, advice := f.diagnose(err)
	if finding == "" {
		return err
	}
	where := " in " + f.path
	if f.path == "" {
		where = " in a file of client properties, and pass that with --command-config"
	}
	text := finding + "; " + advice + where
	// The words before the cause name the address, and stay.
	if before, _, found := strings.Cut(err.Error(), cause); found {
		return explained{err, strings.TrimSuffix(before, "unable to dial: ") + text}
	}
	return explained{err, err.Error() + ": " + text}
}

// diagnose returns the text of the error that it knows within err, what that
// means, and what to do.
func (f File) diagnose(err error) (cause, finding, advice string) {
	if failed, ok := errors.AsType[handshakeError](err); ok {
		finding, advice = f.diagnoseTLS(failed.error)
		if closed, ok := errors.AsType[*kgo.ErrFirstReadEOF](err); ok { // its text hides the cause's
			return closed.Error(), finding, advice
		}
		return failed.Error(), finding, advice
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		// Under TLS 1.3 a client's certificate is refused after its handshake.
		finding, advice = f.diagnoseTLS(alert)
		return alert.Error(), finding, advice
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		finding, advice = f.diagnoseSASL(refusal, err.Error())
		return refusal.Message, finding, advice
	}

	// franz-go tells these apart only in words.
	closed, isClosed := errors.AsType[*kgo.ErrFirstReadEOF](err)
	switch text := err.Error(); {
	case strings.Contains(text, "appear to be a tls alert"):
		return "invalid large response size", "TLS expected: the broker speaks TLS on this port", f.useProtocol(true, f.usesSASL())
	case !isClosed:
	case strings.Contains(text, "is SASL missing") && !f.usesSASL():
		return closed.Error(), "SASL expected: the broker hung up on the first request that needs a login", f.useProtocol(f.usesTLS(), true)
	case strings.Contains(text, "is TLS missing") && !f.usesTLS():
		return closed.Error(), "TLS expected, most likely: the broker hung up on a plaintext request", f.useProtocol(true, f.usesSASL())
	case strings.Contains(text, "is TLS missing"):
		return closed.Error(), "the broker hung up after the TLS handshake, as it does when it wants a client certificate that it trusts", "check ssl.keystore.location"
	}
	return "", "", ""
}

func (File) useProtocol(withTLS, withSASL bool) string {
	switch {
	case withTLS && withSASL:
		return "set security.protocol=SASL_SSL, sasl.mechanism and sasl.jaas.config"
	case withTLS:
		return "set security.protocol=SSL or SASL_SSL"
	}
	return "set security.protocol=SASL_PLAINTEXT, sasl.mechanism and sasl.jaas.config"
}

func (f File) diagnoseTLS(err error) (finding, advice string) {
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok && unknown.Cert != nil {
		return fmt.Sprintf("unknown authority: the broker's certificate was issued by %q, which is not trusted", unknown.Cert.Issuer),
			"name that authority's certificate with ssl.truststore.location"
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		names := wrong.Certificate.DNSNames
		for _, ip := range wrong.Certificate.IPAddresses {
			names = append(names[:len(names):len(names)], ip.String())
		}
		if len(names) == 0 {
			names = []string{wrong.Certificate.Subject.CommonName}
		}
		return fmt.Sprintf("wrong host name: the broker's certificate is for %q, not for %q", strings.Join(names, ", "), wrong.Host),
			"use a name that it has, or turn off this one check with an empty ssl.endpoint.identification.algorithm"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		return "invalid certificate: the broker's chain fails with " + invalid.Error(), "check it, this machine's clock, and ssl.truststore.location"
	}
	alert, isAlert := errors.AsType[*net.OpError](err)
	isAlert = isAlert && alert.Op == "remote error"
	hasKey := f.get("ssl.keystore.location").set() || f.get("ssl.keystore.key").set()
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "", ""
	case isAlert && strings.Contains(err.Error(), "certificate") && !hasKey:
		return "client certificate expected: the broker asks for mutual TLS", "name the client's key and certificate with ssl.keystore.location"
	case isAlert && strings.Contains(err.Error(), "certificate"):
		return fmt.Sprintf("client certificate refused: it has expired, or the broker does not trust its issuer (%v)", alert.Err), "check ssl.keystore.location"
	case errors.Is(err, context.DeadlineExceeded):
		return "the TLS handshake timed out: the broker is stalled, or has no TLS on this port", "check the port, and security.protocol"
	case notTLS, errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return "no TLS on this port: the broker broke off the TLS handshake", "use the port of its TLS listener, or check security.protocol"
	}
	return fmt.Sprintf("the TLS handshake failed (%v)", err), "check ssl.enabled.protocols and ssl.keystore.location"
}

func (f File) diagnoseSASL(refusal *kerr.Error, text string) (finding, advice string) {
	switch refusal.Code {
	case kerr.SaslAuthenticationFailed.Code:
		return f.diagnoseRefusal(text)
	case kerr.UnsupportedSaslMechanism.Code:
		return "wrong mechanism: the broker does not offer " + f.mechanismName() + " on this port", "check sasl.mechanism"
	case kerr.IllegalSaslState.Code:
		return "no SASL on this port: the broker takes no login here", "use the port of its SASL listener, or check security.protocol"
	}
	return "", ""
}

// mskReason finds the words in MSK's "[REQUEST ID]: Access denied". It stops at
// anything else, since the rest can quote the signed request.
var mskReason = regexp.MustCompile(`\]: ([A-Z][a-z]*(?: [a-z]+)+)`)

func (f File) diagnoseRefusal(text string) (finding, advice string) {
	switch {
	case f.usesIAM():
		finding = "AWS identity refused: the broker did not accept the signed login"
		if reason := mskReason.FindStringSubmatch(text); reason != nil {
			finding += " (" + reason[1] + ")"
		}
		return finding, "check that the identity has kafka-cluster:Connect, and the profile or role"
	case f.mechanismName() == "OAUTHBEARER":
		return "token refused: the broker did not accept the OAuth token, and its log says why", "check the token server, scope, audience and extensions"
	case f.mechanismName() == "GSSAPI":
		return "ticket refused: the broker did not accept the Kerberos ticket, and its log says why", "check the broker's keytab, and " + serviceNameKey
	}
	l, _ := f.login() // a client was made from it, so it is sound
	finding = fmt.Sprintf("wrong password or unknown user: the broker refused %s with %s", shown(l.options["username"]), f.mechanismName())
	password := l.options["password"]
	if raw, ok := latin1(password); ok && raw != password && utf8.ValidString(raw) {
		return finding, `as Kafka reads the file as ISO-8859-1, write characters beyond ASCII as \uXXXX in sasl.jaas.config`
	}
	return finding, "check sasl.jaas.config"
}
