package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/charset"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

// kustomizing guards the OpenAPI schema that kustomize keeps for the whole process.
var kustomizing sync.Mutex

// kustomize builds with the default options, which allow no plugins, programs or charts.
func kustomize(folder string) (objects []manifest.Object, err error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	defer func() {
		// It panics on some malformed patches and replacements.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: kustomize cannot build it: %v", folder, cause)
		}
	}()
	// A relative path could be taken for the address of a repository.
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	files := &localFiles{FileSystem: filesys.MakeFsOnDisk()}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, absolute)
	var output []byte
	if err = cmp.Or(files.refused, err); err == nil {
		output, err = json.Marshal(built.Resources())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: kustomize cannot build it: %w", folder, err)
	}
	return parseOutput(folder, "kustomize", output)
}

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// PatchesOf returns the files that a kustomization file names as patches, which are no whole objects.
func PatchesOf(file string) (paths []string) {
	var kustomization types.Kustomization
	if data, err := manifest.ReadFile(file); err != nil || kustomization.Unmarshal(withPatchPaths(data)) != nil {
		return nil
	}
	for _, patch := range kustomization.Patches {
		paths = append(paths, patch.Path)
	}
	for _, patch := range kustomization.PatchesStrategicMerge { //nolint:staticcheck // Projects still have it.
		paths = append(paths, string(patch))
	}
	return paths
}

// localFiles withholds a file that would have kustomize download or clone something, since no option forbids that.
type localFiles struct {
	filesys.FileSystem
	// refused is kept here, since kustomize reports a kustomization that it cannot read as missing.
	refused error
}

func (f *localFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, err := charset.Decode(data); err == nil && manifest.HasExtension(path) {
		data = text
	}
	if err := checkLocal(path, data, isKustomizationFile(path)); err != nil {
		f.refused = err
		return nil, err
	}
	if isKustomizationFile(path) {
		return withPatchPaths(data), nil
	}
	return data, nil
}

// withPatchPaths respells the bare paths under "patches", which kustomize took until version 5.
func withPatchPaths(kustomization []byte) []byte {
	var fields map[string]any
	_ = yaml.Unmarshal(kustomization, &fields) // kustomize names the mistake.
	patches, _ := fields["patches"].([]any)
	for i, patch := range patches {
		if path, bare := patch.(string); bare {
			patches[i] = types.Patch{Path: path}
			kustomization = kube.JSON(fields)
		}
	}
	return kustomization
}

var (
	remote = regexp.MustCompile(`(?i)^(git::|github\.com[:/]|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@)`)
	// pathKeys hold paths, in a kustomization or in the configuration of a built-in transformer.
	pathKeys = []string{
		"bases", "components", "configurations", "crds", "env", "envs", "files", "generators", "patchesstrategicmerge",
		"path", "paths", "resources", "targetfilepath", "transformers", "validators",
	}
	// dataKeys hold maps whose keys are the user's.
	dataKeys = []string{"annotations", "commonannotations", "commonlabels", "labels"}
)

func checkLocal(path string, data []byte, isKustomization bool) error {
	if !isKustomization && !strings.Contains(string(data), konfig.BuiltinPluginApiVersion) {
		return nil
	}
	documents, err := manifest.Documents(path, data)
	if err != nil && isKustomization {
		return err
	}
	for _, document := range documents {
		if fields, _ := document.Value.(map[string]any); isKustomization || fields["apiVersion"] == konfig.BuiltinPluginApiVersion {
			if err := checkPaths(path, "", document.Value, document.Lines); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkPaths(path, key string, value any, lines *manifest.Lines) (err error) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if lower := strings.ToLower(name); !slices.Contains(dataKeys, lower) {
				err = cmp.Or(err, checkPaths(path, lower, value[name], lines.Key(name)))
			}
		}
	case []any:
		for i, item := range value {
			err = cmp.Or(err, checkPaths(path, key, item, lines.Index(i)))
		}
	case string:
		if !slices.Contains(pathKeys, key) {
			return nil
		}
		if _, source, named := strings.Cut(value, "="); named && key == "files" {
			value = source
		}
		if remote.MatchString(value) {
			return fmt.Errorf("%s:%d: %q is remote, and racer fetches nothing; use a copy of it, or give the output of \"kubectl kustomize\"", path, lines.Line, value)
		}
		// A transformer may be written in place.
		return checkLocal(path, []byte(value), false)
	}
	return err
}
