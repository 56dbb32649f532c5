package check

import (
	"fmt"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/racer/racer/internal/model"
)

func TestRulesAllowAsRBACDoes(t *testing.T) {
	rule := func(namespace, verb, group, resource string, names ...string) model.Rule {
		return model.Rule{Namespace: namespace, PolicyRule: rbacv1.PolicyRule{
			Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names,
		}}
	}
	needs := model.Permission{Verb: "patch", Group: "apps", Resource: "deployments/status", Namespace: "shop", Name: "web"}
	for name, c := range map[string]struct {
		rule model.Rule
		want bool
	}{
		"just that":         {rule("shop", "patch", "apps", "deployments/status", "web"), true},
		"everything":        {rule("", "*", "*", "*"), true},
		"every status":      {rule("", "patch", "apps", "*/status"), true},
		"another namespace": {rule("blog", "*", "*", "*"), false},
		"another verb":      {rule("", "update", "*", "*"), false},
		"another group":     {rule("", "*", "", "*"), false},
		"the object itself": {rule("", "*", "*", "deployments"), false},
		"no such wildcard":  {rule("", "*", "*", "deployments/*"), false},
		"another name":      {rule("", "*", "*", "*", "db"), false},
	} {
		if got := allows([]model.Rule{c.rule}, needs); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if allows([]model.Rule{rule("shop", "*", "*", "*")}, model.Permission{Verb: "list", Resource: "pods"}) {
		t.Error("a role in one namespace allows a list of all")
	}
}

func TestAnInformersListAndWatchAreOneBreach(t *testing.T) {
	lacking := func(verb, resource string) Breach {
		return Breach{Needs: model.Permission{Verb: verb, Resource: resource}}
	}
	var got []string
	for _, b := range joinWatches([]Breach{lacking("watch", "pods"), lacking("list", "pods"), lacking("watch", "nodes"), lacking("list", "secrets"), lacking("delete", "pods")}) {
		got = append(got, fmt.Sprint(b.Needs, " ", b.NeedsWatch))
	}
	if want := []string{"list pods true", "watch nodes false", "list secrets false", "delete pods false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
