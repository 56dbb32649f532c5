package collector

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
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

func ownedBy(id string) trait  { return refersTo(newObject(id), false) }
func blocking(id string) trait { return refersTo(newObject(id), true) }

func finalizers(names ...string) trait { return func(o *object) { o.SetFinalizers(names) } }

func deleted(names ...string) trait {
	return func(o *object) {
		o.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
		o.SetFinalizers(names)
	}
}

// body has the fields of every request that an Action makes.
type body struct {
	PropagationPolicy metav1.DeletionPropagation
	Preconditions     struct{ UID, ResourceVersion string }
	Metadata          struct {
		UID, ResourceVersion        string
		OwnerReferences, Finalizers json.RawMessage
	}
	Spec struct{ Finalizers []string }
}

func describeOwners(refs []metav1.OwnerReference) []string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.Name+map[bool]string{true: "!"}[blocks(ref)])
	}
	return names
}

// describe also checks the action's preconditions.
func describe(t *testing.T, a Action) string {
	t.Helper()
	var b body
	check(t, json.Unmarshal(a.Body, &b))
	var what string
	switch {
	case a.Method == http.MethodDelete:
		what = string(b.PropagationPolicy)
		b.Metadata.UID, b.Metadata.ResourceVersion = b.Preconditions.UID, b.Preconditions.ResourceVersion
	case a.Method == http.MethodPut:
		what = fmt.Sprint(a.Subresource, " ", b.Spec.Finalizers)
	case b.Metadata.OwnerReferences != nil:
		var refs []metav1.OwnerReference
		check(t, json.Unmarshal(b.Metadata.OwnerReferences, &refs))
		what = fmt.Sprint("owners ", describeOwners(refs))
	default:
		what = "finalizers " + string(b.Metadata.Finalizers)
	}
	version := a.Object.GetResourceVersion()
	if a.Method == http.MethodDelete && a.User == namespaceControllerUser {
		version = ""
	}
	if b.Metadata.UID != string(a.Object.GetUID()) || b.Metadata.ResourceVersion != version {
		t.Errorf("wrong preconditions: %s", a.Body)
	}
	who := map[string]string{garbageCollectorUser: "gc", namespaceControllerUser: "ns"}[a.User]
	return strings.Join([]string{who, a.Method, a.Object.GetName(), what}, " ")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPending(t *testing.T) {
	const foreground, orphan = metav1.FinalizerDeleteDependents, metav1.FinalizerOrphanDependents
	o := newObject
	for name, c := range map[string]struct {
		objects listing
		want    []string
	}{
		"living owner":             {listing{o("a"), o("b", ownedBy("a"))}, nil},
		"terminating owner":        {listing{o("a", deleted(hold)), o("b", ownedBy("a"))}, nil},
		"owner not yet deleted":    {listing{o("a", finalizers(foreground)), o("b", ownedBy("a"))}, nil},
		"owner gone":               {listing{o("b", ownedBy("a")), o("c", ownedBy("b"))}, []string{"gc DELETE b Background"}},
		"dependent is terminating": {listing{o("b", ownedBy("a"), deleted(hold))}, nil},
		"one of two owners gone":   {listing{o("a"), o("c", ownedBy("a"), ownedBy("b"))}, []string{"gc PATCH c owners [a]"}},
		"owner recreated": {
			listing{o("a", func(o *object) { o.SetUID("new") }), o("b", ownedBy("a"))},
			[]string{"gc DELETE b Background"},
		},
		"owner in another namespace": {
			listing{o("a", func(o *object) { o.SetNamespace("other") }), o("b", ownedBy("a"))},
			[]string{"gc DELETE b Background"},
		},
		"cluster-scoped owner":               {listing{o("ClusterRole/a"), o("b", ownedBy("ClusterRole/a"))}, nil},
		"cluster-scoped owner gone":          {listing{o("b", ownedBy("ClusterRole/a"))}, []string{"gc DELETE b Background"}},
		"namespaced owner of cluster-scoped": {listing{o("ClusterRole/b", ownedBy("a"))}, nil},
		"owner of an unknown kind":           {listing{o("c", ownedBy("a"), ownedBy("Widget/b"))}, nil},
		"events are not collected":           {listing{o("Event/b", ownedBy("a"))}, nil},
		"dependents choose their policy": {
			listing{o("b", ownedBy("a"), finalizers(orphan)), o("c", ownedBy("a"), finalizers(foreground))},
			[]string{"gc DELETE b Orphan", "gc DELETE c Foreground"},
		},

		"foreground, blocked": {listing{o("a", deleted(foreground)), o("b", blocking("a"))}, []string{"gc DELETE b Background"}},
		"foreground, not blocked": {
			listing{o("a", deleted(foreground)), o("b", ownedBy("a"))},
			[]string{"gc DELETE b Background", "gc PATCH a finalizers null"},
		},
		"foreground, blocked by a terminating dependent": {listing{o("a", deleted(foreground)), o("b", blocking("a"), deleted(hold))}, nil},
		"foreground, done": {listing{o("a", deleted(foreground, hold))}, []string{`gc PATCH a finalizers ["example.com/hold"]`}},
		"foreground, chain": {
			listing{o("a", deleted(foreground)), o("b", blocking("a")), o("c", blocking("b"))},
			[]string{"gc DELETE b Foreground"},
		},
		"foreground, shared dependent": {
			listing{o("a", deleted(foreground)), o("b"), o("c", blocking("a"), blocking("b"))},
			[]string{"gc PATCH c owners [b!]"},
		},
		"foreground, cycle": {listing{o("a", blocking("b"), deleted(foreground)), o("b", blocking("a"))}, []string{"gc PATCH b owners [a]"}},
		"foreground, cycle broken": {
			listing{o("a", blocking("b"), deleted(foreground)), o("b", ownedBy("a"))},
			[]string{"gc DELETE b Foreground", "gc PATCH a finalizers null"},
		},

		"orphan": {
			listing{o("a", deleted(orphan)), o("b", ownedBy("a"), ownedBy("a")), o("c", ownedBy("a"), ownedBy("b"), deleted(hold))},
			[]string{"gc PATCH b owners []", "gc PATCH c owners [b]"},
		},
		"orphan, done": {listing{o("a", deleted(orphan))}, []string{"gc PATCH a finalizers null"}},

		"namespace, living": {listing{o("Namespace/ns"), o("a")}, nil},
		"namespace, with content": {
			listing{o("Namespace/ns", deleted()), o("b"), o("a"), o("c", deleted(hold)), o("Event/d")},
			[]string{"ns DELETE a Background", "ns DELETE b Background", "ns DELETE d Background"},
		},
		"namespace, held":       {listing{o("Namespace/ns", deleted()), o("a", deleted(hold))}, nil},
		"namespace, pods first": {listing{o("Namespace/ns", deleted()), o("a"), o("Pod/p")}, []string{"ns DELETE p Background"}},
		"namespace, pod in its grace period": {
			listing{
				o("Namespace/ns", deleted()), o("a", blocking("Pod/p"), deleted(hold)), o("b"),
				o("Pod/p", deleted(foreground), func(o *object) { o.SetDeletionGracePeriodSeconds(new(int64(30))) }),
			},
			nil,
		},
		"namespace ends a foreground wait": {
			listing{o("Namespace/ns", deleted()), o("a", deleted(foreground)), o("b", blocking("a"), deleted(hold))},
			[]string{"ns DELETE a Background"},
		},
		"namespace, empty": {listing{o("Namespace/ns", deleted())}, []string{"ns PUT ns finalize []"}},
		"namespace, with another's finalizer": {
			listing{o("Namespace/ns", deleted(), func(o *object) { o.Object["spec"] = map[string]any{"finalizers": []any{"kubernetes", hold}} })},
			[]string{"ns PUT ns finalize [example.com/hold]"},
		},
		"namespace, finalized": {listing{o("Namespace/ns", deleted(hold), func(o *object) { delete(o.Object, "spec") })}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			before := string(encode(c.objects))
			var got []string
			for _, action := range Pending(c.objects) {
				got = append(got, describe(t, action))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("actions (-want +got):\n%s", diff)
			}
			if after := string(encode(c.objects)); after != before {
				t.Errorf("the objects were changed to %s", after)
			}
		})
	}
}

func TestOrderIgnoresGeneratedNamesAndUIDs(t *testing.T) {
	generated := func(name, role string) *object {
		return newObject(name, ownedBy("gone"), func(o *object) {
			o.SetGenerateName("web-")
			o.SetLabels(map[string]string{"role": role})
		})
	}
	named := newObject("web-m", ownedBy("gone"))
	for _, objects := range []listing{
		{generated("web-aaaaa", "first"), named, generated("web-zzzzz", "second")},
		{generated("web-aaaaa", "second"), named, generated("web-zzzzz", "first")},
	} {
		var got []string
		for _, action := range Pending(objects) {
			got = append(got, action.Object.GetLabels()["role"])
		}
		if want := []string{"first", "second", ""}; !slices.Equal(got, want) {
			t.Errorf("got order %q, want %q", got, want)
		}
	}
}
