package module_test

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const version = "v0.1.0"

// TestOutsideTheCheckout publishes the working tree in two ways, and uses it as a
// stranger would. Other modules come from the module cache, so it needs no network.
func TestOutsideTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the module twice")
	}
	run(t, root, nil, "go", "mod", "download")
	others := fileURL(filepath.Join(strings.TrimSpace(run(t, root, nil, "go", "env", "GOMODCACHE")), "cache", "download"))
	t.Run("module zip", func(t *testing.T) {
		useAsAStranger(t, "GOPROXY="+fileURL(publishZip(t))+","+others, "GONOPROXY=none")
	})
	t.Run("git", func(t *testing.T) {
		if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
			t.Skip("install git to run this")
		}
		useAsAStranger(t, "GOPROXY="+others, "GONOPROXY="+modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url."+fileURL(publishGit(t))+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
	})
}

func useAsAStranger(t *testing.T, env ...string) {
	home, bin := t.TempDir(), t.TempDir()
	// With -trimpath the build cache serves a module cache that is in a new place each time.
	env = append(env, "GOMODCACHE="+t.TempDir(), "GOBIN="+bin, "GOFLAGS=-modcacherw -trimpath -buildvcs=false",
		"GOSUMDB=off", "GOWORK=off", "XDG_STATE_HOME="+t.TempDir())
	program := func(name string) string {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		return filepath.Join(bin, name)
	}

	run(t, home, env, "go", "install", modulePath+"/examples/evenkeel@"+version)
	if out := run(t, home, env, program("evenkeel"), "--version"); !strings.Contains(out, version) {
		t.Errorf("--version prints %q, want %s in it", out, version)
	}
	var plan struct{ Partitions []struct{ Replicas []int32 } }
	out := run(t, home, env, program("evenkeel"), "plan", "--sample", "--output", "json")
	if err := json.Unmarshal([]byte(out), &plan); err != nil || len(plan.Partitions) == 0 {
		t.Errorf("plan --sample gives no plan (%v): %s", err, out)
	}

	write(t, filepath.Join(home, "main.go"), read(t, "testdata/importer/main.go"))
	run(t, home, env, "go", "mod", "init", "example.com/importer")
	run(t, home, env, "go", "get", modulePath+"@"+version)
	run(t, home, env, "go", "install", "-mod=mod", ".")
	if out := run(t, home, env, program("importer")); out != "2 moves\n" {
		t.Errorf("the importer prints %q, want 2 moves", out)
	}
	info, err := buildinfo.ReadFile(program("importer"))
	if err != nil {
		t.Fatal(err)
	}
	var linked []string
	for _, dep := range info.Deps {
		linked = append(linked, dep.Path)
	}
	unwanted := func(name string) bool {
		return under(name, loginModules...) || under(name, "github.com/spf13", "github.com/testcontainers", "github.com/moby", "github.com/prometheus", "github.com/peterh", "github.com/schollz")
	}
	if !slices.Contains(linked, modulePath) || !slices.Contains(linked, franz) || slices.ContainsFunc(linked, unwanted) {
		t.Errorf("the importer links %q", linked)
	}
}

// publishZip returns a directory that serves the module as a proxy would.
func publishZip(t *testing.T) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range moduleFiles(t) {
		f, err := w.Create(modulePath + "@" + version + "/" + name)
		if err == nil {
			_, err = f.Write(read(t, filepath.Join(root, name)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	proxy := t.TempDir()
	for name, data := range map[string][]byte{
		"list":            []byte(version + "\n"),
		version + ".info": []byte(`{"Version":"` + version + `"}`),
		version + ".mod":  read(t, filepath.Join(root, "go.mod")),
		version + ".zip":  archive.Bytes(),
	} {
		write(t, filepath.Join(proxy, modulePath, "@v", name), data)
	}
	return proxy
}

// publishGit returns a repository with the module at a tag.
func publishGit(t *testing.T) string {
	repo := t.TempDir()
	for _, name := range moduleFiles(t) {
		write(t, filepath.Join(repo, name), read(t, filepath.Join(root, name)))
	}
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	run(t, repo, env, "git", "init", "--quiet")
	run(t, repo, env, "git", "add", ".")
	run(t, repo, env, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Release")
	run(t, repo, env, "git", "tag", version)
	return repo
}

func fileURL(dir string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/") }

// run returns a command's standard output. It passes on no setting of git's, since
// in a hook those name the checkout.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, name string, data []byte) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(name), 0o700)
	if err == nil {
		err = os.WriteFile(name, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
