package kafkatest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

// Realm is the Kerberos realm of a [KDC].
const Realm = "EVENKEEL.TEST"

// A KDC is MIT's Kerberos server on loopback, with a database of its own.
type KDC struct {
	dir  string
	stop func()
}

const krb5Conf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  udp_preference_limit = 1
[kdcdefaults]
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
[realms]
  %[1]s = {
    kdc = %[2]s
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    max_renewable_life = 1d
  }
[logging]
  default = FILE:%[3]s/kdc.log
`

// StartKDC runs a KDC until the test ends. Call it after [Use], which gives this
// process its ports. Without MIT's programs it skips the test, or fails it when CI is set.
func StartKDC(t testing.TB) *KDC {
	t.Helper()
	for _, program := range []string{"krb5kdc", "kadmin.local", "kinit"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("install krb5-kdc, krb5-admin-server and krb5-user, and put them on the PATH: %v", err)
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("kafkatest: starting a KDC: %v", err)
		}
	}
	ports, err := freePorts(1)
	must(err)
	addr := net.JoinHostPort(loopback, strconv.Itoa(ports[0]))
	k := &KDC{dir: t.TempDir()}
	must(os.WriteFile(k.Conf(), fmt.Appendf(nil, krb5Conf, Realm, addr, k.dir), 0o600))
	k.Run(t, "kdb5_util", "create", "-s", "-P", "fake-master")

	w, err := startWatchdog()
	must(err)
	t.Cleanup(func() { must(w.close()) })
	server := k.command(t, "krb5kdc", "-n")
	must(server.Start())
	forget := w.watchProcess(server.Process.Pid)
	k.stop = sync.OnceFunc(func() {
		_ = server.Process.Kill() // the end of the test's context may have killed it
		_ = server.Wait()
		forget()
	})
	t.Cleanup(k.Stop)
	Eventually(t, func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return k
}

// Conf returns the path of the krb5.conf that leads to this KDC.
func (k *KDC) Conf() string { return filepath.Join(k.dir, "krb5.conf") }

// Log returns the KDC's log, which has a line for each request.
func (k *KDC) Log() string {
	data, _ := os.ReadFile(filepath.Join(k.dir, "kdc.log")) // a test finds no line in no log
	return string(data)
}

// Stop ends the KDC.
func (k *KDC) Stop() { k.stop() }

// Run runs one of MIT's programs, such as kadmin.local or kinit, which must succeed.
func (k *KDC) Run(t testing.TB, name string, args ...string) {
	t.Helper()
	Exec(t, k.command(t, name, args...)).Want(t, 0)
}

func (k *KDC) command(t testing.TB, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Conf(), "KRB5_KDC_PROFILE="+k.Conf(), "KRB5CCNAME=FILE:"+filepath.Join(k.dir, "cache"))
	return cmd
}
