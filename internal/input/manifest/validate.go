package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

// maxProblems is how many mistakes one error lists.
const maxProblems = 20

// Validate reports unknown kinds, unknown fields, values of the wrong type,
// missing names and duplicates, one a line. It knows the built-in kinds, the
// kinds that crds and the CRDs among objects define, and those in scheme, which
// may be nil. It changes nothing.
func Validate(objects []Object, crds []*apiextensionsv1.CustomResourceDefinition, scheme *runtime.Scheme) error {
	known := newKinds(scheme)
	for _, crd := range crds {
		known.define(crd)
	}
	for _, object := range objects {
		if object.GroupVersionKind() == crdKind {
			// A CRD that does not decode is reported below, and defines what it can.
			crd := &apiextensionsv1.CustomResourceDefinition{}
			_, _ = decodeStrict(object.Object, crd)
			known.define(crd)
		}
	}

	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	origins := map[identity]string{}
	var problems []error
	for _, object := range objects {
		k, err := known.find(object.GroupVersionKind())
		if err != nil {
			problems = append(problems, object.Problem(err))
			continue
		}
		errs := k.check(object.Object)
		if len(errs) == 0 {
			errs = checkSpelling(object, k)
		}
		id := identity{kind: object.GroupVersionKind().GroupKind(), name: object.GetName()}
		if k.namespaced {
			id.namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		}
		switch first, repeated := origins[id]; {
		case id.name == "" && object.GetGenerateName() != "":
			errs = append(errs, errors.New("metadata.name is missing; generateName will not do, since every run must start alike"))
		case id.name == "" && len(errs) == 0:
			errs = append(errs, errors.New("metadata.name is missing"))
		case id.name != "" && repeated:
			errs = append(errs, fmt.Errorf("duplicate object, first at %s", first))
		default:
			origins[id] = object.Origin
		}
		for _, err := range errs {
			problems = append(problems, object.Problem(err))
		}
	}
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Errorf("and at least %d more", more))
	}
	return errors.Join(problems...)
}

// checkSpelling applies the rules for names and labels that hold for every kind.
func checkSpelling(object Object, k kind) []error {
	var errs []error
	add := func(path, value string, messages []string) {
		if len(messages) > 0 {
			errs = append(errs, fmt.Errorf("%s %q is not valid: %s", path, value, messages[0]))
		}
	}
	add("metadata.name", object.GetName(), rest.IsValidPathSegmentName(object.GetName()))
	if namespace := object.GetNamespace(); k.namespaced && namespace != "" {
		add("metadata.namespace", namespace, validation.IsDNS1123Label(namespace))
	}
	labels := object.GetLabels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		add("the label", key, validation.IsQualifiedName(key))
		add("the label value", labels[key], validation.IsValidLabelValue(labels[key]))
	}
	if object.GroupVersionKind() == crdKind {
		if scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope"); scope != "Namespaced" && scope != "Cluster" {
			add("spec.scope", scope, []string{"must be Namespaced or Cluster"})
		}
	}
	return errs
}

// Problem says where the object is from, and what is wrong with it.
func (o Object) Problem(err error) error {
	what := o.GetKind()
	if name := o.GetName(); name != "" {
		what += " " + name
	}
	return fmt.Errorf("%s: %s: %s", o.Origin, printable(what), printable(err.Error()))
}
