package builtin

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/racer/racer/fakes/internal/merging"
	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/store"
)

// Definitions is the resource of CustomResourceDefinitions.
var Definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

var definitionKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// definitions is the one built-in kind whose real registry can be imported.
func definitions() *served.Resource {
	return &served.Resource{
		GroupVersionResource: Definitions,
		Kind:                 definitionKind.Kind,
		Singular:             "customresourcedefinition",
		ShortNames:           []string{"crd", "crds"},
		Categories:           []string{"api-extensions"},
		Verbs:                served.AllVerbs,
		Subresources:         []string{"status"},
		Prefix:               Prefix(Definitions.Resource),
		Backend:              sync.OnceValues(definitionBackend),
	}
}

func definitionBackend() (served.Backend, error) {
	scheme := runtime.NewScheme()
	install.Install(scheme)
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})

	var view *store.View
	objects, err := customresourcedefinition.NewREST(scheme, store.Options{
		Prefix: Prefix(Definitions.Resource),
		Codec:  serializer.NewCodecFactory(scheme).LegacyCodec(apiextensionsv1.SchemeGroupVersion),
		Opened: func(opened *store.View) {
			view, opened.Kind = opened, definitionKind
			view.Externalize = func(object runtime.Object) (runtime.Object, error) {
				return scheme.ConvertToVersion(object, apiextensionsv1.SchemeGroupVersion)
			}
		},
	})
	if err != nil {
		return served.Backend{}, err
	}
	main := endpoint{
		scheme: scheme, resource: Definitions, kind: definitionKind, hub: apiextensions.SchemeGroupVersion, storage: objects,
		types: merging.DefinitionConverter,
	}
	status := main
	status.subresource, status.storage = "status", customresourcedefinition.NewStatusREST(scheme, objects)
	return served.Backend{Handler: bySubresource{"": main.handler(), "status": status.handler()}, View: view}, nil
}
