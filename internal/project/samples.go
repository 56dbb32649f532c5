package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
	"github.com/racer/racer/internal/kube"
)

// source says how surely a file is meant as a sample, the surest first.
type source int

const (
	namedFile source = iota
	samplesFolder
	examplesFolder
	elsewhere
)

// sample is an object in a file of samples.
type sample struct {
	manifest.Placed
	file   string
	source source
	// schema is nil if the object is not of the project's kinds, or is refused.
	schema  *kindSchema
	refusal error
	// scaffold is set if its spec was empty.
	scaffold bool
}

func (s *sample) ref() kube.Ref          { return kube.RefOf(s.Unstructured) }
func (s *sample) kind() schema.GroupKind { return s.GroupVersionKind().GroupKind() }

// shelf has the objects in a project's files of samples.
type shelf struct {
	*Project
	kinds manifest.Kinds
	// samples are of the project's kinds, and others of built-in ones.
	samples, others []*sample
	// unreadable says why examples could not be read.
	unreadable []error
	schemas    map[schema.GroupVersionKind]*kindSchema
	givenCRDs  []*apiextensionsv1.CustomResourceDefinition
}

func (p *Project) readSamples(t *tree, kinds manifest.Kinds) (*shelf, error) {
	files, err := p.sampleFiles(t)
	if err != nil {
		return nil, err
	}
	s := &shelf{Project: p, kinds: kinds, schemas: map[schema.GroupVersionKind]*kindSchema{}}
	groups := []string{}
	for _, crd := range p.Install.CRDs {
		groups = append(groups, crd.Spec.Group+"/")
	}
	// Only a folder with samples is worth searching for what they need.
	read, folders := map[string]bool{}, map[string]bool{}
	for _, second := range []bool{false, true} {
		for _, at := range slices.Sorted(maps.Keys(files)) {
			words := groups
			if files[at] <= samplesFolder || second && folders[path.Dir(at)] {
				words = []string{"apiVersion"}
			} else if second {
				continue
			}
			if read[at] {
				continue
			}
			before := len(s.samples)
			if read[at], err = s.read(at, files[at], words); err != nil {
				return nil, err
			}
			folders[path.Dir(at)] = folders[path.Dir(at)] || len(s.samples) > before
		}
	}
	if len(s.samples) == 0 && len(p.File.Samples) > 0 {
		// This is a controller of built-in kinds.
		s.samples = filter(s.others, func(o *sample) bool { return o.kind() != kube.NamespaceKind })
		s.others = filter(s.others, func(o *sample) bool { return o.kind() == kube.NamespaceKind })
	}
	for _, one := range s.samples {
		s.prepare(one)
	}
	return s, nil
}

// read reports whether the file had anything to give.
func (s *shelf) read(at string, from source, words []string) (bool, error) {
	objects, err := s.objectsIn(at, words...)
	if from == namedFile && len(objects) == 0 {
		// A file that was asked for must be a manifest.
		_, err = manifest.Read([]string{s.path(at)}, nil)
	}
	if err != nil && from <= samplesFolder {
		return false, err
	} else if err != nil && from == examplesFolder {
		s.unreadable = append(s.unreadable, err)
	}
	for _, o := range objects {
		one := &sample{Placed: o, file: at, source: from}
		if s.crdOf(one.kind()) != nil {
			s.samples = append(s.samples, one)
		} else if manifest.IsBuiltIn(o.GroupVersionKind()) && !o.IsCRD() {
			s.others = append(s.others, one)
		} else if meant, ok := s.meantKind(one.kind()); ok && from <= samplesFolder {
			return false, o.Problem(&manifest.FieldError{Field: "kind", Message: fmt.Sprintf("unknown kind in %s; did you mean %s in %s?", one.kind().Group, meant.Kind, meant.Group)})
		}
	}
	return len(objects) > 0 || err != nil, nil
}

// meantKind returns the project's kind of which an unknown one is a misspelling.
func (s *shelf) meantKind(typed schema.GroupKind) (schema.GroupKind, bool) {
	for _, crd := range s.Install.CRDs {
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		_, near := spelling.Nearest(typed.Kind, []string{kind.Kind})
		if strings.EqualFold(typed.String(), kind.String()) || near && typed.Group == kind.Group {
			return kind, true
		}
	}
	return typed, false
}

