package collector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/sim/collector"
)

type object = unstructured.Unstructured

// A listing is a Cluster that serves a few kinds.
type listing []*object

var namespaced = map[string]bool{"ConfigMap": true, "Pod": true, "Event": true, "ClusterRole": false, "Namespace": false}

func (l listing) Objects() []*object { return l }

func (l listing) InNamespace(namespace string) []*object {
	return slices.DeleteFunc(slices.Clone(l), func(o *object) bool { return o.GetNamespace() != namespace })
}

func (l listing) Owner(_, kind, namespace, name string) (*object, bool) {
	inNamespace, served := namespaced[kind]
	if !served || inNamespace && namespace == "" {
		return nil, false
	}
	for _, o := range l {
		if o.GetKind() == kind && o.GetName() == name && (!inNamespace || o.GetNamespace() == namespace) {
			return o, true
		}
	}
	return nil, true
}

type trait func(*object)

const hold = "example.com/hold"

func apiVersionOf(kind string) string {
	if kind == "ClusterRole" {
		return "rbac.authorization.k8s.io/v1"
	}
	return "v1"
}

// newObject takes "name" for a ConfigMap, or "Kind/name". The name is also the UID.
func newObject(id string, traits ...trait) *object {
	kind, name, found := strings.Cut(id, "/")
	if !found {
		kind, name = "ConfigMap", id
	}
	o := &object{}
	o.SetAPIVersion(apiVersionOf(kind))
	o.SetKind(kind)
	o.SetName(name)
	o.SetUID(types.UID(name))
	o.SetResourceVersion("7")
	if namespaced[kind] {
		o.SetNamespace("ns")
	}
	if kind == "Namespace" {
		o.Object["spec"] = map[string]any{"finalizers": []any{"kubernetes"}}
	}
	for _, apply := range traits {
		apply(o)
	}
	return o
}

func refersTo(owner *object, block bool) trait {
	return func(o *object) {
		o.SetOwnerReferences(append(o.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(), BlockOwnerDeletion: &block,
		}))
	}
}

func ownedBy(id string) trait { return refersTo(newObject(id), false) }

func finalizers(names ...string) trait { return func(o *object) { o.SetFinalizers(names) } }

func deleted(names ...string) trait {
	return func(o *object) {
		o.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
		o.SetFinalizers(names)
	}
}

// body has the fields of an action's request that change an object.
type body struct {
	PropagationPolicy metav1.DeletionPropagation
	Metadata          struct{ OwnerReferences, Finalizers json.RawMessage }
}

func describeOwners(refs []metav1.OwnerReference) []string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.Name+map[bool]string{true: "!"}[ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion])
	}
	return names
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func terminating(o *object) bool { return o.GetDeletionTimestamp() != nil }

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}

func encode[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// setList patches one list of an object's metadata.
func setList[T any](o *object, field string, list []T) collector.Action {
	return collector.Action{Object: o, Method: http.MethodPatch, Body: fmt.Appendf(nil, `{"metadata":{%q:%s}}`, field, encode(list))}
}
