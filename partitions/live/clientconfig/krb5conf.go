package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const systemKrb5Conf = "/etc/krb5.conf"

// aesCiphers are those for which gokrb5 can finish a login to a broker.
func aesCiphers() []int32 {
	return []int32{
		etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
		etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
	}
}

// readKrb5Conf reads the file that Kafka's tools or kinit would.
func readKrb5Conf() (*config.Config, error) {
	paths := cmp.Or(javaProperty("java.security.krb5.conf"), os.Getenv("KRB5_CONFIG"))
	if _, err := os.Stat(systemKrb5Conf); paths == "" && err == nil { // without one, DNS names the KDCs
		paths = systemKrb5Conf
	}
	sections := krb5Sections{}
	for _, path := range filepath.SplitList(paths) {
		if err := sections.read(path, 0); err != nil {
			return nil, fmt.Errorf("the Kerberos settings: %w; name the right krb5.conf with KRB5_CONFIG", err)
		}
	}
	var conf *config.Config
	err := withoutPanic(func() (err error) {
		conf, err = config.NewFromString(sections.String())
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the Kerberos settings: %s: %w", paths, err)
	}
	conf.LibDefaults.DefaultTGSEnctypeIDs = aesCiphers()
	return conf, nil
}

// krb5Sections holds, by section, the lines of krb5.conf that say where the KDCs
// are. gokrb5 gets only these: it follows no include, keeps only the last section
// of a name, and fails on values that distributions ship.
type krb5Sections map[string][]string

var (
	usedDefaults = []string{"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew"}
	includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)
)

func (s krb5Sections) read(path string, nesting int) error {
	data, err := readLimited(path)
	if nesting > 8 {
		err = errors.New("it includes itself")
	}
	var text string
	if err == nil {
		text, err = decode(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	section, depth := "", 0
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		var keep bool
		switch words := strings.Fields(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case len(words) > 1 && (words[0] == "include" || words[0] == "includedir"):
			if err := s.include(words[0], strings.TrimSpace(line[len(words[0]):]), nesting+1); err != nil {
				return err
			}
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
		case strings.HasPrefix(value, "{"):
			depth++
			keep = section == "realms" && depth == 1
		case line[0] == '}':
			depth--
			keep = section == "realms" && depth == 0
		case section == "realms":
			keep = depth == 1 && key == "kdc"
		default:
			keep = depth == 0 && (section == "domain_realm" || section == "libdefaults" && slices.Contains(usedDefaults, key))
		}
		if keep {
			s[section] = append(s[section], line)
		}
	}
	return nil
}

func (s krb5Sections) include(directive, path string, nesting int) error {
	if directive == "include" {
		return s.read(path, nesting)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = s.read(filepath.Join(path, entry.Name()), nesting)
		}
	}
	return err
}

// String returns the text for gokrb5. There the last value of a key counts, and
// in Kerberos the first. Kerberos also asks DNS for KDCs unless it is told not to.
func (s krb5Sections) String() string {
	defaults, domains := append(slices.Clone(s["libdefaults"]), "dns_lookup_kdc = true"), slices.Clone(s["domain_realm"])
	slices.Reverse(defaults)
	slices.Reverse(domains)
	// The blank lines keep a section from being empty, which gokrb5 misreads.
	return strings.Join(slices.Concat([]string{"[libdefaults]"}, defaults, []string{"[realms]", ""}, s["realms"], []string{"[domain_realm]", ""}, domains), "\n")
}
