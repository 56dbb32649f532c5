package manifest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func checkMetadata(fields map[string]any) []error {
	return typedKind(reflect.TypeFor[metav1.PartialObjectMetadata](), false).check(map[string]any{"metadata": fields["metadata"]})
}

// customKind checks objects with the server's own pruning, defaulting and
// validation. CEL rules are left to the backend.
func customKind(crdName string, declared *apiextensionsv1.CustomResourceValidation, namespaced bool) kind {
	compile := sync.OnceValues(func() (*customSchema, error) { return compileSchema(declared.OpenAPIV3Schema) })
	return kind{namespaced, func(fields map[string]any) []error {
		if errs := checkMetadata(fields); len(errs) > 0 {
			return errs
		}
		if declared == nil || declared.OpenAPIV3Schema == nil {
			return nil
		}
		compiled, err := compile()
		if err != nil {
			return []error{fmt.Errorf("the schema in its CRD %s is not valid: %w", crdName, err)}
		}
		return compiled.check(runtime.DeepCopyJSON(fields))
	}}
}

type customSchema struct {
	structure *structuralschema.Structural
	validator boundedValidator
}

// Structure returns a CRD's schema in the form that the server's own code takes, if it is structural.
func Structure(declared *apiextensionsv1.JSONSchemaProps) (*structuralschema.Structural, error) {
	compiled, err := compileSchema(declared)
	if err != nil {
		return nil, err
	}
	return compiled.structure, nil
}

func compileSchema(declared *apiextensionsv1.JSONSchemaProps) (*customSchema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(declared, &props, nil); err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	if errs := structuralschema.ValidateStructural(nil, structure); len(errs) > 0 {
		return nil, errs[0]
	}
	_, schema, err := validation.NewSchemaValidator(&props)
	return &customSchema{structure, boundedValidator{schema}}, err
}

func (s *customSchema) check(fields map[string]any) []error {
	// Generators print "status: {}", which the server drops rather than checks.
	if status, ok := fields["status"].(map[string]any); ok && len(status) == 0 {
		delete(fields, "status")
	}
	var messages []string
	for _, path := range pruning.PruneWithOptions(fields, s.structure, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		messages = append(messages, fmt.Sprintf("unknown field %q", path))
	}
	unknown := len(messages)
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, s.structure)
	defaulting.Default(fields, s.structure)
	for _, err := range validation.ValidateCustomResource(nil, fields, s.validator) {
		messages = append(messages, err.Error())
	}
	slices.Sort(messages[unknown:])
	var errs []error
	for _, message := range messages {
		errs = append(errs, errors.New(message))
	}
	return errs
}
