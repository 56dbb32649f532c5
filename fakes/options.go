package fakes

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Option configures a new server.
type Option func(*settings)

type settings struct {
	scheme   *runtime.Scheme
	crds     []*apiextensionsv1.CustomResourceDefinition
	crdPaths []string
	objects  []client.Object
}

// WithScheme sets the scheme of [Server.Client]. Its custom kinds that are
// given no CRD are served as [CRDsForScheme] defines them.
func WithScheme(scheme *runtime.Scheme) Option {
	return func(s *settings) { s.scheme = scheme }
}

// WithCRDs installs CRDs.
func WithCRDs(crds ...*apiextensionsv1.CustomResourceDefinition) Option {
	return func(s *settings) { s.crds = append(s.crds, crds...) }
}

// WithCRDPaths installs the CRDs in files, or in the .yaml, .yml and .json
// files directly in folders. Other documents are skipped, but a path with no CRD
// at all is an error.
func WithCRDPaths(paths ...string) Option {
	return func(s *settings) { s.crdPaths = append(s.crdPaths, paths...) }
}

// WithObjects creates objects, namespaces and CRDs first, and writes their
// status. An object that needs a namespace and names none goes in "default".
// The server assigns UIDs and resourceVersions; the arguments are not changed.
func WithObjects(objects ...client.Object) Option {
	return func(s *settings) { s.objects = append(s.objects, objects...) }
}
