package clientconfig

import (
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "client-"+name+".properties"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t testing.TB, lines ...string) File {
	t.Helper()
	props, err := parseProperties([]byte(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return File{"client.properties", props}
}

// wantError also checks for passwords, which all start with "fake" in these tests.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), "fake") {
		t.Errorf("error %q holds a password", err)
	}
}

// resaved returns a file as editors and shells on other systems leave it.
func resaved(t *testing.T, text string) map[string]string {
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		out, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	return map[string]string{
		"as it is":     text,
		"CRLF":         strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(text, "\n", "\r"),
		"BOM":          "\ufeff" + text,
		"no last end":  strings.TrimSuffix(text, "\n"),
		"indented":     strings.ReplaceAll(text, "\n", "\n\t "),
		"UTF-16LE":     wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":     wide(unicode.BigEndian, unicode.UseBOM),
		"UTF-16, bare": wide(unicode.LittleEndian, unicode.IgnoreBOM),
	}
}

type userAndPassword struct{ mechanism, user, password string }

func (f File) credentials() (userAndPassword, error) {
	m, err := f.mechanism()
	if err != nil {
		return userAndPassword{}, err
	}
	l, err := f.login()
	return userAndPassword{m.Name(), l.options["username"], l.options["password"]}, err
}

func TestSampleSCRAM(t *testing.T) {
	want := userAndPassword{mechanism: "SCRAM-SHA-512", user: "harbor-ops", password: `fake"pa;ss=w#rdé`}
	for name, text := range resaved(t, sample(t, "scram")) {
		f := parse(t, text)
		if got, err := f.credentials(); got != want || err != nil || f.protocol() != "SASL_SSL" {
			t.Errorf("%s: %s, %+v, %v", name, f.protocol(), got, err)
		}
		if opts, err := f.Options(); len(opts) != 2 || err != nil {
			t.Errorf("%s: %d options, %v; want TLS and SASL", name, len(opts), err)
		}
	}
}

func TestSampleInlinePEM(t *testing.T) {
	for name, text := range resaved(t, sample(t, "inline-pem")) {
		f := parse(t, text)
		s, err := readPEM(f.get("ssl.truststore.certificates").value, nil)
		if err != nil || len(s.certs) != 1 || s.certs[0].Subject.CommonName != "harbor-test-ca" {
			t.Fatalf("%s: %d certificates, %v", name, len(s.certs), err)
		}
		only := x509.NewCertPool()
		only.AddCert(s.certs[0])
		d, err := f.dialer()
		if err != nil || !f.usesTLS() || !d.roots.Equal(only) || d.checkHost {
			t.Errorf("%s: %+v, %v", name, d, err)
		}
		wantError(t, d.verify([]*x509.Certificate{broker.Cert}, "127.0.0.1"), "unknown authority")
	}
}

