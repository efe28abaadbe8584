package clientconfig

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl"
)

const (
	withIAM      = "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required "
	withIAMToken = oauthHead + loginHandlerKey + "=" + iamOAuthHandler + "\n" + clientHandlerKey + "=" + iamOAuthHandler + "\n" + oauthModule
)

// withoutAWS hides the user's keys and turns the look-up of instance metadata off.
// The SDK's files are credentials and config in a new working directory, and its
// requests for STS go to handler.
func withoutAWS(t *testing.T, handler http.HandlerFunc) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name) // Setenv has checked the name, and puts the value back
		}
	}
	if handler == nil {
		handler = func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the SDK requested %s", r.URL) }
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL) // a profile's role does not follow AWS_ENDPOINT_URL
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	t.Setenv("AWS_CONFIG_FILE", "config")
}

// signedFor returns the fields of the login for a host, which it does not dial.
func signedFor(t *testing.T, m sasl.Mechanism, host string) (fields map[string]string, err error) {
	_, first, err := m.Authenticate(t.Context(), host+":9098")
	if err != nil {
		return nil, err
	}
	if m.Name() == "AWS_MSK_IAM" {
		err = json.Unmarshal(first, &fields)
		return fields, err
	}
	_, token, _ := strings.Cut(strings.TrimRight(string(first), "\x01"), "Bearer ")
	address, err := base64.RawURLEncoding.DecodeString(token)
	return urlFields(t, string(address)), err
}

func urlFields(t *testing.T, address string) map[string]string {
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	fields := map[string]string{"host": u.Host}
	for key := range u.Query() {
		fields[strings.ToLower(key)] = u.Query().Get(key)
	}
	return fields
}

// testdata/Sign.java recorded what Amazon's library makes.
func TestSignaturesAreAmazons(t *testing.T) {
	var recorded []struct {
		Host, ID, Secret, Session, URL string
		Payload                        map[string]string
	}
	data, err := os.ReadFile("testdata/msk-signatures.json")
	if err == nil {
		err = json.Unmarshal(data, &recorded)
	}
	if err != nil || len(recorded) == 0 {
		t.Fatalf("%d signatures, %v", len(recorded), err)
	}
	withoutAWS(t, nil)
	for _, r := range recorded {
		t.Setenv("AWS_ACCESS_KEY_ID", r.ID)
		t.Setenv("AWS_SECRET_ACCESS_KEY", r.Secret)
		t.Setenv("AWS_SESSION_TOKEN", r.Session)
		for text, want := range map[string]map[string]string{withIAM: r.Payload, withIAMToken: urlFields(t, r.URL)} {
			synctest.Test(t, func(t *testing.T) {
				then, err := time.Parse("20060102T150405Z", want["x-amz-date"])
				if err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Until(then))
				want["user-agent"] = userAgent
				got, err := signedFor(t, mechanismOf(t, text+";"), r.Host)
				if diff := cmp.Diff(want, got); diff != "" || err != nil {
					t.Errorf("%v\n%s", err, diff)
				}
			})
		}
	}
}

func wantKey(t *testing.T, m sasl.Mechanism, id string) {
	t.Helper()
	fields, err := signedFor(t, m, "127.0.0.1")
	if got, _, _ := strings.Cut(fields["x-amz-credential"], "/"); got != id || err != nil {
		t.Errorf("signed with %q, %v; want %q", got, err, id)
	}
}

func profile(name, id string) []byte {
	return fmt.Appendf(nil, "[%s]\naws_access_key_id=%s\naws_secret_access_key=fake\n", name, id)
}

func TestSampleMSK(t *testing.T) {
	text := sample(t, "msk-iam")
	withoutAWS(t, nil)
	if opts, err := parse(t, text).Options(); len(opts) != 2 || err != nil {
		t.Fatalf("%d options, %v; want TLS and SASL", len(opts), err)
	}
	_, err := signedFor(t, mechanismOf(t, text), "127.0.0.1")
	wantError(t, err, "cannot get AWS credentials", "AWS_ACCESS_KEY_ID", `the profile "harbor-test" of credentials and config`)

	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "fake")
	for _, text := range []string{text, withIAMToken + ";"} {
		_, err = signedFor(t, mechanismOf(t, text), "127.0.0.1")
		wantError(t, err, "set AWS_REGION")
	}
	t.Setenv("AWS_REGION", "eu-west-1")
	wantKey(t, mechanismOf(t, text), "ENV")
	_, err = signedFor(t, mechanismOf(t, withIAM+"awsProfileName=gone awsAddDefaultProviders=false;"), "127.0.0.1")
	wantError(t, err, `from the profile "gone"`)

	write(t, "credentials", profile("harbor-test", "FIRST"))
	synctest.Test(t, func(t *testing.T) {
		m := mechanismOf(t, text)
		wantKey(t, m, "FIRST")
		write(t, "credentials", profile("harbor-test", "SECOND"))
		time.Sleep(assumedLifetime)
		wantKey(t, m, "SECOND")
	})
}

func TestRoles(t *testing.T) {
	// The key that this STS issues spells out the request. It has expired, so each login needs another.
	var calls atomic.Int32
	withoutAWS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") == "denied" {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>fake</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		scope := strings.Split(credential, "/")
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%d %s %s %s %s %s</AccessKeyId>
			<SecretAccessKey>fake</SecretAccessKey><SessionToken>fake</SessionToken><Expiration>2001-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
			calls.Add(1), scope[0], scope[2], r.FormValue("RoleArn"), r.FormValue("RoleSessionName"), r.FormValue("ExternalId"))
	})
	t.Setenv("AWS_REGION", "eu-west-1")
	write(t, "credentials", profile("default", "BASE"))
	write(t, "config", []byte("[profile admin]\nrole_arn=admin\nsource_profile=default\n[profile broken]\ncredential_process=echo fake\n"))
	for options, want := range map[string]string{
		"awsRoleArn=ops": "BASE aws-global ops aws-msk-iam-auth ",
		"awsRoleArn=ops awsRoleSessionName=me awsRoleExternalId=x awsStsRegion=eu-north-1": "BASE eu-north-1 ops me x",
		"awsRoleArn=ops awsRoleAccessKeyId=OWN awsRoleSecretAccessKey=fake":                "OWN aws-global ops aws-msk-iam-auth ",
		"awsRoleArn=ops awsProfileName=admin":                                              "BASE eu-west-1 admin aws-msk-iam-auth ",
	} {
		for _, text := range []string{withIAM, withIAMToken} {
			calls.Store(0)
			m := mechanismOf(t, text+options+";")
			wantKey(t, m, "1 "+want)
			wantKey(t, m, "2 "+want)
		}
	}
	_, err := signedFor(t, mechanismOf(t, withIAM+"awsRoleArn=denied;"), "127.0.0.1")
	wantError(t, err, `cannot get AWS credentials for the role "denied"`, "AccessDenied")
	_, err = signedFor(t, mechanismOf(t, withIAM+"awsProfileName=broken;"), "127.0.0.1")
	wantError(t, err, `from the profile "broken"`, "credential_process")
}

func TestRefusalByMSK(t *testing.T) {
	err := fmt.Errorf("%w: [1f-2e]: Access denied: fake", kerr.SaslAuthenticationFailed)
	wantError(t, parse(t, withIAM+";").Explain(err), "AWS identity refused", "(Access denied)", "kafka-cluster:Connect")
}
