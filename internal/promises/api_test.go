package promises

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new in the API to testdata/api.txt")

// features lists what a program that imports pkg can depend on, one fact a line.
// An interface is one line, since a method more breaks those who implement it.
func features(pkg *types.Package) (lines []string) {
	qualifier := func(other *types.Package) string {
		if other == pkg || strings.Contains(other.Path(), "/internal/") { // such a type is known by its alias
			return ""
		}
		return other.Name()
	}
	add := func(format string, args ...any) {
		lines = append(lines, strings.TrimPrefix(pkg.Path(), module+"/")+": "+fmt.Sprintf(format, args...))
	}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			add("const %s %s = %s", name, spell(obj.Type(), qualifier), obj.Val().ExactString())
		case *types.Var:
			add("var %s %s", name, spell(obj.Type(), qualifier))
		case *types.Func:
			add("func %s %s", name, spell(obj.Type(), qualifier))
		case *types.TypeName:
			if fields, ok := obj.Type().Underlying().(*types.Struct); ok {
				add("type %s struct", name)
				for i := range fields.NumFields() {
					if f := fields.Field(i); f.Exported() {
						add("field %s", strings.TrimSpace(name+"."+f.Name()+" "+spell(f.Type(), qualifier)+" "+fields.Tag(i)))
					}
				}
			} else {
				add("type %s %s", name, spell(obj.Type().Underlying(), qualifier))
			}
			onValue := types.NewMethodSet(obj.Type())
			for m := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
				receiver := name
				if onValue.Lookup(pkg, m.Obj().Name()) == nil {
					receiver = "(*" + name + ")"
				}
				if m.Obj().Exported() {
					add("method %s.%s %s", receiver, m.Obj().Name(), spell(m.Type(), qualifier))
				}
			}
		}
	}
	return lines
}

// spell leaves out the names of parameters, which are free to change.
func spell(t types.Type, qualifier types.Qualifier) string {
	switch t := t.(type) {
	case *types.Signature:
		bare := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		return types.TypeString(types.NewSignatureType(nil, nil, nil, bare(t.Params()), bare(t.Results()), t.Variadic()), qualifier)
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, m.Name()+" "+spell(m.Type(), qualifier))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, qualifier)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestAPIKeepsItsBaseline(t *testing.T) {
	const baseline = "testdata/api.txt"
	exports, imports := packages(t)
	var now []string
	for path := range exports {
		if rest, ours := strings.CutPrefix(path, module+"/"); !ours || strings.Contains(rest, "internal") || strings.HasPrefix(rest, "examples") {
			continue
		}
		pkg, err := imports.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		now = append(now, features(pkg)...)
	}
	data, err := os.ReadFile(baseline)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })

	for _, line := range without(promised, now) {
		t.Errorf("this would break importers; it is gone or changed: %s", line)
	}
	added := without(now, promised)
	if *record {
		all := slices.Sorted(slices.Values(slices.Concat(promised, added)))
		if err := os.WriteFile(baseline, []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range added {
		t.Errorf("a new promise; if it is meant, run go test ./internal/promises -record: %s", line)
	}
}

func TestFeaturesTellBreaksFromAdditions(t *testing.T) {
	of := func(source string) []string {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "p.go", "package p;"+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return features(pkg)
	}
	for _, tc := range []struct {
		was, is string
		breaks  bool
	}{
		{"func F(a int) {}", "func F(b int) {}; func G() {}", false},
		{"type T struct{ A int }", "type T struct{ A, B int }", false},
		{"func F(a int) {}", "func F(a int64) {}", true},
		{`const C = "a"`, `const C = "b"`, true},
		{"type T struct{ A int `json:\"a\"` }", "type T struct{ A int `json:\"b\"` }", true},
		{"type I interface{ A() }", "type I interface{ A(); B() }", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
	} {
		if gone := without(of(tc.was), of(tc.is)); len(gone) > 0 != tc.breaks {
			t.Errorf("from %s to %s: gone are %q", tc.was, tc.is, gone)
		}
	}
}
