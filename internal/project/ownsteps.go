package project

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/projectfile"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/project/steps"
)

// isAskedFor reports whether a step of racer.yaml is about the sample. Of several with one name, that is the first from the surest source.
func (s *shelf) isAskedFor(one *sample) bool {
	return slices.ContainsFunc(s.File.Steps, func(step projectfile.Step) bool {
		if step.Sample != "" {
			return s.relative(s.path(step.Sample)) == one.file
		}
		target := cmp.Or(step.Target, step.Delete)
		if target == nil || target.Name != one.GetName() {
			return false
		}
		kind, err := s.kindOf(target)
		named := filter(s.samples, func(other *sample) bool { return err == nil && names(target, kind, other.ref()) })
		return len(named) > 0 && one == slices.MinFunc(named, func(a, b *sample) int { return cmp.Compare(a.source, b.source) })
	})
}

func names(target *projectfile.Target, kind manifest.Kind, ref kube.Ref) bool {
	return kube.KindOf(ref) == kind.GroupKind && ref.Name == target.Name && (!kind.Namespaced || cmp.Or(target.Namespace, ref.Namespace) == ref.Namespace)
}

// kindOf prefers the project's own kind to a built-in one of the same name.
func (s *shelf) kindOf(target *projectfile.Target) (manifest.Kind, error) {
	typed := schema.ParseGroupKind(target.Kind)
	if target.APIVersion != "" {
		typed.Group = kube.GroupOf(target.APIVersion)
	}
	spelt, err := s.kinds.Resolve(typed)
	if err != nil {
		return manifest.Kind{}, err
	}
	meant := narrow(filter(s.kinds, func(k manifest.Kind) bool {
		return k.Kind == spelt.Kind && (k.Group == spelt.Group || spelt.Group == "" && target.APIVersion == "") && s.versionOf(k.GroupKind) != ""
	}), func(k manifest.Kind) bool { return s.crdOf(k.GroupKind) != nil }, func(k manifest.Kind) bool { return k.Group == "" })
	if len(meant) == 0 {
		return manifest.Kind{}, fmt.Errorf("the manifests have no CRD for %s", typed)
	}
	return meant[0], nil
}

// versionOf returns the version in which a kind is stored, or nothing if it is not served.
func (s *shelf) versionOf(kind schema.GroupKind) string {
	for _, crd := range slices.Concat(s.Install.CRDs, s.givenCRDs) {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			version, _ := apihelpers.GetCRDStorageVersion(crd)
			return version
		}
	}
	for _, version := range clientgoscheme.Scheme.VersionsForGroupKind(kind) {
		if manifest.IsBuiltIn(version.WithKind(kind.Kind)) && !strings.ContainsAny(version.Version, "ab") {
			return version.Version
		}
	}
	return ""
}

