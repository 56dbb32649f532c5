package subject

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/model"
)

// lookups are the parts of a field selector that indexes answer.
type lookups []lookup

type lookup struct {
	extract client.IndexerFunc
	value   string
}

func (all lookups) keep(o client.Object) bool {
	return !slices.ContainsFunc(all, func(l lookup) bool { return !slices.Contains(l.extract(o), l.value) })
}

// takeIndexed removes from the field selector what an index answers. If strict, nothing may be left for the server.
func takeIndexed(indexes []model.Index, kind schema.GroupVersionKind, itemType reflect.Type, asked *client.ListOptions, strict bool) (lookups, error) {
	if asked.FieldSelector == nil {
		return nil, nil
	}
	if strict && len(asked.FieldSelector.Requirements()) == 0 {
		return nil, errors.New("non-exact field matches are not supported by the cache: the field selector is empty; leave it out")
	}
	var (
		found lookups
		rest  []fields.Selector
	)
	for _, wanted := range asked.FieldSelector.Requirements() {
		i := slices.IndexFunc(indexes, func(index model.Index) bool {
			// Unstructured objects and bare metadata have one Go type for all kinds.
			declared := index.Object.GetObjectKind().GroupVersionKind()
			return index.Field == wanted.Field && reflect.TypeOf(index.Object).Elem() == itemType && (declared.Empty() || declared == kind)
		})
		switch {
		case wanted.Operator == selection.NotEquals && strict:
			return nil, fmt.Errorf("non-exact field matches are not supported by the cache: %s!=%s; filter in the code, or list through Env.APIReader", wanted.Field, wanted.Value)
		case wanted.Operator == selection.NotEquals:
			rest = append(rest, fields.OneTermNotEqualSelector(wanted.Field, wanted.Value))
		case i >= 0:
			found = append(found, lookup{indexes[i].Extract, wanted.Value})
		case strict:
			return nil, fmt.Errorf("the cache has no index for the field %q of %s; if the manager registers one, set it in the scenario's Indexes", wanted.Field, kind.Kind)
		default:
			rest = append(rest, fields.OneTermEqualSelector(wanted.Field, wanted.Value))
		}
	}
	asked.FieldSelector = nil
	if len(rest) > 0 {
		asked.FieldSelector = fields.AndSelectors(rest...)
	}
	return found, nil
}
