package collector_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/sim/collector"
)

// A stage is one story's share of one API server.
type stage struct {
	t      *testing.T
	client rest.Interface
	name   string // The namespace, the prefix of every name, and the value of a label.
	nodes  []*object
}

func collectionPath(o *object) string {
	switch o.GetKind() {
	case "ClusterRole":
		return "/apis/rbac.authorization.k8s.io/v1/clusterroles"
	case "Namespace":
		return "/api/v1/namespaces"
	default:
		return path.Join("/api/v1/namespaces", o.GetNamespace(), "configmaps")
	}
}

func (s *stage) request(method string, o *object, body []byte) *rest.Request {
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	request := s.client.Verb(method).AbsPath(collectionPath(o), o.GetName())
	if method == http.MethodPost {
		request = request.AbsPath(collectionPath(o))
	}
	return request.SetHeader("Content-Type", contentType).SetHeader("Accept", "application/json").Body(body)
}

func (s *stage) draft(kind, suffix string, traits ...trait) *object {
	o := newObject(kind+"/"+s.name+suffix, traits...)
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetLabels(map[string]string{"story": s.name})
	if o.GetNamespace() == "ns" {
		o.SetNamespace(s.name)
	}
	return o
}

func (s *stage) create(draft *object) *object {
	reply, err := s.request(http.MethodPost, draft, encode(draft)).DoRaw(s.t.Context())
	check(s.t, err)
	created := &object{}
	check(s.t, created.UnmarshalJSON(reply))
	return created
}

func (s *stage) build(nodes []node) {
	s.create(s.draft("Namespace", ""))
	for i, n := range nodes {
		draft := s.draft(n.kind, fmt.Sprint("-", i), finalizers(n.finalizers...))
		if n.elsewhere {
			draft.SetNamespace(metav1.NamespaceDefault)
		}
		s.nodes = append(s.nodes, s.create(draft))
	}
}

// link gives a node its owners.
func (s *stage) link(i int, owners []edge) {
	o := s.nodes[i].DeepCopy()
	for _, e := range owners {
		refersTo(s.nodes[e.owner], e.block)(o)
	}
	check(s.t, s.send(setList(o, "ownerReferences", o.GetOwnerReferences()), false))
}

// send performs an action, as the administrator or as the action's user.
func (s *stage) send(a collector.Action, asUser bool) error {
	request := s.request(a.Method, a.Object, a.Body)
	if a.Subresource != "" {
		request = request.Suffix(a.Subresource)
	}
	if asUser {
		request = request.SetHeader("Impersonate-User", a.User)
	}
	return request.Do(s.t.Context()).Error()
}

func (s *stage) play(next step, now listing) {
	name := s.nodes[next.node].GetName()
	if next.verb == deleteNamespace {
		name = s.name
	}
	i := slices.IndexFunc(now, func(o *object) bool { return o.GetName() == name })
	if i < 0 {
		return
	}
	o := now[i]
	remove := func(policy metav1.DeletionPropagation) {
		check(s.t, s.request(http.MethodDelete, o, encode(metav1.DeleteOptions{PropagationPolicy: &policy})).Do(s.t.Context()).Error())
	}
	switch next.verb {
	case deleteNode:
		remove(next.policy)
	case deleteNamespace:
		remove(metav1.DeletePropagationBackground)
	case releaseNode:
		check(s.t, s.send(setList(o, "finalizers", without(o.GetFinalizers(), hold)), false))
	case recreateNode:
		if remove(metav1.DeletePropagationBackground); !slices.Contains(o.GetFinalizers(), hold) {
			s.create(s.draft(o.GetKind(), name[len(s.name):], func(fresh *object) { fresh.SetNamespace(o.GetNamespace()) }))
		}
	}
}

func (s *stage) list() listing {
	var all listing
	for _, collection := range []string{"/api/v1/configmaps", "/api/v1/namespaces", collectionPath(newObject("ClusterRole/"))} {
		reply, err := s.client.Get().AbsPath(collection).Param("labelSelector", "story="+s.name).SetHeader("Accept", "application/json").DoRaw(s.t.Context())
		check(s.t, err)
		var list unstructured.UnstructuredList
		check(s.t, list.UnmarshalJSON(reply))
		for i := range list.Items {
			all = append(all, &list.Items[i])
		}
	}
	return all
}

// drain does the controllers' work with Pending, and returns what is left.
func (s *stage) drain() listing {
	for range 200 {
		now := s.list()
		actions := collector.Pending(now)
		if len(actions) == 0 {
			return now
		}
		check(s.t, s.send(actions[0], true))
	}
	s.t.Fatalf("Pending never finishes:\n%s", s.list().state())
	return nil
}

// awaitCollector returns once the real collector has seen all earlier changes, by giving it garbage of each kind.
func (s *stage) awaitCollector() {
	for _, kind := range []string{"ConfigMap", "ClusterRole"} {
		garbage := s.draft(kind, "-garbage", ownedBy("ClusterRole/nobody"))
		garbage.SetLabels(nil)
		if kind == "ConfigMap" {
			garbage.SetNamespace(metav1.NamespaceDefault)
		}
		s.create(garbage)
		if !s.eventually(func() bool {
			return apierrors.IsNotFound(s.request(http.MethodGet, garbage, nil).Do(s.t.Context()).Error())
		}) {
			s.t.Fatal("the real collector has stopped")
		}
	}
}

func (s *stage) eventually(condition func() bool) bool {
	backoff := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Steps: 100, Cap: time.Second}
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	return backoff.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) { return condition(), nil }) == nil
}
