package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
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
	compile := sync.OnceValues(func() (*Schema, error) { return CompileSchema(declared.OpenAPIV3Schema) })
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
		return compiled.Check(runtime.DeepCopyJSON(fields))
	}}
}

// Schema is that of one version of a CRD.
type Schema struct {
	Structure *structuralschema.Structural
	validator boundedValidator
}

// FieldError is a mistake in one field of a custom resource.
type FieldError struct {
	// Field has the form "spec.ports[0].name".
	Field, Message string
}

func (e *FieldError) Error() string { return e.Message }

// CompileSchema refuses a schema that is not structural.
func CompileSchema(declared *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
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
	return &Schema{structure, boundedValidator{schema}}, err
}

// Check prunes and defaults an object as the server would, and returns a [FieldError] for each mistake.
func (s *Schema) Check(fields map[string]any) []error {
	// Generators print "status: {}", which the server drops rather than checks.
	if status, ok := fields["status"].(map[string]any); ok && len(status) == 0 {
		delete(fields, "status")
	}
	var errs []error
	for _, path := range pruning.PruneWithOptions(fields, s.Structure, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs = append(errs, &FieldError{path, fmt.Sprintf("unknown field %q", path)})
	}
	unknown := len(errs)
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, s.Structure)
	defaulting.Default(fields, s.Structure)
	for _, err := range validation.ValidateCustomResource(nil, fields, s.validator) {
		errs = append(errs, &FieldError{err.Field, err.Error()})
	}
	slices.SortFunc(errs[unknown:], func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}
