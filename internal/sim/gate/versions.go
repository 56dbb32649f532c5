package gate

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/kubeversion"
	"github.com/racer/racer/internal/model"
)

// versions holds the states of the history in the other API versions that subjects read. A server
// converts only what it stores, so each state is asked for while it is the present one.
type versions struct {
	followed []schema.GroupVersionKind
	states   map[stateKey]*kube.Object
}

type stateKey struct {
	uid                      types.UID
	resourceVersion, version string
}

func stateKeyOf(o *kube.Object, version string) stateKey {
	return stateKey{o.GetUID(), o.GetResourceVersion(), version}
}

// noteRemoved notes a process's call in a version that is served only for its sake.
func (s *Session) noteRemoved(q *Request) {
	kind := kube.KindOf(q.target).WithVersion(q.resource.Version)
	if q.External && kubeversion.IsRemoved(kind) && s.run.gate.cluster.API.Catalog.Serves(kind) {
		note(s, &s.run.history.Removed, q.resource)
	}
}

// follow has the states of a kind kept in the version that a watch or a cached read asks for. The caller holds r.serving.
func (r *Run) follow(q *Request) {
	kind := kube.KindOf(q.target).WithVersion(q.resource.Version)
	recorded, err := r.gate.cluster.API.Catalog.ByKind(kind.GroupKind())
	if err != nil || recorded.Version == kind.Version {
		return
	}
	// A new watch lists again, since nothing was converted while the subject's webhook was down.
	if !slices.Contains(r.versions.followed, kind) {
		r.versions.followed = append(r.versions.followed, kind)
	} else if q.stream == nil {
		return
	}
	var list unstructured.UnstructuredList
	if body := r.readIn(kind.Version, kube.Ref{Group: kind.Group, Kind: kind.Kind}); body != nil && list.UnmarshalJSON(body) == nil {
		for i := range list.Items {
			r.versions.keep(&list.Items[i])
		}
	}
}

// convertChanges keeps the states that a call has just left. The caller holds r.serving.
func (r *Run) convertChanges(changes []model.Change) {
	for _, change := range changes {
		for _, kind := range r.versions.followed {
			if change.After == nil || kind.GroupKind() != kube.KindOf(change.Ref) || !r.webhooksUp() {
				continue
			}
			if o, err := kube.Decode(r.readIn(kind.Version, kube.RefOf(change.After))); err == nil {
				r.versions.keep(o)
			}
		}
	}
}

// readIn returns nil where the conversion fails. The subject learns of that from its own calls.
func (r *Run) readIn(version string, ref kube.Ref) []byte {
	reply, err := r.gate.cluster.API.Do(r.ctx, kube.Request{Method: http.MethodGet, Ref: ref, Version: version})
	if err != nil || !reply.OK() {
		return nil
	}
	return reply.Body
}

func (v *versions) keep(o *kube.Object) {
	if v.states == nil {
		v.states = map[stateKey]*kube.Object{}
	}
	v.states[stateKeyOf(o, o.GroupVersionKind().Version)] = o
}

// converted returns a state in the version of the request if the server has been asked for that, and else as it is.
func (in *Request) converted(o *kube.Object) *kube.Object {
	if in.session != nil {
		if known := in.session.run.versions.states[stateKeyOf(o, in.resource.Version)]; known != nil {
			return known
		}
	}
	return o
}
