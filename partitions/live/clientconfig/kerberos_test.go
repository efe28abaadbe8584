package clientconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Logins with a real KDC are tested in internal/e2e/secure.

const (
	kerberosHead = "security.protocol=SASL_SSL\nsasl.kerberos.service.name=kafka\n"
	krb5Module   = "com.sun.security.auth.module.Krb5LoginModule required "
)

func withKrb5Conf(t *testing.T, text string) {
	t.Chdir(t.TempDir())
	t.Setenv("KAFKA_OPTS", "")
	t.Setenv("KRB5_CONFIG", write(t, "krb5.conf", []byte(text)))
}

func TestKrb5ConfAsDistributionsShipIt(t *testing.T) {
	withKrb5Conf(t, "includedir conf.d\r\n[libdefaults]\r\n dns_canonicalize_hostname = fallback\r\n default_realm = LATE.TEST\r\n"+
		"[realms]\r\n# EXAMPLE.COM = {\r\n B.TEST = {\r\n  kdc = 127.0.0.2\r\n }\r\n[domain_realm]\r\n")
	if err := os.Mkdir("conf.d", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, "conf.d/realm.conf.bak", []byte("[libdefaults]\ndefault_realm = OLD.TEST"))
	write(t, "conf.d/site", []byte(`[libdefaults]
		default_realm = A.TEST
		[realms]
		A.TEST = {
			auth_to_local = RULE:[1:$1](a{2})s/a//
			auth_to_local_names = {
				kdc = nobody
			}
			kdc = 127.0.0.1:8888
		}
		[domain_realm]
		.b.test = B.TEST`))
	conf, err := readKrb5Conf()
	if err != nil {
		t.Fatal(err)
	}
	got := []string{conf.LibDefaults.DefaultRealm, conf.ResolveRealm("kafka.b.test")}
	for _, realm := range conf.Realms {
		got = append(append(got, realm.Realm), realm.KDC...)
	}
	if want := []string{"A.TEST", "B.TEST", "A.TEST", "127.0.0.1:8888", "B.TEST", "127.0.0.2:88"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	write(t, "conf.d/site", []byte("include krb5.conf"))
	_, err = readKrb5Conf()
	wantError(t, err, "includes itself")
}

func TestKerberosFiles(t *testing.T) {
	withKrb5Conf(t, "[libdefaults]\ndefault_realm = A.TEST\ndns_lookup_kdc = false")
	keys := keytab.New()
	if err := keys.AddEntry("fake", "A.TEST", "fake", time.Now(), 1, etypeID.AES128_CTS_HMAC_SHA1_96); err != nil {
		t.Fatal(err)
	}
	data, err := keys.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	write(t, "keys", data)
	write(t, "cut", data[:len(data)-9])
	write(t, "empty", nil)
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1000")
	for options, want := range map[string]string{
		"":                           "it needs useKeyTab=true",
		"serviceName=other":          "another serviceName",
		"useKeyTab=true keyTab=keys": "needs keyTab",
		"useKeyTab=true keyTab=keys principal=ops": `no AES key for "ops@A.TEST"`,
		"useKeyTab=true keyTab=gone principal=ops": `line 3: sasl.jaas.config: the keytab "gone"`,
		"useKeyTab=true keyTab=cut principal=ops":  "damaged",
		"useTicketCache=true":                      "only a file can be read",
		"useTicketCache=true ticketCache=gone":     "run kinit",
		"useTicketCache=true ticketCache=empty":    "damaged",
	} {
		_, err := parse(t, kerberosHead+"sasl.jaas.config="+krb5Module+options+";").Options()
		wantError(t, err, want)
	}

	t.Setenv("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config=jaas.conf")
	write(t, "jaas.conf", []byte("Client { other required; };\r\n// ours\r\nKafkaClient {\r\n"+krb5Module+"\r\nuseKeyTab=true keyTab=\"keys\" principal=fake;\r\n};"))
	if m := mechanismOf(t, kerberosHead); m.Name() != "GSSAPI" {
		t.Errorf("a JAAS file gave %s", m.Name())
	}
	write(t, "jaas.conf", []byte("KafkaServer { a required password=fake; };"))
	_, err = parse(t, kerberosHead).Options()
	wantError(t, err, "KafkaClient in the JAAS file jaas.conf: there is no such section")
}

// FuzzKrb5Conf checks that no krb5.conf panics, or gives a default realm that it does not name.
func FuzzKrb5Conf(f *testing.F) {
	f.Add("[libdefaults]\r\n default_realm = A.TEST\r\n[realms]\n A.TEST = {\n  kdc = 127.0.0.2\n  x = {\n }\n }\n[domain_realm]\n .a = A.TEST\n")
	f.Add("\xff\xfe[\x00}\x00")
	path := filepath.Join(f.TempDir(), "krb5.conf")
	f.Setenv("KAFKA_OPTS", "")
	f.Setenv("KRB5_CONFIG", path)
	f.Fuzz(func(t *testing.T, data string) {
		text, _ := decode([]byte(data))
		if strings.Contains(text, "include") { // the input must not choose files to open
			t.Skip()
		}
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		conf, err := readKrb5Conf()
		if err == nil && !strings.Contains(strings.ToLower(text), strings.ToLower(conf.LibDefaults.DefaultRealm)) {
			t.Errorf("the default realm %q is not in the file", conf.LibDefaults.DefaultRealm)
		}
	})
}
