package readme

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/semver"
)

var build = flag.Bool("build", false, "run the README's test on each version too, which compiles Kubernetes for each")

// A version is a row of hack/versions.txt.
type version struct{ k8s, controllerRuntime, toolchain string }

func supportedVersions(t *testing.T) (all []version) {
	t.Helper()
	for line := range strings.Lines(read(t, root(t), "hack", "versions.txt")) {
		if !strings.HasPrefix(line, "#") {
			fields := append(strings.Fields(line), "")
			all = append(all, version{fields[0], fields[1], fields[2]})
		}
	}
	return all
}

// newOperator returns a tidy module on that version, which has never heard of racer.
func newOperator(t *testing.T, v version) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "go.mod", fmt.Sprintf(`module example.com/operator
go 1.24.0
require (
	k8s.io/api %[1]s
	k8s.io/apimachinery %[1]s
	k8s.io/client-go %[1]s
	sigs.k8s.io/controller-runtime %[2]s
)`, v.k8s, v.controllerRuntime))
	write(t, dir, "internal/controller/controller.go", `package controller; import _ "sigs.k8s.io/controller-runtime"`)
	shell(t, dir, "go mod tidy", 0)
	return dir
}

// shipped returns the version of each module that the operator's own code is compiled from.
func shipped(t *testing.T, dir string) map[string]string {
	t.Helper()
	shell(t, dir, "go mod download", 0) // So that the list is all that go prints next.
	versions := map[string]string{}
	for line := range strings.Lines(shell(t, dir, `go list -deps -f '{{with .Module}}{{.Path}} {{.Version}}{{end}}' ./internal/...`, 0)) {
		path, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		versions[path] = version
	}
	return versions
}

// documented returns the block of commands in docs/reference/versions.md that starts so.
func documented(t *testing.T, start string) string {
	t.Helper()
	all := blocks(t, "docs/reference/versions.md", "sh")
	i := slices.IndexFunc(all, func(block string) bool { return strings.HasPrefix(block, start) })
	if i < 0 {
		t.Fatalf("docs/reference/versions.md has no commands that start with %q", start)
	}
	return all[i]
}

func TestAddingRacerRaisesNoVersion(t *testing.T) {
	t.Setenv("CHECKOUT", root(t))
	for _, v := range supportedVersions(t) {
		t.Run(v.k8s, func(t *testing.T) {
			if v.toolchain != "" {
				t.Setenv("GOTOOLCHAIN", v.toolchain)
			}
			dir := newOperator(t, v)
			if semver.MajorMinor(shipped(t, dir)["k8s.io/apiextensions-apiserver"]) != semver.MajorMinor(v.k8s) {
				shell(t, dir, documented(t, "go get k8s.io/"), 0)
				shell(t, dir, "go mod tidy", 0)
			}
			before := shipped(t, dir)
			if before["k8s.io/client-go"] != v.k8s || before["sigs.k8s.io/controller-runtime"] != v.controllerRuntime {
				t.Fatalf("these versions do not go together even without racer: got %v", before)
			}

			writeReadmeTest(t, dir)
			shell(t, dir, useCheckout+" && go mod tidy", 0)
			if diff := cmp.Diff(before, shipped(t, dir)); diff != "" {
				t.Errorf("adding racer changed what the operator ships:\n%s", diff)
			}
			server := strings.TrimSpace(shell(t, dir, "go list -m -f '{{.Version}}' k8s.io/apiserver", 0))
			if semver.MajorMinor(server) != semver.MajorMinor(v.k8s) {
				t.Errorf("k8s.io/apiserver is %s, which does not compile with this client-go", server)
			}
			if *build {
				wantReadmeStory(t, dir)
			}
		})
	}
}

func TestTheReadmeListsEachVersion(t *testing.T) {
	for _, v := range supportedVersions(t) {
		row := fmt.Sprintf("| %s | %s |", semver.MajorMinor(v.k8s), semver.MajorMinor(v.controllerRuntime))
		if !strings.Contains(read(t, root(t), "README.md"), row) {
			t.Errorf("the README lacks the row %s", row)
		}
	}
}

func TestANestedModuleLeavesAnOlderProjectAlone(t *testing.T) {
	t.Setenv("CHECKOUT", root(t))
	dir := newOperator(t, version{k8s: "v0.33.0", controllerRuntime: "v0.21.0"})
	before := read(t, dir, "go.mod") + read(t, dir, "go.sum")

	shell(t, dir, "set -e\n"+strings.Replace(documented(t, "mkdir racetest"), "go get "+module, useCheckout, 1), 0)
	nested := filepath.Join(dir, "racetest")
	writeReadmeTest(t, nested)
	write(t, nested, "internal_test.go", `package prune; import _ "example.com/operator/internal/controller"`)
	shell(t, nested, "go mod tidy", 0)
	wantReadmeStory(t, nested)

	if diff := cmp.Diff(before, read(t, dir, "go.mod")+read(t, dir, "go.sum")); diff != "" {
		t.Errorf("the project's go.mod or go.sum changed:\n%s", diff)
	}
}
