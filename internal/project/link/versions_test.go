package link

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestChooseVersions(t *testing.T) {
	needs := []module{{"k8s.io/apiserver", "v0.34.0"}, {clientGo, "v0.34.0"}, {controllerRuntime, "v0.22.0"}, {"example.com/tree", "v1.1.0"}}
	releases := []release{{"v0.34.0", "v0.22.0"}, {"v0.34.3", "v0.22.5"}, {"v0.35.0", "v0.23.3"}}
	all := func(version string, more ...module) (modules []module) {
		for _, path := range inStep {
			modules = append(modules, module{path, version})
		}
		return append(modules, more...)
	}
	tree := module{"example.com/tree", "v1.1.0"}
	for _, test := range []struct {
		name          string
		project       requirements
		least, raises []module
	}{
		{"client-go alone", requirements{clientGo: "v0.34.1"}, all("v0.34.1", module{controllerRuntime, "v0.22.0"}, tree), nil},
		{"newer than racer knows", requirements{clientGo: "v0.39.0-rc.1"}, all("v0.39.0-rc.1", module{controllerRuntime, "v0.23.3"}, tree), nil},
		{"a commit", requirements{clientGo: "v0.35.2-0.20260101000000-0123456789ab", controllerRuntime: "v0.23.0"}, all("v0.35.0", tree), nil},
		{"a commit after a beta", requirements{clientGo: "v0.35.0-beta.0.0.20260101000000-0123456789ab", controllerRuntime: "v0.23.0"}, all("v0.35.0-beta.0", tree), nil},
		{"a fork of client-go", requirements{clientGo: "v12.0.0+incompatible", "k8s.io/api": "v0.35.1", controllerRuntime: "v0.23.0"}, all("v0.35.1", tree), nil},
		{"a minor version behind", requirements{clientGo: "v0.35.1", "k8s.io/apiserver": "v0.34.0", controllerRuntime: "v0.22.0"}, all("v0.35.1", tree), nil},
		{"a patch behind", requirements{clientGo: "v0.35.3", inStep[0]: "v0.35.1", controllerRuntime: "v0.23.0"}, all("v0.35.1", tree)[1:], nil},
		{"an older library", requirements{clientGo: "v0.35.0", controllerRuntime: "v0.23.0", tree.Path: "v1.0.0"}, all("v0.35.0"), []module{tree}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := chooseVersions(test.project, needs, releases)
			if diff := cmp.Diff(choice{test.least, test.raises}, got, cmp.AllowUnexported(choice{})); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestOldProjectsAreUnlinkable(t *testing.T) {
	for reason, project := range map[string]requirements{
		"controller-runtime v0.21.0, and linking needs v0.22": {clientGo: "v0.34.0", controllerRuntime: "v0.21.0"},
		"client-go v0.33.4, and linking needs v0.34":          {clientGo: "v0.33.4"},
		"v11.0.0+incompatible, and linking needs a release":   {clientGo: "v11.0.0+incompatible"},
		"does not use k8s.io/client-go":                       {},
	} {
		var unlinkable *UnlinkableError
		if _, err := chooseVersions(project, nil, nil); !errors.As(err, &unlinkable) || !strings.Contains(unlinkable.Reason, reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestRequirementsFollowTheWorkspaceAndItsReplacements(t *testing.T) {
	p := project{
		root: modFile{Replace: []replacement{{module{Path: "a"}, module{"a", "v0.3.0"}}}},
		members: []modFile{
			{
				Require: []module{{"a", "v0.0.0"}, {"b", "v0.10.0"}, {"c", "v0.1.0"}, {"d", "v0.1.0"}},
				Replace: []replacement{
					{module{Path: "a"}, module{"a", "v0.2.0"}},
					{module{Path: "c"}, module{"fork", "v9.0.0"}},
					{module{"d", "v0.0.1"}, module{"d", "v0.0.2"}},
				},
			},
			{Require: []module{{"b", "v0.9.0"}}},
		},
	}
	if diff := cmp.Diff(requirements{"a": "v0.3.0", "b": "v0.10.0", "c": "v0.1.0", "d": "v0.1.0"}, p.requirements()); diff != "" {
		t.Error(diff)
	}
}
