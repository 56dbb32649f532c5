// Package api tests that a program written against a release still compiles.
//
// testdata holds the exported API of each release as export data, so that a
// shallow clone will do. To add one, check the release out and run:
//
//	go test ./api -store CHECKOUT -as COMMIT
package api

import (
	"bytes"
	"compress/gzip"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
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

func TestNoReleasedNameIsChangedOrRemoved(t *testing.T) {
	if *checkout != "" {
		store(t, load(t, *checkout, nil), filepath.Join("testdata", *commit+".export.gz"))
	}
	releases, err := filepath.Glob("testdata/*.export.gz")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no release is stored: %v", err)
	}
	now := load(t, "..", nil)
	for _, release := range releases {
		for _, change := range breaks(stored(t, release), now) {
			t.Errorf("since %s: %s", release, change)
		}
	}
}

func TestARemovedNameIsABreakAndANewOneIsNot(t *testing.T) {
	path, err := filepath.Abs("../../harness/matchers/matchers.go")
	check(t, err)
	source, err := os.ReadFile(path)
	check(t, err)
	renamed := load(t, "..", map[string][]byte{path: bytes.ReplaceAll(source, []byte("BeFreeOfRaces"), []byte("BeClean"))})
	got := breaks(stored(t, "testdata/6377cc1.export.gz"), renamed)
	if len(got) != 1 || !strings.Contains(got[0], "BeFreeOfRaces: removed") {
		t.Errorf("got %q", got)
	}
}

// optionState is the unexported type that a harness.Option writes to. apidiff reaches its fields, but no program can name it or get one.
const optionState = "./harness.settings."

func breaks(released, now []*types.Package) []string {
	var messages []string
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: released}, &apidiff.Module{Path: module, Packages: now}).Changes {
		if !change.Compatible && !strings.HasPrefix(change.Message, optionState) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// load returns the packages of the root module from which a user can import a name, as the module in dir builds them.
func load(t *testing.T, dir string, overlay map[string][]byte) []*types.Package {
	t.Helper()
	listed, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedModule}, module+"/...")
	check(t, err)
	var paths []string
	for _, p := range listed {
		if p.Module != nil && p.Module.Path == module && p.Name != "main" && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Dir: dir, Overlay: overlay, Mode: packages.NeedName | packages.NeedTypes}, paths...)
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