func (p *Project) sampleFiles(t *tree) (map[string]source, error) {
	files := map[string]source{}
	for i, at := range p.File.Samples {
		info, err := os.Stat(p.path(at))
		if err != nil {
			return nil, p.File.Errorf(form.Place{"samples"}.Index(i), "there is no file or folder %s", p.path(at))
		}
		found, from := []string{p.path(at)}, namedFile
		if info.IsDir() {
			if found, err = manifest.FilesIn(p.path(at), func(below string) bool { return !install.IsChart(below) }); err != nil {
				return nil, err
			}
			from = samplesFolder
		}
		for _, file := range found {
			if earlier, ok := files[p.relative(file)]; !ok || earlier > from {
				files[p.relative(file)] = from
			}
		}
	}
	if len(p.File.Samples) == 0 {
		charts := filter(t.folders, func(at string) bool { return install.IsChart(p.path(at)) })
		for _, at := range t.manifests {
			switch {
			case under(path.Dir(at), testFolders), slices.ContainsFunc(charts, func(chart string) bool { return within(path.Join(chart, "templates"), at) }):
			case strings.Contains("/"+at, "/config/samples/"):
				files[at] = samplesFolder
			case under(topOf(at), sampleFolders):
				files[at] = examplesFolder
			case !under(at, []string{"bases"}):
				files[at] = elsewhere
			}
		}
	}
	for at := range files {
		if strings.HasPrefix(strings.ToLower(path.Base(at)), "kustomization.") {
			for _, patch := range install.PatchesOf(p.path(at)) {
				if patch := path.Join(path.Dir(at), patch); files[patch] != namedFile {
					delete(files, patch)
				}
			}
		}
	}
	return files, nil
}

// prepare makes a sample fit to be created, and has its schema judge it.
func (s *shelf) prepare(one *sample) {
	one.Unstructured = kube.WithoutServerFields(one.Unstructured)
	delete(one.Object.Object, "status")
	fixName(one.Unstructured)
	s.place(one.Object, s.namespaceFor(one.kind()))
	// The kind's schema is compiled once, below.
	if one.refusal = manifest.Validate([]manifest.Object{one.Object}, withoutSchemas(s.Install.CRDs), nil); one.refusal != nil {
		return
	}
	if wrong := validation.IsDNS1123Subdomain(one.GetName()); len(wrong) > 0 && s.crdOf(one.kind()) != nil {
		one.refusal = one.Problem(&manifest.FieldError{Field: "metadata.name", Message: "metadata.name is not valid: " + wrong[0]})
		return
	}
	gvk := one.GroupVersionKind()
	if s.schemas[gvk] == nil {
		compiled, err := compile(s.crdOf(one.kind()), gvk.Version)
		if err != nil {
			one.refusal = one.Problem(err)
			return
		}
		s.schemas[gvk] = compiled
	}
	one.scaffold = fillScaffold(one.Object.Object, s.schemas[gvk].Structure)
	_, errs := s.schemas[gvk].stored(one.Object.Object, nil)
	errs = errs[:min(len(errs), 5)]
	for i, err := range errs {
		errs[i] = one.Problem(err)
	}
	switch {
	case len(errs) > 0 && one.scaffold:
		one.refusal = fmt.Errorf("%w\nIts spec is empty, and racer could not fill it from the schema: fill it in", errors.Join(errs...))
	case len(errs) > 0:
		one.refusal = errors.Join(errs...)
	default:
		one.schema = s.schemas[gvk]
	}
}

// fixName replaces a generated name, since every run must start alike.
func fixName(o *kube.Object) {
	if o.GetName() == "" && o.GetGenerateName() != "" {
		o.SetName(o.GetGenerateName() + "sample")
		o.SetGenerateName("")
	}
}

func withoutSchemas(crds []*apiextensionsv1.CustomResourceDefinition) (bare []*apiextensionsv1.CustomResourceDefinition) {
	for _, crd := range crds {
		shallow := *crd
		shallow.Spec.Versions = slices.Clone(crd.Spec.Versions)
		for i := range shallow.Spec.Versions {
			shallow.Spec.Versions[i].Schema = &apiextensionsv1.CustomResourceValidation{}
		}
		bare = append(bare, &shallow)
	}
	return bare
}

// place gives an object a namespace if its kind has one, and none otherwise.
func (s *shelf) place(o manifest.Object, namespace string) {
	if kind, known := s.kinds.Find(o.GroupVersionKind().GroupKind()); known && !kind.Namespaced {
		o.SetNamespace("")
	} else {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
	}
}

// namespaceFor returns the default namespace, unless the operator does not watch the kind there.
func (p *Project) namespaceFor(kind schema.GroupKind) string {
	watched := strings.FieldsFunc(p.getenv("WATCH_NAMESPACE"), func(r rune) bool { return r == ',' || r == ' ' })
	if crd := p.crdOf(kind); len(watched) == 0 && crd != nil {
		watched = p.operator().Watches(crd)
	}
	if len(watched) == 0 || slices.Contains(watched, "") || slices.Contains(watched, metav1.NamespaceDefault) {
		return metav1.NamespaceDefault
	}
	return watched[0]
}
