package promises

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// surroundings is what a snippet that is not a whole file may take for granted.
const surroundings = `package snippet
import (
	"context"; "errors"; "fmt"; "log"; "os"; "regexp"; "testing"; "time"
	"github.com/twmb/franz-go/pkg/kadm"; "github.com/twmb/franz-go/pkg/kgo"
	"MODULE/assigner"; "MODULE/assigner/reassign"; "MODULE/assigner/topics"; "MODULE/election"; "MODULE/internal/kafkatest"; "MODULE/zk"
	"MODULE/partitions"; "MODULE/partitions/files"; "MODULE/partitions/live"; "MODULE/partitions/sizing"
)
var (ctx context.Context; client *kgo.Client; snapshot partitions.Snapshot; plan partitions.Plan; journal reassign.Journal)
`

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return texts
}

// compile takes a file, declarations, or the statements of a function that
// returns an error. Only a file must use all that it declares.
func compile(snippet string, imports types.Importer) error {
	source, whole := snippet, strings.HasPrefix(snippet, "package ")
	switch before := strings.ReplaceAll(surroundings, "MODULE", module); {
	case whole:
	case regexp.MustCompile(`(?m)^(func|type) `).MatchString(snippet):
		source = before + snippet
	default:
		source = fmt.Sprintf("%sfunc _() error {\n%s\nreturn nil }", before, snippet)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "snippet.go", source, 0)
	if err != nil {
		return err
	}
	var errs []error
	config := types.Config{Importer: imports, Error: func(err error) {
		if whole || !strings.Contains(err.Error(), "and not used") {
			errs = append(errs, err)
		}
	}}
	_, _ = config.Check("snippet", fset, []*ast.File{file}, nil) // errs has them all
	return errors.Join(errs...)
}

func TestGoInTheDocsCompiles(t *testing.T) {
	_, imports := packages(t)
	if compile("assigner.Assign(ctx, plan)", imports) == nil {
		t.Error("a wrong call compiled")
	}
	found := 0
	for path, text := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			found++
			if err := compile(block[1], imports); err != nil {
				t.Errorf("%s:\n%s\n%v", path, block[1], err)
			}
		}
	}
	if found == 0 {
		t.Error("the docs have no Go")
	}
}

// anchors returns the names by which a link can lead to the headings of a page.
func anchors(text string) []string {
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")
	dropped := regexp.MustCompile(`\]\(.*?\)|[^\w -]`)
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose, -1) {
		words := dropped.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

// Words are counted as wc -w counts them.
func TestTheManualStaysShort(t *testing.T) {
	const limit = 20_000
	words := 0
	for _, text := range pages(t) {
		words += len(strings.Fields(text))
	}
	if words > limit {
		t.Errorf("the manual has %d words, and may have %d; move rare cases to --help or to a doc comment", words, limit)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([^):# ]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(texts[filepath.Join(root, "README.md")], "(docs/"+name+")") {
			t.Errorf("the README does not list docs/%s", name)
		}
	}
}
