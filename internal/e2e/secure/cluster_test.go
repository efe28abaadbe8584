package secure_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/evenkeel-kafka/evenkeel/internal/certtest"
	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

// Every password here starts with "fake", which no output may hold.
const (
	password        = `fake"pa;ss=w#rdé`
	passwordInFiles = `fake\\"pa;ss=w#rd\u00e9`
)

// These flags for Java each end in a value.
const (
	allowedURLs = "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="
	krb5Conf    = "-Djava.security.krb5.conf="
)

var (
	authority = certtest.NewAuthority("test-ca")
	brokerID  = authority.Issue("broker", "127.0.0.1")

	// All tests share this cluster. Users and ACLs outlive a test, so each has its own.
	secured = kafkatest.Config{
		Brokers: kafkatest.Racked(0, 1),
		Listeners: []kafkatest.Listener{
			{Name: "LOGIN", Protocol: "SASL_SSL"}, {Name: "MUTUAL", Protocol: "SSL"}, {Name: "BARE", Protocol: "SASL_PLAINTEXT"},
			{Name: "TOKEN", Protocol: "SASL_SSL"}, {Name: "TICKET", Protocol: "SASL_PLAINTEXT"},
		},
		Files: map[string][]byte{
			"broker.pem": slices.Concat(brokerID.KeyPEM(), brokerID.ChainPEM()), "ca.pem": authority.ChainPEM(),
			"jwks.json": jwks(), "broker.keytab": keytabFor(brokerPrincipal(), "fake-broker"),
			"krb5.conf": []byte("[libdefaults]\ndefault_realm = " + kafkatest.Realm + "\ndns_lookup_kdc = false\n"),
		},
		JavaFlags: []string{allowedURLs + "file:${dir}/jwks.json", krb5Conf + "${dir}/krb5.conf"},
		Properties: map[string]string{
			"authorizer.class.name":       "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users":                 "User:ANONYMOUS;User:admin",
			"ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",

			"ssl.keystore.type":       "PEM",
			"ssl.keystore.location":   "${dir}/broker.pem",
			"ssl.truststore.type":     "PEM",
			"ssl.truststore.location": "${dir}/ca.pem",

			"listener.name.mutual.ssl.client.auth":               "required",
			"listener.name.login.sasl.enabled.mechanisms":        "SCRAM-SHA-512",
			"listener.name.login.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
			"listener.name.bare.sasl.enabled.mechanisms":         "PLAIN,SCRAM-SHA-256",
			"listener.name.bare.scram-sha-256.sasl.jaas.config":  "org.apache.kafka.common.security.scram.ScramLoginModule required;",
			"listener.name.bare.plain.sasl.jaas.config":          `org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="fake-plain";`,

			"listener.name.token.sasl.enabled.mechanisms":                        "OAUTHBEARER",
			"listener.name.token.oauthbearer.sasl.jaas.config":                   `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="unused";`,
			"listener.name.token.oauthbearer.sasl.server.callback.handler.class": "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler",
			"listener.name.token.oauthbearer.connections.max.reauth.ms":          "3600000",
			"sasl.oauthbearer.jwks.endpoint.url":                                 "file:${dir}/jwks.json",
			"sasl.oauthbearer.expected.audience":                                 "kafka",
			// Kafka 4.1.1 checks neither signature nor audience without this.
			"sasl.oauthbearer.jwt.validator.class": "org.apache.kafka.common.security.oauthbearer.BrokerJwtValidator",

			"listener.name.ticket.sasl.enabled.mechanisms": "GSSAPI",
			"listener.name.ticket.gssapi.sasl.jaas.config": krb5Module +
				`isInitiator=false useKeyTab=true storeKey=true keyTab="${dir}/broker.keytab" principal="` + brokerPrincipal() + `";`,
			"sasl.kerberos.service.name": "kafka",
		},
	}
)

func use(t *testing.T) *kafkatest.Cluster {
	t.Helper()
	if !testing.Short() {
		kafkatest.Binary(t, "evenkeel") // before the wait for the cluster
	}
	return kafkatest.Use(t, secured)
}

// save returns a path that a properties file can hold.
func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(path)
}

func properties(t *testing.T, lines ...string) string {
	t.Helper()
	return save(t, "client.properties", []byte(strings.Join(lines, "\n")+"\n"))
}

