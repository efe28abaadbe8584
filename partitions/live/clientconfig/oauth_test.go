package clientconfig

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
)

const (
	oauthHead   = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
	oauthModule = "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
	withKafkas  = oauthHead + loginHandlerKey + "=" + kafkaHandler + "\n"
	withStrimzi = oauthHead + loginHandlerKey + "=" + strimziHandler + "\n"
	endpointKey = "sasl.oauthbearer.token.endpoint.url="
)

func mechanismOf(t *testing.T, lines ...string) sasl.Mechanism {
	t.Helper()
	m, err := parse(t, lines...).mechanism()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// firstMessage returns what a broker would get, with | between the fields. It dials no broker.
func firstMessage(t *testing.T, m sasl.Mechanism) (string, error) {
	_, first, err := m.Authenticate(t.Context(), "127.0.0.1:9092")
	return strings.ReplaceAll(string(first), "\x01", "|"), err
}

// echoToken issues a token that spells out the request.
func echoToken(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"access_token": strings.Join([]string{
		r.PostFormValue("grant_type"), id, secret, r.PostFormValue("scope"), r.PostFormValue("audience"),
	}, ",")})
}

func TestOAuthSettings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echoToken))
	defer server.Close()
	t.Chdir(t.TempDir())
	write(t, "token", []byte("\ufeffa.b-c\r\n"))
	kafkas, strimzi := withKafkas+endpointKey+server.URL+"\n"+oauthModule, withStrimzi+oauthModule+`oauth.token.endpoint.uri="`+server.URL+`" `
	for text, want := range map[string]string{
		kafkas + `clientId="ops" clientSecret="a+b/c" scope="x%20y" extension_logicalCluster="lkc-1";`:            "client_credentials,ops,a+b/c,x y,|logicalCluster=lkc-1",
		kafkas + "clientId=ops clientSecret='a+b/c';\nsasl.oauthbearer.header.urlencode=true":                     "client_credentials,ops,a%2Bb%2Fc,,",
		kafkas + "clientId=old clientSecret=s;\nsasl.oauthbearer.client.credentials.client.id=new":                "client_credentials,new,s,,",
		kafkas + "clientId=ops clientSecret=s;\n" + loginHandlerKey + "=" + kafkaOldHandler:                       "client_credentials,ops,s,,",
		kafkas + ";\n" + endpointKey + "file:token":                                                               "a.b-c",
		strimzi + `oauth.client.id=ops oauth.client.secret="a+b" oauth.scope="x y" oauth.audience=kafka;`:         "client_credentials,ops,a+b,x y,kafka",
		strimzi + `oauth.access.token="a.b" oauth.sasl.extension.pool="1";`:                                       "a.b|pool=1",
		strimzi + `oauth.access.token="old" oauth.access.token.location="token" oauth.client.id="not-important";`: "a.b-c",
	} {
		if got, err := firstMessage(t, mechanismOf(t, text)); got != "n,,|auth=Bearer "+want+"||" || err != nil {
			t.Errorf("%s\ngot %q, %v; want %q", text, got, err, want)
		}
	}

	t.Setenv("OAUTH_CLIENT_SECRET", "from-env")
	if got, err := firstMessage(t, mechanismOf(t, strimzi+"oauth.client.id=ops;")); !strings.Contains(got, "ops,from-env") {
		t.Errorf("with a secret in the environment: %q, %v", got, err)
	}
	fromFile := mechanismOf(t, kafkas+";", endpointKey+"file:token")
	write(t, "token", []byte("second"))
	if got, err := firstMessage(t, fromFile); !strings.Contains(got, "Bearer second") {
		t.Errorf("after the file was renewed: %q, %v", got, err)
	}
	write(t, "token", []byte(`{"access_token": "fake"}`))
	_, err := firstMessage(t, fromFile)
	wantError(t, err, "cannot get an OAuth token", "one token")
}

func TestTokenServerHasItsOwnTrust(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echoToken))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{broker.TLS()}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	t.Chdir(t.TempDir())
	write(t, "trust.p12", root.TrustStorePKCS12("fake-trust"))
	for prefix, text := range map[string]string{
		"":       withKafkas + endpointKey + server.URL + "\n" + oauthModule + "clientId=ops clientSecret=fake ",
		"oauth.": withStrimzi + oauthModule + `oauth.token.endpoint.uri="` + server.URL + `" oauth.client.id=ops oauth.client.secret=fake `,
	} {
		_, err := firstMessage(t, mechanismOf(t, trustRoot, text+";"))
		wantError(t, err, "unknown authority; name that with "+prefix+"ssl.truststore.location inside")
		trusting := fmt.Sprintf("%s%[2]sssl.truststore.location=trust.p12 %[2]sssl.truststore.password=fake-trust;", text, prefix)
		if _, err := firstMessage(t, mechanismOf(t, trusting)); err != nil {
			t.Error(err)
		}
	}
}

func TestTokenServerFailures(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":"invalid_client","error_description":"fake is wrong"}`, "HTTP 401, invalid_client; check the client's id"},
		{400, `{"error":"fake"}`, "HTTP 400"},
		{503, "fake", "HTTP 503"},
		{307, "", "HTTP 307"},
		{200, "<html>fake", "holds no token"},
		{200, `{"id_token":"fake"}`, "holds no token"},
		{0, "", "refused"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.body)
		}))
		if tc.status == 0 {
			server.Close()
		}
		_, err := firstMessage(t, mechanismOf(t, withKafkas+endpointKey+server.URL+"/token?key=fake", oauthModule+"clientId=ops clientSecret=fake;"))
		wantError(t, err, "cannot get an OAuth token from "+server.URL, tc.want)
		server.Close()
	}
}

func TestRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			fetches int
			down    = errors.New("down")
			failure error
		)
		r := renewing[int]{fetch: func(context.Context) (int, time.Time, error) {
			fetches++
			return fetches, time.Now().Add(time.Hour), failure
		}}
		for i, step := range []struct {
			after   time.Duration
			failure error
			want    []int // the value, and the number of fetches
			err     error
		}{
			{0, nil, []int{1, 1}, nil},
			{29 * time.Minute, nil, []int{1, 1}, nil},
			{2 * time.Minute, nil, []int{2, 2}, nil},
			{59 * time.Minute, down, []int{2, 3}, nil}, // the old one still serves
			{time.Minute, down, []int{0, 4}, down},
			{time.Second, nil, []int{0, 4}, down}, // too soon to try again
			{time.Second, nil, []int{5, 5}, nil},
		} {
			time.Sleep(step.after)
			failure = step.failure
			if value, err := r.get(t.Context()); !slices.Equal([]int{value, fetches}, step.want) || !errors.Is(err, step.err) {
				t.Errorf("step %d: value %d after %d fetches, %v; want %v, %v", i, value, fetches, err, step.want, step.err)
			}
		}
	})
}
