package secure_test

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
	"github.com/evenkeel-kafka/evenkeel/partitions/live"
	"github.com/evenkeel-kafka/evenkeel/partitions/live/clientconfig"
)

const krb5Module = "com.sun.security.auth.module.Krb5LoginModule required "

// brokerPrincipal has the name that clients find for the brokers' address.
func brokerPrincipal() string {
	names, _ := net.LookupAddr("127.0.0.1")
	return "kafka/" + strings.TrimSuffix(append(names, "127.0.0.1")[0], ".")
}

// keytabFor makes the key that a KDC makes from the same password, so that the
// brokers need no KDC to start.
func keytabFor(name, password string) []byte {
	keys := keytab.New()
	if err := keys.AddEntry(name, kafkatest.Realm, password, time.Unix(0, 0), 1, etypeID.AES256_CTS_HMAC_SHA1_96); err != nil {
		panic(err)
	}
	return must(keys.Marshal())
}

func TestKerberos(t *testing.T) {
	c := use(t)
	c.CreateTopic(t, "orders", [][]int32{{0, 1}})
	kdc := kafkatest.StartKDC(t)
	t.Setenv("KRB5_CONFIG", kdc.Conf())
	t.Setenv("KAFKA_OPTS", "")
	dir := t.TempDir()
	// newPrincipal returns the path of the keytab that MIT's tool exports.
	newPrincipal := func(name string, options ...string) string {
		path := filepath.Join(dir, strings.ReplaceAll(name, "/", "-")+".keytab")
		kdc.Run(t, "kadmin.local", append(append([]string{"addprinc", "-randkey", "+requires_preauth"}, options...), name)...)
		kdc.Run(t, "kadmin.local", "ktadd", "-k", path, name)
		return path
	}
	with := func(options string, more ...string) user {
		return user{t, c, "admin", properties(t, "bootstrap.servers="+c.ListenerAddr("TICKET"), "security.protocol=SASL_PLAINTEXT",
			"sasl.kerberos.service.name=kafka", "sasl.jaas.config="+krb5Module+options+";", strings.Join(more, "\n"))}
	}
	withKeytab := func(path, name string, more ...string) user {
		return with(fmt.Sprintf("useKeyTab=true storeKey=true keyTab=%q principal=%q", path, name), more...)
	}
	kdc.Run(t, "kadmin.local", "addprinc", "-pw", "fake-broker", brokerPrincipal())
	keys := newPrincipal("admin")

	u := withKeytab(keys, "admin@"+kafkatest.Realm)
	want(t, c.ToolWith(t, []string{krb5Conf + kdc.Conf()}, "kafka-topics", "--list", "--bootstrap-server", c.ListenerAddr("TICKET"), "--command-config", u.file), 0, "orders")
	want(t, u.run("snapshot"), 0, "orders", "size_bytes")

	cache := filepath.Join(dir, "cache")
	t.Setenv("KRB5CCNAME", "FILE:"+cache)
	want(t, with("useTicketCache=true").run("get partitions"), 2, "run kinit")
	want(t, with(fmt.Sprintf("useTicketCache=true useKeyTab=true keyTab=%q principal=admin", keys)).run("get partitions"), 0, "orders")
	kdc.Run(t, "kinit", "-c", cache, "-k", "-t", keys, "admin")
	want(t, with("useTicketCache=true").run("get partitions"), 0, "orders")
	want(t, with("useTicketCache=true principal=other").run("get partitions"), 2, `not for "other@`)

	// Each client logs in once, then not at all until its ticket has expired, and then again.
	const lifetime = 6 * time.Second
	brief := newPrincipal("admin/brief", "-maxlife", "6 seconds")
	kdc.Run(t, "kinit", "-c", cache, "-r", "1h", "-k", "-t", brief, "admin/brief")
	var clients [][]kgo.Opt
	for _, u := range []user{with("useTicketCache=true renewTGT=true"), withKeytab(brief, "admin/brief")} {
		clients = append(clients, must(clientconfig.Options(u.file)))
	}
	logIn := func(when string) {
		for i, opts := range clients {
			client := must(kgo.NewClient(opts...))
			snap, err := live.Read(t.Context(), client, live.Options{})
			client.Close()
			if err != nil || len(snap.Partitions) != 1 {
				t.Errorf("client %d, %s: %d partitions, %v", i, when, len(snap.Partitions), err)
			}
		}
	}
	logIn("at first")
	time.Sleep(lifetime + time.Second)
	kafkatest.Eventually(t, func() error {
		if log := kdc.Log(); !regexp.MustCompile(`TGS_REQ.*ISSUE.*admin/brief@\S+ for krbtgt/`).MatchString(log) {
			return fmt.Errorf("the cache's ticket was not renewed while no client needed it:\n%s", log)
		}
		return nil
	})
	logIn("after the first ticket's end")

	wrong := save(t, "wrong.keytab", keytabFor("admin", "fake-wrong"))
	want(t, withKeytab(wrong, "admin").run("get brokers"), 1, `cannot get a Kerberos ticket for "admin@`, "another key than the keytab")
	want(t, withKeytab(save(t, "keytab", keytabFor("nobody", "fake")), "nobody").run("get brokers"), 1, "does not know the principal")
	want(t, withKeytab(keys, "admin", "sasl.kerberos.service.name=other").run("get brokers"), 1, `for the service "other/`, "does not know the service")
	kdc.Run(t, "kadmin.local", "cpw", "-randkey", brokerPrincipal())
	want(t, u.run("get brokers"), 1, "ticket refused")
	kdc.Stop()
	want(t, u.run("get brokers"), 1, "the KDC cannot be reached")
}
