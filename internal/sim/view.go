package sim

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
)

// clusterView shows the collector and the workloads the run's own record, which is the same on either backend.
type clusterView struct{ sim *Sim }

func (v clusterView) objects(refs []kube.Ref) []*kube.Object {
	objects := make([]*kube.Object, len(refs))
	for i, ref := range refs {
		objects[i] = v.sim.Current(ref)
	}
	return objects
}

func (v clusterView) Objects() []*kube.Object { return v.objects(v.sim.Dependents()) }

func (v clusterView) InNamespace(namespace string) []*kube.Object {
	stable := v.sim.Names.Known(kube.Ref{Namespace: namespace}).Namespace
	content := v.objects(v.sim.Existing(func(ref kube.Ref) bool { return ref.Namespace == stable }))
	if account := kube.DefaultAccount(stable); !v.sim.Knows(account) {
		// The server had it from the start.
		if o, _ := v.Owner("v1", account.Kind, namespace, account.Name); o != nil {
			content = append(content, o)
		}
	}
	return content
}

func (v clusterView) Owner(apiVersion, kind, namespace, name string) (*kube.Object, bool) {
	cluster := v.sim.worker.Cluster
	ref := kube.Ref{Group: kube.GroupOf(apiVersion), Kind: kind, Namespace: namespace, Name: name}
	resource, err := cluster.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil || resource.Namespaced && namespace == "" || !cluster.API.Catalog.Serves(schema.FromAPIVersionAndKind(apiVersion, kind)) {
		return nil, false
	}
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	if stable := v.sim.Names.Known(ref); v.sim.Knows(stable) {
		return v.sim.Current(stable), true
	}
	if v.sim.gate.IsOwnPod(ref) {
		return nil, false
	}
	owner, err := cluster.Get(v.sim.ctx, ref)
	return owner, err == nil
}

func (v clusterView) OfKind(kind schema.GroupKind) []*kube.Object {
	return slices.DeleteFunc(v.objects(v.sim.KnownOfKind(kind)), func(o *kube.Object) bool { return o == nil })
}
