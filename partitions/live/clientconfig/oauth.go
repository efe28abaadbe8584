package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

// A tokenSource returns an OAuth token that has not expired, as far as it can tell.
type tokenSource func(context.Context) (string, error)

// oauthMechanism logs in as the callback handler that the file names would.
func oauthMechanism(f File, l login) (sasl.Mechanism, error) {
	switch handler := f.get(loginHandlerKey); handler.value {
	case iamOAuthHandler:
		return iamTokenMechanism(l)
	case strimziHandler:
		source, err := strimziTokens(l)
		return bearer(source, l.withPrefix("oauth.sasl.extension.")), err
	case kafkaHandler, kafkaOldHandler:
		source, err := kafkaTokens(f, l)
		return bearer(source, l.withPrefix("extension_")), err
	default:
		return nil, handler.errorf("it is not set, which means unsigned test tokens to Kafka; set it to %s", kafkaHandler)
	}
}

func bearer(source tokenSource, extensions map[string]string) sasl.Mechanism {
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := source(ctx)
		return oauth.Auth{Token: token, Extensions: extensions}, err
	})
}

// kafkaTokens reads the settings of Kafka's own handler. The properties that came
// with Kafka 4.1 win over the JAAS options.
func kafkaTokens(f File, l login) (tokenSource, error) {
	address := f.get("sasl.oauthbearer.token.endpoint.url")
	if u, err := url.Parse(address.value); err == nil && u.Scheme == "file" {
		return tokenFile(address, cmp.Or(u.Path, u.Opaque))
	}
	setting := func(key, option string) string {
		return strings.TrimSpace(cmp.Or(f.get("sasl.oauthbearer."+key).value, l.options[option]))
	}
	request := tokenRequest{
		clientID:     setting("client.credentials.client.id", "clientId"),
		clientSecret: setting("client.credentials.client.secret", "clientSecret"),
		scope:        setting("scope", "scope"),
		encodeHeader: strings.EqualFold(f.get("sasl.oauthbearer.header.urlencode").value, "true"),
	}
	// Kafka then sends the scope as it stands, so users write a space as %20.
	if decoded, err := url.QueryUnescape(request.scope); err == nil && !request.encodeHeader {
		request.scope = decoded
	}
	if request.clientID == "" || request.clientSecret == "" {
		return nil, l.from.errorf("it needs clientId and clientSecret, unless sasl.oauthbearer.client.credentials.client.id and .secret are set")
	}
	return tokenServer(address, request, l.tlsSettings(""))
}

// strimziTokens reads Strimzi's options. As in Strimzi, a variable such as
// OAUTH_CLIENT_SECRET wins over the option oauth.client.secret.
func strimziTokens(l login) (tokenSource, error) {
	for _, name := range []string{
		"access.token", "access.token.location", "token.endpoint.uri", "client.id", "client.secret", "scope", "audience",
		"ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.certificates", "ssl.endpoint.identification.algorithm",
	} {
		if value, set := os.LookupEnv("OAUTH_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_"))); set {
			l.options["oauth."+name] = value
		}
	}
	if location := l.option("oauth.access.token.location"); location.set() {
		return tokenFile(location, location.value)
	}
	if token := l.options["oauth.access.token"]; token != "" {
		return func(context.Context) (string, error) { return token, nil }, nil
	}
	// Strimzi prefers these to the client's secret, and would be another user.
	for _, name := range []string{"oauth.refresh.token", "oauth.refresh.token.location", "oauth.password.grant.username"} {
		if p := l.option(name); p.set() {
			return nil, unsupported(p, "a grant other than client credentials")
		}
	}
	request := tokenRequest{
		clientID: l.options["oauth.client.id"], clientSecret: l.options["oauth.client.secret"],
		scope: l.options["oauth.scope"], audience: l.options["oauth.audience"],
	}
	if request.clientID == "" || request.clientSecret == "" {
		return nil, l.from.errorf("it needs oauth.client.id and oauth.client.secret, or oauth.access.token.location")
	}
	return tokenServer(l.option("oauth.token.endpoint.uri"), request, l.tlsSettings("oauth."))
}

// likeToken is the form that RFC 6750 gives a bearer token.
var likeToken = regexp.MustCompile(`^[\w.~+/-]+=*$`)

// tokenFile reads the file for each login, since another program renews it.
func tokenFile(from property, path string) (tokenSource, error) {
	read := func() (string, error) {
		data, err := readLimited(path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", shown(path), err)
		}
		text, err := decode(data)
		token := strings.TrimSpace(text)
		if err != nil || !likeToken.MatchString(token) {
			return "", errors.New(shown(path) + ": it must hold one token, and nothing else")
		}
		return token, nil
	}
	if _, err := read(); err != nil {
		return nil, from.errorf("%w", err)
	}
	return func(context.Context) (string, error) {
		token, err := read()
		if err != nil {
			return "", stepFailed("an OAuth token", err)
		}
		return token, nil
	}, nil
}
