package runner

import (
	"errors"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/collector"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

const maxCollections = 100_000

// collect lets the garbage collector take that many steps or, with 0, finish.
func (x *execution) collect(limit int) {
	if !x.worker.spec.Collector {
		return
	}
	for taken := 0; (limit == 0 || taken < limit) && x.failure == nil && x.collectOnce(); taken++ {
		if taken == maxCollections {
			x.failure = errors.New("the garbage collector does not come to an end")
		}
	}
}

func (x *execution) collectOnce() bool {
	api := x.worker.API(reports.Collector)
	for _, action := range x.pending() {
		request := kube.Request{Method: action.Method, Ref: kube.RefOf(action.Object), Subresource: action.Subresource, Body: action.Body}
		// Only a real server has policies that care who asks.
		if x.worker.spec.Backend == backend.Envtest {
			request.User = action.User
		}
		from := len(x.Steps)
		if _, err := api.Do(x.ctx, request); err != nil {
			return false
		}
		if x.changedSince(from, nil) {
			return true
		}
	}
	return false
}

func (x *execution) pending() []collector.Action { return collector.Pending(collectorView{x}) }

// collectorView shows the collector the run's own record, which is the same on either backend.
type collectorView struct{ x *execution }

func (v collectorView) objects(refs []kube.Ref) []*kube.Object {
	objects := make([]*kube.Object, len(refs))
	for i, ref := range refs {
		objects[i] = v.x.Current(ref)
	}
	return objects
}

func (v collectorView) Objects() []*kube.Object { return v.objects(v.x.Dependents()) }

func (v collectorView) InNamespace(namespace string) []*kube.Object {
	stable := v.x.Names.Known(kube.Ref{Namespace: namespace}).Namespace
	return v.objects(v.x.Existing(func(ref kube.Ref) bool { return ref.Namespace == stable }))
}

func (v collectorView) Owner(apiVersion, kind, namespace, name string) (*kube.Object, bool) {
	cluster := v.x.worker.Cluster
	ref := kube.Ref{Group: kube.GroupOf(apiVersion), Kind: kind, Namespace: namespace, Name: name}
	resource, err := cluster.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil || resource.Namespaced && namespace == "" {
		return nil, false
	}
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	if stable := v.x.Names.Known(ref); v.x.Knows(stable) {
		return v.x.Current(stable), true
	}
	owner, err := cluster.Get(v.x.ctx, ref)
	return owner, err == nil
}
