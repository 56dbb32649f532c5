package manifest_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/input/manifest"
)

func TestEveryNameThatTheServerPublishesIsResolved(t *testing.T) {
	server := must(fakes.New())
	defer server.Close()
	kinds, checked := manifest.KindsOf(nil), 0
	for _, list := range must(server.Clientset().Discovery().ServerPreferredResources()) {
		group := must(schema.ParseGroupVersion(list.GroupVersion)).Group
		for _, resource := range list.APIResources {
			for _, name := range append(resource.ShortNames, resource.Name, strings.ToUpper(resource.Kind)) {
				checked++
				if got, err := kinds.Resolve(schema.GroupKind{Group: group, Kind: name}); err != nil || got.Kind != resource.Kind {
					t.Errorf("%s in %q is %v, %v; want %s", name, group, got, err, resource.Kind)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("discovery gave only %d names", checked)
	}
}

func TestNamesOfCustomKinds(t *testing.T) {
	kinds := manifest.KindsOf(parse(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: geese.example.com}
spec: {group: example.com, names: {kind: Goose, plural: geese, shortNames: [gs]}}`))
	for typed, want := range map[string]string{
		"Goose": "Goose", "geese": "Goose.example.com", "GS.example.com": "Goose.example.com", "goose": "Goose.example.com",
		"things.installed.later": "things.installed.later",
	} {
		if got, err := kinds.Resolve(schema.ParseGroupKind(typed)); err != nil || got.String() != want {
			t.Errorf("%s is %v, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"gooses", "gs.apps", "pvcs"} {
		_, err := kinds.Resolve(schema.ParseGroupKind(typed))
		wantError(t, err, "unknown kind")
	}
}
