package clientconfig

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A store is what a key store or a trust store holds.
type store struct {
	certs []*x509.Certificate
	keys  []crypto.PrivateKey
}

// authorities returns nil, which is the system's pool, if the file names none.
func (f File) authorities() (*x509.CertPool, error) {
	inline, location := f.get("ssl.truststore.certificates"), f.get("ssl.truststore.location")
	var (
		s   store
		err error
	)
	from := location
	switch {
	case inline.set() && location.set():
		return nil, inline.errorf("ssl.truststore.location is set too; keep one")
	case inline.set():
		from = inline
		s, err = readPEM(inline.value, nil)
	case location.set():
		s, err = openStore(location, f.get("ssl.truststore.password"), nil)
	default:
		return nil, nil
	}
	if err == nil && len(s.certs) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, from.errorf("%w", err)
	}
	pool := x509.NewCertPool()
	for _, cert := range s.certs {
		pool.AddCert(cert)
	}
	return pool, nil
}

// identities returns the client's certificates, each with its key.
func (f File) identities() ([]tls.Certificate, error) {
	key, chain, location := f.get("ssl.keystore.key"), f.get("ssl.keystore.certificate.chain"), f.get("ssl.keystore.location")
	password, keyPassword := f.get("ssl.keystore.password"), f.get("ssl.key.password")
	if !keyPassword.set() && password.set() {
		keyPassword = password
	}
	var (
		s   store
		err error
	)
	from := location
	switch {
	case key.set() && location.set():
		return nil, key.errorf("ssl.keystore.location is set too; keep one")
	case key.set() && !chain.set():
		return nil, key.errorf("it needs ssl.keystore.certificate.chain too")
	case chain.set() && !key.set():
		return nil, chain.errorf("it needs ssl.keystore.key too")
	case key.set():
		from = key
		s, err = readPEM(key.value+"\n"+chain.value, &keyPassword)
	case location.set():
		s, err = openStore(location, password, &keyPassword)
	default:
		return nil, nil
	}
	var identities []tls.Certificate
	if err == nil {
		identities, err = s.identities()
	}
	if err != nil {
		return nil, from.errorf("%w", err)
	}
	return identities, nil
}

// identities pairs each key with its certificate and that one's issuers, in
// whatever order the store lists them.
func (s store) identities() ([]tls.Certificate, error) {
	var all []tls.Certificate
	for _, key := range s.keys {
		at := slices.IndexFunc(s.certs, func(cert *x509.Certificate) bool { return belongs(key, cert) })
		if at < 0 {
			return nil, errors.New("no certificate belongs to the private key")
		}
		identity := tls.Certificate{PrivateKey: key, Leaf: s.certs[at]}
		for left := slices.Clone(s.certs); at >= 0; {
			cert := left[at]
			identity.Certificate = append(identity.Certificate, cert.Raw)
			left = slices.DeleteFunc(left, cert.Equal)
			at = slices.IndexFunc(left, func(issuer *x509.Certificate) bool { return cert.CheckSignatureFrom(issuer) == nil })
		}
		all = append(all, identity)
	}
	if len(all) == 0 {
		return nil, errNoKey
	}
	return all, nil
}

var errNoKey = errors.New("it holds no private key; is it the trust store?")

func belongs(key crypto.PrivateKey, cert *x509.Certificate) bool {
	signer, signs := key.(crypto.Signer)
	public, compares := cert.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
	return signs && compares && public.Equal(signer.Public())
}

