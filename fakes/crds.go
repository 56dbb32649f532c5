package fakes

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes/internal/router"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// installed remembers the state that each set of CRDs leads to, since validating them is slow.
var installed = lru.New(64)

func stateWith(crds []*apiextensionsv1.CustomResourceDefinition) (*router.State, error) {
	initial, err := router.Initial()
	if err != nil || len(crds) == 0 {
		return initial, err
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(crds); err != nil {
		return nil, fmt.Errorf("encoding the CRDs: %w", err)
	}
	key := string(digest.Sum(nil))
	if state, ok := installed.Get(key); ok {
		return state.(*router.State), nil
	}
	scratch := router.New(initial)
	for _, crd := range crds {
		if err := create(scratch, crdKind, crd); err != nil {
			return nil, err
		}
	}
	state := scratch.Snapshot()
	installed.Add(key, state)
	return state, nil
}

func (s *settings) allCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	crds := slices.Clone(s.crds)
	if i := slices.Index(crds, nil); i >= 0 {
		return nil, fmt.Errorf("WithCRDs: CRD %d is nil", i+1)
	}
	for _, path := range s.crdPaths {
		found, err := readCRDs(path)
		if err != nil {
			return nil, fmt.Errorf("reading CRDs: %w", err)
		}
		crds = append(crds, found...)
	}
	defined := map[schema.GroupKind]bool{}
	for _, crd := range crds {
		defined[definedKind(crd)] = true
	}
	for _, object := range s.objects {
		defined[kindDefinedBy(object)] = true
	}
	for _, crd := range CRDsForScheme(s.scheme) {
		if !defined[definedKind(crd)] {
			crds = append(crds, crd)
		}
	}
	return crds, nil
}

func definedKind(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
}

// kindDefinedBy returns the zero kind unless the object is a CRD, typed or not.
func kindDefinedBy(object client.Object) schema.GroupKind {
	switch crd := object.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		if crd != nil {
			return definedKind(crd)
		}
	case *unstructured.Unstructured:
		if crd != nil && crd.GroupVersionKind() == crdKind {
			group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
			return schema.GroupKind{Group: group, Kind: kind}
		}
	}
	return schema.GroupKind{}
}

func readCRDs(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	files, err := manifestFiles(path)
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		found, err := readCRDFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		crds = append(crds, found...)
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, nil
}

func manifestFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

func readCRDFile(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var crds []*apiextensionsv1.CustomResourceDefinition
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return crds, nil
		} else if err != nil {
			return nil, err
		}
		var header metav1.TypeMeta
		if json.Unmarshal(document, &header) != nil || header.Kind != crdKind.Kind {
			continue
		}
		if header.GroupVersionKind() != crdKind {
			return nil, fmt.Errorf("a CRD has apiVersion %q; only %s is served", header.APIVersion, crdKind.GroupVersion())
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := json.Unmarshal(document, crd); err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
}