func TestSampleKeyStores(t *testing.T) {
	f := parse(t, sample(t, "keystores"))
	t.Chdir(t.TempDir())
	_, err := f.Options()
	wantError(t, err, `line 3: ssl.truststore.location: "certs/harbor.truststore.jks"`, `line 6: ssl.keystore.location: "certs/harbor ops.p12"`)

	if err := os.Mkdir("certs", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, "certs/harbor ops.p12", client.KeyStorePKCS12("fake-store-pass"))
	for _, trust := range [][]byte{root.TrustStoreJKS("fake-trust-pass"), root.TrustStorePKCS12("fake-trust-pass")} {
		write(t, "certs/harbor.truststore.jks", trust)
		wantMutual(t, f)
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("KAFKA_OPTS", "")
	const (
		sasl  = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
		jaas  = sasl + "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
		ssl   = "security.protocol=SSL\n"
		plain = "security.protocol is not set"
	)
	for _, tc := range []struct{ text, want string }{
		{"sasl.mechanism=PLAIN", plain},
		{"ssl.truststore.password=fake", plain},
		{"security_protocol=SSL", plain},
		{"Security.Protocol=SSL", plain},
		{"export security.protocol=SSL", plain},
		{"client.id=a\\\nsecurity.protocol=SSL", plain},
		{`{"password": "fake"}`, "line 1 is not a Java property"},
		{"security.protocol=", "line 1: security.protocol: it must be"},
		{"security.protocol=TLS", "it must be"},
		{"security.protocol=SSL # prod", "comment"},
		{`security.protocol="SSL"`, "no quotes"},
		{"security.protocol=SSL\u00a0", "no-break space"},
		{"security.protocol=SSL\\\nssl.key.password=fake", "it must be"},
		{"security.protocol=SASL_SSL\nsasl.kerberos.service.name=kafka", "sasl.jaas.config: it is not set"},
		{"security.protocol=SASL_SSL\nsasl.jaas.config=" + krb5Module + ";", "sasl.kerberos.service.name: it is not set"},
		{"security.protocol=SASL_SSL\nsasl.jaas.config=PlainLoginModule required;", "sasl.mechanism: it is not set"},
		{oauthHead + oauthModule + ";", "unsigned test tokens"},
		{oauthHead + loginHandlerKey + "=a.B", "line 3: " + loginHandlerKey + ": with OAUTHBEARER, this Java class"},
		{withKafkas + retrieverKey + "=" + kafkaOAuth + "JwtBearerJwtRetriever", "this Java class"},
		{withKafkas + oauthModule + "clientId=a;", "needs clientId and clientSecret"},
		{withKafkas + oauthModule + "clientId=a clientSecret=fake;\n" + endpointKey + "fake@host/token", "line 5: sasl.oauthbearer.token.endpoint.url: it must be"},
		{withStrimzi + oauthModule + "oauth.client.id=a;", "needs oauth.client.id and"},
		{withStrimzi + oauthModule + "oauth.refresh.token=fake;", "other than client credentials"},
		{withIAM + "awsRoleSecretAccessKey=fake;", "needs both"},
		{"security.protocol=SASL_SSL", "sasl.mechanism: it is not set"},
		{"security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-1", "other than PLAIN"},
		{sasl, "sasl.jaas.config: it is not set"},
		{sasl + "sasl.username=a\nsasl.password=fake", "librdkafka"},
		{sasl + "sasl.client.callback.handler.class=a.B", "Java class"},
		{sasl + `sasl.jaas.config=a.B required username="a" password="fake";`, "login module other than"},
		{sasl + `sasl.jaas.config=password="fake";`, "does not start with"},
		{jaas + "username=\"a\"\npassword=\"fake\";", "line 3: sasl.jaas.config: it does not end with a semicolon"},
		{jaas + `username="a" password="fake;`, "quote is not closed"},
		{jaas + `username="a" password="fake\"x";`, "quote is not closed"},
		{jaas + `username="a" password=fake!x;`, "not of the form"},
		{jaas + `username="a" password=fake;x;`, "after the semicolon"},
		{jaas + `username=“a” password=“fake”;`, "typographic"},
		{jaas + `username="a";`, "no password"},
		{jaas + `password="fake";`, "no username"},
		{jaas + `username="a" password="${env:fake}";` + "\nconfig.providers=env", "config providers"},
		{ssl + "ssl.ca.location=ca.pem", "take ssl.truststore.location"},
		{ssl + "ssl.truststore.location=a.jks\\\nssl.truststore.password=fake", "stray backslash"},
		{ssl + "ssl.truststore.location=a\nssl.truststore.certificates=b", "keep one"},
		{ssl + "ssl.truststore.certificates=-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", "not whole PEM"},
		{ssl + "ssl.keystore.key=fake", "needs ssl.keystore.certificate.chain"},
		{ssl + `ssl.endpoint.identification.algorithm=""`, "must be https"},
		{ssl + "ssl.enabled.protocols=TLSv1", "TLSv1.2 or TLSv1.3"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := parse(t, tc.text).Options()
			wantError(t, err, tc.want)
		})
	}
}

func TestPlaintextWhenMeant(t *testing.T) {
	for _, text := range []string{"", "request.timeout.ms=1", "security.protocol=plaintext\nssl.truststore.location=gone"} {
		if opts, err := parse(t, text).Options(); len(opts) != 0 || err != nil {
			t.Errorf("%q: %d options, %v", text, len(opts), err)
		}
	}
}

func TestOptionsOfAPath(t *testing.T) {
	if opts, err := Options(""); len(opts) != 0 || err != nil {
		t.Errorf("no file: %d options, %v", len(opts), err)
	}
	t.Chdir(t.TempDir())
	_, err := Options(write(t, "client.properties", []byte("bootstrap.servers=SSL://127.0.0.1:9093")))
	wantError(t, err, "client.properties: ", "asks for TLS")
	if !errors.Is(err, invalid.Err) {
		t.Errorf("%v is not marked as bad input", err)
	}
}

func TestUnreadableFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, data := range map[string][]byte{
		"not text":   root.TrustStoreJKS("fake"),
		"limit of 4": make([]byte, maxSize+1),
		`line 2: \u`: []byte("a=b\nssl.key.password=C:\\users\\fake"),
	} {
		_, err := Read(write(t, "client.properties", data))
		wantError(t, err, want)
	}
}
