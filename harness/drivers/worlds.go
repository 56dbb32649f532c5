package drivers

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

// A selector cannot see annotations or owners, so names tell the harness whose an object is.
const (
	ownPrefix      = "own-"
	strangerPrefix = "foreign-"
)

// generator returns the worlds that draw makes, or fails each draw if the configuration is not valid.
func generator(config Config, draw func(*builder) any) *rapid.Generator[harness.World] {
	config, err := config.complete()
	return rapid.Custom(func(t *rapid.T) harness.World {
		if err != nil {
			t.Fatalf("drivers: %v", err)
		}
		b := &builder{Config: config, t: t}
		if owner := b.Marks.clone().Owner; owner != nil {
			b.given = append(b.given, owner)
		}
		input := draw(b)
		return harness.World{Given: append(b.emptyNamespaces(), b.given...), Input: input}
	})
}

// fixedWorld is one draw, with the first kind in the first namespace.
func fixedWorld(complete Config, draw func(*builder) any) (world harness.World, err error) {
	defer func() {
		// rapid reports a generator that fails by panicking.
		if failure := recover(); failure != nil {
			err = fmt.Errorf("generating a %s: %v", complete.Kinds[0].GVK.Kind, failure)
		}
	}()
	complete.Kinds, complete.Namespaces = complete.Kinds[:1], complete.Namespaces[:1]
	return generator(complete, draw).Example(0), nil
}

// builder draws one world.
type builder struct {
	Config
	t     *rapid.T
	given []client.Object
	named int
	// usedNamespaces are those of every place, whether or not an object is given there.
	usedNamespaces []string
}

// emptyNamespaces returns those that only desired objects are in. The harness creates the others.
func (b *builder) emptyNamespaces() (namespaces []client.Object) {
	for _, name := range b.usedNamespaces {
		if name != metav1.NamespaceDefault && !slices.ContainsFunc(b.given, func(o client.Object) bool { return o.GetNamespace() == name }) {
			namespaces = append(namespaces, &corev1.Namespace{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
			})
		}
	}
	return namespaces
}

// place is a name that no other object of the world has.
type place struct {
	kind            Kind
	namespace, name string
}

func (b *builder) newPlace(prefix string) place {
	b.named++
	p := place{kind: b.Kinds[b.oneOf(len(b.Kinds), "kind")], name: fmt.Sprint(prefix, b.named)}
	if !p.kind.ClusterScoped {
		p.namespace = b.Namespaces[b.oneOf(len(b.Namespaces), "namespace")]
		if !slices.Contains(b.usedNamespaces, p.namespace) {
			b.usedNamespaces = append(b.usedNamespaces, p.namespace)
		}
	}
	return p
}

func (b *builder) oneOf(n int, label string) int { return rapid.IntRange(0, n-1).Draw(b.t, label) }

// sometimes is true about once in four draws, and shrinks to false.
func (b *builder) sometimes(label string) bool {
	half := rapid.Bool().Draw(b.t, label)
	return half && rapid.Bool().Draw(b.t, label)
}

// each calls add for every object of the world. One of the calls must leave the subject work to do.
func (b *builder) each(add func(needsWork bool)) {
	count := rapid.IntRange(b.MinObjects, b.MaxObjects).Draw(b.t, "objects")
	work := b.oneOf(count, "work")
	for i := range count {
		add(i == work)
	}
}

// bare returns an object that is only a kind and a name.
func (p place) bare() *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(p.kind.GVK)
	o.SetNamespace(p.namespace)
	o.SetName(p.name)
	return o
}

// object draws the content of an object, which bears no marks yet.
func (b *builder) object(p place) *unstructured.Unstructured {
	drawn := p.kind.Content.Draw(b.t, "content")
	var encoded []byte
	var err error
	if untyped, ok := drawn.(*unstructured.Unstructured); ok && untyped != nil {
		encoded, err = json.Marshal(untyped.Object)
	} else {
		encoded, err = json.Marshal(drawn)
	}
	var content map[string]any
	if err == nil {
		err = utiljson.Unmarshal(encoded, &content)
	}
	if err != nil {
		b.t.Fatalf("drivers: the content of a %s: %v", p.kind.GVK.Kind, err)
	}
	o := p.bare()
	for name, value := range content {
		if isContent(name) {
			o.Object[name] = value
		}
	}
	return o
}

func isContent(topLevelField string) bool {
	return !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, topLevelField)
}

// give puts an object with those marks in the world.
func (b *builder) give(p place, marks Marks) *unstructured.Unstructured {
	o := b.object(p)
	marks.stamp(o)
	b.given = append(b.given, o)
	return o
}

// giveStranger puts an object in the world that bears no marks, or nearly the subject's.
func (b *builder) giveStranger(p place) *unstructured.Unstructured {
	marks := append([]Marks{{}}, b.Marks.nearMisses()...)
	return b.give(p, marks[b.oneOf(len(marks), "marks")])
}

// weather adds what other controllers leave on the object that was given last.
func (b *builder) weather(o *unstructured.Unstructured, mayTerminate bool) {
	note := map[string]string{"bystander.example.com/note": "kept"}
	if b.sometimes("label") {
		o.SetLabels(merged(note, o.GetLabels()))
	}
	if b.sometimes("annotation") {
		o.SetAnnotations(merged(note, o.GetAnnotations()))
	}
	terminating := mayTerminate && b.sometimes("terminating")
	if terminating {
		o.SetDeletionTimestamp(&metav1.Time{Time: time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)})
	}
	if terminating || b.sometimes("finalizers") {
		finalizers := rapid.SampledFrom([]string{"bystander.example.com/backup", "bystander.example.com/audit"})
		o.SetFinalizers(someOf(finalizers).Draw(b.t, "finalizers"))
	}
	owners := slices.DeleteFunc(slices.Clone(b.given[:len(b.given)-1]), func(other client.Object) bool {
		return other.GetUID() == ownerUID || other.GetNamespace() != "" && other.GetNamespace() != o.GetNamespace()
	})
	if len(owners) > 0 && b.sometimes("owned") {
		owner := owners[b.oneOf(len(owners), "owner")]
		apiVersion, kind := owner.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
		o.SetOwnerReferences(append(o.GetOwnerReferences(), metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: owner.GetName()}))
	}
}
