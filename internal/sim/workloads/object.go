package workloads

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/racer/racer/internal/kube"
)

// fields is a part of an object, or of a merge patch. Objects are read in place,
// since converting them all to Go types at every step would cost more than the
// steps do, and would drop the fields of a newer server.
type fields = map[string]any

// at returns the value at a path, or the zero value if there is none of that type.
func at[T any](from fields, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(from, path...)
	typed, _ := value.(T)
	return typed
}

// entries returns the list of maps at a path.
func entries(from fields, path ...string) []fields {
	var all []fields
	for _, entry := range at[[]any](from, path...) {
		if entry, ok := entry.(fields); ok {
			all = append(all, entry)
		}
	}
	return all
}

// merged returns a new map in which later values replace earlier ones.
func merged(all ...fields) fields {
	sum := fields{}
	for _, part := range all {
		for name, value := range part {
			sum[name] = value
		}
	}
	return sum
}

func same(a, b fields) bool { return kube.Same(&kube.Object{Object: a}, &kube.Object{Object: b}) }

// includes reports whether all has every one of some, where both hold strings.
func includes(all, some fields) bool {
	for name, value := range some {
		if all[name] != value {
			return false
		}
	}
	return true
}

// labelSet lets a selector read labels in place.
type labelSet fields

func (l labelSet) Has(name string) bool   { return l[name] != nil }
func (l labelSet) Get(name string) string { return at[string](l, name) }
func (l labelSet) Lookup(name string) (string, bool) {
	return l.Get(name), l.Has(name)
}

// An object is a stored object. The zero value stands for one that does not exist.
type object struct{ *unstructured.Unstructured }

func (o object) exists() bool      { return o.Unstructured != nil }
func (o object) terminating() bool { return kube.Terminating(o.Unstructured) }

func (o object) text(path ...string) string { return at[string](o.Object, path...) }
func (o object) number(path ...string) int  { return int(at[int64](o.Object, path...)) }
func (o object) flag(path ...string) bool   { return at[bool](o.Object, path...) }
func (o object) part(path ...string) fields { return at[fields](o.Object, path...) }

func (o object) numberOr(fallback int, path ...string) int {
	if at[any](o.Object, path...) == nil {
		return fallback
	}
	return o.number(path...)
}

// share reads a number or a percentage of total, and reports whether there is one.
func (o object) share(total int, roundUp bool, path ...string) (int, bool) {
	if text := o.text(path...); text != "" {
		scaled, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.FromString(text)), total, roundUp)
		return scaled, err == nil
	}
	return o.number(path...), at[any](o.Object, path...) != nil
}

func (o object) labels() labelSet              { return o.part("metadata", "labels") }
func (o object) annotation(name string) string { return o.text("metadata", "annotations", name) }
func (o object) replicas() int                 { return max(0, o.numberOr(1, "spec", "replicas")) }
func (o object) template() fields              { return o.part("spec", "template") }

// controller returns the reference to the object's controller, or nil.
func (o object) controller() fields {
	for _, owner := range entries(o.Object, "metadata", "ownerReferences") {
		if at[bool](owner, "controller") {
			return owner
		}
	}
	return nil
}

// asController returns a reference that makes the object a controller.
func (o object) asController() fields {
	return fields{
		"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "name": o.GetName(), "uid": o.GetUID(),
		"controller": true, "blockOwnerDeletion": true,
	}
}

// ownersBut returns the object's owner references, less those to that UID.
func (o object) ownersBut(uid types.UID) []fields {
	return slices.DeleteFunc(entries(o.Object, "metadata", "ownerReferences"), func(owner fields) bool {
		return owner["uid"] == string(uid)
	})
}

// selector returns spec.selector, or nil if it is absent or invalid.
func (o object) selector() labels.Selector {
	var typed metav1.LabelSelector
	stored := o.part("spec", "selector")
	if stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &typed) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil {
		return nil
	}
	return selector
}

// conditionOf returns the condition of that type, or nil.
func (o object) conditionOf(kind string) fields {
	for _, condition := range entries(o.Object, "status", "conditions") {
		if condition["type"] == kind {
			return condition
		}
	}
	return nil
}

// condition returns the status of the condition of that type, or "".
func (o object) condition(kind string) string { return at[string](o.conditionOf(kind), "status") }

func filter(all []object, keep func(object) bool) []object {
	return slices.DeleteFunc(slices.Clone(all), func(o object) bool { return !keep(o) })
}

func count(all []object, counts func(object) bool) int {
	n := 0
	for _, o := range all {
		if counts(o) {
			n++
		}
	}
	return n
}