func trust(ca certtest.Identity) string {
	return "ssl.truststore.type=PEM\nssl.truststore.certificates=" + strings.ReplaceAll(strings.TrimSpace(string(ca.ChainPEM())), "\n", " \\\n  ")
}

func scram(user, password string) string {
	return "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\n" +
		"sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n" +
		"  username='" + user + "' \\\r\n  password=\"" + password + `";`
}

func keyStore(t *testing.T, id certtest.Identity) string {
	return "security.protocol=SSL\nssl.keystore.type=PKCS12\nssl.keystore.password=fake-store\nssl.keystore.location=" +
		save(t, "client key.p12", id.KeyStorePKCS12("fake-store"))
}

// holdsSecret looks for a password, and for the way that each token starts.
func holdsSecret(output string) bool {
	return strings.Contains(output, "fake") || strings.Contains(output, "eyJhbGci")
}

func run(t *testing.T, args ...string) kafkatest.Output {
	t.Helper()
	out := kafkatest.Run(t, "evenkeel", args...)
	if holdsSecret(out.Stdout + out.Stderr) {
		t.Errorf("%v printed a password: %v", args, out)
	}
	return out
}

func want(t *testing.T, out kafkatest.Output, code int, parts ...string) {
	t.Helper()
	if out.Code != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(out.Stdout+out.Stderr, part) }) {
		t.Errorf("want exit %d and %q, got %v", code, parts, out)
	}
}

// A user logs in with SCRAM, and starts with no rights.
type user struct {
	t          *testing.T
	c          *kafkatest.Cluster
	name, file string
}

func newUser(t *testing.T, c *kafkatest.Cluster, name string) user {
	t.Helper()
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} { // Kafka takes one to a request
		altered, err := c.Admin(t).AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: name, Mechanism: mechanism, Iterations: 4096, Password: password}})
		if err := errors.Join(err, altered.Error()); err != nil {
			t.Fatal(err)
		}
	}
	u := user{t, c, name, properties(t, "bootstrap.servers="+c.ListenerAddr("LOGIN"), trust(authority), scram(name, passwordInFiles))}
	u.allow("group", name, kmsg.ACLOperationDescribe) // once each broker has this, it has the password too
	return u
}

// run runs a command line whose words hold no spaces, and then more arguments.
func (u user) run(line string, more ...string) kafkatest.Output {
	u.t.Helper()
	return run(u.t, slices.Concat(strings.Fields(line), more, []string{"--command-config", u.file})...)
}

// allow grants rights on the "cluster", or on each "topic" or "group" with a
// prefix, and waits until each broker knows.
func (u user) allow(kind, prefix string, ops ...kmsg.ACLOperation) {
	t := u.t
	t.Helper()
	acl := kmsg.CreateACLsRequestCreation{
		ResourceName: prefix, ResourcePatternType: kmsg.ACLResourcePatternTypePrefixed,
		Principal: "User:" + u.name, Host: "*", PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	if err := acl.ResourceType.UnmarshalText([]byte(kind)); err != nil {
		t.Fatal(err)
	}
	if kind == "cluster" {
		acl.ResourceName, acl.ResourcePatternType = "kafka-cluster", kmsg.ACLResourcePatternTypeLiteral
	}
	create := kmsg.NewPtrCreateACLsRequest()
	for _, acl.Operation = range ops {
		create.Creations = append(create.Creations, acl)
	}
	if _, err := create.RequestWith(t.Context(), u.c.Client(t)); err != nil {
		t.Fatal(err)
	}
	for _, addr := range u.c.Addrs() {
		broker := u.c.Client(t, kgo.SeedBrokers(addr)).SeedBrokers()[0]
		for _, op := range ops {
			kafkatest.Eventually(t, func() error {
				find := kmsg.DescribeACLsRequest{
					ResourceType: acl.ResourceType, ResourceName: &acl.ResourceName, ResourcePatternType: acl.ResourcePatternType,
					Principal: &acl.Principal, Operation: op, PermissionType: acl.PermissionType,
				}
				found, err := find.RequestWith(t.Context(), broker)
				if err == nil && len(found.Resources) == 0 {
					err = fmt.Errorf("%s does not know of %s on %s", addr, op, kind)
				}
				return err
			})
		}
	}
}