// openStore tells the type from the content, since keytool writes PKCS12 under
// any name. With no keyPassword, private keys are passed over.
func openStore(location, password property, keyPassword *property) (s store, err error) {
	path := location.value
	data, err := readLimited(path)
	if raw, ok := latin1(path); ok && raw != path && errors.Is(err, fs.ErrNotExist) {
		path = raw // a name that was typed in UTF-8
		data, err = readLimited(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(path):
		err = fmt.Errorf("%w (a relative path starts at the working directory, as for Kafka's tools)", err)
	case err != nil:
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		s, err = readJKS(data, password, keyPassword)
	case len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80: // a long ASN.1 sequence
		s, err = readPKCS12(data, password, keyPassword)
	default:
		text, notText := decode(data)
		if notText != nil || !strings.Contains(text, "-----BEGIN") {
			err = errors.New("it is not PEM, PKCS12 or JKS; keytool -importkeystore converts other stores")
		} else {
			s, err = readPEM(text, keyPassword)
		}
	}
	if err != nil {
		return store{}, fmt.Errorf("%s: %w", shown(path), err)
	}
	return s, nil
}

func wrongPassword(p property) error {
	if !p.set() {
		return fmt.Errorf("it needs a password; set %s", p.key)
	}
	return fmt.Errorf("%s, on line %d, is wrong for it", p.key, p.line)
}

func readPKCS12(data []byte, password property, keyPassword *property) (store, error) {
	if cert, err := x509.ParseCertificate(data); err == nil { // a lone certificate in DER
		return store{certs: []*x509.Certificate{cert}}, nil
	}
	if certs, err := pkcs12.DecodeTrustStore(data, password.value); err == nil {
		return store{certs: certs}, nil
	}
	key, cert, issuers, err := pkcs12.DecodeChain(data, password.value)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return store{}, wrongPassword(password)
	case err != nil && strings.Contains(err.Error(), "private key missing"):
		if keyPassword != nil {
			return store{}, errNoKey
		}
		return store{}, errors.New("its certificates are not marked as trusted, as Java needs them to be; import them with keytool, or use PEM")
	case err != nil && keyPassword != nil && keyPassword.value != password.value:
		return store{}, fmt.Errorf("%w; in PKCS12, the key must have the store's password", err)
	case err != nil:
		return store{}, fmt.Errorf("%w; write the store again with keytool, with one key at most, or use PEM", err)
	}
	return store{append([]*x509.Certificate{cert}, issuers...), []crypto.PrivateKey{key}}, nil
}

func readJKS(data []byte, password property, keyPassword *property) (store, error) {
	// The library widens each byte to one of Java's chars.
	chars := func(p property) []byte {
		raw, _ := latin1(p.value)
		return []byte(cmp.Or(raw, p.value))
	}
	jks := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	switch err := jks.Load(bytes.NewReader(data), chars(password)); {
	case err == nil:
	case !strings.Contains(err.Error(), "invalid digest"):
		return store{}, fmt.Errorf("the JKS store is damaged: %w", err)
	case password.set(): // without one, Java skips the digest too
		return store{}, wrongPassword(password)
	}
	var s store
	for _, alias := range jks.Aliases() {
		chain, err := jks.GetPrivateKeyEntryCertificateChain(alias)
		if err != nil {
			trusted, err := jks.GetTrustedCertificateEntry(alias)
			if err != nil {
				return store{}, err
			}
			chain = []keystore.Certificate{trusted.Certificate}
		} else if keyPassword == nil {
			chain = chain[:min(1, len(chain))] // all that Java trusts of a key's chain
		} else {
			entry, err := jks.GetPrivateKeyEntry(alias, chars(*keyPassword))
			if err != nil && password.set() && *keyPassword == password {
				return store{}, errors.New("the key has a password of its own; set ssl.key.password")
			}
			if err != nil {
				return store{}, wrongPassword(*keyPassword)
			}
			key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			if err != nil {
				return store{}, fmt.Errorf("key %q: %w", alias, err)
			}
			s.keys = append(s.keys, key)
		}
		for _, c := range chain {
			// As in a PEM bundle, one old certificate must not spoil the rest.
			if cert, err := x509.ParseCertificate(c.Content); err == nil {
				s.certs = append(s.certs, cert)
			}
		}
	}
	return s, nil
}
