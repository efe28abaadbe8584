package clientconfig

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/youmark/pkcs8"

	"github.com/evenkeel-kafka/evenkeel/internal/certtest"
)

var (
	root     = certtest.NewAuthority("root")
	broker   = root.SubAuthority("brokers").Issue("broker", "127.0.0.1")
	client   = root.SubAuthority("clients").Issue("harbor-ops")
	stranger = certtest.NewAuthority("stranger")

	trustRoot = "security.protocol=SSL\nssl.truststore.certificates=" + inline(root.ChainPEM())
)

func inline(pem []byte) string {
	return strings.ReplaceAll(strings.TrimSpace(string(pem)), "\n", " \\\n  ")
}

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// greet connects as f says to a server of its own, which answers with the name in
// the client's certificate.
func greet(t *testing.T, f File, server certtest.Identity, auth tls.ClientAuthType) (string, error) {
	t.Helper()
	d, err := f.dialer()
	if err != nil {
		t.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{server.TLS()}, ClientAuth: auth, ClientCAs: x509.NewCertPool()}
	config.ClientCAs.AddCert(root.Cert)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go func() {
		raw, err := l.Accept()
		if err != nil {
			return
		}
		conn := tls.Server(raw, config)
		defer conn.Close()
		if conn.Handshake() == nil && auth != tls.NoClientCert {
			_, _ = io.WriteString(conn, conn.ConnectionState().PeerCertificates[0].Subject.CommonName)
		}
	}()
	conn, err := d.dial(t.Context(), "tcp", l.Addr().String())
	if err != nil {
		return "", f.Explain(err)
	}
	defer conn.Close()
	name, err := io.ReadAll(conn)
	return string(name), f.Explain(err)
}

func wantMutual(t *testing.T, f File) {
	t.Helper()
	if name, err := greet(t, f, broker, tls.RequireAndVerifyClientCert); name != "harbor-ops" || err != nil {
		t.Errorf("the server saw %q, %v", name, err)
	}
}

func TestStores(t *testing.T) {
	t.Chdir(t.TempDir())
	const passwords = "ssl.truststore.password=fake-a\nssl.keystore.password=fake-b\n"
	keyPEM := slices.Concat(client.KeyPEM(), client.ChainPEM())
	both := root.Issue("harbor-ops").KeyStorePKCS12("fake-b")
	for name, tc := range map[string]struct {
		trust, key []byte
		more, want string
	}{
		"PEM":                   {root.ChainPEM(), keyPEM, "", ""},
		"PEM, issuers first":    {root.Cert.Raw, slices.Concat([]byte("Bag Attributes\n"), root.ChainPEM(), client.ChainPEM(), client.KeyPEM()), "", ""},
		"PKCS12":                {root.TrustStorePKCS12("fake-a"), client.KeyStorePKCS12("fake-b"), passwords, ""},
		"one PKCS12 for both":   {both, both, passwords + "ssl.truststore.password=fake-b", ""},
		"JKS":                   {root.TrustStoreJKS("fake-a"), client.KeyStoreJKS("fake-b", "fake-b"), passwords, ""},
		"JKS, key password":     {root.TrustStoreJKS("fake-a"), client.KeyStoreJKS("fake-b", "fake-\xe9"), `ssl.keystore.password=fake-b` + "\n" + `ssl.key.password=fake-\u00e9`, ""},
		"wrong JKS password":    {root.TrustStoreJKS("other"), keyPEM, passwords, "ssl.truststore.password, on line 4, is wrong"},
		"wrong key password":    {root.ChainPEM(), client.KeyStoreJKS("fake-b", "other"), passwords + "ssl.key.password=fake-c", "ssl.key.password, on line 6, is wrong"},
		"no key password":       {root.ChainPEM(), client.KeyStoreJKS("fake-b", "other"), passwords, "set ssl.key.password"},
		"wrong PKCS12 password": {root.ChainPEM(), client.KeyStorePKCS12("other"), passwords, "ssl.keystore.password, on line 5, is wrong"},
		"no PKCS12 password":    {root.TrustStorePKCS12("fake-a"), keyPEM, "", "set ssl.truststore.password"},
		"stores swapped":        {root.ChainPEM(), root.TrustStorePKCS12("fake-b"), passwords, "no private key"},
		"another's key":         {root.ChainPEM(), slices.Concat(broker.KeyPEM(), client.ChainPEM()), "", "no certificate belongs"},
		"cut JKS":               {root.TrustStoreJKS("fake-a")[:90], keyPEM, "", "damaged"},
		"empty":                 {nil, keyPEM, "", "not PEM, PKCS12 or JKS"},
	} {
		t.Run(name, func(t *testing.T) {
			f := parse(t, "security.protocol=SSL", "ssl.truststore.location="+write(t, "trust-é", tc.trust), "ssl.keystore.location="+write(t, "key", tc.key), tc.more)
			if tc.want == "" {
				wantMutual(t, f)
				return
			}
			_, err := f.Options()
			wantError(t, err, tc.want)
		})
	}
	wantMutual(t, parse(t, trustRoot, "ssl.keystore.key="+inline(client.KeyPEM()), "ssl.keystore.certificate.chain="+inline(client.ChainPEM())))
}

