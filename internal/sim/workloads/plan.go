package workloads

import (
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
)

// A plan gathers the requests of one call of Plan.
type plan struct {
	Options
	cluster Cluster
	indexes map[schema.GroupKind]*index
	// changes make, change and remove things. reports write the status that sums them up.
	changes, reports        []kube.Request
	starts, stops, expiries []Delayed
}

func (p *plan) now() string { return p.Now.UTC().Format(time.RFC3339) }

// An index holds the objects of one kind.
type index struct {
	all    []object
	byName map[types.NamespacedName]object
	// byController has the objects with no controller under "".
	byController map[types.UID][]object
}

func (p *plan) index(kind schema.GroupKind) *index {
	if known := p.indexes[kind]; known != nil {
		return known
	}
	made := &index{byName: map[types.NamespacedName]object{}, byController: map[types.UID][]object{}}
	for _, stored := range p.cluster.OfKind(kind) {
		o := object{stored}
		controller := types.UID(at[string](o.controller(), "uid"))
		made.all = append(made.all, o)
		made.byName[types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}] = o
		made.byController[controller] = append(made.byController[controller], o)
	}
	p.indexes[kind] = made
	return made
}

func (p *plan) find(kind schema.GroupKind, namespace, name string) object {
	return p.index(kind).byName[types.NamespacedName{Namespace: namespace, Name: name}]
}

// controlled returns the objects of a kind whose controller is owner.
func (p *plan) controlled(owner object, kind schema.GroupKind) []object {
	return filter(p.index(kind).byController[owner.GetUID()], func(o object) bool { return o.GetNamespace() == owner.GetNamespace() })
}

// children is controlled, for an owner that adopts the orphans that its selector
// matches and lets go of what it no longer matches.
func (p *plan) children(owner object, kind schema.GroupKind) []object {
	children := p.controlled(owner, kind)
	selector := owner.selector()
	// Only the fake stores such a selector. To follow it would be to let go of every new pod.
	if selector == nil || selector.Empty() || !selector.Matches(labelSet(at[fields](owner.template(), "metadata", "labels"))) {
		return children
	}
	for _, child := range children {
		if !child.terminating() && !selector.Matches(child.labels()) {
			p.patch(child, fields{"metadata": fields{"ownerReferences": child.ownersBut(owner.GetUID())}})
		}
	}
	for _, orphan := range p.index(kind).byController[""] {
		if orphan.GetNamespace() == owner.GetNamespace() && !orphan.terminating() && selector.Matches(orphan.labels()) && mayAdopt(owner, orphan) {
			p.adopt(owner, orphan)
		}
	}
	return children
}

func mayAdopt(owner, orphan object) bool {
	if owner.GetKind() != statefulSetKind.Kind || orphan.GetKind() != podKind.Kind {
		return true
	}
	_, named := ordinalOf(owner, orphan)
	return named
}

func (p *plan) adopt(owner, orphan object) {
	p.patch(orphan, fields{"metadata": fields{"ownerReferences": append(orphan.ownersBut(owner.GetUID()), owner.asController())}})
}

// create makes an object in the namespace of another, unless that namespace is being deleted.
func (p *plan) create(beside object, kind schema.GroupKind, name string, metadata, rest fields) {
	namespace := beside.GetNamespace()
	if p.find(kube.NamespaceKind, "", namespace).terminating() {
		return
	}
	p.changes = append(p.changes, kube.Request{
		Method: http.MethodPost, Ref: kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}, Version: "v1",
		Body: kube.JSON(merged(rest, fields{
			"apiVersion": kind.WithVersion("v1").GroupVersion().String(), "kind": kind.Kind,
			"metadata": merged(metadata, fields{"namespace": namespace, "name": name}),
		})),
	})
}

// remove deletes an object. Unless pods are slow, their containers stop at once.
func (p *plan) remove(o object) {
	options := metav1.DeleteOptions{}
	if !p.Slow {
		options.GracePeriodSeconds = new(int64(0))
	}
	p.changes = append(p.changes, deletionOf(o, options))
}

func deletionOf(o object, options metav1.DeleteOptions) kube.Request {
	options.APIVersion, options.Kind, options.Preconditions = "v1", "DeleteOptions", &metav1.Preconditions{UID: new(o.GetUID())}
	return kube.Request{Method: http.MethodDelete, Ref: kube.RefOf(o.Unstructured), Body: kube.JSON(options)}
}

func (p *plan) patch(o object, patch fields) {
	p.changes = append(p.changes, patchOf(o, "", patch))
}

// patchOf returns a patch that the server refuses once the object has changed.
func patchOf(o object, subresource string, patch fields) kube.Request {
	metadata := merged(at[fields](patch, "metadata"), fields{"uid": o.GetUID(), "resourceVersion": o.GetResourceVersion()})
	return kube.Request{
		Method: http.MethodPatch, Ref: kube.RefOf(o.Unstructured), Version: o.GroupVersionKind().Version, Subresource: subresource,
		Body: kube.JSON(merged(patch, fields{"metadata": metadata})),
	}
}

func (p *plan) addFinalizer(o object, finalizer string) {
	if finalizers := o.GetFinalizers(); !slices.Contains(finalizers, finalizer) {
		p.patch(o, fields{"metadata": fields{"finalizers": append(finalizers, finalizer)}})
	}
}

func (p *plan) removeFinalizer(o object, finalizer string) {
	finalizers := o.GetFinalizers()
	if i := slices.Index(finalizers, finalizer); i >= 0 {
		p.patch(o, fields{"metadata": fields{"finalizers": slices.Delete(finalizers, i, i+1)}})
	}
}
