package clientconfig

import (
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const mechanisms = "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"

// others are the ways to log in that need the library.
var others = []struct{ name, mechanism, module string }{
	{"Kerberos (GSSAPI)", "GSSAPI", "Krb5LoginModule"},
	{"OAuth (OAUTHBEARER)", "OAUTHBEARER", "OAuthBearerLoginModule"},
	{"MSK IAM (AWS_MSK_IAM)", "AWS_MSK_IAM", "IAMLoginModule"},
}

func (f File) mechanism() string { return strings.ToUpper(f.get("sasl.mechanism").value) }

// checkMechanism refuses the other ways to log in, whatever else is wrong.
func (f File) checkMechanism() error {
	jaas := f.get("sasl.jaas.config")
	module, _, _ := strings.Cut(jaas.value, " ")
	for _, other := range others {
		if f.mechanism() == other.mechanism {
			return unsupported(f.get("sasl.mechanism"), other.name)
		}
		if strings.HasSuffix(module, other.module) {
			return unsupported(jaas, other.name)
		}
	}
	if p := f.get("sasl.kerberos.service.name"); p.set() && f.mechanism() == "" {
		return unsupported(p, others[0].name)
	}
	return nil
}

type credentials struct {
	mechanism      string
	user, password string
	token          bool // a delegation token, in place of a user
}

func (f File) credentials() (credentials, error) {
	c := credentials{mechanism: f.mechanism()}
	var mechanismErr error
	switch p := f.get("sasl.mechanism"); c.mechanism {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
	case "":
		mechanismErr = p.errorf("it is not set, which means Kerberos to Kafka, and that is not supported by this CLI; set it to %s", mechanisms)
	default:
		mechanismErr = unsupported(p, "a mechanism other than "+mechanisms)
	}

	p := f.get("sasl.jaas.config")
	l, err := parseJAAS(p.value)
	c.user, c.password = l.options["username"], l.options["password"]
	c.token = strings.EqualFold(l.options["tokenauth"], "true")
	switch {
	case !p.set():
		err = p.errorf("it is not set, and a separate JAAS file is not read; %s", jaasForm)
	case err != nil:
		err = p.errorf("%w", err)
	case !strings.HasSuffix(l.module, "PlainLoginModule") && !strings.HasSuffix(l.module, "ScramLoginModule"):
		err = unsupported(p, "a login module other than PlainLoginModule or ScramLoginModule")
	case c.user == "":
		err = p.errorf("it has no username; %s", jaasForm)
	case c.password == "":
		err = p.errorf("it has no password; %s", jaasForm)
	}
	return c, errors.Join(mechanismErr, err)
}

func (c credentials) sasl() sasl.Mechanism {
	auth := scram.Auth{User: c.user, Pass: c.password, IsToken: c.token}
	switch c.mechanism {
	case "PLAIN":
		return plain.Auth{User: c.user, Pass: c.password}.AsMechanism()
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism()
	}
	return auth.AsSha512Mechanism()
}
