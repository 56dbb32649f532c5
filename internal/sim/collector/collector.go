// Package collector decides what Kubernetes' garbage collector and namespace
// controller would do next. It is a pure function of the objects, so the same
// objects always give the same steps, on any backend.
//
// Where the real controllers race with each other, it takes the order that they
// usually take: dependents before their owners, the garbage collector before
// the namespace controller. It sets no status conditions on namespaces.
package collector

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// The user names of the real controllers' service accounts.
const (
	garbageCollectorUser    = "system:serviceaccount:kube-system:generic-garbage-collector"
	namespaceControllerUser = "system:serviceaccount:kube-system:namespace-controller"
)

// A Cluster is a read-only view of the stored objects.
type Cluster interface {
	// Objects returns, in a stable order, at least every object that has owner
	// references or a deletionTimestamp.
	Objects() []*unstructured.Unstructured
	// InNamespace returns every object in the namespace, in a stable order.
	InNamespace(namespace string) []*unstructured.Unstructured
	// Owner finds the object of that kind and name as a dependent in that
	// namespace would, or nil if it is absent. resolvable is false if the kind is
	// not served, or is namespaced while namespace is "".
	Owner(apiVersion, kind, namespace, name string) (owner *unstructured.Unstructured, resolvable bool)
}

// Pending returns what the controllers would do now, in an order that depends
// on neither UIDs nor generated names. Perform the first action that the server
// accepts and ask again, until none is left or accepted.
func Pending(cluster Cluster) []Action {
	objects := cluster.Objects()
	// Mostly there is nothing to do, and the order costs more than the rest.
	if len(pendingAmong(cluster, objects)) == 0 {
		return nil
	}
	return pendingAmong(cluster, ordered(objects))
}

func pendingAmong(cluster Cluster, objects []*unstructured.Unstructured) []Action {
	g := newGraph(cluster, objects)
	var actions []Action
	for _, step := range []func(*unstructured.Unstructured) []Action{g.orphanDependents, g.collect, g.releaseOwner} {
		for _, object := range objects {
			if !isEvent(object) {
				actions = append(actions, step(object)...)
			}
		}
	}
	for _, object := range objects {
		if isCore(object, "Namespace") && terminating(object) {
			actions = append(actions, cleanUpNamespace(cluster, object)...)
		}
	}
	return actions
}

func terminating(object *unstructured.Unstructured) bool {
	return object.GetDeletionTimestamp() != nil
}

func isCore(object *unstructured.Unstructured, kind string) bool {
	return object.GetKind() == kind && object.GetAPIVersion() == "v1"
}

// isEvent tells the one kind that the garbage collector does not watch.
func isEvent(object *unstructured.Unstructured) bool {
	return isCore(object, "Event") || object.GetKind() == "Event" && object.GroupVersionKind().Group == "events.k8s.io"
}
