package project

import (
	"regexp"
	"slices"

	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

const storageClassKind = "StorageClass"

var namesStorageClass = regexp.MustCompile(`storageclass(name)?$`)

// storageClassesFor returns the classes that the samples name, or else one. The first is the default.
// Nearly every cluster has one, so no project ships it, and an operator that looks for it stops without.
func (p *Project) storageClassesFor(group []*sample) (classes []manifest.Object) {
	if len(group) == 0 || !slices.ContainsFunc(p.operator().Rules, func(rule install.Rule) bool { return slices.Contains(rule.Resources, "storageclasses") }) {
		return nil
	}
	for _, name := range namesIn(group, storageClassKind, namesStorageClass, "standard") {
		class := &kube.Object{Object: map[string]any{"apiVersion": "storage.k8s.io/v1", "kind": storageClassKind, "provisioner": "example.com/disk", "allowVolumeExpansion": true}}
		class.SetName(name)
		classes = append(classes, manifest.Object{Unstructured: class, Origin: group[0].Origin})
	}
	classes[0].SetAnnotations(map[string]string{"storageclass.kubernetes.io/is-default-class": "true"})
	return classes
}
