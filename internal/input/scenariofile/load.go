package scenariofile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	jsonyaml "sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/manifest"
)

// Load reads a scenario file, and checks its keys and their types. It reads no other file.
func Load(path string) (*File, error) {
	text, err := manifest.ReadText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path string, text []byte) (*File, error) {
	if err := manifest.CheckYAML(path, text); err != nil {
		return nil, err
	}
	f := &File{source: newSource(path, text)}
	data, err := onlyDocument(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var content any
	if err := utiljson.Unmarshal(data, &content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := f.checkVersion(content); err != nil {
		return nil, err
	}
	if err := f.checkShape(nil, content, reflect.TypeFor[File]()); err != nil {
		return nil, err
	}
	if err := utiljson.Unmarshal(data, f); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if f.Name == "" {
		f.Name = defaultName(path)
	}
	return f, nil
}

// defaultName is the file's name, or its folder's where the file's says nothing.
func defaultName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if absolute, err := filepath.Abs(path); err == nil && (name == "scenario" || name == "racer" || name == "") {
		return filepath.Base(filepath.Dir(absolute))
	}
	return name
}

// onlyDocument returns the one document that is not empty, as JSON. YAML means what it means to kubectl.
func onlyDocument(text []byte) ([]byte, error) {
	if json.Valid(text) {
		return text, nil
	}
	var documents []any
	for decoder := kubectlyaml.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
	switch len(documents) {
	case 0:
		return nil, errors.New("the file is empty")
	case 1:
	default:
		return nil, fmt.Errorf("it has %d documents, and a scenario file has one; manifests go under \"given\", or to exec --given", len(documents))
	}
	alone, err := kubectlyaml.Marshal(documents[0])
	if err != nil {
		return nil, err
	}
	return jsonyaml.YAMLToJSON(alone)
}

// checkVersion comes first, since the keys of another version or kind of file would only mislead.
func (f *File) checkVersion(content any) error {
	fields, isMap := content.(map[string]any)
	version, _ := fields["version"].(int64)
	switch {
	case !isMap:
		return f.errorf(nil, "this is %s, and a scenario file is a map that starts with \"version: %d\"", describe(content), Version)
	case fields["apiVersion"] != nil && fields["command"] == nil:
		return f.errorf(nil, "this is a Kubernetes manifest, not a scenario file; pass it to exec --given")
	case fields["finding"] != nil && fields["case"] != nil:
		return f.errorf(nil, "this is a trace, not a scenario file; pass it to replay")
	case fields["scenarios"] != nil && fields["command"] == nil:
		return f.errorf(nil, "this is a report, not a scenario file; pass it to report")
	case fields["version"] == nil:
		return f.errorf(nil, "\"version: %d\" is missing", Version)
	case version > Version:
		return f.errorf(place{"version"}, "this racer reads version %d, and the file is of version %d: use a newer racer", Version, version)
	case version != Version:
		return f.errorf(place{"version"}, "it must be the number %d", Version)
	}
	return nil
}

// place is the way to a value: keys as they are, and indexes as "[0]".
type place []string

func (p place) key(name string) place { return append(slices.Clip(p), name) }
func (p place) index(i int) place     { return p.key(fmt.Sprintf("[%d]", i)) }
func (p place) String() string        { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// source knows the lines of a file.
type source struct {
	path string
	// root is nil for the rare JSON that is not YAML.
	root *yaml.Node
}

func newSource(path string, text []byte) *source {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return &source{path: path}
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			return &source{path, root}
		}
	}
}

// position has the form "file:line", for the value or else for the nearest one around it.
func (s *source) position(at place) string {
	if s.root == nil {
		return s.path
	}
	node, line := s.root, s.root.Line
	for _, step := range at {
		children := node.Content
		node = &yaml.Node{}
		if i := -1; strings.HasPrefix(step, "[") {
			if _, _ = fmt.Sscanf(step, "[%d]", &i); i >= 0 && i < len(children) {
				node, line = children[i], children[i].Line
			}
			continue
		}
		for i := 0; i+1 < len(children); i += 2 {
			if children[i].Value == step {
				node, line = children[i+1], children[i].Line
			}
		}
	}
	return fmt.Sprintf("%s:%d", s.path, line)
}

// errorf names the file, line and key of a mistake, or else its flag.
func (f *File) errorf(at place, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	switch {
	case f.source == nil:
		return fmt.Errorf("%s%w", flagOf(at), cause)
	case len(at) == 0:
		return fmt.Errorf("%s: %w", f.source.path, cause)
	}
	return fmt.Errorf("%s: %s: %w", f.source.position(at), at, cause)
}

func flagOf(at place) string {
	if len(at) == 0 || at[0] == "command" {
		return ""
	}
	return "--" + strings.Replace(at[0], "maxCalls", "max-calls", 1) + ": "
}
