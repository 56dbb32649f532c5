package scenariofile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/manifest"
)

func (f *File) addGiven(s *Scenario, stdin io.Reader) error {
	given, err := f.read(place{"given"}, f.Given, func(paths []string) ([]manifest.Object, error) { return manifest.Read(paths, stdin) })
	if err != nil {
		return err
	}
	crds, err := f.read(place{"crds"}, f.CRDs, manifest.ReadCRDs)
	if err != nil {
		return err
	}
	if len(f.CRDs) > 0 && !slices.ContainsFunc(crds, manifest.Object.IsCRD) {
		return f.errorf(place{"crds"}, "there is no CustomResourceDefinition in them")
	}
	// A folder of CRDs may hold other things, and may be given as well.
	origins := map[string]bool{}
	for _, o := range given {
		origins[o.Origin] = true
	}
	crds = slices.DeleteFunc(crds, func(o manifest.Object) bool { return !o.IsCRD() || origins[o.Origin] })
	s.Given = append(crds, given...)
	if len(s.Given) > manifest.MaxObjects {
		return f.errorf(place{"given"}, "there are more objects than the limit of %d", manifest.MaxObjects)
	}
	return manifest.Validate(s.Given, nil, nil)
}

// read returns the objects of the paths, and then those written in place.
func (f *File) read(at place, manifests []Manifest, readPaths func([]string) ([]manifest.Object, error)) ([]manifest.Object, error) {
	var (
		paths   []string
		inPlace []manifest.Object
	)
	for i, m := range manifests {
		if m.Object == nil {
			paths = append(paths, f.resolve(m.Path))
			continue
		}
		here := at
		if key := at[len(at)-1]; key != "manifest" && key != "create" {
			here = at.Index(i)
		}
		objects, err := f.parseInPlace(here, m)
		if err != nil {
			return nil, err
		}
		inPlace = append(inPlace, objects...)
	}
	objects, err := readPaths(paths)
	if err != nil {
		return nil, f.errorf(at, "%w", err)
	}
	return append(objects, inPlace...), nil
}

func (f *File) resolve(path string) string {
	if f.source == nil || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir(), path)
}

func (f *File) parseInPlace(at place, m Manifest) ([]manifest.Object, error) {
	objects, err := manifest.Parse("object", m.Object)
	if err != nil {
		// The position within the object's JSON would mean nothing to its author.
		_, cause, _ := strings.Cut(err.Error(), ": ")
		return nil, f.errorf(at, "%w", errors.New(cause))
	}
	if len(objects) == 0 {
		return nil, f.errorf(at, "there is no object in it")
	}
	for i := range objects {
		objects[i].Origin = fmt.Sprintf("%s (%s)", f.source.Position(at), at)
	}
	return objects, nil
}
