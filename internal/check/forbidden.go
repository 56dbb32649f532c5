package check

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// forbiddenCalls finds the calls that the subject's roles do not allow, one for each rule that is lacking.
// The server has served them all the same, so that one run shows them all. What the undisturbed run shows is told once, there.
func forbiddenCalls(run, undisturbed *model.Masked, scenario *model.Scenario) (found []Breach) {
	if !scenario.Operator.Confined {
		return nil
	}
	told := map[string]bool{}
	for _, h := range []*model.Masked{undisturbed, run} {
		if h == nil {
			continue
		}
		note := func(needs model.Permission, call *model.Call, step *model.Step) {
			own := call.Actor == terms.Subject && (call.Subject == "" || scenario.Subject(call.Subject).Copy)
			if own && needs.Verb != "" && !told[needs.String()] && !allows(scenario.Operator.Rules, needs) {
				if told[needs.String()] = true; h == run {
					found = append(found, Breach{Ground: Permission, Ref: call.Object, Step: step, Needs: needs})
				}
			}
		}
		for _, step := range h.Steps {
			for _, needs := range needsOf(step, scenario) {
				note(needs, &step.Call, step)
			}
		}
		for i := range h.Unrecorded {
			note(h.Unrecorded[i].Needs, &h.Unrecorded[i], nil)
		}
	}
	return joinWatches(found)
}

// joinWatches folds a watch into the list of the same resource, since one informer makes both.
func joinWatches(all []Breach) (joined []Breach) {
	lacks := func(verb string, needs model.Permission) bool {
		needs.Verb = verb
		return slices.ContainsFunc(all, func(b Breach) bool { return b.Needs.String() == needs.String() })
	}
	for _, b := range all {
		if b.Needs.Verb != "watch" || !lacks("list", b.Needs) {
			b.NeedsWatch = b.Needs.Verb == "list" && lacks("watch", b.Needs)
			joined = append(joined, b)
		}
	}
	return joined
}

// needsOf adds to a call's own verb what a server asks for besides.
func needsOf(step *model.Step, scenario *model.Scenario) []model.Permission {
	all := []model.Permission{step.Needs}
	change := step.ChangeOf(step.Object)
	if step.Verb == terms.Create && len(step.Changes) == 1 {
		change = &step.Changes[0]
	}
	if change == nil || change.After == nil {
		return all
	}
	if step.Verb == terms.Apply && change.Before == nil {
		creates := step.Needs
		creates.Verb = "create"
		all = append(all, creates)
	}
	// The admission plugin OwnerReferencesPermissionEnforcement, which OpenShift and others turn on.
	for _, owner := range change.After.GetOwnerReferences() {
		if blocks(owner) && (change.Before == nil || !slices.ContainsFunc(change.Before.GetOwnerReferences(), func(old metav1.OwnerReference) bool { return old.UID == owner.UID && blocks(old) })) {
			group := kube.GroupOf(owner.APIVersion)
			all = append(all, model.Permission{Verb: "update", Group: group, Resource: pluralOf(scenario, group, owner.Kind) + "/finalizers", Namespace: change.Ref.Namespace, Name: owner.Name})
		}
	}
	return all
}

func blocks(owner metav1.OwnerReference) bool {
	return owner.BlockOwnerDeletion != nil && *owner.BlockOwnerDeletion
}

func pluralOf(scenario *model.Scenario, group, kind string) string {
	for _, crd := range scenario.AllCRDs() {
		if crd.Spec.Group == group && crd.Spec.Names.Kind == kind {
			return crd.Spec.Names.Plural
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// forAll are the reviews that any user may create.
var forAll = []string{"selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"}

func allows(rules []model.Rule, needs model.Permission) bool {
	has := func(list []string, word string) bool {
		return slices.Contains(list, word) || slices.Contains(list, "*")
	}
	_, subresource, _ := strings.Cut(needs.Resource, "/")
	return slices.Contains(forAll, needs.Resource) || slices.ContainsFunc(rules, func(rule model.Rule) bool {
		return (rule.Namespace == "" || rule.Namespace == needs.Namespace) && has(rule.Verbs, needs.Verb) && has(rule.APIGroups, needs.Group) &&
			(has(rule.Resources, needs.Resource) || subresource != "" && slices.Contains(rule.Resources, "*/"+subresource)) &&
			(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, needs.Name))
	})
}