// The stores that operators have come from these two tools.
func TestStoresFromTools(t *testing.T) {
	if testing.Short() {
		t.Skip("needs openssl and keytool")
	}
	t.Chdir(t.TempDir())
	write(t, "ca.pem", root.ChainPEM())
	write(t, "key.pem", client.KeyPEM())
	write(t, "chain.pem", client.ChainPEM())
	write(t, "in.p12", client.KeyStorePKCS12("fake-pass"))
	const (
		key    = "ssl.keystore.password=fake-pass\nssl.truststore.location=ca.pem\nssl.keystore.location=out"
		trust  = "ssl.keystore.password=fake-pass\nssl.keystore.location=in.p12\nssl.truststore.password=fake-pass\nssl.truststore.location=out"
		pkcs8  = "openssl pkcs8 -topk8 -in key.pem -out out -passout pass:fake-pass "
		legacy = "-provider legacy -provider default "
		certs  = "keytool -importcert -noprompt -file ca.pem -keystore out -storepass fake-pass "
		keys   = "keytool -importkeystore -srckeystore in.p12 -srcstorepass fake-pass -destkeystore out -deststorepass fake-pass "
	)
	for line, properties := range map[string]string{
		pkcs8 + "-v2 aes-256-cbc":                                                              key,
		pkcs8 + "-v2 aes-128-cbc -v2prf hmacWithSHA512":                                        key,
		pkcs8 + "-v2 des3 -v2prf hmacWithSHA1":                                                 key,
		pkcs8 + "-v1 PBE-SHA1-3DES":                                                            key,
		pkcs8 + legacy + "-v1 PBE-SHA1-RC2-128":                                                key,
		pkcs8 + legacy + "-v1 PBE-SHA1-RC2-40":                                                 key,
		"openssl pkcs12 -export -inkey key.pem -in chain.pem -out out -passout pass:fake-pass": key,
		certs + "-storetype PKCS12":                                                            trust,
		certs + "-storetype JKS":                                                               trust,
		keys + "-deststoretype PKCS12":                                                         key,
		keys + "-deststoretype JKS":                                                            key,
	} {
		t.Run(line, func(t *testing.T) {
			args := strings.Fields(line)
			if _, err := exec.LookPath(args[0]); err != nil {
				t.Skip(err)
			}
			defer os.Remove("out")
			if out, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if strings.HasPrefix(line, pkcs8) {
				encrypted, err := os.ReadFile("out")
				if err != nil {
					t.Fatal(err)
				}
				write(t, "out", append(encrypted, client.ChainPEM()...))
			}
			wantMutual(t, parse(t, properties))
			_, err := parse(t, strings.ReplaceAll(properties, "fake-pass", "fake-other")).dialer()
			wantError(t, err, "is wrong for it")
		})
	}
}

// The pkcs8 package panics on a key whose length is not a whole number of blocks.
func TestDamagedEncryptedKey(t *testing.T) {
	der, err := pkcs8.MarshalPrivateKey(client.TLS().PrivateKey, []byte("fake"), nil)
	var locked struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	if err == nil {
		_, err = asn1.Unmarshal(der, &locked)
	}
	if err == nil {
		locked.Data = locked.Data[1:]
		der, err = asn1.Marshal(locked)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = decryptKey(der, property{value: "fake"})
	wantError(t, err, "damaged")
}

func TestHandshakes(t *testing.T) {
	const anyHost = "ssl.endpoint.identification.algorithm="
	elsewhere := root.Issue("broker", "kafka.invalid")
	expired := root.Sign(x509.Certificate{Subject: pkix.Name{CommonName: "old"}, NotAfter: time.Now().Add(-time.Minute)})
	asExpired := "ssl.keystore.key=" + inline(expired.KeyPEM()) + "\nssl.keystore.certificate.chain=" + inline(expired.ChainPEM())
	for name, tc := range map[string]struct {
		server     certtest.Identity
		auth       tls.ClientAuthType
		more, want string
	}{
		"trusted":                  {server: broker},
		"the system's authorities": {server: broker, more: "ssl.truststore.certificates=", want: "unknown authority"},
		"another authority":        {server: stranger.Issue("broker", "127.0.0.1"), want: `issued by "CN=stranger"`},
		"another host":             {server: elsewhere, want: `is for "kafka.invalid", not for "127.0.0.1"`},
		"any host":                 {server: elsewhere, more: anyHost},
		"any host, not any issuer": {server: stranger.Issue("broker", "127.0.0.1"), more: anyHost, want: "unknown authority"},
		"any host, not any date":   {server: expired, more: anyHost, want: "expired"},
		"no client certificate":    {server: broker, auth: tls.RequireAndVerifyClientCert, want: "client certificate expected"},
		"old client certificate":   {server: broker, auth: tls.RequireAndVerifyClientCert, more: asExpired, want: "client certificate refused"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := greet(t, parse(t, trustRoot, tc.more), tc.server, tc.auth); tc.want != "" {
				wantError(t, err, tc.want, "in client.properties")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCommonNameAsHost(t *testing.T) {
	d, err := parse(t, trustRoot).dialer()
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		server certtest.Identity
		host   string
		want   bool
	}{
		{root.Issue("a.invalid"), "a.invalid", true},
		{root.Issue("a.invalid"), "b.invalid", false},
		{root.Issue("a.invalid", "b.invalid"), "a.invalid", false},
		{root.Issue("127.0.0.1"), "127.0.0.1", false},
	} {
		if err := d.verify([]*x509.Certificate{tc.server.Cert}, tc.host); (err == nil) != tc.want {
			t.Errorf("%s %v for %s: %v", tc.server.Cert.Subject, tc.server.Cert.DNSNames, tc.host, err)
		}
	}
}
