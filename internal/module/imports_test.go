package module_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	modulePath = "github.com/evenkeel-kafka/evenkeel"
	root       = "../.."
	franz      = "github.com/twmb/franz-go"
)

// mayImport lists every package of the library with what it may import beside the
// standard library: packages of the module, and other modules. Since the list is
// closed, what a package may not import cannot reach it through another.
var mayImport = map[string][]string{
	".":                           {},
	"internal/lists":              {},
	"internal/brokerindex":        {},
	"internal/invalid":            {},
	"partitions":                  {"internal/model"},
	"internal/model":              {},
	"internal/load":               {"internal/model"},
	"internal/leaders":            {},
	"internal/spell":              {},
	"internal/disks":              {"partitions"},
	"internal/flow":               {"internal/model"},
	"internal/spread":             {"internal/model"},
	"assigner/report":             {"partitions", "assigner"},
	"assigner/topics":             {"partitions", "partitions/live", "assigner", "internal/wire", franz},
	"assigner":                    {"partitions", "internal/spread", "internal/model", "internal/disks", "internal/flow", "internal/leaders", "internal/load", "internal/spell"},
	"partitions/files":            {"partitions", "golang.org/x/text", "go.yaml.in/yaml/v3", "github.com/go-json-experiment/json"},
	"internal/escape":             {"partitions"},
	"internal/wire":               {franz},
	"partitions/live":             {"partitions", "internal/escape", "internal/wire", franz, "golang.org/x/sync"},
	"partitions/sizing":           {"partitions", "partitions/live", "internal/wire", franz, "golang.org/x/sync"},
	"election":                    {"partitions", "partitions/live", "internal/flow", "internal/wire", franz},
	"internal/executor/cluster":   {"partitions"},
	"internal/executor/schedule":  {"partitions", "internal/executor/cluster"},
	"internal/executor/settings":  {"partitions", "internal/executor/cluster", "internal/executor/schedule"},
	"internal/executor/checks":    {"partitions", "internal/disks", "internal/executor/cluster", "internal/executor/schedule", "internal/executor/settings"},
	"internal/executor/pace":      {"partitions", "internal/executor/cluster"},
	"internal/executor/run":       {"partitions", "internal/executor/pace", "internal/executor/cluster", "internal/executor/schedule", "internal/executor/settings", "internal/executor/checks"},
	"internal/executor/demotions": {"partitions", "election", "internal/executor/cluster"},
	"internal/executor/journal":   {"partitions", "internal/executor/cluster", "internal/executor/schedule", "internal/executor/settings", "internal/executor/run", "internal/executor/demotions"},
	"internal/executor/topic":     {"internal/wire", "internal/executor/cluster", "internal/executor/journal", franz},
	"internal/executor/kafka":     {"partitions", "partitions/live", "election", "internal/escape", "internal/wire", "internal/executor/cluster", "internal/executor/settings", franz},
	"assigner/reassign":           {"partitions", "assigner", "election", "internal/executor/cluster", "internal/executor/schedule", "internal/executor/settings", "internal/executor/checks", "internal/executor/pace", "internal/executor/run", "internal/executor/demotions", "internal/executor/journal", "internal/executor/kafka", "internal/executor/topic", "internal/wire", franz, "github.com/gofrs/flock", "github.com/natefinch/atomic"},
	"zk":                          {"partitions", "internal/escape", "election", "assigner/reassign", "internal/executor/cluster", "github.com/go-zookeeper/zk", "golang.org/x/sync"},

	"assigner/reassign/reassigntest": {"internal/executor/cluster", "partitions", "assigner/reassign", "internal/simcluster"},
	"internal/simcluster":            {"partitions", "assigner/reassign"},

	"partitions/live/clientconfig": append([]string{franz, "golang.org/x/text"}, loginModules...),
}

// loginModules are linked only by a program that imports clientconfig.
var loginModules = []string{
	"github.com/magiconair/properties", "github.com/pavlo-v-chernykh/keystore-go", "software.sslmate.com/src/go-pkcs12",
	"github.com/youmark/pkcs8", "golang.org/x/oauth2", "github.com/aws", "github.com/jcmturner", franz + "/pkg/sasl/kerberos",
}

// anyMayImport lists the small packages of the module that serve all others.
var anyMayImport = []string{"internal/lists", "internal/brokerindex", "internal/invalid", "internal/spell"}

// pure packages have no clock, no I/O and no chance.
var (
	pure   = []string{"partitions", "assigner", "internal/spread", "internal/model", "internal/leaders", "internal/flow", "internal/load", "internal/disks", "internal/spell", "internal/lists", "internal/brokerindex", "internal/invalid"}
	impure = []string{"time", "os", "io", "net/http", "log", "syscall", "math/rand", "crypto/rand"}
)

// sources parses the module's files for every system, less the tests, by directory.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	all, fset := map[string][]*ast.File{}, token.NewFileSet()
	for _, name := range moduleFiles(t) {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			continue
		}
		file, err := parser.ParseFile(fset, filepath.Join(root, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		all[path.Dir(name)] = append(all[path.Dir(name)], file)
	}
	return all
}

