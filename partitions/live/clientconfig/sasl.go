package clientconfig

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
)

const mechanisms = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, AWS_MSK_IAM or GSSAPI"

// The Java classes whose work this package does.
const (
	kafkaOAuth      = "org.apache.kafka.common.security.oauthbearer."
	kafkaHandler    = kafkaOAuth + "OAuthBearerLoginCallbackHandler"
	kafkaOldHandler = kafkaOAuth + "secured.OAuthBearerLoginCallbackHandler"
	strimziHandler  = "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"
	iamHandler      = "software.amazon.msk.auth.iam.IAMClientCallbackHandler"
	iamOAuthHandler = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"
)

// A method is a way to log in.
type method struct {
	modules []string            // the login modules that go with it, without their package
	classes map[string][]string // by property, the classes that it stands in for
	build   func(File, login) (sasl.Mechanism, error)
}

const (
	loginHandlerKey  = "sasl.login.callback.handler.class"
	clientHandlerKey = "sasl.client.callback.handler.class"
	retrieverKey     = "sasl.oauthbearer.jwt.retriever.class"
)

// mechanismName is GSSAPI if the file names none, as in Kafka.
func (f File) mechanismName() string {
	return cmp.Or(strings.ToUpper(f.get("sasl.mechanism").value), "GSSAPI")
}

func (f File) usesIAM() bool {
	return f.mechanismName() == "AWS_MSK_IAM" || f.get(loginHandlerKey).value == iamOAuthHandler
}

func (f File) method() (method, error) {
	switch f.mechanismName() {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
		return method{modules: []string{"PlainLoginModule", "ScramLoginModule"}, build: passwordMechanism}, nil
	case "GSSAPI":
		return method{modules: []string{"Krb5LoginModule"}, build: kerberosMechanism}, nil
	case "AWS_MSK_IAM":
		return method{[]string{"IAMLoginModule"}, map[string][]string{clientHandlerKey: {iamHandler}}, iamMechanism}, nil
	case "OAUTHBEARER":
		return method{[]string{"OAuthBearerLoginModule"}, map[string][]string{
			loginHandlerKey:  {kafkaHandler, kafkaOldHandler, strimziHandler, iamOAuthHandler},
			clientHandlerKey: {iamOAuthHandler},
			retrieverKey:     {kafkaOAuth + "DefaultJwtRetriever", kafkaOAuth + "ClientCredentialsJwtRetriever", kafkaOAuth + "FileJwtRetriever"},
		}, oauthMechanism}, nil
	}
	return method{}, unsupported(f.get("sasl.mechanism"), "a mechanism other than "+mechanisms)
}

// mechanism returns the login that the file asks for. It dials nothing.
func (f File) mechanism() (sasl.Mechanism, error) {
	m, err := f.method()
	if err != nil {
		return nil, err
	}
	keys := slices.AppendSeq([]string{loginHandlerKey, clientHandlerKey, "sasl.login.class"}, maps.Keys(m.classes))
	for _, key := range keys {
		if p := f.get(key); p.set() && !slices.Contains(m.classes[key], p.value) {
			return nil, unsupported(p, "with "+f.mechanismName()+", this Java class")
		}
	}
	l, err := f.login()
	fits := slices.ContainsFunc(m.modules, func(name string) bool { return strings.HasSuffix(l.module, name) })
	switch named := f.get("sasl.mechanism"); {
	case !named.set() && !fits && !f.get(serviceNameKey).set():
		return nil, named.errorf("it is not set, which means Kerberos to Kafka; set it to %s", mechanisms)
	case err != nil:
		return nil, err
	case !fits:
		return nil, unsupported(l.from, "with "+f.mechanismName()+", a login module other than "+strings.Join(m.modules, " or "))
	}
	return m.build(f, l)
}
