package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// nameForbidden blames, for an informer's call, the first read of its cache.
func nameForbidden(run *model.Masked, f *Finding) {
	f.Kind = terms.Forbidden
	if asking := f.Step; asking != nil && asking.Number == 0 {
		f.Step = nil
		if i := slices.IndexFunc(run.Steps, func(s *model.Step) bool {
			return s.BySubject() && s.Local && kube.KindOf(s.Object) == kube.KindOf(asking.Object)
		}); i >= 0 {
			f.Step = run.Steps[i]
		}
	}
}

func explainForbidden(f *Finding) string {
	needs, who := f.Needs, "The subject"
	switch {
	case f.Step != nil && f.Step.Local:
		who = fmt.Sprintf("Step %d reads a cache, whose informer", f.Step.Number)
	case strings.HasSuffix(needs.Resource, "/finalizers"):
		return fmt.Sprintf("Step %d sets an owner reference that blocks the owner's deletion. Where a cluster enforces that, as OpenShift does, it needs %q, which the subject's roles do not allow.", f.Step.Number, needs)
	case f.Step != nil:
		who = fmt.Sprintf("Step %d", f.Step.Number)
	}
	where := "in all namespaces"
	if needs.Namespace != "" {
		where = "in the namespace " + needs.Namespace
	}
	if f.NeedsWatch {
		where = `and "watch" ` + where
	}
	return fmt.Sprintf("%s needs %q %s, which the subject's roles do not allow. A cluster answers 403.", who, needs, where)
}

func adviseOnForbidden(e *Evidence, _ *model.Step) string {
	needs := e.Finding.Needs
	if e.Finding.Kind != terms.Forbidden {
		return ""
	}
	verbs := []string{needs.Verb}
	if e.Finding.NeedsWatch {
		verbs = append(verbs, "watch")
	}
	return fmt.Sprintf("add this marker and generate the manifests again:\n// +kubebuilder:rbac:groups=%s,resources=%s,verbs=%s\nor add this rule to its role:\n- {apiGroups: [%q], resources: [%s], verbs: [%s]}",
		cmp.Or(needs.Group, `""`), needs.Resource, strings.Join(verbs, ";"), needs.Group, needs.Resource, strings.Join(verbs, ", "))
}
