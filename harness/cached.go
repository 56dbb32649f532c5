package harness

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/gate"
)

// cachedClient reads like a manager's client: typed reads may lag and may use
// field indexes, and unstructured ones go to the server.
type cachedClient struct {
	client.WithWatch
	indexes []Index
}

func cacheFor(ctx context.Context, o runtime.Object) context.Context {
	if _, live := o.(runtime.Unstructured); live {
		return ctx
	}
	return gate.Cached(ctx)
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
	if err := c.WithWatch.Get(cacheFor(ctx, o), key, o, options...); err != nil {
		return err
	}
	return c.setKind(o)
}

// setKind does what a cache does and a live client does not; reconcilers rely on it for owner references.
func (c *cachedClient) setKind(o runtime.Object) error {
	gvk, err := c.GroupVersionKindFor(o)
	if err == nil {
		o.GetObjectKind().SetGroupVersionKind(gvk)
	}
	return err
}

func (c *cachedClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(options)
	filters := c.takeIndexed(list, asked)
	if err := c.WithWatch.List(cacheFor(ctx, list), list, asked); err != nil {
		return err
	}
	if len(filters) > 0 {
		items, err := meta.ExtractList(list)
		if err != nil {
			return err
		}
		items = slices.DeleteFunc(items, func(item runtime.Object) bool {
			return slices.ContainsFunc(filters, func(keeps func(client.Object) bool) bool { return !keeps(item.(client.Object)) })
		})
		if err := meta.SetList(list, items); err != nil {
			return err
		}
	}
	return meta.EachListItem(list, c.setKind)
}

// takeIndexed removes from the field selector what an index answers, and returns that as filters.
func (c *cachedClient) takeIndexed(list client.ObjectList, asked *client.ListOptions) (filters []func(client.Object) bool) {
	if asked.FieldSelector == nil || len(c.indexes) == 0 {
		return nil
	}
	var rest []fields.Selector
	for _, wanted := range asked.FieldSelector.Requirements() {
		i := slices.IndexFunc(c.indexes, func(index Index) bool { return index.Field == wanted.Field && c.lists(list, index.Object) })
		switch {
		case wanted.Operator == selection.NotEquals:
			rest = append(rest, fields.OneTermNotEqualSelector(wanted.Field, wanted.Value))
		case i < 0:
			rest = append(rest, fields.OneTermEqualSelector(wanted.Field, wanted.Value))
		default:
			filters = append(filters, func(o client.Object) bool { return slices.Contains(c.indexes[i].Extract(o), wanted.Value) })
		}
	}
	if asked.FieldSelector = nil; len(rest) > 0 {
		asked.FieldSelector = fields.AndSelectors(rest...)
	}
	if len(filters) > 0 {
		// A page could hold none of what the index picks.
		asked.Limit = 0
	}
	return filters
}

// lists reports whether the list holds objects of that kind and Go type.
func (c *cachedClient) lists(list client.ObjectList, o client.Object) bool {
	listKind, listErr := c.GroupVersionKindFor(list)
	kind, err := c.GroupVersionKindFor(o)
	items, itemsErr := meta.GetItemsPtr(list)
	kind.Kind += "List"
	return listErr == nil && err == nil && itemsErr == nil && kind == listKind && reflect.TypeOf(items).Elem().Elem() == reflect.TypeOf(o).Elem()
}
