package manifest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Parse returns the objects in YAML or JSON, with lists flattened and without
// the metadata that only the server they came from could use. Origins and
// errors start with name.
func Parse(name string, data []byte) ([]Object, error) {
	var c collection
	if err := c.parse(name, data); err != nil {
		return nil, err
	}
	return c.objects, nil
}

type collection struct {
	objects []Object
	// documents counts those that are not empty.
	documents int
	// onlyCRDs passes over all else, even what is no Kubernetes object.
	onlyCRDs bool
	// place, if set, is told of each object, and what is no Kubernetes object is passed over.
	place func(Placed)
}

func (c *collection) parse(name string, data []byte) error {
	return eachDocument(name, data, func(doc Document) error {
		if fields, isMap := doc.Value.(map[string]any); doc.Value == nil || isMap && len(fields) == 0 {
			return nil
		}
		c.documents++
		return c.add(doc.place, doc.Lines, doc.Value, metav1.TypeMeta{})
	})
}

// add takes an object, a List or a bare list. The server leaves the type out of
// the items of a list such as ConfigMapList, so that is passed down.
func (c *collection) add(here place, lines *Lines, value any, implied metav1.TypeMeta) error {
	if items, ok := value.([]any); ok {
		return c.addItems(here, lines, items, implied)
	}
	fields, ok := value.(map[string]any)
	typed := implied.Kind != "" || fields["kind"] != nil && fields["apiVersion"] != nil
	if c.onlyCRDs && !mayHoldCRD(fields, implied) || c.place != nil && !typed {
		return nil
	}
	if !ok {
		return here.errorf("this is %s, not a Kubernetes object", describe(value))
	}
	if implied.Kind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
		fields["kind"], fields["apiVersion"] = implied.Kind, implied.APIVersion
	}
	object := &unstructured.Unstructured{Object: fields}
	if err := checkType(here, object); err != nil {
		return err
	}
	_, hasItems := fields["items"]
	if kind := object.GetKind(); kind == "List" || strings.HasSuffix(kind, "List") && hasItems && object.GetName() == "" {
		return c.addList(here, lines, object)
	}
	if len(c.objects) == MaxObjects {
		return here.errorf("there are more objects than the limit of %d", MaxObjects)
	}
	tidyMetadata(fields)
	c.objects = append(c.objects, Object{object, here.String()})
	if c.place != nil {
		c.place(Placed{c.objects[len(c.objects)-1], here, lines})
	}
	return nil
}

func checkType(here place, object *unstructured.Unstructured) error {
	if strings.HasPrefix(strings.ToLower(filepath.Base(here.file)), "kustomization.") && object.GetAPIVersion() == "" {
		return here.errorf("this is not a Kubernetes object; %s", kustomizeHint)
	}
	for _, key := range []string{"kind", "apiVersion"} {
		value := object.Object[key]
		if value == nil || value == "" {
			keys := printable(strings.Join(slices.Sorted(maps.Keys(object.Object)), ", "))
			return here.errorf("%q is missing, so this is not a Kubernetes object; its keys are: %s", key, keys)
		}
		if _, ok := value.(string); !ok {
			return here.errorf("%q is %s, not a string", key, describe(value))
		}
	}
	if version, err := schema.ParseGroupVersion(object.GetAPIVersion()); err != nil || version.Version == "" {
		return here.errorf("apiVersion %q is not of the form v1 or apps/v1", printable(object.GetAPIVersion()))
	}
	return nil
}

func (c *collection) addList(here place, lines *Lines, list *unstructured.Unstructured) error {
	for _, key := range slices.Sorted(maps.Keys(list.Object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, key) {
			return here.errorf("unknown field %q in a list", printable(key))
		}
	}
	items, ok := list.Object["items"].([]any)
	if !ok && list.Object["items"] != nil {
		return here.errorf(`"items" is %s, not a list`, describe(list.Object["items"]))
	}
	implied := metav1.TypeMeta{Kind: strings.TrimSuffix(list.GetKind(), "List"), APIVersion: list.GetAPIVersion()}
	return c.addItems(here, lines.Key("items"), items, implied)
}

func (c *collection) addItems(here place, lines *Lines, items []any, implied metav1.TypeMeta) error {
	for i, item := range items {
		here.item = i + 1
		itemLines := lines.Index(i)
		if err := c.add(here.at(itemLines.Line), itemLines, item, implied); err != nil {
			return err
		}
	}
	return nil
}

func tidyMetadata(fields map[string]any) {
	metadata, _ := fields["metadata"].(map[string]any)
	for _, key := range []string{"resourceVersion", "managedFields", "generation", "creationTimestamp", "selfLink"} {
		delete(metadata, key)
	}
	// Templates leave nulls, and a single one would hide every label from GetLabels.
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	for _, key := range []string{"labels", "annotations"} {
		entries, _ := metadata[key].(map[string]any)
		for name, value := range entries {
			if value == nil {
				entries[name] = ""
			}
		}
	}
}

// describe names a JSON value's type. Errors avoid the value, which may be a secret.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "empty"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	}
	return "a number"
}