// moduleFiles lists what the module consists of, less hidden files and built programs.
func moduleFiles(t *testing.T) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case d.IsDir() && (d.Name()[0] == '.' || d.Name() == "vendor"):
			return fs.SkipDir
		case d.Type().IsRegular() && d.Name()[0] != '.' && (path.Ext(name) != "" || name == "LICENSE"):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func imports(files []*ast.File) []string {
	set := map[string]bool{}
	for _, file := range files {
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			set[name] = true
		}
	}
	return slices.Sorted(maps.Keys(set))
}

func under(name string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return name == tree || strings.HasPrefix(name, tree+"/") })
}

func TestImportRules(t *testing.T) {
	all := sources(t)
	for dir := range mayImport {
		if all[dir] == nil {
			t.Errorf("there is a rule for %s, and no such package", dir)
		}
	}
	for dir, files := range all {
		allowed, library := mayImport[dir]
		if !library && !under(dir, "examples", "internal") {
			t.Errorf("%s is a package of the library, and has no rule", dir)
		}
		for _, name := range imports(files) {
			local, ours := strings.CutPrefix(name, modulePath+"/")
			first, _, _ := strings.Cut(name, "/")
			switch standard := !strings.Contains(first, "."); {
			case library && ours && !slices.Contains(slices.Concat(allowed, anyMayImport), local), library && !ours && !standard && !under(name, allowed...):
				t.Errorf("%s imports %s; it may import only %q", dir, name, allowed)
			case library && under(name, "testing") && dir != "assigner/reassign/reassigntest":
				t.Errorf("%s imports %s, which only reassigntest may", dir, name)
			case slices.Contains(pure, dir) && under(name, impure...):
				t.Errorf("%s imports %s, and must have no clock, I/O or chance", dir, name)
			case under(dir, "examples/healthservice", "examples/drain", "examples/autobalance") && ours && strings.Contains("/"+local, "/internal/"):
				t.Errorf("%s imports %s, and must use the public API alone", dir, name)
			case under(dir, "examples") && dir != "examples/localcluster" && (local == "internal/kafkatest" || strings.Contains(name, "testcontainers")):
				t.Errorf("%s imports %s, which is for tests", dir, name)
			}
		}
	}
}

// It asks the go command, so it also sees what comes in through another module.
func TestOnlyClientconfigLinksTheLoginModules(t *testing.T) {
	const loader = "partitions/live/clientconfig"
	linked := func(dirs ...string) []string {
		args := []string{"list", "-deps"}
		for _, dir := range dirs {
			args = append(args, "./"+dir)
		}
		return strings.Fields(run(t, root, nil, "go", args...))
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(mayImport)), func(dir string) bool { return dir == loader })
	for _, name := range linked(others...) {
		if under(name, loginModules...) || name == modulePath+"/"+loader {
			t.Errorf("a program that does not import clientconfig links %s", name)
		}
	}
	own := linked(loader)
	for _, module := range loginModules {
		if !slices.ContainsFunc(own, func(name string) bool { return under(name, module) }) {
			t.Errorf("clientconfig does not link %s; take it off the list", module)
		}
	}
}

func TestLibraryNeverPrintsPromptsOrExits(t *testing.T) {
	banned := []string{"fmt.Print", "fmt.Scan", "os.Std", "os.Exit", "os.Args", "log.Print", "log.Fatal", "log.Panic", "log.Default", "slog.Default", "slog.Info", "slog.Warn", "slog.Error", "slog.Debug", "slog.New", "flag."}
	network := []string{"net.Dial", "net.Listen", "net.Lookup", "net.Resolve"} // the rest of net only spells addresses
	all := sources(t)
	for dir := range mayImport {
		for _, file := range all[dir] {
			ast.Inspect(file, func(n ast.Node) bool {
				if sel, ok := n.(*ast.SelectorExpr); ok {
					if pkg, ok := sel.X.(*ast.Ident); ok {
						name := pkg.Name + "." + sel.Sel.Name
						is := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
						if slices.ContainsFunc(banned, is) || slices.Contains(pure, dir) && slices.ContainsFunc(network, is) {
							t.Errorf("%s uses %s", dir, name)
						}
					}
				}
				return true
			})
		}
	}
}

// The packages that decide for the executor may hold times, and never read the clock.
func TestTheExecutorsCoreIsPure(t *testing.T) {
	all := sources(t)
	for _, name := range []string{"run", "pace", "schedule", "settings", "checks", "demotions"} {
		files := all["internal/executor/"+name]
		for _, imported := range imports(files) {
			if imported != "time" && under(imported, append(impure, "context", "sync")...) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		for _, file := range files {
			ast.Inspect(file, func(n ast.Node) bool {
				if sel, ok := n.(*ast.SelectorExpr); ok && slices.Contains([]string{"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After"}, types.ExprString(sel)) {
					t.Errorf("%s uses %s", name, types.ExprString(sel))
				}
				return true
			})
		}
	}
}
