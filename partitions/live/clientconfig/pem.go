package clientconfig

import (
	"cmp"
	"crypto"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

// pemBlock also matches a block on one line, which is what a property's continued
// lines come to, and which encoding/pem does not take.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)

// readPEM passes over private keys if there is no keyPassword.
func readPEM(text string, keyPassword *property) (store, error) {
	blocks := pemBlock.FindAllStringSubmatch(text, -1)
	if len(blocks) == 0 || len(blocks) != strings.Count(text, "-----BEGIN") {
		return store{}, errors.New(`it is not whole PEM, from -----BEGIN to -----END; in a property, end each line but the last with \`)
	}
	var (
		s       store
		locked  [][]byte
		certErr error
	)
	for _, block := range blocks {
		kind, body := block[1], block[2]
		isKey := strings.HasSuffix(kind, "PRIVATE KEY") && keyPassword != nil
		if !isKey && kind != "CERTIFICATE" {
			continue
		}
		if strings.Contains(body, "Proc-Type:") {
			return store{}, errors.New("the key has OpenSSL's old encryption, which Kafka does not read either; convert it with openssl pkcs8 -topk8")
		}
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
		switch {
		case err != nil:
			return store{}, fmt.Errorf("a PEM block is damaged: %w", err)
		case kind == "ENCRYPTED PRIVATE KEY":
			locked = append(locked, der)
		case isKey:
			key, err := parseKey(der)
			if err != nil {
				return store{}, err
			}
			s.keys = append(s.keys, key)
		default:
			// Public bundles hold a few old certificates that Go refuses.
			if cert, err := x509.ParseCertificate(der); err == nil {
				s.certs = append(s.certs, cert)
			} else {
				certErr = err
			}
		}
	}
	if len(s.certs) == 0 {
		return store{}, cmp.Or(certErr, errors.New("it holds no certificate"))
	}
	for _, der := range locked {
		key, err := decryptKey(der, s.certs[0], keyPassword.value)
		if _, unknown := errors.AsType[pkcs12.NotImplementedError](err); unknown || err != nil && strings.Contains(err.Error(), "not supported") {
			return store{}, fmt.Errorf("%w; convert the key with openssl pkcs8 -topk8 -v2 aes-256-cbc", err)
		}
		if err != nil {
			return store{}, wrongPassword(*keyPassword)
		}
		s.keys = append(s.keys, key)
	}
	return s, nil
}

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		return nil, errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519")
	}
	return key, nil
}

// decryptKey opens an encrypted PKCS #8 key. The standard library cannot, and the
// PKCS12 library has the ciphers but offers them only for a whole store. So the
// key is put into the smallest such store (RFC 7292, with the MAC of RFC 9579).
func decryptKey(encrypted []byte, cert *x509.Certificate, password string) (crypto.PrivateKey, error) {
	type tagged struct {
		ID    asn1.ObjectIdentifier
		Value asn1.RawValue
	}
	type kdf struct {
		Salt               []byte
		Iterations, Length int
		PRF                pkix.AlgorithmIdentifier
	}
	type digest struct {
		Algorithm pkix.AlgorithmIdentifier
		Sum       []byte
	}
	type macData struct {
		MAC  digest
		Salt []byte
	}
	type pfx struct {
		Version int
		Content tagged
		MAC     macData
	}
	var errs []error
	der := func(value any) []byte {
		b, err := asn1.Marshal(value)
		errs = append(errs, err)
		return b
	}
	oid := func(arcs ...int) asn1.ObjectIdentifier { return append([]int{1, 2, 840, 113549}, arcs...) }
	tag := func(id asn1.ObjectIdentifier, value []byte) tagged {
		return tagged{id, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: value}}
	}
	algorithm := func(id asn1.ObjectIdentifier, parameters []byte) pkix.AlgorithmIdentifier {
		return pkix.AlgorithmIdentifier{Algorithm: id, Parameters: asn1.RawValue{FullBytes: parameters}}
	}
	var (
		data, keyBag, certBag, x509Cert = oid(1, 7, 1), oid(1, 12, 10, 1, 2), oid(1, 12, 10, 1, 3), oid(1, 9, 22, 1)
		pbmac1, deriveKey, hmacSHA256   = oid(1, 5, 14), oid(1, 5, 12), algorithm(oid(2, 9), asn1.NullBytes)
	)

	bags := der([]tagged{tag(keyBag, encrypted), tag(certBag, der(tag(x509Cert, der(cert.Raw))))})
	content := der([]tagged{tag(data, der(bags))})

	// The store never leaves this function, so its MAC guards nothing.
	k := kdf{make([]byte, 16), 1, sha256.Size, hmacSHA256}
	macKey, err := pbkdf2.Key(sha256.New, password, k.Salt, k.Iterations, k.Length)
	mac := hmac.New(sha256.New, macKey)
	mac.Write(content)
	scheme := algorithm(pbmac1, der([]pkix.AlgorithmIdentifier{algorithm(deriveKey, der(k)), hmacSHA256}))
	whole := der(pfx{3, tag(data, der(content)), macData{digest{scheme, mac.Sum(nil)}, k.Salt}})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	key, _, _, err := pkcs12.DecodeChain(whole, password)
	return key, err
}
