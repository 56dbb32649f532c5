package collector

import (
	"encoding/json"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// An Action is one API request about Object. It carries preconditions, so the
// server refuses one that has gone stale.
type Action struct {
	Object *unstructured.Unstructured
	// Method is DELETE, PATCH (a JSON merge patch) or PUT (of a namespace's
	// "finalize" Subresource).
	Method, Subresource string
	Body                []byte // JSON
	User                string // The full user name of the real controller's service account.
}

func deleteGarbage(object *unstructured.Unstructured, policy metav1.DeletionPropagation) Action {
	return deletion(object, policy, new(object.GetResourceVersion()), garbageCollectorUser)
}

// deleteContent asks for no resourceVersion: all in the namespace must go, and
// the server always answers 409 to a delete that has one and takes away the
// object's last finalizer.
func deleteContent(object *unstructured.Unstructured) Action {
	return deletion(object, metav1.DeletePropagationBackground, nil, namespaceControllerUser)
}

func deletion(object *unstructured.Unstructured, policy metav1.DeletionPropagation, resourceVersion *string, user string) Action {
	return Action{Object: object, Method: http.MethodDelete, User: user, Body: encode(metav1.DeleteOptions{
		TypeMeta:          metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		PropagationPolicy: &policy,
		Preconditions:     &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: resourceVersion},
	})}
}

// In a metadataPatch, a pointer to a nil list removes the field.
type metadataPatch struct {
	UID             types.UID                `json:"uid"`
	ResourceVersion string                   `json:"resourceVersion"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	Finalizers      *[]string                `json:"finalizers,omitempty"`
}

func patch(object *unstructured.Unstructured, metadata metadataPatch) Action {
	metadata.UID, metadata.ResourceVersion = object.GetUID(), object.GetResourceVersion()
	return Action{Object: object, Method: http.MethodPatch, User: garbageCollectorUser, Body: encode(struct {
		Metadata metadataPatch `json:"metadata"`
	}{metadata})}
}

func setOwners(object *unstructured.Unstructured, owners []metav1.OwnerReference) Action {
	if len(owners) == 0 {
		owners = nil
	}
	return patch(object, metadataPatch{OwnerReferences: &owners})
}

func removeFinalizer(object *unstructured.Unstructured, finalizer string) Action {
	rest := without(object.GetFinalizers(), finalizer)
	return patch(object, metadataPatch{Finalizers: &rest})
}

// without returns a new list, or nil in place of an empty one.
func without(finalizers []string, finalizer string) []string {
	rest := slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool { return f == finalizer })
	if len(rest) == 0 {
		return nil
	}
	return rest
}

// encode is given only API types and objects that were decoded from JSON, which cannot fail.
func encode[T any](value T) []byte {
	body, _ := json.Marshal(value)
	return body
}
