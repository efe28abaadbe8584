package clientconfig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
)

// TestMain keeps the AWS SDK and the OAuth client on loopback. Go sends a request
// for any other host to the proxy, which forwards nothing and fails the run.
func TestMain(m *testing.M) {
	var strayed atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Store(true)
		fmt.Fprintln(os.Stderr, "a test made a request for", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	for name, value := range map[string]string{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "localhost", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	code := m.Run()
	proxy.Close()
	if strayed.Load() {
		code = 1
	}
	os.Exit(code)
}
