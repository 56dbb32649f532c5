package guardfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/input/manifest"
)

const admissionGroup = "admissionregistration.k8s.io"

// World is the part of some manifests that works on a server where no workload runs.
type World struct {
	// Objects have been checked, and each has a namespace if and only if its kind does.
	Objects []manifest.Object
	// Notes say what was left out, and why.
	Notes []string
	kinds manifest.Kinds
}

// NewWorld takes all of a rendered chart, and changes the objects. Those that name no namespace go in the one given.
func NewWorld(objects []manifest.Object, namespace string) (*World, error) {
	w := &World{kinds: manifest.KindsOf(objects)}
	var reasons []string
	leftOut := map[string][]string{}
	for _, o := range objects {
		if reason := w.whyLeftOut(o); reason != "" {
			if leftOut[reason] == nil {
				reasons = append(reasons, reason)
			}
			leftOut[reason] = append(leftOut[reason], o.GetKind()+" "+o.GetName()+o.GetGenerateName())
			continue
		}
		if kind, _ := w.kinds.Find(o.GroupVersionKind().GroupKind()); !kind.Namespaced {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(namespace)
		}
		if o.IsCRD() {
			// Nothing serves a conversion webhook here.
			unstructured.RemoveNestedField(o.Object, "spec", "conversion")
		}
		w.Objects = append(w.Objects, o)
	}
	for _, reason := range reasons {
		w.Notes = append(w.Notes, fmt.Sprintf("left out, since %s: %s", reason, strings.Join(leftOut[reason], ", ")))
	}
	return w, manifest.Validate(w.Objects, nil, nil)
}

func (w *World) whyLeftOut(o manifest.Object) string {
	kind, hook := o.GroupVersionKind().GroupKind(), o.GetAnnotations()["helm.sh/hook"]
	switch {
	case kind.Group == admissionGroup && strings.HasSuffix(kind.Kind, "WebhookConfiguration"):
		return "racer calls no webhook, so the table does not show what one would refuse"
	case kind == schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}:
		return "nothing serves its API here"
	case hook != "" && !strings.Contains(hook, "install"), hook != "" && o.GetName() == "":
		return "such a helm hook is no part of an installed release"
	case !w.kinds.HasGroup(kind.Group) && !isPolicy(kind) && kind.Group != "kustomize.config.k8s.io":
		return "no CRD defines the kind"
	}
	return ""
}

// isPolicy goes by the kind alone, so that a policy with a misspelt group is refused and not left out.
func isPolicy(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Kind, "AdmissionPolicy") || strings.HasSuffix(kind.Kind, "AdmissionPolicyBinding")
}

// Find returns the object that KIND/NAME or KIND/NAMESPACE/NAME names.
func (w *World) Find(name string) (manifest.Object, error) {
	parts := strings.Split(name, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return manifest.Object{}, errors.New("want KIND/NAME or KIND/NAMESPACE/NAME, such as Secret/team/vault")
	}
	kind, err := w.kinds.Resolve(schema.ParseGroupKind(parts[0]))
	if err != nil {
		return manifest.Object{}, err
	}
	var (
		found    []manifest.Object
		sameKind []string
	)
	for _, o := range w.Objects {
		if gvk := o.GroupVersionKind(); gvk.Kind != kind.Kind || kind.Group != "" && gvk.Group != kind.Group {
			continue
		}
		sameKind = append(sameKind, w.Name(o))
		if o.GetName() == parts[len(parts)-1] && (len(parts) == 2 || o.GetNamespace() == parts[1]) {
			found = append(found, o)
		}
	}
	switch {
	case len(found) == 1 && found[0].IsCRD():
		return manifest.Object{}, errors.New("name an object of the CRD's kind: the path crd of its table deletes the CRD")
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return manifest.Object{}, fmt.Errorf("it names both %s and %s", w.Name(found[0]), w.Name(found[1]))
	case len(sameKind) == 0:
		return manifest.Object{}, fmt.Errorf("the manifests hold no %s", kind)
	}
	return manifest.Object{}, fmt.Errorf("the manifests hold no such object; of that kind there are %s", strings.Join(sameKind, ", "))
}

// Name is the inverse of [World.Find]. It spells out the group only if another has a kind of that name too.
func (w *World) Name(o manifest.Object) string {
	kind := o.GroupVersionKind().GroupKind()
	namesake := func(other manifest.Object) bool {
		return other.GetKind() == kind.Kind && other.GroupVersionKind().Group != kind.Group
	}
	if !slices.ContainsFunc(w.Objects, namesake) {
		kind.Group = ""
	}
	if o.GetNamespace() == "" {
		return kind.String() + "/" + o.GetName()
	}
	return kind.String() + "/" + o.GetNamespace() + "/" + o.GetName()
}
