package collector

import (
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// cleanUpNamespace empties a terminating namespace, and then lets it go.
func cleanUpNamespace(cluster Cluster, namespace *unstructured.Unstructured) []Action {
	finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
	if !slices.Contains(finalizers, string(corev1.FinalizerKubernetes)) {
		return nil
	}
	content := ordered(cluster.InNamespace(namespace.GetName()))
	if len(content) == 0 {
		finalized := namespace.DeepCopy()
		// The field was read just above, so its path is sound.
		_ = unstructured.SetNestedStringSlice(finalized.Object, without(finalizers, string(corev1.FinalizerKubernetes)), "spec", "finalizers")
		return []Action{{Object: namespace, Method: http.MethodPut, Subresource: "finalize", Body: encode(finalized.Object), User: namespaceControllerUser}}
	}

	// Nothing else goes while a Pod is left, so that no Pod outlives its NetworkPolicy.
	isPod := func(object *unstructured.Unstructured) bool { return isCore(object, "Pod") }
	podsOnly := slices.ContainsFunc(content, isPod)
	var actions []Action
	for _, object := range content {
		if (!podsOnly || isPod(object)) && changedByBackgroundDelete(object) {
			actions = append(actions, deleteContent(object))
		}
	}
	return actions
}

// changedByBackgroundDelete keeps out deletes that the server would accept for
// ever. Deleting a terminating object again takes away the garbage collector's
// finalizers, unless a grace period is running, and does nothing else.
func changedByBackgroundDelete(object *unstructured.Unstructured) bool {
	if !terminating(object) {
		return true
	}
	if grace := object.GetDeletionGracePeriodSeconds(); isEvent(object) || grace != nil && *grace > 0 {
		return false
	}
	return orphaning(object) || awaitingDependents(object)
}
