package secure_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

var (
	encode = base64.RawURLEncoding.EncodeToString

	// signingKey signs the tokens, and the brokers have its public half.
	signingKey = must(rsa.GenerateKey(rand.Reader, 2048))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func jwks() []byte {
	return fmt.Appendf(nil, `{"keys":[{"kty":"RSA","kid":"test","alg":"RS256","e":"AQAB","n":%q}]}`, encode(signingKey.N.Bytes()))
}

// A tokenServer issues tokens for the user admin, whose audience is the scope that was asked for.
type tokenServer struct {
	url string

	mu       sync.Mutex
	lifetime int64 // in seconds
	down     bool
	expiries []time.Time // of the tokens that it issued
}

func startTokenServer(t *testing.T, lifetime int64) *tokenServer {
	s := &tokenServer{lifetime: lifetime}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL + "/token"
	return s
}

func (s *tokenServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch id, secret, _ := r.BasicAuth(); {
	case s.down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case id != "ops" || secret != "fake+secret" || r.PostFormValue("grant_type") != "client_credentials":
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, secret)
	default:
		now := time.Now().Unix()
		expiry := now + 1 + s.lifetime // rounded up
		s.expiries = append(s.expiries, time.Unix(expiry, 0))
		signed := encode([]byte(`{"alg":"RS256","kid":"test"}`)) + "." +
			encode(fmt.Appendf(nil, `{"sub":"admin","aud":%q,"iat":%d,"exp":%d}`, r.PostFormValue("scope"), now, expiry))
		sum := sha256.Sum256([]byte(signed))
		signature := must(rsa.SignPKCS1v15(nil, signingKey, crypto.SHA256, sum[:]))
		fmt.Fprintf(w, `{"access_token":"%s.%s","token_type":"Bearer","expires_in":%d}`, signed, encode(signature), s.lifetime)
	}
}

func (s *tokenServer) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// outlived reports whether the first token has expired, and another was issued after that.
func (s *tokenServer) outlived() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.expiries) > 1 && s.expiries[len(s.expiries)-1].Sub(s.expiries[0]) > time.Duration(s.lifetime)*time.Second
}

const oauthLogin = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" +
	"sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "

func (s *tokenServer) user(t *testing.T, c *kafkatest.Cluster, secret, scope string) user {
	return user{t, c, "admin", properties(t, "bootstrap.servers="+c.ListenerAddr("TOKEN"), trust(authority),
		oauthLogin+fmt.Sprintf("clientId=ops clientSecret=%q scope=%q;", secret, scope),
		"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
		"sasl.oauthbearer.token.endpoint.url="+s.url)}
}

func TestOAuth(t *testing.T) {
	c := use(t)
	c.CreateTopic(t, "orders", [][]int32{{0, 1}})
	s := startTokenServer(t, 3600)
	u := s.user(t, c, "fake+secret", "kafka")
	want(t, c.ToolWith(t, []string{allowedURLs + s.url}, "kafka-topics", "--list", "--bootstrap-server", c.ListenerAddr("TOKEN"), "--command-config", u.file), 0, "orders")
	want(t, u.run("snapshot"), 0, "orders", "size_bytes")

	u.file = properties(t, "bootstrap.servers="+c.ListenerAddr("TOKEN"), trust(authority),
		oauthLogin+`oauth.client.id=ops oauth.client.secret="fake+secret" oauth.scope=kafka oauth.token.endpoint.uri="`+s.url+`";`,
		"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler")
	want(t, u.run("get partitions"), 0, "orders")

	want(t, s.user(t, c, "fake-wrong", "kafka").run("get brokers"), 1, "cannot get an OAuth token from http://127.0.0.1", "invalid_client")
	want(t, s.user(t, c, "fake+secret", "other").run("get brokers"), 1, "token refused")
}

// The brokers end a session when its token expires. The token server is also down for a while.
func TestApplyOutlivesItsFirstToken(t *testing.T) {
	c := use(t)
	c.CreateTopic(t, "orders", [][]int32{{0}})
	writes := c.Fill(t, "orders", 2000, 10_000)
	s := startTokenServer(t, 3)
	u := s.user(t, c, "fake+secret", "kafka")

	var said lockedBuffer
	apply := kafkatest.Command(t, "evenkeel", "apply", planFile(t, "orders", 1), "--yes", "--throttle", "100000", "--command-config", u.file)
	apply.Stdout, apply.Stderr = &said, &said
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	await := func(what string, happened func() bool) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			if !happened() {
				return fmt.Errorf("still no %s; apply said:\n%s", what, &said)
			}
			return nil
		})
	}
	await("move", func() bool { return len(c.Replicas(t, "orders")[0]) == 2 })
	await("token after the first one's end", s.outlived)
	s.setDown(true)
	await("word of the token server", func() bool { return strings.Contains(said.String(), "cannot get an OAuth token") })
	s.setDown(false)

	want(t, run(t, "throttle", "1000000000", "--yes", "--broker-addr", c.Addr()), 0)
	if err := apply.Wait(); err != nil || holdsSecret(said.String()) {
		t.Fatalf("apply ended with %v, and said:\n%s", err, &said)
	}
	t.Log(&said)
	c.WaitReplicas(t, "orders", []int32{1})
	wantNoThrottles(t, c, "orders")
	writes.Verify(t)
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
