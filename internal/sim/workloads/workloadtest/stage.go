// Package workloadtest holds the stories that the workloads are tested with,
// both over the fake and against the real controllers.
package workloadtest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/collector"
	"github.com/racer/racer/internal/sim/workloads"
)

// A Stage is one story's share of a server: a namespace, and whatever has no namespace.
type Stage struct {
	T         testing.TB
	API       kube.API
	Namespace string
	// Slow has pods take a while to start and stop.
	Slow bool
}

// NewStage creates the namespace.
func NewStage(t testing.TB, server http.RoundTripper, namespace string) Stage {
	s := Stage{T: t, API: kube.API{Server: server, Catalog: kube.NewCatalog(server), Manager: "test"}, Namespace: namespace}
	s.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `}}`)
	return s
}

func (s Stage) check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s Stage) json(text string) []byte {
	body, err := yaml.YAMLToJSON([]byte(text))
	s.check(err)
	return body
}

// Create stores an object that is written in YAML, with its status.
func (s Stage) Create(text string) {
	s.T.Helper()
	o, err := kube.Decode(s.json(text))
	s.check(err)
	ref := kube.RefOf(o)
	ref.Namespace = s.Namespace
	s.check(s.API.Call(s.T.Context(), kube.Request{Method: http.MethodPost, Ref: ref, Body: kube.JSON(o)}))
	if status := o.Object["status"]; status != nil {
		s.Patch(kube.KindOf(ref).String(), ref.Name, "status", `{status: `+string(kube.JSON(status))+`}`)
	}
}

func (s Stage) ref(kind, name string) kube.Ref {
	parsed := schema.ParseGroupKind(kind)
	return kube.Ref{Group: parsed.Group, Kind: parsed.Kind, Namespace: s.Namespace, Name: name}
}

// Patch sends a merge patch that is written in YAML. A kind is "Kind" or "Kind.group".
func (s Stage) Patch(kind, name, subresource, patch string) {
	s.T.Helper()
	s.check(s.API.Call(s.T.Context(), kube.Request{Method: http.MethodPatch, Ref: s.ref(kind, name), Subresource: subresource, Body: s.json(patch)}))
}

// Delete deletes an object with the server's default options.
func (s Stage) Delete(kind, name string) {
	s.T.Helper()
	s.check(s.API.Call(s.T.Context(), kube.Request{Method: http.MethodDelete, Ref: s.ref(kind, name)}))
}

// Evict asks for a pod's eviction, and returns the status code.
func (s Stage) Evict(name string) int {
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, kube.Host+"/api/v1/namespaces/"+s.Namespace+"/pods/"+name+"/eviction",
		bytes.NewReader(s.json(`{apiVersion: policy/v1, kind: Eviction, metadata: {name: `+name+`}}`)))
	s.check(err)
	request.Header.Set("Content-Type", "application/json")
	reply, err := kube.Exchange(s.API.Server, request)
	s.check(err)
	return reply.Status
}

// List returns the objects of a kind.
func (s Stage) List(kind string) []*kube.Object { return s.OfKind(schema.ParseGroupKind(kind)) }

// OfKind lists the objects of a kind.
func (s Stage) OfKind(kind schema.GroupKind) []*kube.Object {
	reply, err := s.API.Do(s.T.Context(), kube.Request{Method: http.MethodGet, Ref: s.ref(kind.String(), "")})
	s.check(err)
	s.check(reply.Err())
	var list unstructured.UnstructuredList
	s.check(json.Unmarshal(reply.Body, &list))
	objects := make([]*kube.Object, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects
}

// Listing is what a stage held at one moment.
type Listing map[schema.GroupKind][]*kube.Object

// OfKind returns the objects of a kind.
func (l Listing) OfKind(kind schema.GroupKind) []*kube.Object { return l[kind] }

// Objects returns all that can have owners.
func (l Listing) Objects() []*kube.Object {
	var all []*kube.Object
	for _, kind := range summarized {
		all = append(all, l[schema.ParseGroupKind(kind)]...)
	}
	return all
}

// InNamespace returns them too.
func (l Listing) InNamespace(string) []*kube.Object { return l.Objects() }

// Owner returns the object with that name, or nil.
func (l Listing) Owner(apiVersion, kind, _, name string) (*kube.Object, bool) {
	for _, o := range l[schema.GroupKind{Group: kube.GroupOf(apiVersion), Kind: kind}] {
		if o.GetName() == name {
			return o, true
		}
	}
	return nil, true
}

// Snapshot lists every kind that the workloads read.
func (s Stage) Snapshot() Listing {
	all := Listing{}
	for _, name := range slices.Concat(summarized, []string{"Namespace", "Node", "ServiceAccount"}) {
		all[schema.ParseGroupKind(name)] = s.List(name)
	}
	return all
}

// Options returns those of the stage, on which a Job named "doomed" fails.
func (s Stage) Options(listing Listing) workloads.Options {
	return workloads.Options{
		Now: time.Now(), Slow: s.Slow, Nodeless: len(listing[schema.GroupKind{Kind: "Node"}]) == 0,
		Fails:    func(job *kube.Object) bool { return job.GetName() == "doomed" },
		Unlisted: func(ref kube.Ref) bool { return ref.Namespace != s.Namespace },
	}
}

// Settle does the work of the workloads and the garbage collector, and returns the requests that it took. The server must accept each.
func (s Stage) Settle() []kube.Request {
	s.T.Helper()
	return s.work(func() {})
}

// States settles too, and returns the summary at each moment when only delayed work is left, and at the end.
func (s Stage) States() (states []string) {
	s.T.Helper()
	s.work(func() { states = append(states, s.Summary()) })
	return states
}

func (s Stage) work(paused func()) (done []kube.Request) {
	s.T.Helper()
	for range 200 {
		listing := s.Snapshot()
		work := workloads.Plan(listing, s.Options(listing))
		for _, action := range collector.Pending(listing) {
			work.Pending = append(work.Pending, kube.Request{Method: action.Method, Ref: kube.RefOf(action.Object), Subresource: action.Subresource, Body: action.Body})
		}
		if len(work.Pending) == 0 {
			if paused(); len(work.Later) == 0 {
				return done
			}
			work.Pending = []kube.Request{work.Later[0].Request}
		}
		next := work.Pending[0]
		if err := s.API.Call(s.T.Context(), next); err != nil {
			s.T.Fatalf("%s %s %s: %v\n%s", next.Method, next.Ref, next.Subresource, err, next.Body)
		}
		done = append(done, next)
	}
	last := done[len(done)-1]
	s.T.Fatalf("the workloads never finish; the last request was %s %s %s", last.Method, last.Ref, last.Body)
	return nil
}
