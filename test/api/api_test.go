// Package api tests that a program which follows the user docs of a release still compiles.
//
// For each release, testdata holds the exported API as export data, so that a shallow clone
// will do, and a list of the names that its user docs show. Only those are guarded. To add
// a release, check it out and run:
//
//	go test ./api -store CHECKOUT -as COMMIT
//
// To change a guarded name because users gain by it, add it to testdata/upgrades.txt,
// and give the upgrade step, with that name, in CHANGELOG.md.
package api

import (
	"bytes"
	"compress/gzip"
	"flag"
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

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/racer/racer"

var (
	checkout = flag.String("store", "", "first store the API of the release in this folder")
	commit   = flag.String("as", "", "the name under which to store it")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoDocumentedNameIsChangedOrRemoved(t *testing.T) {
	if *checkout != "" {
		// From its test module, as below: other versions of the libraries have other types.
		api, path := load(t, filepath.Join(*checkout, "test")), filepath.Join("testdata", *commit)
		store(t, api, path+".export.gz")
		check(t, os.WriteFile(path+".names.txt", []byte(strings.Join(shownNames(api, userDocs(t, *checkout)), "\n")+"\n"), 0o644))
	}
	releases, err := filepath.Glob("testdata/*.export.gz")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no release is stored: %v", err)
	}
	upgrades := names(t, "testdata/upgrades.txt")
	for _, name := range upgrades {
		// A changelog may leave out the package.
		if _, short, _ := strings.Cut(name, "."); !strings.Contains(read(t, "../../CHANGELOG.md"), short) {
			t.Errorf("CHANGELOG.md has no upgrade step for %s", name)
		}
	}
	now := load(t, "..")
	for _, release := range releases {
		guarded := slices.DeleteFunc(names(t, strings.TrimSuffix(release, ".export.gz")+".names.txt"), func(name string) bool {
			return slices.Contains(upgrades, name)
		})
		for _, change := range breaks(stored(t, release), now, guarded) {
			t.Errorf("since %s: %s", release, change)
		}
	}
}

func names(t *testing.T, path string) []string {
	t.Helper()
	return strings.Fields(regexp.MustCompile("#.*").ReplaceAllString(read(t, path), ""))
}

func TestOnlyAChangeToAGuardedNameIsABreak(t *testing.T) {
	const released = `func Shown() {}; func Other() {}
		type T struct{ Shown, Other int }; func (*T) Do() {}; func (*T) Undo() {}
		type I interface{ Do() }`
	guarded := []string{"harness.Shown", "harness.T", "harness.T.Shown", "harness.T.Do", "harness.I"}
	compile := func(source string) []*types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", "package harness; "+source, 0)
		check(t, err)
		p, err := new(types.Config).Check(module+"/harness", files, []*ast.File{file}, nil)
		check(t, err)
		return []*types.Package{p}
	}
	for _, c := range []struct{ old, new, want string }{
		{"func Shown()", "func Renamed()", "Shown: removed"},
		{"func Shown()", "func Shown(int)", "Shown: changed"},
		{"Shown, Other int", "Shown bool; Other int", "T.Shown: changed"},
		{"(*T) Do()", "(*T) Did()", "(*T).Do: removed"},
		{"interface{ Do() }", "interface{ Do(); More() }", "I.More: added"},
		{"func Other()", "func Renamed()", ""},
		{"Shown, Other int", "Shown, More int", ""},
		{"(*T) Undo()", "(*T) Undo(int)", ""},
	} {
		got := strings.Join(breaks(compile(released), compile(strings.Replace(released, c.old, c.new, 1)), guarded), "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("from %q to %q: got %q, want %q", c.old, c.new, got, c.want)
		}
	}
	if got := breaks(compile(released), nil, guarded); len(got) != 1 {
		t.Errorf("without the package: got %q", got)
	}
	if got := breaks(compile(released), nil, nil); len(got) != 0 {
		t.Errorf("without a package that no page shows: got %q", got)
	}
}

func breaks(released, now []*types.Package, guarded []string) []string {
	var messages []string
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: released}, &apidiff.Module{Path: module, Packages: now}).Changes {
		if !change.Compatible && !onlyMoved(change.Message) {
			messages = append(messages, change.Message)
		}
	}
	return slices.DeleteFunc(append(messages, changesInTerms(released, now)...), func(message string) bool { return !concerns(message, guarded) })
}

// Some types of package reports are now aliases of those in package terms, which apidiff takes for a change.
const reportsPath, termsPath = module + "/reports", module + "/internal/terms"

func onlyMoved(message string) bool {
	_, change, _ := strings.Cut(strings.NewReplacer(reportsPath+".", "", termsPath+".", "").Replace(message), ": changed from ")
	from, to, changed := strings.Cut(change, " to ")
	return changed && from == to
}

// changesInTerms compares what has moved with what it was.
func changesInTerms(released, now []*types.Package) (messages []string) {
	isReports := func(p *types.Package) bool { return p.Path() == reportsPath }
	before, after := slices.IndexFunc(released, isReports), slices.IndexFunc(now, isReports)
	if before < 0 || after < 0 {
		return nil
	}
	terms := types.Unalias(now[after].Scope().Lookup("Kind").Type()).(*types.Named).Obj().Pkg()
	for _, change := range apidiff.Changes(released[before], terms).Changes {
		message := "./reports." + change.Message
		if match := changedName.FindStringSubmatch(message); !change.Compatible && (match == nil || terms.Scope().Lookup(match[2]) != nil) {
			messages = append(messages, message)
		}
	}
	return messages
}

// apidiff names what changed only in its messages, such as "./harness.(*Env).Input: removed".
var (
	changedName    = regexp.MustCompile(`^\./(?:\w+/)*(\w+\.)\(?\*?(\w+)\)?(\.\w+)?: (added)?`)
	removedPackage = regexp.MustCompile(`^package .*/(\w+): removed`)
)

// concerns reports whether the message is about a guarded name. One of an unknown form is taken to be.
func concerns(message string, guarded []string) bool {
	if match := removedPackage.FindStringSubmatch(message); match != nil {
		return slices.ContainsFunc(guarded, func(name string) bool { return strings.HasPrefix(name, match[1]+".") })
	}
	match := changedName.FindStringSubmatch(message)
	if match == nil {
		return true
	}
	name := match[1] + match[2]
	// A method that an interface gains breaks those who implement it.
	if match[4] == "" {
		name += match[3]
	}
	return slices.Contains(guarded, name)
}

// load returns the packages of the root module from which a user can import a name, as the module in dir builds them.
func load(t *testing.T, dir string) []*types.Package {
	t.Helper()
	listed, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedModule}, module+"/...")
	check(t, err)
	var paths []string
	for _, p := range listed {
		if p.Module != nil && p.Module.Path == module && p.Name != "main" && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, paths...)
	check(t, err)
	var exporting []*types.Package
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatalf("%s: %v", p.PkgPath, p.Errors)
		}
		if slices.ContainsFunc(p.Types.Scope().Names(), token.IsExported) {
			exporting = append(exporting, p.Types)
		}
	}
	return exporting
}

func store(t *testing.T, api []*types.Package, path string) {
	t.Helper()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	// With an empty set of files, no path of the checkout is stored.
	check(t, gcexportdata.WriteBundle(packer, token.NewFileSet(), api))
	check(t, packer.Close())
	check(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func stored(t *testing.T, path string) []*types.Package {
	t.Helper()
	packed, err := os.ReadFile(path)
	check(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	api, err := gcexportdata.ReadBundle(unpacked, token.NewFileSet(), map[string]*types.Package{})
	check(t, err)
	return api
}
