package project

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/racer/racer/internal/input/manifest"
)

// kindSchema judges one version of a kind as the server would.
type kindSchema struct {
	*manifest.Schema
	rules *cel.Validator
	// scalePath has the form ".spec.replicas", if the kind can be scaled.
	scalePath string
}

type structure = structuralschema.Structural

func (p *Project) crdOf(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range p.Install.CRDs {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// compile takes a version that is served. It gives a kind with no CRD, or with no schema in it, one that takes anything.
func compile(crd *apiextensionsv1.CustomResourceDefinition, version string) (k *kindSchema, err error) {
	k = &kindSchema{}
	declared := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	if crd != nil {
		v := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version })]
		if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			declared = v.Schema.OpenAPIV3Schema
		}
		if v.Subresources != nil && v.Subresources.Scale != nil {
			k.scalePath = v.Subresources.Scale.SpecReplicasPath
		}
	}
	if k.Schema, err = manifest.CompileSchema(declared); err != nil {
		return nil, fmt.Errorf("the schema in its CRD is not valid: %w", err)
	}
	k.rules = cel.NewValidator(k.Structure, true, celconfig.PerCallLimit)
	return k, nil
}

// stored returns an object with its defaults, and what is wrong with it as a new one or, if old is set, as an update of that.
func (k *kindSchema) stored(object, old map[string]any) (map[string]any, []error) {
	object = runtime.DeepCopyJSON(object)
	if errs := k.Check(object); len(errs) > 0 {
		return object, errs
	}
	var before any
	if old != nil {
		before = old
	}
	broken, _ := k.rules.Validate(context.Background(), nil, k.Structure, object, before, celconfig.RuntimeCELCostBudget)
	var errs []error
	for _, err := range append(listtype.ValidateListSetsAndMaps(nil, k.Structure, object), broken...) {
		errs = append(errs, &manifest.FieldError{Field: err.Field, Message: err.Error()})
	}
	return object, errs
}

// allows reports whether an object may go through those states.
func (k *kindSchema) allows(states ...map[string]any) bool {
	var old map[string]any
	for _, state := range states {
		var errs []error
		if old, errs = k.stored(state, old); len(errs) > 0 {
			return false
		}
	}
	return true
}

// child returns the schema of a map's value, which is empty if there is none.
func child(s *structure, key string) *structure {
	if property, ok := s.Properties[key]; ok {
		return &property
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		return s.AdditionalProperties.Structural
	}
	return &structure{}
}
