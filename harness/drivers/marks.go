package drivers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

// Marks say how a subject knows its own objects: they bear all the marks that are set.
type Marks struct {
	Labels, Annotations map[string]string
	// Owner is the controller that owned objects name. It is part of every world,
	// and the rival leaves it alone. Without a namespace it is cluster-scoped.
	// In the marks that a subject is handed, it is the stored object, with its UID.
	Owner client.Object
}

// On reports whether the object bears all the marks.
func (m Marks) On(o metav1.Object) bool {
	return holdsAll(o.GetLabels(), m.Labels) && holdsAll(o.GetAnnotations(), m.Annotations) &&
		(m.Owner == nil || metav1.IsControlledBy(o, m.Owner))
}

func holdsAll(have, want map[string]string) bool {
	for key, value := range want {
		if got, ok := have[key]; !ok || got != value {
			return false
		}
	}
	return true
}

func (m Marks) stamp(o *unstructured.Unstructured) {
	o.SetLabels(merged(o.GetLabels(), m.Labels))
	o.SetAnnotations(merged(o.GetAnnotations(), m.Annotations))
	if m.Owner != nil {
		controller := metav1.NewControllerRef(m.Owner, m.Owner.GetObjectKind().GroupVersionKind())
		o.SetOwnerReferences(append(o.GetOwnerReferences(), *controller))
	}
}

func merged(base, over map[string]string) map[string]string {
	if len(base)+len(over) == 0 {
		return nil
	}
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// clone copies the marks, which a subject may then change freely.
func (m Marks) clone() Marks {
	m.Labels, m.Annotations = maps.Clone(m.Labels), maps.Clone(m.Annotations)
	if m.Owner != nil {
		m.Owner = m.Owner.DeepCopyObject().(client.Object)
	}
	return m
}

// nearMisses returns the marks of other installations: each differs in one value.
func (m Marks) nearMisses() []Marks {
	var misses []Marks
	miss := func(change func(*Marks)) {
		other := m.clone()
		change(&other)
		misses = append(misses, other)
	}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		miss(func(other *Marks) { other.Labels[key] = otherThan(m.Labels[key]) })
	}
	for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
		miss(func(other *Marks) { other.Annotations[key] = otherThan(m.Annotations[key]) })
	}
	if m.Owner != nil {
		miss(func(other *Marks) { other.Owner.SetUID(namesakeUID) })
	}
	return misses
}

func otherThan(value string) string {
	if value == "other" {
		return "another"
	}
	return "other"
}

// live returns the marks with the owner as the server has it.
func (m Marks) live(ctx context.Context, env *harness.Env) (Marks, error) {
	if m = m.clone(); m.Owner == nil {
		return m, nil
	}
	key, kind := client.ObjectKeyFromObject(m.Owner), m.Owner.GetObjectKind().GroupVersionKind()
	if err := env.APIReader.Get(ctx, key, m.Owner); err != nil {
		return m, fmt.Errorf("reading Marks.Owner %s: %w", key, err)
	}
	// A read clears the kind of a typed object.
	m.Owner.GetObjectKind().SetGroupVersionKind(kind)
	return m, nil
}