// addOwnSteps puts each step of racer.yaml into the life cycles that it is about. One that does not tell goes with the step before it.
func (s *shelf) addOwnSteps(drafts []*draft, given []manifest.Object, home string) error {
	for _, o := range given {
		if crd, err := kube.AsCRD(o.Unstructured); o.IsCRD() && err == nil {
			s.givenCRDs = append(s.givenCRDs, crd)
		}
	}
	var previous []*draft
	if len(drafts) == 1 {
		previous = drafts
	}
	for i, step := range s.File.Steps {
		at, among := form.Place{"steps"}.Index(i), drafts
		if step.Sample != "" {
			file := s.relative(s.path(step.Sample))
			among = filter(drafts, func(d *draft) bool {
				return slices.ContainsFunc(d.group, func(one *sample) bool { return one.file == file })
			})
			if previous = among; len(among) == 0 {
				return s.File.Errorf(at.Key("sample"), "%s is not the file of a sample", step.Sample)
			}
		}
		prepare := s.changeStep
		if step.Create != nil {
			prepare = s.createStep
		}
		own, err := prepare(at, step)
		if err != nil {
			return err
		}
		for _, isAbout := range slices.Backward(own.hints) {
			if about := filter(among, isAbout); len(about) > 0 {
				previous = about
			}
		}
		if len(previous) == 0 {
			return s.File.Errorf(at, `cannot tell which sample it is about; add a line such as "sample: %s"`, drafts[0].root().file)
		}
		for _, d := range previous {
			namespace := home
			if len(d.group) > 0 {
				namespace = cmp.Or(d.root().GetNamespace(), home)
			}
			if err := own.add(d, namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownStep is a step of racer.yaml that has been checked.
type ownStep struct {
	// hints tell the life cycles that it is about, the surest first.
	hints []func(*draft) bool
	add   func(d *draft, namespace string) error
}

func (s *shelf) createStep(at form.Place, step projectfile.Step) (ownStep, error) {
	objects, err := s.File.Scenario().Objects(at.Key("create"), *step.Create)
	for _, o := range objects {
		fixName(o.Unstructured)
	}
	if err == nil {
		err = manifest.Validate(objects, slices.Concat(s.Install.CRDs, s.givenCRDs), nil)
	}
	related := func(d *draft) bool {
		return slices.ContainsFunc(d.group, func(one *sample) bool {
			return slices.ContainsFunc(objects, func(o manifest.Object) bool {
				return refersTo(o.Unstructured, one.Unstructured) || refersTo(one.Unstructured, o.Unstructured)
			})
		})
	}
	return ownStep{[]func(*draft) bool{related}, func(d *draft, namespace string) error {
		made := steps.Step{Name: step.Name}
		for _, o := range objects {
			o.Unstructured = kube.WithoutServerFields(o.Unstructured)
			s.place(o, namespace)
			ref := kube.RefOf(o.Unstructured)
			// What a sample needs is not given if a step creates it.
			if d.live[ref] != nil && !refsOf(s.givenFor(d.group))[ref] {
				return s.File.Errorf(at.Key("create"), "%s exists by then", ref)
			}
			d.live[ref], d.created, made.Create = o.Unstructured, append(d.created, o), append(made.Create, kube.JSON(o.Object))
		}
		d.own = append(d.own, made)
		return nil
	}}, err
}

func refersTo(from, to *kube.Object) bool {
	return slices.ContainsFunc(referencesIn(from), func(r reference) bool { return r.leadsTo(to, from, false) })
}

// changeStep takes a patch or a delete. Its object may be one that the operator makes, whose name tends to hold the sample's.
func (s *shelf) changeStep(at form.Place, step projectfile.Step) (ownStep, error) {
	target := cmp.Or(step.Target, step.Delete)
	kind, err := s.kindOf(target)
	if err != nil {
		return ownStep{}, s.File.Errorf(at, "%w", err)
	}
	find := func(d *draft) *kube.Object {
		for _, ref := range kube.SortedRefs(d.live) {
			if names(target, kind, ref) {
				return d.live[ref]
			}
		}
		return nil
	}
	hints := []func(*draft) bool{
		func(d *draft) bool { return find(d) != nil },
		func(d *draft) bool {
			return slices.ContainsFunc(d.group, func(one *sample) bool { return strings.Contains(target.Name, one.GetName()) })
		},
	}
	return ownStep{hints, func(d *draft, namespace string) error {
		known := find(d)
		o := known
		if o == nil {
			o = &kube.Object{}
			o.SetGroupVersionKind(kind.WithVersion(s.versionOf(kind.GroupKind)))
			o.SetName(target.Name)
			s.place(manifest.Object{Unstructured: o}, cmp.Or(target.Namespace, namespace))
		}
		ref := kube.RefOf(o)
		if step.Delete != nil {
			delete(d.live, ref)
			d.own = append(d.own, steps.Step{Name: step.Name, Delete: []kube.Ref{ref}})
			return nil
		}
		made := patchStep(step.Name, o, step.Patch)
		made.Patch.Version = cmp.Or(schema.FromAPIVersionAndKind(target.APIVersion, "").Version, made.Patch.Version)
		d.own = append(d.own, made)
		if known == nil || made.Patch.Version != o.GroupVersionKind().Version {
			return nil
		}
		if d.live[ref], err = s.patched(o, made.Patch.Merge); err != nil {
			return s.File.Errorf(at.Key("patch"), "%w", err)
		}
		return nil
	}}, nil
}

func (s *shelf) patched(o *kube.Object, merge []byte) (*kube.Object, error) {
	data, err := jsonpatch.MergePatch(kube.JSON(o.Object), merge)
	if err != nil {
		return nil, err
	}
	result, err := kube.Decode(data)
	if k := s.schemas[o.GroupVersionKind()]; err == nil && k != nil {
		old, _ := k.stored(o.Object, nil)
		_, errs := k.stored(result.Object, old)
		err = errors.Join(errs...)
	}
	return result, err
}
