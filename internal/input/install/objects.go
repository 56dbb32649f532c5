package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

func (r *reader) addObjects() error {
	var namespaces, others []manifest.Object
	for _, o := range r.objects {
		gvk, ref := o.GroupVersionKind(), kube.RefOf(o.Unstructured)
		switch {
		case o.IsCRD(), gvk.Group == rbacv1.GroupName:
		case isWorkload(o) && ref.Name == r.Operator.Name && ref.Namespace == r.Operator.Namespace:
		case isWorkload(o), isBatch(o):
			r.skip("%s: only the operator runs", ref)
		case gvk.Kind == "APIService", !manifest.IsBuiltIn(gvk) && r.Defines(gvk) == nil:
			r.skip("%s: %s is not served", ref, gvk.GroupVersion())
		case gvk.GroupKind() == kube.NamespaceKind:
			namespaces = append(namespaces, o)
		default:
			others = append(others, o)
		}
	}
	need := func(name, origin string) {
		builtIn := []string{"", metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}
		if !slices.Contains(builtIn, name) && !slices.ContainsFunc(namespaces, func(o manifest.Object) bool { return o.GetName() == name }) {
			namespaces = append(namespaces, Namespace(name, origin))
		}
	}
	for _, o := range others {
		need(o.GetNamespace(), o.Origin)
	}
	if r.Operator != nil {
		need(r.Operator.Namespace, "the operator's namespace")
	}
	r.Objects = append(namespaces, others...)
	return manifest.Validate(r.Objects, r.CRDs, nil)
}

// Namespace returns one that manifests use and do not have.
func Namespace(name, origin string) manifest.Object {
	o := &kube.Object{}
	o.SetGroupVersionKind(kube.NamespaceKind.WithVersion("v1"))
	o.SetName(name)
	return manifest.Object{Unstructured: o, Origin: origin}
}

func isBatch(o manifest.Object) bool {
	gvk := o.GroupVersionKind()
	return gvk.Group == "batch" || gvk.Group == "" && gvk.Kind == "Pod"
}
