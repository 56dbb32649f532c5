// Package manifest reads Kubernetes objects from files as people have them,
// and checks them. Values mean what they mean to kubectl.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Input past one of these limits is refused.
const (
	// MaxFileSize is the size of one file, or of standard input, in bytes.
	MaxFileSize = 32 << 20
	// MaxValues is the number of values in one file, as judged by its punctuation.
	MaxValues = 3_000_000
	// MaxDenseValues is the number of values in one YAML document, judged likewise,
	// unless it has minValueSize bytes for each. That is more than one object can hold.
	MaxDenseValues = 1_000_000
	minValueSize   = 10
	// MaxDepth is how deep maps and lists may nest.
	MaxDepth = 200
	// MaxAliasSize is about how many bytes the YAML aliases of one file may expand to.
	MaxAliasSize = 8 << 20
	// MaxObjects is the number of objects in one call of Read or Parse.
	MaxObjects = 10_000
)

// Object is one object of a manifest.
type Object struct {
	*unstructured.Unstructured
	// Origin has the form "old/app.yaml:12 (document 3)".
	Origin string
}

const stdinName = "standard input"

// Read returns the objects in files, in folders to any depth, and for "-" in
// stdin. In a folder it takes the .yaml, .yml and .json files that are not
// hidden, in order of name. A file that is named twice is read once, and one
// that is named in except is not read.
func Read(paths []string, stdin io.Reader, except ...string) ([]Object, error) {
	r := reader{stdin: stdin, seen: map[string]bool{}}
	for _, path := range except {
		firstVisit(r.seen, path)
	}
	return r.readAll(paths)
}

func (r *reader) readAll(paths []string) ([]Object, error) {
	var names []string
	for _, path := range paths {
		if err := r.read(path); err != nil {
			return nil, err
		}
		if path == "-" {
			path = stdinName
		}
		names = append(names, printable(path))
	}
	// Mostly the sign of a failed command before a pipe. An empty List is fine.
	if len(paths) > 0 && r.documents == 0 {
		return nil, fmt.Errorf("%s: there are no objects in it", strings.Join(names, ", "))
	}
	return r.objects, nil
}

type reader struct {
	collection
	stdin io.Reader
	seen  map[string]bool
}

func (r *reader) read(path string) error {
	if path == "-" {
		return r.readStdin()
	}
	if path == "" {
		return errors.New("the path of a manifest is empty")
	}
	info, err := os.Stat(path)
	if err != nil {
		return fileError(path, err)
	}
	if !info.IsDir() {
		return r.readFile(path)
	}
	files, err := FilesIn(path, func(string) bool { return true })
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fileError(path, errors.New("the folder holds no .yaml, .yml or .json file"))
	}
	for _, file := range files {
		if err := r.readFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readStdin() error {
	if r.stdin == nil {
		return errors.New(stdinName + " cannot be read here")
	}
	data, err := readLimited(stdinName, r.stdin)
	if err != nil {
		return err
	}
	r.stdin = strings.NewReader("")
	return r.parse(stdinName, data)
}

func (r *reader) readFile(path string) error {
	if !firstVisit(r.seen, path) {
		return nil
	}
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	return r.parse(path, data)
}

func fileError(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", printable(name), err)
}
