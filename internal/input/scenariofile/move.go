package scenariofile

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/terms"
)

// Action is a move of the file, ready for the rival to make.
type Action struct {
	Name string
	Do   action
}

type action = func(context.Context, client.Client) error

func (f *File) addMoves(s *Scenario) error {
	kinds, named := manifest.KindsOf(s.Given), map[string]bool{}
	for i, move := range f.Moves {
		var (
			at  = place{"moves"}.Index(i)
			do  action
			err error
		)
		switch {
		case move.Name == "":
			err = f.errorf(at, `"name" is missing`)
		case named[move.Name]:
			err = f.errorf(at, "two moves are named %q", move.Name)
		case move.Target != nil && move.Patch != nil && move.Manifest == nil && !move.Recreate:
			do, err = f.patchMove(at.Key("target"), kinds, move)
		case move.Target == nil && move.Patch == nil && move.Manifest != nil:
			do, err = f.manifestMove(at.Key("manifest"), s, kinds, move)
		default:
			err = f.errorf(at, `a move has either "target" and "patch", or "manifest" and perhaps "recreate"`)
		}
		if err != nil {
			return err
		}
		named[move.Name] = true
		s.Moves = append(s.Moves, Action{Name: move.Name, Do: do})
	}
	return nil
}

func (f *File) patchMove(at place, kinds manifest.Kinds, move Move) (action, error) {
	target := move.Target
	version, err := schema.ParseGroupVersion(target.APIVersion)
	if err != nil || version.Version == "" || target.Kind == "" || target.Name == "" {
		return nil, f.errorf(at, `it needs an "apiVersion" such as apps/v1, a "kind" and a "name"`)
	}
	kind, err := kinds.Resolve(version.WithKind(target.Kind).GroupKind())
	if err != nil {
		return nil, f.errorf(at, "%w", err)
	}
	patch := client.RawPatch(types.MergePatchType, move.Patch.RawMessage)
	if bytes.HasPrefix(move.Patch.RawMessage, []byte("[")) {
		patch = client.RawPatch(types.JSONPatchType, move.Patch.RawMessage)
	}
	return func(ctx context.Context, c client.Client) error {
		o := &unstructured.Unstructured{}
		o.SetGroupVersionKind(version.WithKind(kind.Kind))
		o.SetNamespace(target.Namespace)
		o.SetName(target.Name)
		if err := scope(c, o); err != nil {
			return err
		}
		if target.Subresource != "" {
			return c.SubResource(target.Subresource).Patch(ctx, o, patch)
		}
		return c.Patch(ctx, o, patch)
	}, nil
}

func (f *File) manifestMove(at place, s *Scenario, kinds manifest.Kinds, move Move) (action, error) {
	objects, err := f.read(at, []Manifest{*move.Manifest}, func(paths []string) ([]manifest.Object, error) { return manifest.Read(paths, nil) })
	if err != nil {
		return nil, err
	}
	// The kinds of a group that is not known may be installed by a command. The server judges those.
	checkable := slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool {
		return !kinds.HasGroup(o.GroupVersionKind().Group)
	})
	crds := slices.DeleteFunc(slices.Clone(s.Given), func(o manifest.Object) bool { return !o.IsCRD() })
	if err := manifest.Validate(append(crds, checkable...), nil, nil); err != nil {
		return nil, err
	}
	return func(ctx context.Context, c client.Client) error {
		for _, o := range objects {
			if err := apply(ctx, c, o.DeepCopy(), move.Recreate); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func apply(ctx context.Context, c client.Client, o *unstructured.Unstructured, recreate bool) error {
	// From a dump, it would be a precondition that no object meets.
	o.SetUID("")
	if err := scope(c, o); err != nil {
		return err
	}
	if !recreate {
		return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(terms.Rival), client.ForceOwnership)
	}
	if err := c.Delete(ctx, o.DeepCopy()); client.IgnoreNotFound(err) != nil {
		return err
	}
	return c.Create(ctx, o)
}

// scope puts an object in the default namespace if it needs one, and in none if its kind has none.
func scope(c client.Client, o *unstructured.Unstructured) error {
	namespaced, err := c.IsObjectNamespaced(o)
	if namespaced {
		o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	} else {
		o.SetNamespace("")
	}
	return err
}
