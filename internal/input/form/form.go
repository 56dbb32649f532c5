// Package form reads racer's own YAML or JSON files into structs. Unlike a
// decoder's, its errors have a line and use the file's words.
package form

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/input/manifest"
)

// Source is a file of one document, which is a map.
type Source struct {
	Path   string
	Fields map[string]any
	lines  *manifest.Lines
}

// Parse reads the bytes of a file. Its errors call the file what, such as "a scenario file".
func Parse(path string, data []byte, what string) (*Source, error) {
	documents, err := manifest.Documents(path, data)
	if err != nil {
		return nil, err
	}
	s := &Source{Path: path}
	switch {
	case len(documents) == 0:
		return nil, s.Errorf(nil, "the file is empty")
	case len(documents) > 1:
		return nil, s.Errorf(nil, "it has %d documents, and %s has one; manifests go in files of their own", len(documents), what)
	}
	fields, isMap := documents[0].Value.(map[string]any)
	if !isMap {
		return nil, s.Errorf(nil, `this is %s, and %s is a map that starts with its "version"`, describe(documents[0].Value), what)
	}
	s.Fields, s.lines = fields, documents[0].Lines
	return s, nil
}

// Decode checks the version, the keys and their types, and fills the struct that into points to.
func (s *Source) Decode(version int64, into any) error {
	// The version comes first, since the keys of another one would only mislead.
	switch found, _ := s.Fields["version"].(int64); {
	case s.Fields["version"] == nil:
		return s.Errorf(nil, `"version: %d" is missing`, version)
	case found > version:
		return s.Errorf(Place{"version"}, "this racer reads version %d, and the file is of version %d: use a newer racer", version, found)
	case found != version:
		return s.Errorf(Place{"version"}, "it must be the number %d", version)
	}
	if err := s.checkShape(nil, s.Fields, reflect.TypeOf(into)); err != nil {
		return err
	}
	data, err := json.Marshal(s.Fields)
	if err == nil {
		err = utiljson.Unmarshal(data, into)
	}
	if err != nil {
		return s.Errorf(nil, "%w", err)
	}
	return nil
}

// Place is the way to a value: keys as they are, and indexes as "[0]".
type Place []string

// Key returns the place of a value in the map at p.
func (p Place) Key(name string) Place { return append(slices.Clip(p), name) }

// Index returns the place of an item in the list at p.
func (p Place) Index(i int) Place { return p.Key("[" + strconv.Itoa(i) + "]") }

func (p Place) String() string {
	return escape.Line(strings.ReplaceAll(strings.Join(p, "."), ".[", "["))
}

// Position has the form "file:line", for the value or else for the nearest one around it.
func (s *Source) Position(at Place) string {
	lines := s.lines
	for _, step := range at {
		if i, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && step[0] == '[' {
			lines = lines.Index(i)
		} else {
			lines = lines.Key(step)
		}
	}
	return fmt.Sprintf("%s:%d", s.Path, lines.Line)
}

// Errorf names the file, line and key of a mistake.
func (s *Source) Errorf(at Place, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	if len(at) == 0 {
		return fmt.Errorf("%s: %w", s.Path, cause)
	}
	return fmt.Errorf("%s: %s: %w", s.Position(at), at, cause)
}
