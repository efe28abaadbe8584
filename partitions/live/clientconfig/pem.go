package clientconfig

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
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
		key, err := decryptKey(der, *keyPassword)
		if err != nil {
			return store{}, err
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
