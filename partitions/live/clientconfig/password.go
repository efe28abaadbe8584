package clientconfig

import (
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// passwordMechanism logs in with PLAIN or SCRAM.
func passwordMechanism(f File, l login) (sasl.Mechanism, error) {
	auth := scram.Auth{User: l.options["username"], Pass: l.options["password"], IsToken: l.isOn("tokenauth")}
	switch {
	case auth.User == "":
		return nil, l.from.errorf("it has no username; %s", jaasForm)
	case auth.Pass == "":
		return nil, l.from.errorf("it has no password; %s", jaasForm)
	case f.mechanismName() == "PLAIN":
		return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), nil
	case f.mechanismName() == "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}
