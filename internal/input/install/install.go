// Package install reads the manifests that install an operator: a
// kustomization, a Helm chart or plain files. It reaches no cluster and no network.
package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

// Options settle what the manifests leave open.
type Options struct {
	// Values are files of values for a chart, and Set pairs as for helm's --set.
	Values, Set []string
	// Deployment and Container name the operator where there are several.
	Deployment, Container string
}

// Install is what the manifests put into a cluster.
type Install struct {
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Objects exist before the operator starts: namespaces first, then such as
	// ConfigMaps, Secrets, Services, webhook configurations, admission policies
	// and custom resources. RBAC and workloads are not among them.
	Objects []manifest.Object
	// Skipped says what else was left out, and why.
	Skipped []string
	// Operator is nil if the manifests have neither a workload nor a role.
	Operator *Operator
}

// Operator is what the operator's container is given. With roles but no
// workload, only its namespace, service account and rules are set.
type Operator struct {
	Name, Namespace, ServiceAccount string
	Image                           string
	// Kind is that of its workload, and Template that of its pods.
	Kind     string
	Template *corev1.PodTemplateSpec
	// Command and Args have each $(VAR) expanded.
	Command, Args []string
	// Env has the form NAME=value.
	Env []string
	// Files are by absolute path in the container.
	Files map[string][]byte
	// Certificates are the mount points of Secrets that the manifests leave empty or
	// do not have, for cert-manager or the operator to fill. Dirs are the other ones with no file.
	Dirs, Certificates []string
	// WebhookPort is the container's port behind the webhooks' Service, or 0.
	WebhookPort int
	// Rules are what its service account is granted. They lack what every user may do, such as discovery.
	Rules []Rule
	// UnknownRoles are bound to it, and are not in the manifests.
	UnknownRoles []string
}

// Rule holds in one namespace or, if that is empty, in all and for cluster-scoped objects.
type Rule struct {
	Namespace string
	rbacv1.PolicyRule
}

// ChoiceError says that one of several must be named.
type ChoiceError struct {
	// What is "deployment" or "container".
	What string
	// Named is the name that was given and is not there, if any.
	Named   string
	Choices []string
}

func (e *ChoiceError) Error() string {
	choices := cmp.Or(strings.Join(e.Choices, ", "), "none")
	if e.Named != "" {
		return fmt.Sprintf("the manifests have no %s %q; they have: %s", e.What, e.Named, choices)
	}
	return fmt.Sprintf("cannot tell which %s is the operator: %s", e.What, choices)
}

// Read takes paths of kustomizations, charts, files and folders. Of two
// objects with one name the later holds, as with kubectl apply.
func Read(paths []string, options Options) (*Install, error) {
	r := &reader{options: options, named: map[kube.Ref]manifest.Object{}}
	for _, path := range paths {
		objects, err := r.render(path)
		if err != nil {
			return nil, err
		}
		r.objects = append(r.objects, objects...)
	}
	r.settleNames()
	for _, stage := range []func() error{r.addCRDs, r.addOperator, r.addObjects} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return &r.Install, nil
}

type reader struct {
	Install
	options Options
	objects []manifest.Object
	named   map[kube.Ref]manifest.Object
	kinds   manifest.Kinds
}

func (r *reader) skip(format string, args ...any) {
	r.Skipped = append(r.Skipped, fmt.Sprintf(format, args...))
}

// settleNames gives each object the namespace that a server would, and keeps the last of each name.
func (r *reader) settleNames() {
	r.kinds = manifest.KindsOf(r.objects)
	for _, o := range r.objects {
		if kind, known := r.kinds.Find(o.GroupVersionKind().GroupKind()); known && !kind.Namespaced {
			o.SetNamespace("")
		} else if known && o.GetNamespace() == "" {
			o.SetNamespace(metav1.NamespaceDefault)
		}
		ref := kube.RefOf(o.Unstructured)
		if earlier, ok := r.named[ref]; ok && !kube.Same(earlier.Unstructured, o.Unstructured) {
			r.skip("%s of %s: %s replaces it", ref, earlier.Origin, o.Origin)
		}
		r.named[ref] = o
	}
	r.objects = slices.DeleteFunc(r.objects, func(o manifest.Object) bool { return r.named[kube.RefOf(o.Unstructured)] != o })
}

// decodeAll returns the objects of some kinds, in whichever version they are.
func decodeAll[T any](objects []manifest.Object, group string, kinds ...string) ([]*T, error) {
	var all []*T
	for _, o := range objects {
		if gvk := o.GroupVersionKind(); gvk.Group == group && slices.Contains(kinds, gvk.Kind) {
			all = append(all, new(T))
			if err := o.Decode(all[len(all)-1]); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// Defines returns the CRD that serves a kind in that version, or nil.
func (i *Install) Defines(gvk schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range i.CRDs {
		if crd.Spec.Group == gvk.Group && crd.Spec.Names.Kind == gvk.Kind && apihelpers.HasServedCRDVersion(crd, gvk.Version) {
			return crd
		}
	}
	return nil
}
