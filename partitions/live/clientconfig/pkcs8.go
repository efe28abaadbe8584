package clientconfig

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
	"golang.org/x/text/encoding/unicode"
)

// decryptKey opens an encrypted PKCS #8 key.
func decryptKey(der []byte, password property) (key crypto.PrivateKey, err error) {
	var locked struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	err = withoutPanic(func() error {
		_, err := asn1.Unmarshal(der, &locked)
		scheme, isOld := oldSchemes[locked.Scheme.Algorithm.String()]
		switch {
		case err != nil:
			return errDamaged
		case isOld:
			key, err = scheme.decrypt(locked.Scheme.Parameters.FullBytes, locked.Data, password.value)
		default:
			key, _, err = pkcs8.ParsePrivateKey(der, []byte(password.value))
		}
		return err
	})
	switch {
	case err == nil:
		return key, nil
	case errors.Is(err, errDamaged):
		return nil, errors.New("the private key is damaged")
	case strings.Contains(err.Error(), "supported"):
		return nil, fmt.Errorf("%w; convert the key with openssl pkcs8 -topk8 -v2 aes-256-cbc", err)
	}
	return nil, wrongPassword(password)
}

// The rest of this file is what the pkcs8 package lacks.

// Its own PBKDF2 knows neither SHA-512 nor the key length that Java writes.
func init() {
	pkcs8.RegisterKDF(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 12}, func() pkcs8.KDFParameters { return new(pbkdf2Parameters) })
}

type pbkdf2Parameters struct {
	Salt       []byte
	Iterations int
	KeyLength  int                      `asn1:"optional"`
	HMAC       pkix.AlgorithmIdentifier `asn1:"optional"`
}

func (p pbkdf2Parameters) DeriveKey(password []byte, size int) ([]byte, error) {
	hashes := map[string]func() hash.Hash{"": sha1.New, "7": sha1.New, "9": sha256.New, "11": sha512.New}
	h, known := hashes[strings.TrimPrefix(p.HMAC.Algorithm.String(), "1.2.840.113549.2.")]
	if !known {
		return nil, errors.New("its hash function is not supported")
	}
	return pbkdf2.Key(h, string(password), p.Salt, p.Iterations, size)
}

// An oldScheme encrypts a key as PKCS #12 does. Guides to Kafka's PEM keys prescribe
// these, since older Java reads no PBES2.
type oldScheme struct {
	keyBytes  int
	newCipher func(key []byte) (cipher.Block, error)
}

var oldSchemes = map[string]oldScheme{
	"1.2.840.113549.1.12.1.3": {24, des.NewTripleDESCipher}, // OpenSSL's PBE-SHA1-3DES
	"1.2.840.113549.1.12.1.5": {16, newRC2},                 // PBE-SHA1-RC2-128
	"1.2.840.113549.1.12.1.6": {5, newRC2},                  // PBE-SHA1-RC2-40
}

// decrypt derives the key and the IV as in RFC 7292, appendix B.
func (s oldScheme) decrypt(parameters, data []byte, password string) (crypto.PrivateKey, error) {
	var p struct {
		Salt       []byte
		Iterations int
	}
	_, err := asn1.Unmarshal(parameters, &p)
	wide, wideErr := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password + "\x00"))
	if err != nil || wideErr != nil {
		return nil, errDamaged
	}
	const size = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, size)[:(len(b)+size-1)/size*size] }
	derive := func(purpose byte, length int) (out []byte) {
		input := slices.Concat(fill(p.Salt), fill(wide))
		for len(out) < length {
			sum := sha1.Sum(slices.Concat(fill([]byte{purpose}), input))
			for range p.Iterations - 1 {
				sum = sha1.Sum(sum[:])
			}
			out = append(out, sum[:]...)
			for block := range slices.Chunk(input, size) { // add the repeated sum, and one
				for i, carry := size-1, 1; i >= 0; i-- {
					carry += int(block[i]) + int(sum[i%len(sum)])
					block[i], carry = byte(carry), carry>>8
				}
			}
		}
		return out[:length]
	}
	block, err := s.newCipher(derive(1, s.keyBytes))
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, derive(2, block.BlockSize())).CryptBlocks(plain, data)
	return x509.ParsePKCS8PrivateKey(plain) // which passes over the padding
}
