package clientconfig

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A tokenRequest is OAuth's grant of client credentials.
type tokenRequest struct {
	clientID, clientSecret string
	scope, audience        string
	encodeHeader           bool // URL-encode the id and the secret
}

// tokenServer gets tokens from the URL in address. The ssl.* settings in trust
// are the token server's, and have nothing to do with the brokers'.
func tokenServer(address property, request tokenRequest, trust File) (tokenSource, error) {
	u, err := url.Parse(address.value)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, address.errorf("it must be the token server's URL, as in https://HOST/PATH")
	}
	d, err := trust.dialer()
	if err != nil {
		return nil, err
	}
	var transport http.RoundTripper = &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: d.config(u.Hostname()), DisableKeepAlives: true,
	}
	if !request.encodeHeader {
		transport = unencodedHeader{transport, request}
	}
	client := &http.Client{
		Transport: transport,
		// The secret goes only to the server that the file names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	config := clientcredentials.Config{
		ClientID: request.clientID, ClientSecret: request.clientSecret, AuthStyle: oauth2.AuthStyleInHeader,
		TokenURL: address.value, Scopes: strings.Fields(request.scope),
	}
	if request.audience != "" {
		config.EndpointParams = url.Values{"audience": {request.audience}}
	}
	// The rest of a URL can hold a secret.
	step := "an OAuth token from " + u.Scheme + "://" + u.Host
	tokens := &renewing[string]{fetch: func(ctx context.Context) (string, time.Time, error) {
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
		if err != nil {
			return "", time.Time{}, stepFailed(step, tokenFailure(err, trust))
		}
		return token.AccessToken, token.Expiry, nil
	}}
	return tokens.get, nil
}

// unencodedHeader sends the id and the secret as they are, as Kafka and Strimzi
// do. The oauth2 package URL-encodes them, which not every server undoes.
type unencodedHeader struct {
	next    http.RoundTripper
	request tokenRequest
}

func (h unencodedHeader) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.SetBasicAuth(h.request.clientID, h.request.clientSecret)
	return h.next.RoundTrip(req)
}

// tokenAdvice has the error codes of RFC 6749.
var tokenAdvice = map[string]string{
	"invalid_client":         "check the client's id and secret",
	"invalid_grant":          "check the client's id and secret",
	"unauthorized_client":    "check the client's secret, and that it may use the grant of client credentials",
	"unsupported_grant_type": "the server must offer the grant of client credentials",
	"invalid_scope":          "check the scope",
	"invalid_request":        "check the URL, the scope and the audience",
}

// tokenFailure says why no token came. It quotes none of the server's answer,
// which can repeat the secret or hold a token.
func tokenFailure(err error, trust File) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		if advice, known := tokenAdvice[refusal.ErrorCode]; known {
			return fmt.Errorf("it answered HTTP %d, %s; %s", status, refusal.ErrorCode, advice)
		}
		if status >= http.StatusInternalServerError {
			return fmt.Errorf("it answered HTTP %d", status)
		}
		return fmt.Errorf("it answered HTTP %d; check the URL, and the client's id and secret", status)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("its certificate is from an unknown authority; name that with %s inside sasl.jaas.config", trust.get("ssl.truststore.location").key)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errNoAnswer
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return errors.New("its answer holds no token; check the URL")
}
