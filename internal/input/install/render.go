package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/racer/racer/internal/input/manifest"
)

// IsKustomization reports whether the folder has a kustomization file.
func IsKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return isFile(filepath.Join(folder, name)) })
}

// IsChart reports whether the folder is a Helm chart.
func IsChart(folder string) bool { return isFile(filepath.Join(folder, chartFile)) }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (r *reader) render(path string) ([]manifest.Object, error) {
	switch name := filepath.Base(path); {
	case path == "":
	case isFile(path) && isKustomizationFile(path):
		return kustomize(filepath.Dir(path))
	case isFile(path) && name == chartFile:
		return helmTemplate(filepath.Dir(path), r.options)
	case IsKustomization(path):
		return kustomize(path)
	case IsChart(path):
		return helmTemplate(path, r.options)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return r.readFolder(path)
	}
	return manifest.Read([]string{path}, nil)
}

func (r *reader) readFolder(path string) ([]manifest.Object, error) {
	hint := ""
	files, err := manifest.FilesIn(path, func(below string) bool {
		plain := !IsKustomization(below) && !IsChart(below)
		if !plain {
			r.skip("%s: a kustomization or a chart is read only if it is named", below)
			hint = "; name a kustomization or a chart itself, such as " + below
		}
		return plain
	})
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the folder holds no manifests%s", path, hint)
	}
	return manifest.Read(files, nil)
}

// parseOutput reads what a tool made of a path. Its lines would mean nothing to the path's author.
func parseOutput(path, tool string, output []byte) ([]manifest.Object, error) {
	objects, err := manifest.Parse(fmt.Sprintf("the output of %s for %s", tool, path), output)
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s: %s makes no objects of it", path, tool)
	}
	for i := range objects {
		objects[i].Origin = path
	}
	return objects, err
}
