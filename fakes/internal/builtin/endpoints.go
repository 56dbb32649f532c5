package builtin

import (
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/handlers"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/internal/kubeversion"
)

var patchTypes = []string{
	string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType), string(types.ApplyYAMLPatchType),
}

// endpoint is a resource or one of its subresources.
type endpoint struct {
	scheme      *runtime.Scheme
	resource    schema.GroupVersionResource
	subresource string
	kind        schema.GroupVersionKind
	hub         schema.GroupVersion
	namespaced  bool
	storage     rest.Patcher
	types       func() (managedfields.TypeConverter, error)
}

// handler builds the field manager only for the first write, since its schema is the slow part.
func (e endpoint) handler() http.Handler {
	scope := e.scope()
	managed := sync.OnceValues(func() (*handlers.RequestScope, error) { return e.withFieldManager(*scope) })
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, _ := request.RequestInfoFrom(req.Context())
		scope := scope
		if info.Verb == "create" || info.Verb == "update" || info.Verb == "patch" {
			var err error
			if scope, err = managed(); err != nil {
				served.Fail(w, req, err)
				return
			}
		}
		// The write handlers assign to captured variables, so each request gets its own.
		if handle := e.forVerb(info, scope); handle != nil {
			handle(w, req)
			return
		}
		served.NotAllowed(w, req)
	})
}

func (e endpoint) forVerb(info *request.RequestInfo, scope *handlers.RequestScope) http.HandlerFunc {
	switch {
	case e.subresource == "finalize" && info.Verb != "update":
		return nil
	case info.Verb == "get":
		return handlers.GetResource(e.storage, scope)
	case info.Verb == "update" && info.Name != "":
		return handlers.UpdateResource(e.storage, scope, Admission)
	case info.Verb == "patch" && info.Name != "":
		return handlers.PatchResource(e.storage, scope, Admission, patchTypes)
	case e.subresource != "":
		return nil
	}
	all := e.storage.(rest.StandardStorage)
	switch {
	case info.Verb == "list" || info.Verb == "watch":
		return handlers.ListResource(all, all, scope, info.Verb == "watch", served.MinWatchTimeout)
	case e.namespaced && info.Namespace == "":
		return nil
	case info.Verb == "create" && info.Name == "":
		return handlers.CreateResource(all, scope, Admission)
	case info.Verb == "delete":
		return handlers.DeleteResource(all, true, scope, Admission)
	case info.Verb == "deletecollection" && e.resource != namespaces:
		return handlers.DeleteCollection(all, true, scope, Admission)
	}
	return nil
}

func (e endpoint) scope() *handlers.RequestScope {
	table, ok := e.storage.(rest.TableConvertor)
	if !ok {
		table = rest.NewDefaultTableConvertor(e.resource.GroupResource())
	}
	return &handlers.RequestScope{
		Namer:               handlers.ContextBasedNaming{Namer: meta.NewAccessor(), ClusterScoped: !e.namespaced},
		Serializer:          serializer.NewCodecFactory(e.scheme),
		ParameterCodec:      runtime.NewParameterCodec(e.scheme),
		Creater:             e.scheme, //nolint:misspell // The field's name.
		Convertor:           e.scheme,
		Defaulter:           e.scheme,
		Typer:               e.scheme,
		UnsafeConvertor:     runtime.UnsafeObjectConvertor(e.scheme),
		Authorizer:          authorizerfactory.NewAlwaysAllowAuthorizer(),
		TableConvertor:      table,
		Resource:            e.resource,
		Subresource:         e.subresource,
		Kind:                e.kind,
		MetaGroupVersion:    metav1.SchemeGroupVersion,
		HubGroupVersion:     e.hub,
		MaxRequestBodyBytes: served.MaxBodyBytes,
	}
}

func (e endpoint) withFieldManager(scope handlers.RequestScope) (*handlers.RequestScope, error) {
	converter, err := e.types()
	if err != nil {
		return nil, err
	}
	resets, _ := e.storage.(rest.ResetFieldsStrategy)
	scope.FieldManager, err = kubeversion.NewFieldManager(converter, e.scheme, e.kind, e.hub, e.subresource, resets)
	return &scope, err
}

// bySubresource routes among a resource's endpoints; "" is the resource itself.
type bySubresource map[string]http.Handler

func (b bySubresource) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	info, _ := request.RequestInfoFrom(req.Context())
	if handler, ok := b[info.Subresource]; ok {
		handler.ServeHTTP(w, req)
		return
	}
	served.NotFound(w, req)
}
