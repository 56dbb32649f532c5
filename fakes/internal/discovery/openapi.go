package discovery

import (
	"strings"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/racer/racer/internal/kubeversion"
)

// The OpenAPI documents hold no schemas. They tell kubectl and helm that the
// server validates fields itself, and leave them to compute patches from their
// compiled-in types. Full documents would cost each command most of its time.

var (
	openAPIInfo  = &spec.Info{InfoProps: spec.InfoProps{Title: "Kubernetes", Version: kubeversion.Info().GitVersion}}
	emptySwagger = &spec.Swagger{SwaggerProps: spec.SwaggerProps{Swagger: "2.0", Info: openAPIInfo, Paths: &spec.Paths{}}}
)

func emptySwaggerProtobuf() ([]byte, error) {
	return proto.Marshal(&openapiv2.Document{Swagger: "2.0", Info: &openapiv2.Info{Title: openAPIInfo.Title, Version: openAPIInfo.Version}})
}

func openAPIIndex(groups []*group) handler3.OpenAPIV3Discovery {
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, g := range groups {
		for _, gv := range g.versions {
			index.Paths[strings.TrimPrefix(gv.path(), "/")] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: "/openapi/v3" + gv.path()}
		}
	}
	return index
}

func openAPI(gv *groupVersion) *spec3.OpenAPI {
	paths := map[string]*spec3.Path{}
	for _, r := range gv.resources {
		patch := &spec3.Operation{OperationProps: spec3.OperationProps{
			Parameters: []*spec3.Parameter{queryParameter("dryRun"), queryParameter("fieldManager"), queryParameter("fieldValidation")},
			RequestBody: &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{
				Content: map[string]*spec3.MediaType{string(types.MergePatchType): {}, string(types.ApplyYAMLPatchType): {}},
			}},
		}}
		patch.AddExtension("x-kubernetes-group-version-kind", metav1.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind})
		path := gv.path()
		if r.Namespaced {
			path += "/namespaces/{namespace}"
		}
		paths[path+"/"+r.Resource+"/{name}"] = &spec3.Path{PathProps: spec3.PathProps{Patch: patch}}
	}
	return &spec3.OpenAPI{Version: "3.0.0", Info: openAPIInfo, Paths: &spec3.Paths{Paths: paths}, Components: &spec3.Components{}}
}

func queryParameter(name string) *spec3.Parameter {
	return &spec3.Parameter{ParameterProps: spec3.ParameterProps{Name: name, In: "query", Schema: spec.StringProperty()}}
}
