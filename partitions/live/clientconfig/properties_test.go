package clientconfig

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestPropertyValues(t *testing.T) {
	for text, want := range map[string]string{
		"k v":                 "v",
		"k : = v":             "= v",
		"k=${HOME}":           "${HOME}",
		"k=a # b":             "a # b",
		"k=a\\\n  # b":        "a# b",
		"# c \\\nk=v":         "v",
		"k=a\\\\\nj=b":        `a\`,
		"k=a\\":               "a",
		"k=a\\\n\nb":          "a",
		"k=a\\ \nb":           "a",
		"=x\nk=v":             "v",
		`k=\ud83d\ude00`:      "😀",
		`k=\\ud83d`:           `\ud83d`,
		"k=\xe9":              "é",
		"k=é":                 "Ã©", // as Kafka reads it
		"\ufeffk=é":           "é",
		"k=\\u00\\\r\n    e9": "é",
	} {
		if got := parse(t, text).get("k").value; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestJAASValues(t *testing.T) {
	for options, want := range map[string]string{
		`p=a-b_c$.1`:         "a-b_c$.1",
		`p = 'a"b'`:          `a"b`,
		`p="a//b/*c*/"`:      "a//b/*c*/",
		`/* p="x" */ p="y"`:  "y",
		`p="\101\t\q\\\477"`: "A\tq\\'7",
		`u="a"p="b"`:         "b",
	} {
		if l, err := (File{props: map[string]property{"sasl.jaas.config": {value: "M REQUIRED " + options + " ; // done"}}}).login(); err != nil || l.options["p"] != want {
			t.Errorf("%s: got %q, %v; want %q", options, l.options["p"], err, want)
		}
	}
}

// Any user and password survive both layers of escapes, however the file is laid out.
func TestRoundTrip(t *testing.T) {
	awkward := rapid.OneOf(rapid.RuneFrom([]rune("\\\"';=:#!/*u0 \t\n\r${}é😀")), rapid.Rune())
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "layout") }
		want := userAndPassword{
			mechanism: "SCRAM-SHA-256",
			user:      rapid.StringOfN(awkward, 1, 20, -1).Draw(t, "user"),
			password:  rapid.StringOfN(awkward, 1, 40, -1).Draw(t, "password"),
		}
		quoted := func(text string) string {
			q := pick(`"`, "'")
			return q + strings.NewReplacer(`\`, `\\`, q, `\`+q, "\n", `\n`, "\r", `\r`).Replace(text) + q
		}
		jaas := "ScramLoginModule required username=" + quoted(want.user) + " password" + pick("=", " = ") + quoted(want.password) + ";"

		end := pick("\n", "\r\n", "\r")
		text := "security.protocol=SASL_SSL" + end + "sasl.mechanism=SCRAM-SHA-256" + end + "sasl.jaas.config" + pick("=", ": ", " ", "\t=\t")
		for _, unit := range utf16.Encode([]rune(jaas)) {
			text += pick("", "", "", `\`+end+"  ")
			switch {
			case unit == '\\' || unit == ' ':
				text += `\` + string(rune(unit))
			case unit < ' ' || unit > '~':
				text += fmt.Sprintf(`\u%04x`, unit)
			default:
				text += string(rune(unit))
			}
		}
		props, err := parseProperties([]byte(text + pick("", end, " "+end)))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := (File{props: props}).credentials(); got != want || err != nil {
			t.Fatalf("%q: got %+v, %v", text, got, err)
		}
	})
}

// FuzzRead checks that no input panics, and that no error repeats a password.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"scram", "inline-pem", "keystores", "msk-iam"} {
		f.Add(sample(f, name), "")
	}
	f.Add("security.protocol=SASL_SSL\r\nsasl.jaas.config=PlainLoginModule required /* c */ username=a \\\r\n", `\101\ud83d\ude00";`)
	f.Add("\xff\xfek\x00=\x00", "\\")
	f.Add("security.protocol=SSL\nssl.keystore.certificate.chain="+inline(client.ChainPEM())+"\nssl.keystore.key="+inline(client.KeyPEM())+"\n", "")
	namesFiles := regexp.MustCompile(`location|useKeyTab|useTicketCache`)
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Zq7secret7qZ"
		props, err := parseProperties([]byte(before + `password="` + secret + after))
		errs := []error{err}
		// The input must not choose files to open.
		delete(props, "ssl.truststore.location")
		delete(props, "ssl.keystore.location")
		delete(props, "sasl.oauthbearer.token.endpoint.url")
		if namesFiles.MatchString(props["sasl.jaas.config"].value) {
			t.Skip()
		}
		file := File{props: props}
		_, err = file.BootstrapServers()
		errs = append(errs, err)
		opts, err := file.Options()
		if err == nil && len(opts) == 0 && file.protocol() != "PLAINTEXT" {
			t.Errorf("%s came to plaintext", file.protocol())
		}
		for _, err := range append(errs, err) {
			if err != nil && strings.Contains(err.Error(), secret) {
				t.Errorf("the password is in %q", err)
			}
		}
	})
}
