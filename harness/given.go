package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/subject"
)

var builtInScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	return scheme
})

// compileWorlds fills in the worlds, and the CRDs that follow from them.
func (s *Scenario) compileWorlds(spec *model.Scenario, scheme *runtime.Scheme, only *World, installed []*backend.CRD) error {
	plain := World{Given: s.Given, Input: s.Input}
	if only != nil {
		plain = *only
	}
	premise, givenCRDs, err := plain.premise(scheme)
	if err != nil {
		return err
	}
	if s.Worlds == nil || only != nil || len(plain.Given) > 0 || plain.Input != nil {
		spec.Plain = &premise
	}
	if s.Worlds != nil && only == nil {
		spec.Generate = func(seed int) (model.World, error) {
			world, err := s.generate(seed)
			if err != nil {
				return model.World{}, err
			}
			generated, crds, err := world.premise(scheme)
			if len(crds) > 0 {
				err = errors.New("a generated world cannot hold CRDs: put them in the scenario's CRDs")
			}
			return generated, err
		}
	}
	if spec.CRDs, err = s.allCRDs(slices.Concat(givenCRDs, installed)); err != nil {
		return err
	}
	if s.Scheme != nil {
		spec.Implied = impliedCRDs(scheme, spec.CRDs, premise.Given)
	}
	return nil
}

func (s *Scenario) generate(seed int) (world World, err error) {
	if err := subject.Shielded(func() error { world = s.Worlds.Example(seed); return nil }); err != nil {
		return world, fmt.Errorf("generating a world: %w", err)
	}
	return world, nil
}

func (w World) premise(scheme *runtime.Scheme) (premise model.World, crds []*backend.CRD, err error) {
	if w.Input != nil {
		if premise.Input, err = json.Marshal(w.Input); err != nil {
			return premise, nil, fmt.Errorf("the input must be encodable as JSON: %w", err)
		}
	}
	for i, given := range w.Given {
		o, err := toUnstructured(given, scheme)
		if err == nil && o.GroupVersionKind().GroupKind() == kube.CRDKind {
			var crd *backend.CRD
			crd, err = kube.AsCRD(o)
			crds = append(crds, crd)
		} else {
			premise.Given = append(premise.Given, o)
		}
		if err != nil {
			return premise, nil, fmt.Errorf("given object %d: %w", i+1, err)
		}
	}
	return premise, crds, nil
}

func kindOf(o client.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	if o == nil || reflect.ValueOf(o).IsNil() {
		return schema.GroupVersionKind{}, errors.New("it is nil")
	}
	gvk, err := apiutil.GVKForObject(o, scheme)
	if runtime.IsNotRegisteredError(err) {
		if gvk, err = apiutil.GVKForObject(o, builtInScheme()); err != nil {
			err = fmt.Errorf("the type %T is not in the scenario's Scheme", o)
		}
	}
	return gvk, err
}

// toUnstructured goes through JSON, so that hand-built maps may hold any Go type.
func toUnstructured(given client.Object, scheme *runtime.Scheme) (*kube.Object, error) {
	gvk, err := kindOf(given, scheme)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	o := &kube.Object{}
	if err := utiljson.Unmarshal(data, &o.Object); err != nil {
		return nil, err
	}
	o.SetGroupVersionKind(gvk)
	o.SetResourceVersion("")
	return o, nil
}

func (s *Scenario) allCRDs(given []*backend.CRD) ([]*backend.CRD, error) {
	if slices.Contains(s.CRDs, nil) {
		return nil, errors.New("one of its CRDs is nil")
	}
	crds := slices.Concat(s.CRDs, given)
	if len(s.CRDPaths) > 0 {
		objects, err := manifest.ReadCRDs(s.CRDPaths)
		if err != nil {
			return nil, err
		}
		before := len(crds)
		for _, o := range objects {
			if o.GroupVersionKind().GroupKind() == kube.CRDKind {
				crd, err := kube.AsCRD(o.Unstructured)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", o.Origin, err)
				}
				crds = append(crds, crd)
			}
		}
		if len(crds) == before {
			return nil, fmt.Errorf("there is no CRD in %v", s.CRDPaths)
		}
	}
	var distinct []*backend.CRD
	for _, crd := range crds {
		if !slices.ContainsFunc(distinct, func(other *backend.CRD) bool { return other.Name == crd.Name }) {
			crd = crd.DeepCopy()
			crd.SetGroupVersionKind(kube.CRDKind.WithVersion("v1"))
			distinct = append(distinct, crd)
		}
	}
	return distinct, nil
}

// impliedCRDs serves the scheme's own types that have no CRD, alike on both backends.
func impliedCRDs(scheme *runtime.Scheme, known []*backend.CRD, given []*kube.Object) []*backend.CRD {
	kindIn := func(crd *backend.CRD) schema.GroupKind {
		return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	}
	implied := slices.DeleteFunc(fakes.CRDsForScheme(scheme), func(crd *backend.CRD) bool {
		return slices.ContainsFunc(known, func(other *backend.CRD) bool { return kindIn(other) == kindIn(crd) })
	})
	for _, crd := range implied {
		if slices.ContainsFunc(given, func(o *kube.Object) bool {
			return o.GroupVersionKind().GroupKind() == kindIn(crd) && o.GetNamespace() == ""
		}) {
			crd.Spec.Scope = apiextensionsv1.ClusterScoped
		}
	}
	return implied
}
