//go:build !windows

package link

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWorkspace(t *testing.T) {
	p := &project{
		workFile: "/my repo/go.work",
		root: modFile{dir: "/my repo", Go: "1.24.2", Toolchain: "go1.25.1", GoDebug: []setting{{"panicnil", "1"}}, Replace: []replacement{
			{module{Path: "example.com/near"}, module{Path: "../near"}},
			{module{Path: racerModule}, module{Path: "../racer"}},
		}},
		members: []modFile{{dir: "/my repo/operator", Require: []module{{racerModule, "v0.1.0"}}}},
	}
	vendored := parseVendor("/my repo/vendor", `## workspace
# example.com/near v0.0.0 => ../near
## explicit; go 1.20
example.com/near
# example.com/private v1.0.0 => example.com/fork v1.0.1
## explicit; go 1.21
example.com/private
# k8s.io/api v0.34.0
## explicit; go 1.24.0
k8s.io/api/core/v1
# example.com/near => ../near
`)
	vendored = notProviding(vendored, []string{"k8s.io/api/apps/v1", "example.com/privateer"})
	want := `go 1.26.0
godebug panicnil=1
godebug default=go1.24
use "/cache"
use "/my repo/operator"
replace "example.com/near" => "/near"
replace "github.com/racer/racer" v0.1.0 => "/cache"
replace "example.com/private" v1.0.0 => "/my repo/vendor/example.com/private"
`
	if diff := cmp.Diff(want, p.workspace().with(&source{dir: "/cache", goVersion: "1.26.0"}, p, vendored).String()); diff != "" {
		t.Fatal(diff)
	}
	if vendored[0].goVersion != "1.21" {
		t.Errorf("the vendored module is on go %q", vendored[0].goVersion)
	}

	p = &project{root: modFile{Go: "1.27.0", Toolchain: "go1.27.3"}}
	want = "go 1.27.0\ntoolchain go1.27.3\nuse \"/cache\"\n"
	if diff := cmp.Diff(want, p.workspace().with(&source{dir: "/cache", goVersion: "1.26.0"}, p, nil).String()); diff != "" {
		t.Error(diff)
	}
}

func TestUserFlags(t *testing.T) {
	tool := goTool{}.withUserFlags(`--mod=mod -trimpath -tags=a,b '-ldflags=-X "a.b=c d"'`)
	const defaults, theirs = "-ldflags=-s -buildvcs=false ", `-tags=a,b '-ldflags=-X "a.b=c d"'`
	if diff := cmp.Diff(defaults+"-trimpath "+theirs+" -mod=readonly", joinFlags(tool.flags)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(defaults+theirs+` -pgo=off "-overlay=/a b"`, joinFlags(tool.forLinking("/a b").flags)); diff != "" {
		t.Error(diff)
	}
}
