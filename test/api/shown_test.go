package api

import (
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// contributorPages are not for users.
var contributorPages = []string{"architecture.md", "testing.md"}

// userDocs returns the pages, and as blocks of code the examples that they and `go doc` send users to.
func userDocs(t *testing.T, checkout string) string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	check(t, err)
	reference, err := filepath.Glob(filepath.Join(checkout, "docs", "reference", "*.md"))
	check(t, err)
	pages = append(pages, reference...)
	var docs strings.Builder
	for _, page := range append(pages, filepath.Join(checkout, "README.md")) {
		if !slices.Contains(contributorPages, filepath.Base(page)) {
			docs.WriteString(read(t, page))
		}
	}
	check(t, fs.WalkDir(os.DirFS(checkout), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasPrefix(path, "examples/") && strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "/example_test.go") {
			docs.WriteString("```go\n" + read(t, filepath.Join(checkout, path)) + "```\n")
		}
		return err
	}))
	return docs.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	// A name is taken with the word before its dot, if it has one.
	dottedName = regexp.MustCompile(`\w+(\.\w+)*`)
)

// shownNames returns the names that the docs show as code, in the forms harness.Check and harness.Scenario.Given.
// With each come the types that it has or takes, since a program relies on those without naming them.
// It errs towards too many: a field or a method counts wherever its bare name appears.
func shownNames(api []*types.Package, docs string) []string {
	words, qualified, alone := map[string]bool{}, map[string]bool{}, map[string]bool{}
	note := func(code string, inline bool) {
		for _, name := range dottedName.FindAllString(code, -1) {
			parts := strings.Split(name, ".")
			alone[parts[0]] = alone[parts[0]] || inline
			for i, part := range parts {
				words[part] = true
				qualified[strings.Join(parts[max(0, i-1):i+1], ".")] = true
			}
		}
	}
	for _, block := range codeBlock.FindAllStringSubmatch(docs, -1) {
		if block[1] == "go" {
			note(block[2], false)
		}
	}
	for _, span := range codeSpan.FindAllStringSubmatch(codeBlock.ReplaceAllString(docs, ""), -1) {
		note(span[1], true)
	}

	s := shown{words: words, names: map[string]bool{}, members: map[string]bool{}}
	addAll := func(isShown func(types.Object) bool) {
		for _, p := range api {
			for _, name := range p.Scope().Names() {
				if o := p.Scope().Lookup(name); o.Exported() && isShown(o) {
					s.add(o)
				}
			}
		}
	}
	addAll(func(o types.Object) bool { return qualified[nameOf(o)] })
	// `Subject` alone is the scenario's field, and not the constant in reports.
	members := maps.Clone(s.members)
	addAll(func(o types.Object) bool {
		_, isValue := o.(*types.Const)
		return alone[o.Name()] && (!isValue || !members[o.Name()])
	})
	return slices.Sorted(maps.Keys(s.names))
}

func nameOf(o types.Object) string { return o.Pkg().Name() + "." + o.Name() }

type shown struct{ words, names, members map[string]bool }

func (s shown) add(o types.Object) {
	if o.Pkg() == nil || !strings.HasPrefix(o.Pkg().Path(), module) || !o.Exported() || s.names[nameOf(o)] {
		return
	}
	s.names[nameOf(o)] = true
	named, ok := o.Type().(*types.Named)
	if !ok || named.Obj() != o {
		s.follow(o.Type())
		return
	}
	var members []types.Object
	for method := range named.Methods() {
		members = append(members, method)
	}
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			members = append(members, field)
		}
	case *types.Interface:
		for method := range underlying.Methods() {
			members = append(members, method)
		}
	default:
		s.follow(underlying)
	}
	for _, member := range members {
		if token.IsExported(member.Name()) && s.words[member.Name()] {
			s.names[nameOf(o)+"."+member.Name()], s.members[member.Name()] = true, true
			s.follow(member.Type())
		}
	}
}

// follow adds the named types of which a type is made.
func (s shown) follow(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		s.add(t.Obj())
		for argument := range t.TypeArgs().Types() {
			s.follow(argument)
		}
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			s.follow(v.Type())
		}
	case *types.Map:
		s.follow(t.Key())
		s.follow(t.Elem())
	case interface{ Elem() types.Type }:
		s.follow(t.Elem())
	}
}

func TestANameIsShownOnlyByCodeInTheDocs(t *testing.T) {
	api := stored(t, "testdata/68e6534.export.gz")
	for docs, want := range map[string][]string{
		"harness.WithWorkers, in prose":               nil,
		"```text\nharness.WithWorkers\n```":           nil,
		"`WithWorkers(2)`":                            {"harness.Option", "harness.WithWorkers"},
		"```go\nharness.Selector{Kind: \"Pod\"}\n```": {"harness.Selector", "harness.Selector.Kind"},
	} {
		if got := shownNames(api, docs); !slices.Equal(got, want) {
			t.Errorf("%q shows %q, want %q", docs, got, want)
		}
	}
}
