package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

const serviceNameKey = "sasl.kerberos.service.name"

// gssapi is the mechanism for Kerberos. It keeps a ticket-granting ticket, and
// asks the KDC for a broker's ticket at each login.
type gssapi struct {
	service string
	conf    *config.Config
	tgt     *renewing[ticket]
}

func kerberosMechanism(f File, l login) (sasl.Mechanism, error) {
	named, option := f.get(serviceNameKey), l.options["serviceName"]
	service := cmp.Or(named.value, option)
	switch {
	case service == "":
		return nil, named.errorf("it is not set; it is the first part of the brokers' principal, often kafka")
	case option != "" && option != service:
		return nil, named.errorf("sasl.jaas.config has another serviceName; keep one")
	case !l.isOn("useKeyTab") && !l.isOn("useTicketCache"):
		return nil, l.from.errorf(`it needs useKeyTab=true with keyTab="…" and principal="…", or useTicketCache=true`)
	}
	conf, err := readKrb5Conf()
	if err != nil {
		return nil, err
	}
	tgt, err := ticketsFor(l, conf)
	return gssapi{service, conf, tgt}, err
}

func (gssapi) Name() string { return "GSSAPI" }

func (m gssapi) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	tgt, err := m.tgt.get(context.WithoutCancel(ctx)) // which has the same limit, and remembers running into it
	if err != nil {
		return nil, nil, err
	}
	host = principalHost(ctx, host)
	type opening struct {
		session sasl.Session
		first   []byte
	}
	opened, err := askKDC(ctx, func() (opening, error) {
		client, err := tgt.client(m.conf)
		if err != nil {
			return opening{}, err
		}
		defer client.Destroy()
		session, first, err := kerberos.Auth{Client: client, Service: m.service}.AsMechanism().Authenticate(ctx, net.JoinHostPort(host, port))
		return opening{session, first}, err
	})
	if err != nil {
		return nil, nil, stepFailed("a Kerberos ticket for the service "+shown(m.service+"/"+host), err)
	}
	return opened.session, opened.first, nil
}

// principalHost returns the name that a broker's principal has for its host. Like
// Kafka's client, it looks up the name of an IP address.
func principalHost(ctx context.Context, host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
			host = names[0]
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// kdcAdvice puts gokrb5's common errors in words. It tells them apart only by their text.
var kdcAdvice = []struct{ text, advice string }{
	{"KDC_ERR_C_PRINCIPAL_UNKNOWN", "the KDC does not know the principal"},
	{"KDC_ERR_S_PRINCIPAL_UNKNOWN", "the KDC does not know the service; check " + serviceNameKey + ", and use the broker's full host name"},
	{"KDC_ERR_PREAUTH_FAILED", "the KDC has another key than the keytab; export the keytab again"},
	{"password/keytab incorrect", "the KDC has another key than the keytab; export the keytab again"},
	{"KRB_AP_ERR_SKEW", "this machine's clock is too far from the KDC's"},
}

// askKDC runs an exchange of gokrb5, which takes no context, and leaves it to its
// own timeouts if ctx ends first.
func askKDC[T any](ctx context.Context, exchange func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		done <- withoutPanic(func() (err error) {
			value, err = exchange()
			return err
		})
	}()
	select {
	case <-ctx.Done():
		return none, fmt.Errorf("the KDC gave %w", errNoAnswer)
	case err := <-done:
		if err == nil {
			return value, nil
		}
		for _, known := range kdcAdvice {
			if strings.Contains(err.Error(), known.text) {
				return none, errors.New(known.advice)
			}
		}
		if _, cause, found := strings.Cut(err.Error(), "_REQ to KDC: "); found {
			return none, fmt.Errorf("the KDC cannot be reached; check krb5.conf (%s)", cause)
		}
		return none, err
	}
}
