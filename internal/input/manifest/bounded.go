package manifest

import (
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// enoughErrors is how many errors end the check of one map or list.
const enoughErrors = 100

// boundedValidator is the server's validator, less the rest of a map or list that
// has shown enough errors. The library compares each new error with all before it.
type boundedValidator struct{ schema *spec.Schema }

func (v boundedValidator) Validate(value any, _ ...validation.ValidationOption) *validate.Result {
	return newBounded(v.schema, nil, "").Validate(value)
}

func newBounded(schema *spec.Schema, root any, path string) *validate.SchemaValidator {
	seen := new(int)
	return validate.NewSchemaValidator(schema, root, path, strfmt.Default, func(o *validate.SchemaValidatorOptions) {
		o.NewValidatorForField = func(_ string, schema *spec.Schema, root any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			return partValidator{newBounded(schema, root, path), seen}
		}
		o.NewValidatorForIndex = func(_ int, schema *spec.Schema, root any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			return partValidator{newBounded(schema, root, path), seen}
		}
	})
}

// partValidator checks one part of a map or list. seen counts the errors of all its parts.
type partValidator struct {
	*validate.SchemaValidator
	seen *int
}

func (p partValidator) Validate(value any) *validate.Result {
	if *p.seen >= enoughErrors {
		return &validate.Result{}
	}
	result := p.SchemaValidator.Validate(value)
	*p.seen += len(result.Errors)
	return result
}
